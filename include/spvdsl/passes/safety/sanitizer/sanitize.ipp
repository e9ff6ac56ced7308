// Puts a check before every access to shared memory and buffers, and keeps clocks at every barrier and atomic. The
// kernel becomes a function, between code that takes a slot of the shadow and code that reports and frees it.
//
// An access with a bad index is not followed: the index checks report it, and it touches nothing. One through an
// address outside every live buffer is reported here and skipped.
#include "spvdsl/passes/safety/sanitizer/sanitize.hpp"

#include <deque>
#include <optional>
#include <vector>

#include "spvdsl/analysis/uniformity.hpp"
#include "spvdsl/passes/optimize/expand.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/passes/safety/sanitizer/cells.hpp"
#include "spvdsl/passes/safety/sanitizer/regions.hpp"

namespace spvdsl::detail::passes {
namespace sanitizer {

class Sanitization final : public Rewriter {
 public:
  Sanitization(const ir::Module& source, const Survey& survey, std::array<uint32_t, 3> workgroup, ShadowPlan& plan)
      : Rewriter(source),
        survey_(survey),
        stamps_(survey.sites.size(), plan.workgroup_size),
        shadow_(b, plan),
        hand_over_(survey.hands_over
                       ? std::make_optional<HandOver>(shadow_, survey.uses_subgroups, survey.has_shared_memory())
                       : std::nullopt),
        barriers_(shadow_, survey, stamps_, hand_over()),
        findings_(shadow_, survey, stamps_, workgroup),
        regions_(shadow_) {
    if (stamps_.site_bits + stamps_.local_bits > 26) out.refuse("this kernel has too many accesses to sanitize");
    for (const Memory& memory : survey.memories) {
      const Cells& cells = cells_.emplace_back(shadow_, survey, memory, stamps_, barriers_, hand_over(), findings_);
      const uint64_t count = memory.granule == 0 ? 0 : memory.bytes / memory.granule;
      starts_.push_back(memory.space == shared_space ? shadow_.reserve(count * cells.words()) : 0);
      plan.shared_bytes += memory.bytes;
      if (memory.space == buffer_space && plan.is_joint) plan.joint_cells = {memory.granule, cells.words()};
    }
    for (const auto& [id, accesses] : survey.accesses) {
      for (const Access& each : accesses) describe_buffer(each, plan);
    }
  }

 private:
  /// Where an access starts.
  struct Spot {
    /// It lies in memory that has cells.
    Expr is_followed;
    /// The memory's first cell, and the bytes from there.
    Expr cells, offset;
    /// The bytes from one line of a matrix to the next.
    Expr stride;
  };

  const HandOver* hand_over() const { return hand_over_ ? &*hand_over_ : nullptr; }

  void describe_buffer(const Access& access, ShadowPlan& plan) const {
    if (in.type_of(access.pointer).storage != spv::StorageClassStorageBuffer) return;
    for (size_t i = access.buffer; i < plan.buffers.size() && plan.buffers[i].element == i - access.buffer; ++i) {
      plan.buffers[i].cells = {survey_.memories[access.memory].granule, cells_[access.memory].words()};
    }
  }

  ir::FunctionId rewrite_program() override {
    const ir::FunctionId kernel = copy_program();
    if (survey_.may_diverge) note_exits(out[kernel].body);
    const ir::FunctionId entry = out.add_function(std::string(out[out[kernel].name]), ir::void_type, {});
    b.cursor = b.end_of(out[entry].body);
    b.marks = 0;
    shadow_.enter(stamps_.most_invocations());
    barriers_.enter();
    b.call(kernel, {});
    if (survey_.may_diverge) when(~barriers_.has_run_out(), [&] { findings_.check_end(workgroup_time()); });
    findings_.report();
    shadow_.leave([&] { findings_.report_unwritten(); });
    return entry;
  }

  Expr workgroup_time() const { return barriers_.time(in_workgroup, shared_space, plain_read); }

  void note_exits(ir::RegionId region) {
    for (Value after, id; (id = out.following(region, after)); after = id) {
      for (const ir::RegionId inner : out.regions_of(id)) {
        if (inner) note_exits(inner);
      }
      if (out[id].op() != spv::OpReturn) continue;
      const Site site{survey_.place_of(out.details(id).place), "return", ""};
      const auto found = std::find(survey_.sites.begin(), survey_.sites.end(), site);
      b.cursor = {region, after};
      if (found != survey_.sites.end()) findings_.note_exit(static_cast<uint32_t>(found - survey_.sites.begin()));
    }
  }

