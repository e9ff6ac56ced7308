#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "spvdsl/runtime/element.hpp"

namespace spvdsl {

class Device;

namespace detail::runtime {

class Storage;
struct Access;

template <class Range>
using RangeElement = std::remove_cvref_t<decltype(*std::data(std::declval<const Range&>()))>;

template <class Range, class T>
concept RangeOf = std::is_same_v<RangeElement<Range>, T>;

/// The untyped part of a Buffer. Offsets and counts are in elements, of `element_size` bytes.
class RawBuffer {
 public:
  /// Without `contents` it holds zeros.
  RawBuffer(const Device& device, size_t count, size_t element_size, const void* contents);

  size_t size_bytes() const;
  uint64_t address() const;
  void upload(size_t first, size_t count, size_t element_size, const void* from) const;
  void download(size_t first, size_t count, size_t element_size, void* to) const;
  void fill(size_t element_size, const void* value) const;
  void require_multiple_of(size_t element_size) const;
  /// Throws if the buffer was moved from.
  const std::shared_ptr<Storage>& storage() const;

 private:
  std::shared_ptr<Storage> storage_;
};

}  // namespace detail::runtime

/// An array in a device's memory, laid out as on the host. It keeps its device alive. Every call waits for its work.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>, "spvdsl: a Buffer holds plain, mutable data");
  static_assert(detail::runtime::element_of<T>().kind != detail::runtime::Element::Kind::boolean,
                "spvdsl: a Buffer cannot hold bool: use uint32_t");

 public:
  /// `count` elements with all bits clear.
  Buffer(const Device& device, size_t count) : raw_(device, count, sizeof(T), nullptr) {}

  /// A copy of a contiguous range.
  template <detail::runtime::RangeOf<T> Range>
  Buffer(const Device& device, const Range& values) : raw_(device, std::size(values), sizeof(T), std::data(values)) {}

  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;

  size_t size() const { return raw_.size_bytes() / sizeof(T); }

  /// Overwrites as many elements as there are values, starting at `first`.
  void upload(std::span<const T> values, size_t first = 0) {
    raw_.upload(first, values.size(), sizeof(T), values.data());
  }
  void fill(const T& value) { raw_.fill(sizeof(T), &value); }

  /// Reads as many elements as `into` holds, starting at `first`.
  void download(std::span<T> into, size_t first = 0) const {
    raw_.download(first, into.size(), sizeof(T), into.data());
  }
  std::vector<T> download() const {
    std::vector<T> values(size());
    download(values);
    return values;
  }

  /// For a kernel's Ptr<T>. It does not keep the buffer alive.
  device_ptr<T> address() { return {raw_.address()}; }
  device_ptr<const T> address() const { return {raw_.address()}; }

  /// The same memory, as elements of another type.
  template <class U>
  Buffer<U> as() {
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

template <class Range>
Buffer(const Device&, const Range&) -> Buffer<detail::runtime::RangeElement<Range>>;

}  // namespace spvdsl
