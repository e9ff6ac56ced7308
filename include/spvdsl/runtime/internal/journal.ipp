#include "spvdsl/runtime/internal/journal.hpp"

#include <map>
#include <set>

#include "spvdsl/runtime/internal/launch.hpp"
#include "spvdsl/runtime/internal/tensor_storage.hpp"
#include "spvdsl/spirv/instructions.hpp"

namespace spvdsl::detail::runtime {

/// The sets and bindings that a module may read: those whose pointers go anywhere but into a store.
inline std::set<std::pair<uint32_t, uint32_t>> bindings_read_by(std::span<const uint32_t> words) {
  std::map<uint32_t, std::pair<uint32_t, uint32_t>> binding_of;  // by the id of a pointer
  std::set<std::pair<uint32_t, uint32_t>> read;
  bool is_in_functions = false;
  read_instructions(words, [&](InstructionReader in) {
    switch (in.op()) {
      case spv::OpDecorate: {
        const uint32_t id = in.word(), decoration = in.word();
        if (decoration == spv::DecorationDescriptorSet) binding_of[id].first = in.word();
        if (decoration == spv::DecorationBinding) binding_of[id].second = in.word();
        return;
      }
      case spv::OpAccessChain: {
        in.word();
        const uint32_t id = in.word();
        if (const auto base = binding_of.find(in.word()); base != binding_of.end()) binding_of[id] = base->second;
        return;
      }
      case spv::OpFunction: is_in_functions = true; return;
      case spv::OpStore:
      case spv::OpCooperativeMatrixStoreKHR:
      case spv::OpArrayLength:
      // These have literals, which could be taken for pointers.
      case spv::OpLine:
      case spv::OpExtInst:
      case spv::OpVariable:
      case spv::OpCompositeExtract: return;
      default:
        while (is_in_functions && !in.done()) {
          if (const auto used = binding_of.find(in.word()); used != binding_of.end()) read.insert(used->second);
        }
    }
  });
  return read;
}

void Journal::note_dispatch(const Launch& launch, const Variant& variant, const std::array<uint32_t, 3>& groups) {
  const PipelineSource& kernel = variant.pipeline->source();
  std::vector<uint64_t> facts = {fingerprint, kernel.subgroup_size};
  if (!launch.grid.indirect) facts.insert(facts.end(), groups.begin(), groups.end());
  for (const SpecConstant& constant : kernel.constants) facts.insert(facts.end(), {constant.id, constant.bits});
  if (const auto& tables = variant.facts.tables) facts.push_back(hash_bytes({std::as_bytes(std::span(tables->words))}));
  fingerprint = hash_bytes({std::as_bytes(std::span(facts)), std::as_bytes(std::span(kernel.words))});

  const auto read = bindings_read_by(kernel.words);
  for (const PlacedOperand& placed : launch.operands) {
    if (const auto* buffer = std::get_if<BufferOperand>(&placed.operand)) {
      if (buffer->element.width != 0) typed.push_back({buffer->buffer->slice(), buffer->element});
      if (read.contains({placed.set, placed.binding})) reads.push_back(buffer->buffer->slice());
    } else if (const auto* address = std::get_if<AddressOperand>(&placed.operand)) {
      reads.push_back(address->buffer->slice());
    } else if (const auto* tensor = std::get_if<TensorOperand>(&placed.operand)) {
      for (const RawTensor& each : tensor->tensors()) {
        typed.push_back({each.storage()->elements(), each.storage()->element()});
        reads.push_back(each.storage()->elements());
      }
    }
  }
  for (const Reached& each : launch.declared) reads.push_back(each.slice);
}

}  // namespace spvdsl::detail::runtime
