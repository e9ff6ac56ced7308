// A Buffer without its element type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "spvdsl/runtime/internal/access.hpp"
#include "spvdsl/runtime/internal/laid_matrix.hpp"

namespace spvdsl {
class Device;
enum class Placement : uint8_t;
template <class T>
class ConvertedWeights;
}  // namespace spvdsl

namespace spvdsl::detail::runtime {

class Storage;

template <class Range>
using RangeElement = std::remove_cvref_t<decltype(*std::data(std::declval<const Range&>()))>;

template <class Range, class T>
concept RangeOf = std::is_same_v<RangeElement<Range>, T>;

/// Null unless the range comes from convert_layout.
template <class Range>
const std::vector<LaidMatrix>* matrices_in(const Range& range) {
  if constexpr (std::is_same_v<Range, ConvertedWeights<RangeElement<Range>>>) {
    return &Access::state(range);
  } else {
    return nullptr;
  }
}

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
  RawBuffer(const Device& device, size_t count, size_t element_size, const void* contents, Placement placement,
            const std::vector<LaidMatrix>* matrices = nullptr);
  RawBuffer(const Device& device, std::span<std::byte> host_memory);
  RawBuffer(std::shared_ptr<DeviceState> device, Slice slice) : device_(std::move(device)), slice_(std::move(slice)) {}

  size_t size_bytes() const { return device_ ? slice_.size : 0; }
  RawBuffer part(size_t first, size_t count, size_t element_size) const;
  void require_multiple_of(size_t element_size) const;
  bool overlaps(const RawBuffer& other) const;
  uint64_t address() const;
  void* mapped(size_t alignment) const;
  void upload(const void* from, const std::vector<LaidMatrix>* matrices = nullptr) const;
  void download(void* to) const;
  void fill(std::span<const std::byte> element) const;

  /// Throws if the buffer was moved from.
  DeviceState& device() const;
  const Slice& slice() const { return slice_; }

 private:
  std::shared_ptr<DeviceState> device_;
  Slice slice_;
};

}  // namespace spvdsl::detail::runtime
