#pragma once

#include <cstddef>
#include <span>

#include "spvdsl/runtime/internal/logical_device.hpp"

namespace spvdsl::detail::runtime {

struct VmaAllocator_T;
struct VmaAllocation_T;

enum class MemoryUse : uint8_t {
  device,   ///< the fastest for kernels; the host copies through staging
  unified,  ///< for kernels and the host alike
  staging,
};

class Allocator {
 public:
  explicit Allocator(const LogicalDevice& device);
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  ~Allocator();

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

  void bind(VkBuffer buffer) const;
  VkDeviceMemory memory() const;
  /// Not for MemoryUse::device. They flush and invalidate, so the memory need not be coherent.
  void write(uint64_t offset, std::span<const std::byte> bytes) const;
  void read(uint64_t offset, std::span<std::byte> bytes) const;

 private:
  VmaAllocator_T* allocator_;
  VmaAllocation_T* handle_ = nullptr;
};

}  // namespace spvdsl::detail::runtime
