#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "spvdsl/runtime/access.hpp"
#include "spvdsl/runtime/element.hpp"

namespace spvdsl {

class Device;

enum class Placement : uint8_t {
  device,  ///< where kernels are fastest
  host,    ///< where the host can reach it too, through Buffer::mapped
};

namespace detail::runtime {

class Storage;

template <class Range>
using RangeElement = std::remove_cvref_t<decltype(*std::data(std::declval<const Range&>()))>;

template <class Range, class T>
concept RangeOf = std::is_same_v<RangeElement<Range>, T>;

/// Some bytes of a VkBuffer.
struct Slice {
  std::shared_ptr<const Storage> storage;
  uint64_t offset = 0;
  uint64_t size = 0;

  Slice part(uint64_t from, uint64_t bytes) const { return {storage, offset + from, bytes}; }
};

/// The untyped part of a Buffer.
class RawBuffer {
 public:
  /// Without `contents` it holds zeros.
  RawBuffer(const Device& device, size_t count, size_t element_size, const void* contents, Placement placement);
  RawBuffer(const Device& device, std::span<std::byte> host_memory);
  RawBuffer(std::shared_ptr<DeviceState> device, Slice slice) : device_(std::move(device)), slice_(std::move(slice)) {}

  size_t size_bytes() const { return device_ ? slice_.size : 0; }
  RawBuffer part(size_t first, size_t count, size_t element_size) const;
  void require_multiple_of(size_t element_size) const;
  uint64_t address() const;
  void* mapped(size_t alignment) const;
  void upload(const void* from) const;
  void download(void* to) const;
  void fill(std::span<const std::byte> element) const;

  /// Throws if the buffer was moved from.
  DeviceState& device() const;
  const Slice& slice() const { return slice_; }

 private:
  std::shared_ptr<DeviceState> device_;
  Slice slice_;
};

}  // namespace detail::runtime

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
      : raw_(device, std::size(values), sizeof(T), std::data(values), placement) {}

  /// The host's own memory, without a copy. It must outlive the buffer, and all streams and work that use that.
  static Buffer imported(const Device& device, std::span<T> memory) {
    return Buffer(detail::runtime::RawBuffer(device, std::as_writable_bytes(memory)));
  }

  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;

  size_t size() const { return raw_.size_bytes() / sizeof(T); }

  /// Overwrites as many elements as there are values, starting at `first`.
  void upload(std::span<const T> values, size_t first = 0) {
    raw_.part(first, values.size(), sizeof(T)).upload(values.data());
  }
  void fill(const T& value) { raw_.fill(std::as_bytes(std::span(&value, 1))); }

  /// Reads as many elements as `into` holds, starting at `first`.
  void download(std::span<T> into, size_t first = 0) const {
    raw_.part(first, into.size(), sizeof(T)).download(into.data());
  }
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

template <class Range>
Buffer(const Device&, const Range&, Placement = {}) -> Buffer<detail::runtime::RangeElement<Range>>;

}  // namespace spvdsl
