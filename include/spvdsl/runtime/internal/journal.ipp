#include "spvdsl/runtime/internal/journal.hpp"

#include <algorithm>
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
  std::set<uint32_t> handles;  // pointers to images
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
      case spv::OpVariable: {
        in.word();
        const uint32_t id = in.word();
        if (in.word() == spv::StorageClassUniformConstant) handles.insert(id);
        return;
      }
      case spv::OpLoad: {
        in.word();
        const uint32_t id = in.word(), pointer = in.word();
        const auto used = binding_of.find(pointer);
        if (used != binding_of.end() && handles.contains(pointer)) binding_of[id] = used->second;
        if (used != binding_of.end() && !handles.contains(pointer)) read.insert(used->second);
        return;
      }
      case spv::OpFunction: is_in_functions = true; return;
      case spv::OpStore:
      case spv::OpCooperativeMatrixStoreKHR:
      case spv::OpImageWrite:
      case spv::OpImageQuerySize:
      case spv::OpArrayLength:
      // These have literals, which could be taken for pointers.
      case spv::OpLine:
      case spv::OpExtInst:
      case spv::OpCompositeExtract: return;
      default:
        while (is_in_functions && !in.done()) {
          if (const auto used = binding_of.find(in.word()); used != binding_of.end()) read.insert(used->second);
        }
    }
  });
  return read;
}

bool Journal::never_reads(const Slice& slice) const {
  return std::ranges::none_of(reads, [&](const Slice& read) { return range_of(read).overlaps(range_of(slice)); });
}

bool Journal::never_reads(const std::shared_ptr<const ImageStorage>& image) const {
  return std::ranges::count(read_images, image) == 0;
}

void Journal::note_dispatch(const Launch& launch, const Variant& variant, const std::array<uint32_t, 3>& groups) {
  const PipelineSource& kernel = variant.pipeline->source();
  std::vector<uint64_t> facts = {fingerprint, kernel.subgroup_size};
  if (!launch.grid.indirect) facts.insert(facts.end(), groups.begin(), groups.end());
  for (const SpecConstant& constant : kernel.constants) facts.insert(facts.end(), {constant.id, constant.bits});
  if (const auto& tables = variant.facts.tables) facts.push_back(hash_bytes({std::as_bytes(std::span(tables->words))}));
  fingerprint = hash_bytes({std::as_bytes(std::span(facts)), std::as_bytes(std::span(kernel.words))});

  const auto read = bindings_read_by(kernel.words);
  const AddressOrigins origins = variant.addresses.value_or(AddressOrigins{});
  for (const PlacedOperand& placed : launch.operands) {
    const bool is_read = read.contains({placed.set, placed.binding});
    if (const auto* buffer = std::get_if<BufferOperand>(&placed.operand)) {
      if (buffer->element.width != 0) typed.push_back({buffer->buffer->slice(), buffer->element});
      if (is_read) reads.push_back(buffer->buffer->slice());
    } else if (const auto* address = std::get_if<AddressOperand>(&placed.operand)) {
      if (origins.reads_others || std::ranges::count(origins.read_push_constants, placed.offset) != 0)
        reads.push_back(address->buffer->slice());
    } else if (const auto* image = std::get_if<ImageOperand>(&placed.operand)) {
      if (is_read) read_images.push_back(image->image->storage());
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