  Value rewrite(Value old) override {
    if (in[old].phase != ir::Phase::run_time) return copy(old);
    if (group_of(old) == Group::barrier) return barrier(old);
    const auto found = survey_.accesses.find(old.index);
    if (found == survey_.accesses.end()) return copy(old);

    Expr is_live = shadow_.boolean(true);
    Spot spot;
    for (const Access& access : found->second) {
      const bool is_address = in.type_of(access.pointer).is_address();
      if (!is_address && cells_[access.memory].words() == 0 && !cells_[access.memory].has_checks()) continue;
      spot = is_address ? locate_address(access, is_live) : locate(access);
      if (cells_[access.memory].has_checks()) when(spot.is_followed, [&] { check(access, spot); });
    }
    return group_of(old) == Group::atomic ? atomic(old, found->second[0], spot, is_live) : copy_if(is_live, old);
  }

  Value barrier(Value old) {
    const Order order(in, old);
    if (!waits(op_of(old))) {
      if (hand_over_) hand_over_->acquire(order);
      barriers_.release(order);
      return copy(old);
    }
    if (const auto site = survey_.barrier_sites.find(old.index); site != survey_.barrier_sites.end()) {
      when(~barriers_.has_run_out(), [&] { findings_.check_arrival(workgroup_time(), site->second); });
    }
    barriers_.pass(level_of_barrier(in, old), order, [&] { copy(old); });
    return {};
  }

  Value atomic(Value old, const Access& access, const Spot& spot, Expr is_live) {
    Order order(in, old);
    barriers_.release(order);
    if (!hand_over_) return copy_if(is_live, old);
    const Expr flags = cells_[access.memory].flags_of(cell_at(access, spot, spot.offset));
    if (access.action.mode == atomic_write) when(spot.is_followed, [&] { hand_over_->publish(flags, order.scope); });
    const Value result = copy_if(is_live, old);
    if (!survey_.is_used(old) && !order.acquires) return result;
    when(spot.is_followed, [&] { hand_over_->observe(flags, order.scope); });
    // Before GLSL had semantics, a plain atomic was how one waited for shared memory and coherent buffers.
    if (!ir::operand(in, old, Role::memory_scope).is_value()) {
      order.acquires = true;
      order.spaces = {true, survey_.has_coherent_buffers};
    }
    hand_over_->acquire(order);
    return result;
  }

  Value copy_if(Expr condition, Value old) {
    if (condition.known() == 1) return copy(old);
    const TypeId result = type(in.type_id(old));
    if (!result) {
      when(condition, [&] { copy(old); });
      return {};
    }
    const TypeId kept = out[result].kind > ir::Kind::matrix ? out.plain(result) : result;
    return b.relayout(guarded(condition, expr(b.zero(kept)), [&] { return expr(b.relayout(copy(old), kept)); }),
                      result);
  }

  /// Narrows `is_inside` to whether a number, read as unsigned, is below the limit. Gives it as a uint.
  Expr below(Expr number, Expr limit, Expr& is_inside) {
    const TypeId common = out.integer((std::max)({number.type().bits, limit.type().bits, uint8_t{32}}), false);
    is_inside = both(is_inside, number.to(common) < limit.to(common));
    return number.to(ir::uint_type);
  }

  /// The bytes that an access spans, which are at most `size` if `is_inside` stays true.
  Expr extent_of(const Access& access, Expr size, Spot& spot, Expr& is_inside) {
    spot.stride = u32(0);
    if (access.lines <= 1) return u32(access.extent);
    const Expr limit = size / (access.unit * (access.lines - 1)) + 1;
    spot.stride = below(value(access.stride), limit, is_inside) * access.unit;
    return spot.stride * (access.lines - 1) + access.extent;
  }

