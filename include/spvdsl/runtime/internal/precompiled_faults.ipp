#include "spvdsl/runtime/internal/precompiled_faults.hpp"

#include <algorithm>
#include <unordered_map>

#include "spvdsl/error.hpp"
#include "spvdsl/spirv/instructions.hpp"

namespace spvdsl::detail::runtime {

class FaultAvoider {
 public:
  FaultAvoider(std::span<const uint32_t> words, const DriverFaults& faults) : words_(words), faults_(faults) {}

  std::vector<uint32_t> run() {
    read_instructions(words_, [&](InstructionReader in) { survey(in); });
    out_.assign(words_.begin(), words_.begin() + header_words);
    read_instructions(words_, [&](InstructionReader in) { rewrite(in); });
    return std::move(out_);
  }

 private:
  static constexpr size_t header_words = 5, bound_word = 3;

  struct Id {
    spv::Op op = spv::OpNop;
    /// `block` is the label before it.
    uint32_t type = 0, block = 0;
    /// The two words after its own: a constant's value, or a vector's component type and length.
    uint32_t first = 0, second = 0;
    /// The words that equal it, in any instruction. Literals count too, which errs on the safe side.
    uint32_t mentions = 0;
    bool is_non_uniform = false;
  };

  void survey(InstructionReader in) {
    for (InstructionReader all = in; !all.done();) ++ids_[all.word()].mentions;
    if (in.op() == spv::OpDecorate) {
      Id& target = ids_[in.word()];
      target.is_non_uniform |= in.word() == spv::DecorationNonUniform;
      return;
    }
    bool has_result = false, has_type = false;
    spv::HasResultAndType(in.op(), &has_result, &has_type);
    if (!has_result) return;
    const uint32_t type = has_type ? in.word() : 0, result = in.word();
    if (in.op() == spv::OpLabel) block_ = result;
    Id& id = ids_[result];
    id.op = in.op();
    id.type = type;
    id.block = block_;
    id.first = in.done() ? 0 : in.word();
    id.second = in.done() ? 0 : in.word();
    if (measures_wrongly(id.op) && ids_[id.first].is_non_uniform) {
      throw Error(
          "this precompiled SPIR-V asks for the size of a resource that each invocation picks from an array, which "
          "the driver gets wrong: pass the sizes in a buffer, or launch the kernel as a Module");
    }
  }

  bool measures_wrongly(spv::Op op) const {
    if (op == spv::OpArrayLength) return faults_.mismeasures_buffers;
    return faults_.mismeasures_images &&
           (op == spv::OpImageQuerySize || op == spv::OpImageQuerySizeLod || op == spv::OpImageQueryLevels);
  }

  void rewrite(InstructionReader in) {
    const spv::Op op = in.op();
    std::vector<uint32_t> with;
    while (!in.done()) with.push_back(in.word());
    if (op == spv::OpCooperativeMatrixMulAddKHR && faults_.overwrites_addends && with.size() >= 5) {
      with[4] = spared(with[4], ids_[with[1]].block);
    } else if (op == spv::OpControlBarrier && faults_.abandons_waiting_subgroups && with.size() == 3) {
      const Id& scope = ids_[with[0]];
      if (scope.op == spv::OpConstant && scope.first == spv::ScopeSubgroup) return order_memory(with[1], with[2]);
    } else if (op == spv::OpGroupNonUniformAllEqual && faults_.votes_on_first_component && with.size() == 4) {
      if (type_of(with[3]).op == spv::OpTypeVector) return vote_by_component(with[0], with[1], with[2], with[3]);
    }
    write(op, with);
  }

  /// A copy, if anything may read the addend again. Negating twice needs no constant, and is exact.
  uint32_t spared(uint32_t addend, uint32_t block) {
    const Id& id = ids_[addend];
    if (id.block == block && id.mentions == 2) return addend;
    const spv::Op negate = ids_[type_of(addend).first].op == spv::OpTypeFloat ? spv::OpFNegate : spv::OpSNegate;
    return compute(negate, id.type, {compute(negate, id.type, {addend})});
  }

  /// Unlike a control barrier, a memory barrier must order some storage.
  void order_memory(uint32_t scope, uint32_t semantics) {
    const uint32_t storage = spv::MemorySemanticsUniformMemoryMask | spv::MemorySemanticsWorkgroupMemoryMask |
                             spv::MemorySemanticsImageMemoryMask;
    const Id& id = ids_[semantics];
    if (id.op != spv::OpConstant || (id.first & storage) != 0) write(spv::OpMemoryBarrier, {scope, semantics});
  }

  void vote_by_component(uint32_t truth, uint32_t result, uint32_t scope, uint32_t vector) {
    constexpr uint32_t longest_vector = 16;
    const Id& type = type_of(vector);
    uint32_t all = 0;
    for (uint32_t i = 0; i < (std::min)(type.second, longest_vector); ++i) {
      const uint32_t each = compute(spv::OpCompositeExtract, type.first, {vector, i});
      const uint32_t vote = compute(spv::OpGroupNonUniformAllEqual, truth, {scope, each});
      all = i == 0 ? vote : compute(spv::OpLogicalAnd, truth, {all, vote});
    }
    write(spv::OpCopyObject, {truth, result, all});
  }

  const Id& type_of(uint32_t value) { return ids_[ids_[value].type]; }

  uint32_t compute(spv::Op op, uint32_t type, std::vector<uint32_t> operands) {
    const uint32_t result = out_[bound_word]++;
    operands.insert(operands.begin(), {type, result});
    write(op, operands);
    return result;
  }

  void write(spv::Op op, const std::vector<uint32_t>& operands) {
    out_.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | op);
    out_.insert(out_.end(), operands.begin(), operands.end());
  }

  std::span<const uint32_t> words_;
  DriverFaults faults_;
  std::unordered_map<uint32_t, Id> ids_;
  uint32_t block_ = 0;
  std::vector<uint32_t> out_;
};

std::vector<uint32_t> avoid_faults(std::span<const uint32_t> words, const DriverFaults& faults) {
  const bool matters = faults.overwrites_addends || faults.abandons_waiting_subgroups ||
                       faults.votes_on_first_component || faults.mismeasures_buffers;
  return matters ? FaultAvoider(words, faults).run() : std::vector<uint32_t>(words.begin(), words.end());
}

}  // namespace spvdsl::detail::runtime
