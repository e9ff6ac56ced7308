// Links each value to those that it may be an offset or a copy of, and searches back from every device address. A local
// variable counts as one value, made of all that is ever stored in it.
#include "spvdsl/runtime/internal/address_origins.hpp"

#include <map>
#include <set>
#include <unordered_map>

#include "spvdsl/ir/ops/operation.hpp"
#include "spvdsl/spirv/instructions.hpp"

namespace spvdsl::detail::runtime {

class AddressTracer {
 public:
  explicit AddressTracer(const LaunchLayout& layout) : layout_(layout) {}

  void read(InstructionReader in) {
    note_reads(in);
    bool has_result = false, has_type = false;
    spv::HasResultAndType(in.op(), &has_result, &has_type);
    if (!has_type) return read_untyped(in);
    const uint32_t type = in.word(), id = in.word();
    if (const auto pointer = pointers_.find(type); pointer != pointers_.end()) {
      values_[id].storage = pointer->second.storage;
      if (pointer->second.storage == spv::StorageClassPhysicalStorageBuffer) addresses_.push_back(id);
      if (in.op() == spv::OpVariable && holds_values(id)) values_[id].storage = spv::StorageClassPushConstant;
      if (values_[id].storage == spv::StorageClassPushConstant) values_[id].number = pointer->second.pointee;
    }
    read_value(in, id);
  }

  AddressOrigins search() {
    for (const auto& [callee, arguments] : calls_) {
      const std::vector<uint32_t>& parameters = parameters_[callee];
      for (size_t i = 0; i < arguments.size() && i < parameters.size(); ++i) {
        values_[parameters[i]].sources.push_back(arguments[i]);
        if (is_local(arguments[i])) values_[values_[arguments[i]].root].sources.push_back(parameters[i]);
      }
    }
    AddressOrigins origins;
    origins.has_others = trace_back(addresses_, origins.push_constants);
    origins.reads_others = trace_back(read_addresses_, origins.read_push_constants);
    return origins;
  }

 private:
  /// An `offset` is a constant, a product or a widened number. When it is added to something, that other operand is
  /// taken for the address.
  enum class Origin : uint8_t { unknown, offset, null, sources, push_constant };

  struct Node {
    Origin origin = Origin::unknown;
    spv::StorageClass storage = spv::StorageClassMax;
    /// The variable or parameter that a pointer points into.
    uint32_t root = 0;
    /// A constant's low word, a push constant's offset, or the type of the push constant block.
    uint32_t number = 0;
    std::vector<uint32_t> sources;
  };

  struct Pointer {
    spv::StorageClass storage;
    uint32_t pointee;
  };

  /// Lists the push constants that the addresses come from. Says whether some come from elsewhere.
  bool trace_back(std::vector<uint32_t> waiting, std::vector<uint32_t>& push_constants) {
    bool has_others = false;
    std::set<uint32_t> seen;
    while (!waiting.empty()) {
      const uint32_t id = waiting.back();
      waiting.pop_back();
      if (!seen.insert(id).second) continue;
      const Node& node = values_[id];
      if (node.origin == Origin::push_constant) push_constants.push_back(node.number);
      has_others |= node.origin == Origin::unknown || node.origin == Origin::offset;
      waiting.insert(waiting.end(), node.sources.begin(), node.sources.end());
    }
    return has_others;
  }

  /// A literal may be taken for an address here, which only makes more memory count as read.
  void note_reads(InstructionReader in) {
    if (function_ == 0 || !ir::operation(in.op()).has(ir::reads_memory)) return;
    while (!in.done()) {
      const auto found = values_.find(in.word());
      if (found != values_.end() && found->second.storage == spv::StorageClassPhysicalStorageBuffer)
        read_addresses_.push_back(found->first);
    }
  }

  bool holds_values(uint32_t variable) const {
    const auto found = bindings_.find(variable);
    return layout_.values_bytes != 0 && found != bindings_.end() &&
           found->second == std::pair(0U, layout_.values_binding);
  }

  bool is_local(uint32_t pointer) {
    const spv::StorageClass storage = values_[pointer].storage;
    return storage == spv::StorageClassFunction || storage == spv::StorageClassPrivate ||
           storage == spv::StorageClassWorkgroup;
  }

  void derive(uint32_t id, uint32_t source) {
    values_[id].origin = Origin::sources;
    values_[id].sources.push_back(source);
  }

