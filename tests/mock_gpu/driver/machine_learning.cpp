// The objects and host calls of the extensions that lavapipe lacks.
#include <cstring>
#include <map>
#include <span>

#include "driver.hpp"

namespace mock {
namespace {

// Tensors are only their size. lavapipe is told that their descriptors are buffers, and never sees them written.

VkResult create_tensor(VkDevice /*device*/, const VkTensorCreateInfoARM* info,
                       const VkAllocationCallbacks* /*allocator*/, VkTensorARM* tensor) {
  auto* bytes = new VkDeviceSize(info->pDescription->format == VK_FORMAT_R32_SFLOAT ? 4 : 1);
  for (const int64_t size : std::span(info->pDescription->pDimensions, info->pDescription->dimensionCount))
    *bytes *= size;
  *tensor = reinterpret_cast<VkTensorARM>(bytes);
  return VK_SUCCESS;
}

void get_tensor_needs(VkDevice /*device*/, const VkTensorMemoryRequirementsInfoARM* info,
                      VkMemoryRequirements2* needs) {
  needs->memoryRequirements = {(*reinterpret_cast<VkDeviceSize*>(info->tensor) + 1023) / 1024 * 1024, 1024, 0b1};
}

VkResult create_view(VkDevice /*device*/, const VkTensorViewCreateInfoARM* /*info*/,
                     const VkAllocationCallbacks* /*allocator*/, VkTensorViewARM* view) {
  *view = reinterpret_cast<VkTensorViewARM>(new VkDeviceSize());
  return VK_SUCCESS;
}

template <class Handle>
void destroy(VkDevice /*device*/, Handle object, const VkAllocationCallbacks* /*allocator*/) {
  delete reinterpret_cast<VkDeviceSize*>(object);
}
VkResult bind_tensors(VkDevice /*device*/, uint32_t /*count*/, const VkBindTensorMemoryInfoARM* /*infos*/) {
  return VK_SUCCESS;
}

template <class Item>
std::vector<Item> without_tensors(const Item* items, uint32_t count, VkDescriptorType Item::* type) {
  std::vector<Item> copy(items, items + count);
  for (Item& item : copy) {
    if (item.*type == VK_DESCRIPTOR_TYPE_TENSOR_ARM) item.*type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  }
  return copy;
}

VkResult create_set_layout(VkDevice device, const VkDescriptorSetLayoutCreateInfo* info,
                           const VkAllocationCallbacks* allocator, VkDescriptorSetLayout* layout) {
  const auto bindings =
      without_tensors(info->pBindings, info->bindingCount, &VkDescriptorSetLayoutBinding::descriptorType);
  VkDescriptorSetLayoutCreateInfo plain = *info;
  plain.pBindings = bindings.data();
  return REAL(vkCreateDescriptorSetLayout)(device, &plain, allocator, layout);
}

void update_sets(VkDevice device, uint32_t count, const VkWriteDescriptorSet* writes, uint32_t /*copy_count*/,
                 const VkCopyDescriptorSet* /*copies*/) {
  for (const VkWriteDescriptorSet& write : std::span(writes, count)) {
    if (write.descriptorType != VK_DESCRIPTOR_TYPE_TENSOR_ARM)
      REAL(vkUpdateDescriptorSets)(device, 1, &write, 0, nullptr);
  }
}

// Cooperative vectors are of half. An optimal layout is the rows' elements backwards, after a gap.

VkResult list_vectors(VkPhysicalDevice /*device*/, uint32_t* count, VkCooperativeVectorPropertiesNV* out) {
  constexpr VkComponentTypeKHR half = VK_COMPONENT_TYPE_FLOAT16_KHR;
  return give({{VK_STRUCTURE_TYPE_COOPERATIVE_VECTOR_PROPERTIES_NV, nullptr, half, half, half, half, half, VK_TRUE}},
              count, out);
}

/// One for each element.
std::vector<VkBufferCopy> moves_of(const VkConvertCooperativeVectorMatrixInfoNV& info) {
  const size_t size = info.srcComponentType == VK_COMPONENT_TYPE_FLOAT32_KHR ? 4 : 2,
               count = size_t{info.numRows} * info.numColumns;
  constexpr size_t gap = 100;
  const auto offset = [&](VkCooperativeVectorMatrixLayoutNV layout, size_t stride, size_t i) {
    const size_t row = i / info.numColumns, column = i % info.numColumns;
    if (layout == VK_COOPERATIVE_VECTOR_MATRIX_LAYOUT_ROW_MAJOR_NV) return row * stride + column * size;
    if (layout == VK_COOPERATIVE_VECTOR_MATRIX_LAYOUT_COLUMN_MAJOR_NV) return column * stride + row * size;
    return gap + (count - 1 - i) * size;
  };
  std::vector<VkBufferCopy> moves(count);
  for (size_t i = 0; i < count; ++i)
    moves[i] = {offset(info.srcLayout, info.srcStride, i), offset(info.dstLayout, info.dstStride, i), size};
  return moves;
}

VkResult convert_matrix(VkDevice /*device*/, const VkConvertCooperativeVectorMatrixInfoNV* info) {
  *info->pDstSize = 0;
  for (const auto [from, to, size] : moves_of(*info)) {
    *info->pDstSize = std::max<size_t>(*info->pDstSize, to + size);
    if (info->dstData.hostAddress == nullptr) continue;
    std::memcpy(static_cast<std::byte*>(info->dstData.hostAddress) + to,
                static_cast<const std::byte*>(info->srcData.hostAddress) + from, size);
  }
  return VK_SUCCESS;
}

std::map<VkDeviceAddress, VkBuffer> buffers_by_address;

VkDeviceAddress get_buffer_address(VkDevice device, const VkBufferDeviceAddressInfo* info) {
  const VkDeviceAddress address = REAL(vkGetBufferDeviceAddress)(device, info);
  buffers_by_address[address] = info->buffer;
  return address;
}

void destroy_buffer(VkDevice device, VkBuffer buffer, const VkAllocationCallbacks* allocator) {
  std::erase_if(buffers_by_address, [&](const auto& each) { return each.second == buffer; });
  REAL(vkDestroyBuffer)(device, buffer, allocator);
}

void record_matrix_conversions(VkCommandBuffer commands, uint32_t count,
                               const VkConvertCooperativeVectorMatrixInfoNV* infos) {
  for (const VkConvertCooperativeVectorMatrixInfoNV& info : std::span(infos, count)) {
    const auto [from_start, from] = *std::prev(buffers_by_address.upper_bound(info.srcData.deviceAddress));
    const auto [to_start, to] = *std::prev(buffers_by_address.upper_bound(info.dstData.deviceAddress));
    std::vector<VkBufferCopy> moves = moves_of(info);
    for (VkBufferCopy& move : moves) {
      move.srcOffset += info.srcData.deviceAddress - from_start;
      move.dstOffset += info.dstData.deviceAddress - to_start;
    }
    REAL(vkCmdCopyBuffer)(commands, from, to, static_cast<uint32_t>(moves.size()), moves.data());
    ++mock_controls.matrix_conversions;
  }
}

const Replacements machine_learning_functions({
    {"vkGetPhysicalDeviceCooperativeVectorPropertiesNV", list_vectors},
    {"vkCreateTensorARM", create_tensor},
    {"vkDestroyTensorARM", destroy<VkTensorARM>},
    {"vkGetTensorMemoryRequirementsARM", get_tensor_needs},
    {"vkBindTensorMemoryARM", bind_tensors},
    {"vkCreateTensorViewARM", create_view},
    {"vkDestroyTensorViewARM", destroy<VkTensorViewARM>},
    {"vkCreateDescriptorSetLayout", create_set_layout},
    {"vkUpdateDescriptorSets", update_sets},
    {"vkConvertCooperativeVectorMatrixNV", convert_matrix},
    {"vkCmdConvertCooperativeVectorMatrixNV", record_matrix_conversions},
    {"vkGetBufferDeviceAddress", get_buffer_address},
    {"vkDestroyBuffer", destroy_buffer},
});

}  // namespace
}  // namespace mock
