// Matrices for cooperative vectors, in the layouts whose form is not public.
//
// A buffer knows which such matrices it holds. Work that would read one as anything else, or anything else as one,
// throws when it is submitted, and does not start.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "spvdsl/dsl/layout.hpp"
#include "spvdsl/runtime/internal/weights.hpp"
#include "spvdsl/runtime/stream.hpp"

namespace spvdsl {

/// A matrix's size, and the layouts to convert between. Row- and column-major data has no gap between rows or columns.
struct LayoutChange {
  uint32_t rows = 0;
  uint32_t columns = 0;
  Layout from = Layout::row_major;
  Layout to = Layout::row_major;
};

/// What convert_layout gives: elements, which know the shape and the optimal layout of each matrix among them. A Buffer
/// that is made or uploaded from them knows it too. A copy in a plain std::vector does not.
template <class T>
class ConvertedWeights : public std::vector<T> {
 public:
  ConvertedWeights() = default;

  /// Adds matrices at the next multiple of 64 bytes, and gives the offset of the first in elements.
  size_t append(const ConvertedWeights& more) {
    ConvertedWeights moved = more;
    const size_t offset = (this->size() * sizeof(T) + 63) / 64 * 64 / sizeof(T);
    this->resize(offset);
    this->insert(this->end(), moved.begin(), moved.end());
    for (auto& matrix : moved.state_) matrix.offset += offset * sizeof(T);
    state_.insert(state_.end(), moved.state_.begin(), moved.state_.end());
    return offset;
  }

 private:
  friend struct detail::runtime::Access;

  explicit ConvertedWeights(detail::runtime::ConvertedBytes made)
      : std::vector<T>(made.bytes.size() / sizeof(T)), state_(std::move(made.matrices)) {
    std::memcpy(static_cast<void*>(this->data()), made.bytes.data(), made.bytes.size());
  }

  std::vector<detail::runtime::LaidMatrix> state_;
};

/// A matrix in another layout. What an optimal layout is depends on whether a kernel's cooperative vectors are native
/// or lowered, so this takes the report of the kernel that will use it, from Device::prepare.
/// A result in an optimal layout is a multiple of 64 bytes long. Any range but ConvertedWeights is taken to be in the
/// layout `from`, so with `to` the same, this vouches for elements that were downloaded or read from a file.
template <class Range, class T = detail::runtime::RangeElement<Range>>
ConvertedWeights<T> convert_layout(const Device& device, const KernelReport& kernel, const Range& matrix,
                                   const LayoutChange& change) {
  using namespace detail::runtime;
  static_assert(is_number<T>, "spvdsl: a matrix holds numbers");
  return Access::make<ConvertedWeights<T>>(convert_bytes(
      device, kernel, element_of<T>(), std::as_bytes(std::span<const T>(matrix)), matrices_in(matrix), change));
}

/// The same as a command of a stream, between buffers that do not overlap. A buffer in a plain layout holds exactly the
/// matrix, and one in an optimal layout begins with it.
template <detail::runtime::WritableBuffer To, class T = detail::runtime::ElementIn<To>>
void convert_layout(Stream& stream, const KernelReport& kernel, const Buffer<detail::runtime::ElementIn<To>>& from,
                    To&& to, const LayoutChange& change) {
  using namespace detail::runtime;
  static_assert(is_number<T>, "spvdsl: a matrix holds numbers");
  record_conversion(stream, kernel, element_of<T>(), Access::raw(from), Access::raw(to), change);
}

/// How many elements the result of convert_layout has.
template <class T>
size_t converted_size(const Device& device, const KernelReport& kernel, const LayoutChange& change) {
  using namespace detail::runtime;
  static_assert(is_number<T>, "spvdsl: a matrix holds numbers");
  return converted_bytes(device, kernel, element_of<T>(), change) / sizeof(T);
}

/// Ends the checks of layouts for a buffer and all other slices of its memory. It is for weights that a kernel of your
/// own, or the application, has laid out.
template <class T>
void trust_layouts(const Buffer<T>& buffer) {
  detail::runtime::trust_layouts_of(detail::runtime::Access::raw(buffer));
}

}  // namespace spvdsl
