#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "spvdsl/runtime/internal/element.hpp"
#include "spvdsl/runtime/internal/raw_buffer.hpp"

namespace spvdsl {

/// Which memory a Buffer is in.
enum class Placement : uint8_t {
  device,  ///< where kernels are fastest
  host,    ///< where the host can reach it too, through Buffer::mapped
};

/// An array in a device's memory, laid out as on the host. It keeps its device alive. A call that reads or writes it
/// comes after all submitted work that uses it, and is finished when it returns. A read throws the KernelFault of a
/// launch that its values depend on, unless that has been thrown already.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>, "spvdsl: a Buffer holds plain, mutable data");
  static_assert(detail::runtime::element_of<T>().kind != detail::runtime::Element::Kind::boolean,
                "spvdsl: a Buffer cannot hold bool: use uint32_t");

 public:
  /// `count` elements with all bits clear.
  Buffer(const Device& device, size_t count, Placement placement = Placement::device)
      : raw_(device, count, sizeof(T), nullptr, placement) {}

  /// A copy of a contiguous range.
  template <detail::runtime::RangeOf<T> Range>
  Buffer(const Device& device, const Range& values, Placement placement = Placement::device)
      : raw_(device, std::size(values), sizeof(T), std::data(values), placement, detail::runtime::matrices_in(values)) {
  }

  /// The host's own memory, without a copy. It must outlive the buffer, and every stream and submission that uses the
  /// buffer.
  static Buffer imported(const Device& device, std::span<T> memory) {
    return Buffer(detail::runtime::RawBuffer(device, std::as_writable_bytes(memory)));
  }

  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;

  /// The number of elements. It is 0 after a move.
  size_t size() const { return raw_.size_bytes() / sizeof(T); }

  /// Overwrites as many elements as there are values, starting at `first`.
  void upload(std::span<const T> values, size_t first = 0) {
    raw_.part(first, values.size(), sizeof(T)).upload(values.data());
  }
  /// The same, after which the buffer knows the layouts of these weights.
  template <std::same_as<ConvertedWeights<T>> Weights>
  void upload(const Weights& weights, size_t first = 0) {
    raw_.part(first, weights.size(), sizeof(T)).upload(weights.data(), detail::runtime::matrices_in(weights));
  }
  /// Sets every element.
  void fill(const T& value) { raw_.fill(std::as_bytes(std::span(&value, 1))); }

  /// Reads as many elements as `into` holds, starting at `first`.
  void download(std::span<T> into, size_t first = 0) const {
    raw_.part(first, into.size(), sizeof(T)).download(into.data());
  }
  /// Reads every element.
  std::vector<T> download() const {
    std::vector<T> values(size());
    download(values);
    return values;
  }

  /// The elements themselves, of a buffer that is placed on the host or imported. The span stays good while the
  /// memory lives, but must not be used while later work on the buffer is running.
  std::span<T> mapped() { return {static_cast<T*>(raw_.mapped(alignof(T))), size()}; }
  std::span<const T> mapped() const { return {static_cast<const T*>(raw_.mapped(alignof(T))), size()}; }

  /// For a kernel's Ptr<T>. The buffer must live until the launch is recorded; the launch keeps it from then on.
  device_ptr<T> address() { return {raw_.address()}; }
  device_ptr<const T> address() const { return {raw_.address()}; }

  /// Some of the elements, from any index, as a buffer that shares the memory and keeps it alive.
  Buffer slice(size_t first, size_t count) { return Buffer(raw_.part(first, count, sizeof(T))); }
  const Buffer slice(size_t first, size_t count) const { return Buffer(raw_.part(first, count, sizeof(T))); }

  /// Whether the two share any byte, as slices of one buffer may.
  template <class U>
  bool overlaps(const Buffer<U>& other) const {
    return raw_.overlaps(other.raw_);
  }

  /// The same memory, as elements of another type.
  template <class U>
  Buffer<U> as() {
    raw_.require_multiple_of(sizeof(U));
    return Buffer<U>(raw_);
  }
  template <class U>
  const Buffer<U> as() const {
    raw_.require_multiple_of(sizeof(U));
    return Buffer<U>(raw_);
  }

 private:
  template <class>
  friend class Buffer;
  friend struct detail::runtime::Access;

  explicit Buffer(detail::runtime::RawBuffer raw) : raw_(std::move(raw)) {}

  detail::runtime::RawBuffer raw_;
};

/// A range gives the buffer its element type.
template <class Range>
Buffer(const Device&, const Range&, Placement = {}) -> Buffer<detail::runtime::RangeElement<Range>>;

}  // namespace spvdsl
