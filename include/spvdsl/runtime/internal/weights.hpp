// The untyped part of weights.hpp.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "spvdsl/runtime/device.hpp"

namespace spvdsl {
struct LayoutChange;
class Stream;
}  // namespace spvdsl

namespace spvdsl::detail::runtime {

struct ConvertedBytes {
  std::vector<std::byte> bytes;
  std::vector<LaidMatrix> matrices;
};

/// `known` is null unless the matrix comes from convert_layout.
ConvertedBytes convert_bytes(const Device& device, const KernelReport& kernel, Element element,
                             std::span<const std::byte> matrix, const std::vector<LaidMatrix>* known,
                             const LayoutChange& change);
uint64_t converted_bytes(const Device& device, const KernelReport& kernel, Element element, const LayoutChange& change);
void record_conversion(Stream& stream, const KernelReport& kernel, Element element, const RawBuffer& from,
                       const RawBuffer& to, const LayoutChange& change);

void trust_layouts_of(const RawBuffer& buffer);
/// From now on the buffer's memory holds these matrices, and no others in an optimal layout, whatever is written to it.
void fix_layouts_of(const RawBuffer& buffer, std::vector<LaidMatrix> matrices);

}  // namespace spvdsl::detail::runtime
