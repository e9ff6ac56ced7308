// What a kernel does to the memory that invocations have in common, and which ways of ordering it uses. The sanitizer
// keeps only the records that this kernel can need.
#pragma once

#include <bit>
#include <numeric>
#include <string>
#include <unordered_map>
#include <vector>

#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/safety/sanitizer/byte_layout.hpp"
#include "spvdsl/passes/safety/sanitizer/model.hpp"
#include "spvdsl/passes/safety/sanitizer/shadow_plan.hpp"

namespace spvdsl::detail::passes::sanitizer {

/// A shared variable or a binding; or all of those that may be the same bytes.
struct Memory {
  Space space = shared_space;
  /// Every access starts and ends at a multiple of this many bytes.
  uint32_t granule = 0;
  /// Of shared memory.
  uint32_t bytes = 0;
  /// Shared memory that has no initial value, and whose writes are all seen.
  bool starts_unwritten = true;
  std::vector<Action> actions{};
};

/// A line of the source and what happens there, in the words of a report.
struct Site {
  std::string place, what, memory;
  friend bool operator==(const Site&, const Site&) = default;
};

struct Access {
  Value pointer;
  Action action;
  uint32_t memory = 0, site = 0;
  /// Which of ShadowPlan::buffers it is, or the first of an array of them.
  uint32_t buffer = 0;
  /// From the pointer, which `offset` moves by a number of bytes if it is there.
  std::vector<Run> runs{};
  Value offset{};
  /// The bytes that it may touch from there, whether the kernel uses them or not.
  uint32_t extent = 0;
  /// A matrix has its one run this many times, `stride` times `unit` bytes apart.
  uint32_t lines = 1, unit = 1;
  Value stride{};
  /// The invocations that make a cooperative access together; `level_count` for any other.
  Level team = level_count;
};

class Survey {
 public:
  Survey(const ir::Module& module, LaunchConstants& constants, bool has_divergent_barriers, ShadowPlan& plan)
      : layout(module, constants),
        may_diverge(has_divergent_barriers),
        module_(module),
        constants_(constants),
        uses_(module),
        plan_(plan) {
    const std::vector<Value> instructions = instructions_to_follow();
    for (const Value id : instructions) note_accesses(id);
    plan.is_joint |= plan.follows_addresses;
    for (const Value id : instructions) {
      if (const auto found = accesses.find(id.index); found != accesses.end()) {
        for (Access& each : found->second) find_memory(id, each);
      }
      note_order(id);
    }
    for (const Value pointer : unseen_) {
      if (module.type_of(pointer).storage != spv::StorageClassWorkgroup) continue;
      const Value root = ir::root_of(module, pointer);
      if (module[root].phase == ir::Phase::global) memories[shared_memory(root)].starts_unwritten = false;
    }
    hands_over = releases_ && observes_;
    if (!may_diverge) return;
    const ir::RegionId body = module[module.header.entry].body;
    module.walk(body, [&](Value id) {
      if (module[id].op() == spv::OpReturn && id != module[body].last) site_at(id, "return");
    });
  }

  std::string place_of(const ir::Place& place) const {
    return std::string(module_[place.file]) + ":" + std::to_string(place.line);
  }
  bool has_shared_memory() const {
    return std::any_of(memories.begin(), memories.end(), [](const Memory& each) { return each.space == shared_space; });
  }
  bool is_used(Value id) const { return !uses_.of(id).empty(); }
  bool is_array_of_buffers(Value root) const {
    return module_.type_of(root).storage == spv::StorageClassStorageBuffer &&
           module_[module_.type_of(root).element].is_array();
  }

  /// The shape of what a pointer points to.
  ByteLayout::Shape shape_at(Value pointer) const {
    const ByteLayout::Shape shape{module_.type_of(pointer).element};
    if (module_[pointer].op() != spv::OpAccessChain) return shape;
    const ir::Type parent = module_[module_.type_of(input(pointer, Role::pointer)).element];
    return {shape.type, parent.row_major ? parent.stride : 0};
  }

  const ByteLayout layout;
  std::vector<Memory> memories;
  /// The first is the end of the kernel.
  std::vector<Site> sites{{"the end of the kernel", "return", ""}};
  /// By instruction.
  std::unordered_map<uint32_t, std::vector<Access>> accesses;
  std::unordered_map<uint32_t, uint32_t> barrier_sites;

  const bool may_diverge;
  bool has_barriers = false;
  /// Something has subgroup scope.
  bool uses_subgroups = false;
  /// An atomic can pass on what a release has ordered.
  bool hands_over = false;
  bool has_narrow_atomics = false;
  bool has_coherent_buffers = false;
  /// Something other than a barrier that waits releases this space.
  std::array<bool, space_count> has_fences{};
  /// Some workgroup barrier does not order this space.
  std::array<bool, space_count> has_bare_barriers{};

