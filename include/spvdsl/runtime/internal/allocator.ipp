#include "spvdsl/runtime/internal/allocator.hpp"

#include <array>
#include <string>

#include "spvdsl/runtime/internal/private_vma.hpp"

namespace spvdsl::detail::runtime {

Allocator::Allocator(const LogicalDevice& device) {
  const VmaVulkanFunctions functions{
      .vkGetInstanceProcAddr = device.instance().finder(),
      .vkGetDeviceProcAddr = SPVDSL_INSTANCE_FUNCTION(device.instance(), vkGetDeviceProcAddr)};
  VmaAllocatorCreateInfo info{.physicalDevice = device.physical().handle,
                              .device = device.handle(),
                              .pVulkanFunctions = &functions,
                              .instance = device.instance().handle(),
                              .vulkanApiVersion = VK_MAKE_API_VERSION(0, 1, device.physical().info.vulkan_minor, 0)};
  if (device.has(Feature::buffer_device_address)) info.flags |= VMA_ALLOCATOR_CREATE_BUFFER_DEVICE_ADDRESS_BIT;
  if (device.extras().memory_budget) info.flags |= VMA_ALLOCATOR_CREATE_EXT_MEMORY_BUDGET_BIT;
  check(vmaCreateAllocator(&info, &handle_), "start the memory allocator");
}

Allocator::~Allocator() { vmaDestroyAllocator(handle_); }

MemoryBudget Allocator::budget() const {
  const VkPhysicalDeviceMemoryProperties* memory = nullptr;
  vmaGetMemoryProperties(handle_, &memory);
  vmaSetCurrentFrameIndex(handle_, 0);  // This makes VMA ask the driver for the budget again.
  std::array<VmaBudget, VK_MAX_MEMORY_HEAPS> heaps{};
  vmaGetHeapBudgets(handle_, heaps.data());
  MemoryBudget total;
  for (uint32_t heap = 0; heap < memory->memoryHeapCount; ++heap) {
    if ((memory->memoryHeaps[heap].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) == 0) continue;
    total.allocated += heaps[heap].statistics.allocationBytes;
    total.used += heaps[heap].usage;
    total.budget += heaps[heap].budget;
  }
  return total;
}

inline constexpr VkMemoryPropertyFlags coherent_memory =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

std::optional<uint32_t> Allocator::coherent_type(uint32_t type_bits) const {
  const VmaAllocationCreateInfo info{.requiredFlags = coherent_memory};
  uint32_t type = 0;
  if (vmaFindMemoryTypeIndex(handle_, type_bits, &info, &type) != VK_SUCCESS) return std::nullopt;
  return type;
}

Allocation::Allocation(const Allocator& allocator, const VkMemoryRequirements& needs, MemoryUse use, bool dedicated)
    : allocator_(allocator.handle_) {
  VmaAllocationCreateInfo info{};
  if (use == MemoryUse::unified) info.preferredFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  if (use == MemoryUse::device) {
    // Without this, a full GPU would quietly run kernels from the host's memory.
    info.requiredFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  } else {
    info.flags = VMA_ALLOCATION_CREATE_MAPPED_BIT;
    info.requiredFlags =
        use == MemoryUse::staging ? VkMemoryPropertyFlags{VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT} : coherent_memory;
    info.preferredFlags |= VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  }

  if (dedicated) info.flags |= VMA_ALLOCATION_CREATE_DEDICATED_MEMORY_BIT;
  const VkResult result = vmaAllocateMemory(allocator_, &needs, &info, &handle_, nullptr);
  if (result != VK_SUCCESS) fail(result, "allocate " + std::to_string(needs.size) + " bytes");
}

Allocation::~Allocation() { vmaFreeMemory(allocator_, handle_); }

void Allocation::bind_buffer(VkBuffer buffer) const {
  check(vmaBindBufferMemory(allocator_, handle_, buffer), "give a buffer its memory");
}

void Allocation::bind_image(VkImage image) const {
  check(vmaBindImageMemory(allocator_, handle_, image), "give an image its memory");
}

inline VmaAllocationInfo allocation_info(VmaAllocator allocator, VmaAllocation allocation) {
  VmaAllocationInfo info{};
  vmaGetAllocationInfo(allocator, allocation, &info);
  return info;
}

VkDeviceMemory Allocation::memory() const { return allocation_info(allocator_, handle_).deviceMemory; }

std::byte* Allocation::mapped() const {
  return static_cast<std::byte*>(allocation_info(allocator_, handle_).pMappedData);
}

uint64_t Allocation::device_bytes() const {
  VmaAllocationInfo info{};
  vmaGetAllocationInfo(allocator_, handle_, &info);
  const VkPhysicalDeviceMemoryProperties* memory = nullptr;
  vmaGetMemoryProperties(allocator_, &memory);
  const VkMemoryHeap& heap = memory->memoryHeaps[memory->memoryTypes[info.memoryType].heapIndex];
  return (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0 ? info.size : 0;
}

bool Allocation::is_cached() const {
  VkMemoryPropertyFlags flags = 0;
  vmaGetAllocationMemoryProperties(allocator_, handle_, &flags);
  return (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT) != 0;
}

void Allocation::flush(uint64_t offset, uint64_t size) const {
  check(vmaFlushAllocation(allocator_, handle_, offset, size), "write to a buffer");
}

void Allocation::invalidate(uint64_t offset, uint64_t size) const {
  check(vmaInvalidateAllocation(allocator_, handle_, offset, size), "read from a buffer");
}

}  // namespace spvdsl::detail::runtime
