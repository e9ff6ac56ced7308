#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "spvdsl/runtime/buffer.hpp"
#include "spvdsl/runtime/internal/raw_tensor.hpp"

namespace spvdsl {

struct Reflection;

/// What a kernel's TensorSpan or tensorARM refers to: a native tensor where the device has them, else a buffer.
/// Sizes are given outermost first, and the host sees the elements packed in that order.
template <class T, uint32_t Rank>
class Tensor {
  static_assert(std::is_arithmetic_v<T> || detail::is_small_float<T>, "spvdsl: a Tensor holds scalars");
  static_assert(Rank > 0, "spvdsl: a Tensor has at least one dimension");
  /// One byte each, 0 or 1, since std::vector<bool> is not an array.
  using Host = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

 public:
  /// Holds zeros.
  Tensor(const Device& device, const std::array<uint32_t, Rank>& sizes)
      : raw_(device, detail::runtime::element_of<T>(), sizes), sizes_(sizes) {}
  /// Holds a copy of the values.
  Tensor(const Device& device, const std::array<uint32_t, Rank>& sizes, std::span<const Host> values)
      : Tensor(device, sizes) {
    upload(values);
  }

  Tensor(Tensor&&) noexcept = default;
  Tensor& operator=(Tensor&&) noexcept = default;

  /// The length of one dimension, where 0 is the outermost.
  uint32_t size(uint32_t dimension) const { return sizes_.at(dimension); }

  /// Overwrites every element.
  void upload(std::span<const Host> values) { raw_.upload(values.size(), values.data()); }
  /// Reads every element.
  std::vector<Host> download() const {
    std::vector<Host> values(raw_.count());
    raw_.download(values.data());
    return values;
  }

  /// The same memory, as a buffer: for streams to fill or copy, and for kernels that take a Span.
  Buffer<Host> elements() { return detail::runtime::Access::make<Buffer<Host>>(raw_.elements()); }
  const Buffer<Host> elements() const { return detail::runtime::Access::make<Buffer<Host>>(raw_.elements()); }

 private:
  friend struct detail::runtime::Access;

  detail::runtime::RawTensor raw_;
  std::array<uint32_t, Rank> sizes_;
};

/// A tensor whose element type and rank are known only at run time, for launches by name. The host sees its elements
/// as bytes, packed as a Tensor's are. A bool takes one byte.
class AnyTensor {
 public:
  /// Holds zeros. `element` is an index into `kernel.types`. Throws unless that is a scalar of at least 8 bits.
  AnyTensor(const Device& device, const Reflection& kernel, uint32_t element, std::span<const uint32_t> sizes);

  AnyTensor(AnyTensor&&) noexcept = default;
  AnyTensor& operator=(AnyTensor&&) noexcept = default;

  /// The memory of the elements, through which the host reads and writes them.
  Buffer<std::byte> bytes() { return detail::runtime::Access::make<Buffer<std::byte>>(raw_.elements()); }
  const Buffer<std::byte> bytes() const { return detail::runtime::Access::make<Buffer<std::byte>>(raw_.elements()); }

 private:
  friend struct detail::runtime::Access;

  detail::runtime::RawTensor raw_;
};

}  // namespace spvdsl