  void read_untyped(InstructionReader& in) {
    const spv::Op op = in.op();
    if (op == spv::OpTypePointer) {
      Pointer& pointer = pointers_[in.word()];
      pointer = {in.enumerant<spv::StorageClass>(), in.word()};
    } else if (op == spv::OpDecorate) {
      const uint32_t target = in.word(), kind = in.word();
      if (kind == spv::DecorationDescriptorSet) bindings_[target].first = in.word();
      if (kind == spv::DecorationBinding) bindings_[target].second = in.word();
    } else if (op == spv::OpMemberDecorate) {
      const std::pair<uint32_t, uint32_t> member{in.word(), in.word()};
      if (in.word() == spv::DecorationOffset) offsets_[member] = in.word();
    } else if (op == spv::OpStore || op == spv::OpCopyMemory) {
      if (const uint32_t to = in.word(); is_local(to)) values_[values_[to].root].sources.push_back(in.word());
    } else if (op == spv::OpReturnValue) {
      derive(function_, in.word());
    }
  }

  void read_access(InstructionReader& in, uint32_t id) {
    const uint32_t base = in.word();
    Node& node = values_[id];
    node.root = values_[base].root;
    if (values_[base].storage == spv::StorageClassPushConstant) node.storage = spv::StorageClassPushConstant;
    if (node.storage != spv::StorageClassPushConstant || in.done()) return derive(id, base);
    const auto member = offsets_.find({values_[base].number, values_[in.word()].number});
    if (base != node.root || member == offsets_.end()) return;
    node.origin = Origin::push_constant;
    node.number = member->second;
  }

  void read_value(InstructionReader& in, uint32_t id) {
    Node& node = values_[id];
    switch (in.op()) {
      case spv::OpConstant:
        node.number = in.word();
        // Variables start as a null address, which points to no memory.
        node.origin = node.number == 0 && (in.done() || in.word() == 0) ? Origin::null : Origin::offset;
        break;
      case spv::OpIMul:
      case spv::OpShiftLeftLogical:
      case spv::OpUConvert:
      case spv::OpSConvert: node.origin = Origin::offset; break;
      case spv::OpConstantNull:
      case spv::OpUndef: node.origin = Origin::null; break;
      case spv::OpFunction: function_ = id; break;
      case spv::OpFunctionParameter:
        parameters_[function_].push_back(node.root = id);
        node.origin = Origin::sources;
        break;
      case spv::OpFunctionCall: {
        auto& [callee, arguments] = calls_.emplace_back(in.word(), std::vector<uint32_t>{});
        while (!in.done()) arguments.push_back(in.word());
        derive(id, callee);
        break;
      }
      case spv::OpVariable:
        node.root = id;
        in.word();
        if (is_local(id)) node.origin = Origin::sources;
        if (!in.done()) node.sources.push_back(in.word());
        break;
      case spv::OpAccessChain:
      case spv::OpInBoundsAccessChain:
      case spv::OpPtrAccessChain: read_access(in, id); break;
      case spv::OpLoad:
        if (const uint32_t from = in.word(); is_local(from) || values_[from].storage == spv::StorageClassPushConstant) {
          derive(id, from);
        }
        break;
      case spv::OpIAdd: {
        const uint32_t left = in.word(), right = in.word();
        const Origin first = values_[left].origin;
        derive(id, first == Origin::offset || first == Origin::null ? right : left);
        break;
      }
      case spv::OpSelect: in.word(); [[fallthrough]];
      case spv::OpCompositeConstruct:
        while (!in.done()) derive(id, in.word());
        break;
      case spv::OpPhi:
        for (; !in.done(); in.word()) derive(id, in.word());
        break;
      case spv::OpISub:
      case spv::OpBitcast:
      case spv::OpConvertUToPtr:
      case spv::OpConvertPtrToU:
      case spv::OpCopyObject:
      case spv::OpCopyLogical:
      case spv::OpCompositeExtract: derive(id, in.word()); break;
      default: break;
    }
  }

  const LaunchLayout& layout_;
  std::unordered_map<uint32_t, std::pair<uint32_t, uint32_t>> bindings_;
  std::unordered_map<uint32_t, Node> values_;
  std::unordered_map<uint32_t, Pointer> pointers_;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> offsets_;  // by struct and member
  std::unordered_map<uint32_t, std::vector<uint32_t>> parameters_;
  std::vector<std::pair<uint32_t, std::vector<uint32_t>>> calls_;
  std::vector<uint32_t> addresses_, read_addresses_;
  uint32_t function_ = 0;
};

AddressOrigins address_origins(std::span<const uint32_t> words, const LaunchLayout& layout) {
  AddressTracer tracer(layout);
  read_instructions(words, [&](const InstructionReader& each) { tracer.read(each); });
  return tracer.search();
}

}  // namespace spvdsl::detail::runtime