 private:
  /// Leaves out the functions that a matrix operation calls: those get addresses that the driver makes.
  std::vector<Value> instructions_to_follow() const {
    const std::vector<ir::FunctionId> callees_first = module_.reachable_functions();
    std::vector<bool> is_callback(module_.function_count());
    std::vector<Value> instructions;
    std::for_each(callees_first.rbegin(), callees_first.rend(), [&](ir::FunctionId function) {
      module_.walk(module_[function].body, [&](Value id) {
        if (!is_callback[function.index]) instructions.push_back(id);
        for (const ir::Operand each : module_.operands(id)) {
          if (each.kind == ir::Operand::Kind::function &&
              (is_callback[function.index] || module_[id].op() != spv::OpFunctionCall)) {
            is_callback[each.word] = true;
          }
        }
      });
    });
    return instructions;
  }

  bool is_followed(Value pointer) const {
    const ir::Type type = module_.type_of(pointer);
    const bool is_common = type.storage == spv::StorageClassWorkgroup || type.storage == spv::StorageClassStorageBuffer;
    return type.is_address() || (is_common && module_[ir::root_of(module_, pointer)].phase == ir::Phase::global);
  }

  Value input(Value id, Role role) const { return ir::input(module_, id, role); }

  void add(Value id, Access access) {
    if (!is_followed(access.pointer)) return;
    for (const Run& run : access.runs) access.extent = (std::max)(access.extent, run.end());
    const ir::Type pointer = module_.type_of(access.pointer);
    plan_.follows_addresses |= pointer.is_address();
    plan_.writes_by_address |= pointer.is_address() && !only_reads(access.action.mode);
    has_coherent_buffers |= (pointer.access & (ir::access_any_coherent | ir::access_volatile)) != 0;
    accesses[id.index].push_back(std::move(access));
  }

  void add_plain(Value id, Action action) {
    Access access{input(id, Role::pointer), action};
    if (!is_followed(access.pointer)) return;
    const ByteLayout::Shape shape = shape_at(access.pointer);
    access.extent = layout.size_of(shape);
    if (action.mode == plain_read) {
      layout.add_used(access.runs, shape, 0, {id}, uses_);
    } else {
      layout.add_whole(access.runs, shape, 0);
    }
    add(id, std::move(access));
  }

  void add_matrix(Value id, Action action, TypeId matrix) {
    Access access{input(id, Role::pointer), action};
    const uint32_t order = constants_.of(input(id, Role::layout));
    if (order > spv::CooperativeMatrixLayoutColumnMajorKHR) return unseen_.push_back(access.pointer);
    const ir::MatrixShape shape = module_.shape_of(matrix);
    const bool by_rows = order == spv::CooperativeMatrixLayoutRowMajorKHR;
    access.lines = constants_.of(by_rows ? shape.rows : shape.columns);
    access.runs = {{0, constants_.of(by_rows ? shape.columns : shape.rows) * module_[matrix].bits / 8U}};
    access.stride = input(id, Role::stride);
    access.unit = module_[access.pointer].op() == spv::OpAccessChain
                      ? layout.stride_of(shape_at(input(access.pointer, Role::pointer)))
                      : layout.size_of(shape_at(access.pointer));
    access.team = constants_.of(shape.scope) == spv::ScopeWorkgroup ? in_workgroup : in_subgroup;
    add(id, std::move(access));
  }

  uint32_t length_of(Value vector) const { return layout.length_of(module_.type_id(vector)); }

  void add_vector(Value id, Action action, Value vector) {
    add(id, {.pointer = input(id, Role::pointer),
             .action = action,
             .runs = {{0, length_of(vector) * module_.type_of(vector).bits / 8U}},
             .offset = input(id, Role::offset)});
  }

  uint32_t interpreted_bytes(Value id, Role interpretation) {
    return scratch_[ir::type_of(scratch_, static_cast<Component>(constants_.of(input(id, interpretation))))].bits / 8U;
  }

  /// Only the driver knows the size of an optimal layout, so that counts as unpadded.
  void add_weights(Value id, Role array, Action action, uint32_t rows, uint32_t columns) {
    const uint32_t order = constants_.of(input(id, Role::layout)), size = interpreted_bytes(id, Role::interpretation);
    Access access{.pointer = input(id, array), .action = action, .offset = input(id, Role::offset)};
    if (order <= spv::CooperativeVectorMatrixLayoutColumnMajorNV) {
      access.lines = order == spv::CooperativeVectorMatrixLayoutRowMajorNV ? rows : columns;
      access.stride = input(id, Role::stride);
    }
    access.runs = {{0, rows * columns * size / (std::max)(access.lines, 1U)}};
    add(id, std::move(access));
  }