  Spot locate(const Access& access) {
    std::vector<Value> steps;
    Value root = access.pointer;
    for (; in[root].op() == spv::OpAccessChain; root = ir::input(in, root, Role::pointer)) steps.push_back(root);
    const ByteLayout& layout = survey_.layout;
    ByteLayout::Shape shape{in.type_of(root).element};
    Spot spot{.is_followed = shadow_.boolean(true), .offset = u32(0)};
    Expr& is_inside = spot.is_followed;
    Expr size = u32(survey_.memories[access.memory].bytes);
    if (survey_.memories[access.memory].space == shared_space) {
      spot.cells = shadow_.in_slot(starts_[access.memory]);
    } else {
      Expr buffer = u32(access.buffer);
      if (survey_.is_array_of_buffers(root)) {
        const Expr element = below(operand(steps.back(), Role::index), u32(layout.length_of(shape.type)), is_inside);
        buffer = buffer + choose(is_inside, element, u32(0));
        shape = layout.part_of(shape);
        steps.pop_back();
      }
      const Expr entry = buffer * ShadowPlan::buffer_words + uint32_t{ShadowPlan::buffers_start};
      spot.cells = shadow_.given(entry);
      size = shadow_.given(entry + 1);
      is_inside = both(is_inside, spot.cells > 0);
    }

    for (; !steps.empty(); steps.pop_back()) {
      const Value index = ir::input(in, steps.back(), Role::index);
      if (in[shape.type].kind == ir::Kind::structure) {
        const auto member = static_cast<uint32_t>(in.bits_of(index));
        spot.offset = spot.offset + layout.offset_of(shape, member);
        shape = layout.part_of(shape, member);
        continue;
      }
      for (Value note = index; ir::is_bounds_note(in, note); note = ir::input(in, note, Role::position)) {
        below(operand(note, Role::index), operand(note, Role::length), is_inside);
      }
      const uint32_t stride = (std::max)(layout.stride_of(shape), 1U), length = layout.length_of(shape.type);
      spot.offset =
          spot.offset + below(value(index), length != 0 ? u32(length) : size / stride + 1, is_inside) * stride;
      shape = layout.part_of(shape);
    }
    if (access.offset) spot.offset = spot.offset + below(value(access.offset), size, is_inside);
    const Expr extent = extent_of(access, size, spot, is_inside);
    is_inside = both(is_inside, (spot.offset <= size) & (extent <= size - spot.offset));
    return spot;
  }

  Address address_of(Value pointer) {
    // A part of a row-major matrix is not where a pointer of its type would say.
    if (in[pointer].op() == spv::OpAccessChain) {
      const Value parent = ir::input(in, pointer, Role::pointer);
      const ByteLayout::Shape whole = survey_.shape_at(parent);
      if (whole.spread != 0 || in[whole.type].row_major) {
        return address_of(parent).moved(operand(pointer, Role::index).to(ir::uint_type) *
                                        survey_.layout.stride_of(whole));
      }
    }
    const Expr halves = expr(b.bitcast(value(pointer), out.vector(ir::uint_type, 2)));
    return {halves[0U], halves[1U]};
  }

  Spot locate_address(const Access& access, Expr& is_live) {
    Spot spot;
    Expr is_inside = shadow_.boolean(true);
    Address start = address_of(access.pointer);
    if (access.offset) start = start.moved(below(value(access.offset), u32(~0U), is_inside));
    const Expr extent = extent_of(access, u32(ShadowPlan::most_bytes), spot, is_inside);
    const Expr region = regions_.find(start, extent);
    is_inside = both(is_inside, region > 0);
    const auto report = [&](const char* fault) {
      const std::string what = only_reads(access.action.mode) ? "read" : "write";
      ir::print(b, ir::own::OpFailure, "this " + what + " of %u bytes at address 0x%x%08x " + fault,
                {extent, start.high, start.low});
    };
    when(~is_inside, [&] { report("is outside any live buffer"); });
    const Expr has_strayed = is_inside & regions_.has_strayed(address_of(ir::root_of(in, access.pointer)), region);
    when(has_strayed, [&] { report("is outside the live buffer that its pointer is in"); });
    is_inside = is_inside & ~has_strayed;
    is_live = both(is_live, is_inside);
    spot.cells = shadow_.given(region + uint32_t{ShadowPlan::cells_start});
    spot.offset = start.low - shadow_.given(region + uint32_t{ShadowPlan::start_low});
    spot.is_followed = is_inside & (spot.cells > 0);
    return spot;
  }

  Expr cell_at(const Access& access, const Spot& spot, Expr offset) const {
    return spot.cells + offset / survey_.memories[access.memory].granule * cells_[access.memory].words();
  }

  void check_at(const Access& access, const Spot& spot, Expr offset) {
    cells_[access.memory].check(access.action, cell_at(access, spot, offset), {u32(access.site), offset});
  }

  void check(const Access& access, const Spot& spot) {
    if (access.team != level_count) return check_together(access, spot);
    const uint32_t granule = survey_.memories[access.memory].granule;
    for (const Run& run : access.runs) {
      uint32_t count = run.bytes / granule * access.lines;
      for (const Run::Repeat& each : run.repeats) count *= each.count;
      repeat(u32(count), false, [&](Expr rest) {
        Expr offset = spot.offset + run.offset;
        const auto take = [&](uint32_t choices, Expr stride) {
          offset = offset + rest % choices * stride;
          rest = rest / choices;
        };
        take(run.bytes / granule, u32(granule));
        for (const Run::Repeat& each : run.repeats) take(each.count, u32(each.stride));
        take(access.lines, spot.stride);
        check_at(access, spot, offset);
      });
    }
  }

