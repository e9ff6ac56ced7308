#include "spvdsl/runtime/internal/allocator.hpp"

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
  if (device.has(Feature::buffer_device_address)) info.flags = VMA_ALLOCATOR_CREATE_BUFFER_DEVICE_ADDRESS_BIT;
  check(vmaCreateAllocator(&info, &handle_), "start the memory allocator");
}

Allocator::~Allocator() { vmaDestroyAllocator(handle_); }

Allocation::Allocation(const Allocator& allocator, const VkMemoryRequirements& needs, MemoryUse use, bool dedicated)
    : allocator_(allocator.handle_) {
  VmaAllocationCreateInfo info{};
  if (use != MemoryUse::staging) info.preferredFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  if (use != MemoryUse::device) {
    info.flags = VMA_ALLOCATION_CREATE_MAPPED_BIT;
    info.requiredFlags = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
    info.preferredFlags |= VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  }
  if (dedicated) info.flags |= VMA_ALLOCATION_CREATE_DEDICATED_MEMORY_BIT;
  check(vmaAllocateMemory(allocator_, &needs, &info, &handle_, nullptr),
        "allocate " + std::to_string(needs.size) + " bytes");
}

Allocation::~Allocation() { vmaFreeMemory(allocator_, handle_); }

void Allocation::bind(VkBuffer buffer) const {
  check(vmaBindBufferMemory(allocator_, handle_, buffer), "give a buffer its memory");
}

VkDeviceMemory Allocation::memory() const {
  VmaAllocationInfo info{};
  vmaGetAllocationInfo(allocator_, handle_, &info);
  return info.deviceMemory;
}

void Allocation::write(uint64_t offset, std::span<const std::byte> bytes) const {
  check(vmaCopyMemoryToAllocation(allocator_, bytes.data(), handle_, offset, bytes.size()), "write to a buffer");
}

void Allocation::read(uint64_t offset, std::span<std::byte> bytes) const {
  check(vmaCopyAllocationToMemory(allocator_, handle_, offset, bytes.data(), bytes.size()), "read from a buffer");
}

}  // namespace spvdsl::detail::runtime