  void add_product(Value id) {
    const uint32_t rows = constants_.of(input(id, Role::rows));
    add_weights(id, Role::weights, {}, rows, constants_.of(input(id, Role::columns)));
    if (!ir::has_operand(module_, id, Role::bias)) return;
    add(id, {.pointer = input(id, Role::bias),
             .action = {},
             .runs = {{0, rows * interpreted_bytes(id, Role::bias_interpretation)}},
             .offset = input(id, Role::bias_offset)});
  }

  void note_accesses(Value id) {
    constexpr Action read{}, write{plain_write, 0, false}, accumulate{atomic_write, level_count};
    const ir::Operation& row = ir::operation_of(module_, id);
    switch (row.op()) {
      case spv::OpLoad: return add_plain(id, read);
      case spv::OpStore: return add_plain(id, write);
      case spv::OpCooperativeMatrixLoadKHR: return add_matrix(id, read, module_.type_id(id));
      case spv::OpCooperativeMatrixStoreKHR: return add_matrix(id, write, module_.type_id(input(id, Role::matrix)));
      case spv::OpCooperativeVectorLoadNV: return add_vector(id, read, id);
      case spv::OpCooperativeVectorStoreNV: return add_vector(id, write, input(id, Role::vector));
      case spv::OpCooperativeVectorMatrixMulNV:
      case spv::OpCooperativeVectorMatrixMulAddNV: return add_product(id);
      case spv::OpCooperativeVectorReduceSumAccumulateNV: return add_vector(id, accumulate, input(id, Role::vector));
      case spv::OpCooperativeVectorOuterProductAccumulateNV:
        return add_weights(id, Role::pointer, accumulate, length_of(input(id, Role::rows)),
                           length_of(input(id, Role::columns)));
      default: break;
    }
    if (row.group == Group::atomic) {
      const bool replaces = row.op() == spv::OpAtomicStore || (row.op() == spv::OpAtomicExchange && !is_used(id));
      return add_plain(id,
                       {row.has(ir::writes_memory) ? atomic_write : atomic_read, Order(module_, id).scope, !replaces});
    }
    const ir::OperandView operands = module_.operands(id);
    for (uint32_t i = 0; i < operands.size(); ++i) {
      const bool is_pointer = operands[i].is_value() && module_.type_of(operands.value(i)).kind == ir::Kind::pointer;
      if (is_pointer && (row.rule_at(i).use & ir::use_write) != 0) unseen_.push_back(operands.value(i));
    }
  }

  uint32_t memory_for(Space space, uint64_t key) {
    const auto [found, is_new] = memory_of_[space].try_emplace(key, static_cast<uint32_t>(memories.size()));
    if (is_new) memories.push_back({space});
    return found->second;
  }

  /// Shared blocks all start at the same byte.
  uint32_t shared_memory(Value root) {
    const TypeId type = module_.type_of(root).element;
    const bool is_block = module_[type].kind == ir::Kind::structure && module_.declaration(type).is_block;
    const uint32_t index = memory_for(shared_space, is_block ? 0 : root.index);
    memories[index].bytes = (std::max)(memories[index].bytes, layout.size_of({type}));
    memories[index].starts_unwritten &= module_.operands(root).empty();
    return index;
  }

  uint32_t buffer_memory(Value root, Access& access) {
    if (module_.type_of(root).is_address()) return memory_for(buffer_space, 0);
    const ir::Decorations decorations = module_.details(root).decorations;
    const uint32_t set = module_.find_decoration(decorations, spv::DecorationDescriptorSet).value_or(0);
    const uint32_t binding = module_.find_decoration(decorations, spv::DecorationBinding).value_or(0);
    std::vector<ShadowPlan::Buffer>& buffers = plan_.buffers;
    const auto is_it = [&](const ShadowPlan::Buffer& each) { return each.set == set && each.binding == binding; };
    access.buffer = static_cast<uint32_t>(std::find_if(buffers.begin(), buffers.end(), is_it) - buffers.begin());
    const uint32_t count = is_array_of_buffers(root) ? layout.length_of(module_.type_of(root).element) : 1;
    for (uint32_t i = 0; i < count; ++i) {
      if (access.buffer + i == buffers.size()) buffers.push_back({set, binding, i, {}, false});
      buffers[access.buffer + i].is_written |= !only_reads(access.action.mode);
    }
    return memory_for(buffer_space, plan_.is_joint ? 0 : access.buffer);
  }

