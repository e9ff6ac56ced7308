#pragma once

#include <cstddef>
#include <span>

#include "spvdsl/runtime/internal/logical_device.hpp"

namespace spvdsl::detail::runtime {

struct VmaAllocator_T;
struct VmaAllocation_T;

/// Memory that several slices share is always coherent. Flushing works on whole cache lines, so it would touch a
/// neighbour's bytes.
enum class MemoryUse : uint8_t {
  device,    ///< the fastest for kernels; the host copies through staging
  unified,   ///< for kernels and the host alike; coherent
  coherent,  ///< the host's memory, which the device can reach too
  staging,   ///< the same, for one thread, which flushes and invalidates it
};

class Allocator {
 public:
  explicit Allocator(const LogicalDevice& device);
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  ~Allocator();

  MemoryBudget budget() const;
  /// The first of some memory types that the host sees coherently.
  std::optional<uint32_t> coherent_type(uint32_t type_bits) const;

 private:
  friend class Allocation;

  VmaAllocator_T* handle_ = nullptr;
};

/// A range of device memory.
class Allocation {
 public:
  /// A `dedicated` one has a VkDeviceMemory to itself.
  Allocation(const Allocator& allocator, const VkMemoryRequirements& needs, MemoryUse use, bool dedicated);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  void bind_buffer(VkBuffer buffer) const;
  void bind_image(VkImage image) const;
  VkDeviceMemory memory() const;
  /// Null for MemoryUse::device.
  std::byte* mapped() const;
  /// Whether the host caches it. Reading memory that it does not cache is very slow.
  bool is_cached() const;
  /// The bytes that it counts for in a MemoryBudget.
  uint64_t device_bytes() const;
  /// Where memory is not coherent, these pass the host's writes to the device, and the device's to the host.
  void flush(uint64_t offset, uint64_t size) const;
  void invalidate(uint64_t offset, uint64_t size) const;

 private:
  VmaAllocator_T* allocator_;
  VmaAllocation_T* handle_ = nullptr;
};

}  // namespace spvdsl::detail::runtime