  /// No invocation knows which elements of a matrix it moves. Here each granule always falls to the same member of a
  /// team, so that a team does not race with itself. The pattern is skewed, so as not to be that of any plain code.
  void check_together(const Access& access, const Spot& spot) {
    const bool is_subgroup = access.team == in_subgroup;
    const Expr size = is_subgroup ? shadow_.input(spv::BuiltInSubgroupSize) : u32(shadow_.plan.workgroup_size);
    const Expr member = is_subgroup ? shadow_.input(spv::BuiltInSubgroupLocalInvocationId) : shadow_.local();
    const uint32_t granule = survey_.memories[access.memory].granule, count = access.runs[0].bytes / granule;
    const Expr rounds = divide_up(u32(count - 1), size) + 1;
    const Expr origin = spot.cells / (std::max)(cells_[access.memory].words(), 1U);
    repeat(rounds * access.lines, false, [&](Expr i) {
      const Expr line = spot.offset + i / rounds * spot.stride;
      const Expr first = origin + line / granule;
      const Expr block = first / size + i % rounds;
      const Expr index = block * size + (member + block + 1) % size - first;
      when(index < count, [&] { check_at(access, spot, line + index * granule); });
    });
  }

  const Survey& survey_;
  Stamps stamps_;
  Shadow shadow_;
  std::optional<HandOver> hand_over_;
  Barriers barriers_;
  Findings findings_;
  Regions regions_;
  /// For each memory of the survey. Shared memory has its cells in the slot, from its entry of `starts_`.
  std::deque<Cells> cells_;
  std::vector<uint32_t> starts_;
};

inline bool is_workgroup_barrier(const ir::Module& module, Value id) {
  return waits(ir::operation_of(module, id).op()) && level_of_barrier(module, id) == in_workgroup;
}

inline bool has_divergent_barriers(const ir::Module& module) {
  const analysis::Uniformity uniformity(module);
  return ir::any_instruction(module, [&](Value id) {
    return is_workgroup_barrier(module, id) && uniformity.of_control(id) < analysis::Across::workgroup;
  });
}

/// The calls that hide which memory an access is to, or by which way a barrier that may diverge was reached.
inline std::vector<Value> calls_to_inline(const ir::Module& module, bool may_diverge) {
  std::vector<Value> calls;
  std::vector<bool> has_barrier(module.function_count());
  for (const ir::FunctionId function : module.reachable_functions()) {
    module.walk(module[function].body, [&](Value id) {
      if (may_diverge && is_workgroup_barrier(module, id)) has_barrier[function.index] = true;
      if (ir::operation_of(module, id).op() != spv::OpFunctionCall) return;
      bool is_needed = has_barrier[ir::operand(module, id, Role::callee).word];
      if (is_needed) has_barrier[function.index] = true;
      for (const ir::Operand each : ir::operands_from(module, id, Role::arguments)) {
        const spv::StorageClass storage = module.type_of(each.value()).storage;
        is_needed |= storage == spv::StorageClassWorkgroup || storage == spv::StorageClassStorageBuffer;
      }
      if (is_needed) calls.push_back(id);
    });
  }
  return calls;
}

}  // namespace sanitizer

SPVDSL_INLINE ir::Module sanitize(const ir::Module& module, const SanitizeFor& launch, ShadowPlan& plan) {
  const bool may_diverge = sanitizer::has_divergent_barriers(module);
  ir::Module source = module;
  inline_calls(source, sanitizer::calls_to_inline(source, may_diverge));
  // A load counts for the parts that are used, and a variable that holds a copy would hide which those are.
  promote_variables(source);
  remove_dead_code(source);
  sanitizer::LaunchConstants constants(source, launch.constants);
  std::array<uint32_t, 3> workgroup{};
  plan = {.binding = ir::first_free_binding(source), .is_joint = launch.buffers_overlap};
  for (size_t axis = 0; axis < 3; ++axis) {
    const Value size = source.header.workgroup_size[axis];
    // The launch refuses a workgroup that is empty or vast.
    workgroup[axis] = std::clamp(size ? constants.of(size) : 1, 1U, 1U << 16U);
    plan.workgroup_size =
        static_cast<uint32_t>(std::min<uint64_t>(uint64_t{plan.workgroup_size} * workgroup[axis], 1U << 16U));
  }
  const sanitizer::Survey survey(source, constants, may_diverge, plan);
  return sanitizer::Sanitization(source, survey, workgroup, plan).run();
}

}  // namespace spvdsl::detail::passes