  std::string name_of(Value root, const Access& access) const {
    if (module_.type_of(root).is_address()) return "a buffer reached by address";
    const std::string name(module_[module_.details(root).name]);
    if (module_.type_of(root).storage == spv::StorageClassWorkgroup) {
      return name.empty() ? "shared memory" : "the shared variable '" + name + "'";
    }
    const ir::Decorations decorations = module_.details(root).decorations;
    const std::string set = access.buffer < plan_.buffers.size() && plan_.buffers[access.buffer].set != 0
                                ? " of set " + std::to_string(plan_.buffers[access.buffer].set)
                                : "";
    return "the buffer at binding " +
           std::to_string(module_.find_decoration(decorations, spv::DecorationBinding).value_or(0)) + set;
  }

  uint32_t granule_of(const Access& access) const {
    // Cooperative vectors have offsets and strides in multiples of 16 bytes.
    uint32_t granule = access.offset ? 16 : access.stride ? access.unit : 0;
    for (const Run& run : access.runs) {
      granule = std::gcd(granule, std::gcd(run.offset, run.bytes));
      for (const Run::Repeat& each : run.repeats) granule = std::gcd(granule, each.stride);
    }
    for (Value step = access.pointer; module_[step].op() == spv::OpAccessChain;) {
      const auto index = module_.known(input(step, Role::index));
      step = input(step, Role::pointer);
      if (is_array_of_buffers(step) && module_[step].phase == ir::Phase::global) break;
      granule = std::gcd(granule, layout.offset_of(shape_at(step), static_cast<uint32_t>(index.value_or(1))));
    }
    return granule;
  }

  void find_memory(Value id, Access& access) {
    const Value root = ir::root_of(module_, access.pointer);
    const bool is_shared = module_.type_of(root).storage == spv::StorageClassWorkgroup;
    access.memory = is_shared ? shared_memory(root) : buffer_memory(root, access);
    Memory& memory = memories[access.memory];
    memory.granule = std::gcd(memory.granule, granule_of(access));
    // Buffers that overlap can lie any number of scalars apart.
    if (!is_shared && plan_.is_joint) {
      memory.granule = std::gcd(memory.granule, layout.finest_in(module_.type_of(access.pointer).element));
    }
    if (access.runs.empty()) return;
    memory.actions.push_back(access.action);
    constexpr const char* words[] = {"write", "read", "atomic write", "atomic read"};
    access.site = site_at(id, words[access.action.mode], name_of(root, access));
  }

  uint32_t site_at(Value id, std::string what, std::string memory = {}) {
    Site site{place_of(module_.details(id).place), std::move(what), std::move(memory)};
    const auto index = static_cast<uint32_t>(std::find(sites.begin(), sites.end(), site) - sites.begin());
    if (index == sites.size()) sites.push_back(std::move(site));
    return index;
  }

  void note_order(Value id) {
    const ir::Operation& row = ir::operation_of(module_, id);
    if (row.group != Group::atomic && row.group != Group::barrier) return;
    const Order order(module_, id);
    uses_subgroups |= order.scope == in_subgroup + 1;
    if (!waits(row.op())) {
      releases_ |= order.releases;
      for (const Space space : all_spaces) has_fences[space] |= order.releases && order.spaces[space];
      if (row.group != Group::atomic) return;
      has_narrow_atomics |= order.scope < level_count;
      observes_ |= is_used(id);
      return;
    }
    const Level level = level_of_barrier(module_, id);
    has_barriers = true;
    uses_subgroups |= level == in_subgroup;
    releases_ |= order.releases && order.scope > level + 1;
    for (const Space space : all_spaces) has_fences[space] |= level == in_subgroup && order.covers(space, in_workgroup);
    if (level == in_subgroup) return;
    for (const Space space : all_spaces) has_bare_barriers[space] |= !order.covers(space, in_workgroup);
    if (!may_diverge) return;
    // Two barriers on one line are still two.
    barrier_sites[id.index] = static_cast<uint32_t>(sites.size());
    sites.push_back({place_of(module_.details(id).place), "barrier", ""});
  }

  const ir::Module& module_;
  LaunchConstants& constants_;
  const analysis::Uses uses_;
  ShadowPlan& plan_;
  ir::Module scratch_;
  std::array<std::unordered_map<uint64_t, uint32_t>, space_count> memory_of_;
  /// Pointers that are written through in ways that the sanitizer cannot follow.
  std::vector<Value> unseen_;
  bool releases_ = false, observes_ = false;
};

}  // namespace spvdsl::detail::passes::sanitizer
