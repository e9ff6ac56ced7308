// Memory. Where it is not coherent the host maps a copy, which meets the device's only in flushes and invalidations.
#include <cstring>
#include <map>
#include <span>

#include "driver.hpp"

namespace mock {
namespace {

struct Memory {
  VkDeviceSize size;
  bool is_coherent;
  std::byte* device_side;
  std::vector<std::byte> host_side;
};
std::map<VkDeviceMemory, Memory> memories;

void get_memory_types(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties* memory) {
  REAL(vkGetPhysicalDeviceMemoryProperties)(device, memory);
  memory->memoryTypeCount = 3;
  memory->memoryTypes[0] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0};
  memory->memoryTypes[1] = {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, 0};
  memory->memoryTypes[2] = {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, 0};
}

void get_memory_types2(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties2* head) {
  get_memory_types(device, &head->memoryProperties);
}

void get_buffer_needs(VkDevice device, VkBuffer buffer, VkMemoryRequirements* needs) {
  REAL(vkGetBufferMemoryRequirements)(device, buffer, needs);
  needs->memoryTypeBits = 0b111;
}

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* allocator,
                  VkDeviceMemory* memory) {
  VkMemoryAllocateInfo only_type = *info;
  only_type.memoryTypeIndex = 0;
  const VkResult result = REAL(vkAllocateMemory)(device, &only_type, allocator, memory);
  memories[*memory] = {info->allocationSize, info->memoryTypeIndex == 2};
  return result;
}

VkResult map(VkDevice device, VkDeviceMemory handle, VkDeviceSize offset, VkDeviceSize /*size*/, VkMemoryMapFlags flags,
             void** data) {
  Memory& memory = memories.at(handle);
  if (memory.is_coherent) return REAL(vkMapMemory)(device, handle, offset, VK_WHOLE_SIZE, flags, data);
  memory.host_side.resize(memory.size, std::byte{0xcd});
  *data = &memory.host_side[offset];
  return REAL(vkMapMemory)(device, handle, 0, VK_WHOLE_SIZE, flags, reinterpret_cast<void**>(&memory.device_side));
}

template <bool ToDevice>
VkResult synchronise(VkDevice /*device*/, uint32_t count, const VkMappedMemoryRange* ranges) {
  for (const VkMappedMemoryRange& range : std::span(ranges, count)) {
    Memory& memory = memories.at(range.memory);
    std::byte *host = &memory.host_side[range.offset], *device = memory.device_side + range.offset;
    std::memcpy(ToDevice ? device : host, ToDevice ? host : device, std::min(range.size, memory.size - range.offset));
  }
  return VK_SUCCESS;
}

VkResult get_pointer_types(VkDevice /*device*/, VkExternalMemoryHandleTypeFlagBits /*kind*/, const void* /*pointer*/,
                           VkMemoryHostPointerPropertiesEXT* properties) {
  properties->memoryTypeBits = 0b100;
  return VK_SUCCESS;
}

const Replacements memory_functions({
    {"vkGetMemoryHostPointerPropertiesEXT", get_pointer_types},
    {"vkGetPhysicalDeviceMemoryProperties", get_memory_types},
    {"vkGetPhysicalDeviceMemoryProperties2", get_memory_types2},
    {"vkGetBufferMemoryRequirements", get_buffer_needs},
    {"vkAllocateMemory", allocate},

    {"vkMapMemory", map},
    {"vkFlushMappedMemoryRanges", synchronise<true>},
    {"vkInvalidateMappedMemoryRanges", synchronise<false>},

});

}  // namespace
}  // namespace mock
