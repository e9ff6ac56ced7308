// Matrices for cooperative vectors, in the layouts whose form is not public.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "spvdsl/dsl/layout.hpp"
#include "spvdsl/runtime/device.hpp"
#include "spvdsl/runtime/internal/weights.hpp"

namespace spvdsl {

/// A matrix's size, and the layouts to convert between. Row- and column-major data has no gap between rows or columns.
struct LayoutChange {
  uint32_t rows = 0;
  uint32_t columns = 0;
  Layout from = Layout::row_major;
  Layout to = Layout::row_major;
};

/// A matrix in another layout. What an optimal layout is depends on whether a kernel's cooperative vectors are native
/// or lowered, so this takes the report of the kernel that will use it, from Device::prepare.
/// A result in an optimal layout is a multiple of 64 bytes long, so several can follow one another in a buffer.
template <class Range, class T = detail::runtime::RangeElement<Range>>
std::vector<T> convert_layout(const Device& device, const KernelReport& kernel, const Range& matrix,
                              const LayoutChange& change) {
  static_assert(detail::runtime::is_number<T>, "spvdsl: a matrix holds numbers");
  const std::vector<std::byte> bytes = detail::runtime::convert_layout(
      device, kernel, detail::runtime::element_of<T>(), std::as_bytes(std::span<const T>(matrix)), change);
  std::vector<T> result(bytes.size() / sizeof(T));
  std::memcpy(static_cast<void*>(result.data()), bytes.data(), bytes.size());
  return result;
}

}  // namespace spvdsl
