// What the device says of itself, and its queues.
#include <array>
#include <cstring>
#include <map>
#include <string_view>

#include "driver.hpp"

namespace mock {
namespace {

constexpr const char* added_extensions[] = {"VK_ARM_tensors",
                                            "VK_NV_cooperative_vector",
                                            "VK_KHR_shader_bfloat16",
                                            "VK_EXT_shader_float8",
                                            "VK_EXT_shader_long_vector",
                                            "VK_EXT_shader_64bit_indexing",
                                            "VK_KHR_portability_subset",
                                            "VK_KHR_pipeline_executable_properties"};

constexpr const char* hidden_extensions[] = {"VK_EXT_robustness2", "VK_KHR_robustness2", "VK_EXT_memory_budget"};

VkResult list_extensions(VkPhysicalDevice device, const char* layer, uint32_t* count, VkExtensionProperties* out) {
  uint32_t real_count = 1000;
  std::vector<VkExtensionProperties> all(real_count);
  REAL(vkEnumerateDeviceExtensionProperties)(device, layer, &real_count, all.data());
  all.resize(real_count);
  std::erase_if(all, [](const auto& each) {
    const std::string_view name = each.extensionName;
    return std::ranges::count(hidden_extensions, name) != 0 ||
           (name == "VK_EXT_external_memory_host" && mock_controls.import_alignment == 0);
  });
  for (const char* name : added_extensions)
    std::strcpy(all.emplace_back(VkExtensionProperties{{}, 1}).extensionName, name);
  return give(all, count, out);
}

void get_features(VkPhysicalDevice device, VkPhysicalDeviceFeatures2* features) {
  REAL(vkGetPhysicalDeviceFeatures2)(device, features);
  const std::map<VkStructureType, size_t> booleans = {
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TENSOR_FEATURES_ARM, 6},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_VECTOR_FEATURES_NV, 2},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR, 2},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT8_FEATURES_EXT, 1},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_LONG_VECTOR_FEATURES_EXT, 1},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_64_BIT_INDEXING_FEATURES_EXT, 1},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
       mock_controls.programs_per_pipeline != 0 ? 1U : 0U}};
  for (const auto& [type, count] : booleans) {
    with<VkBaseOutStructure>(
        features, type, [&](auto& header) { std::fill_n(reinterpret_cast<VkBool32*>(&header + 1), count, VK_TRUE); });
  }
}

void disguise(VkPhysicalDeviceProperties& properties) {
  std::strcpy(properties.deviceName, "Mock GPU");
  properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  properties.limits.nonCoherentAtomSize = 256;
  properties.limits.minStorageBufferOffsetAlignment = properties.limits.minUniformBufferOffsetAlignment = 256;
  if (!mock_controls.has_tiny_limits) return;
  VkPhysicalDeviceLimits& limits = properties.limits;
  std::ranges::copy(std::array{5U, 4U, 3U}, limits.maxComputeWorkGroupCount);
  std::ranges::copy(std::array{128U, 128U, 64U}, limits.maxComputeWorkGroupSize);
  limits.maxComputeWorkGroupInvocations = limits.maxPushConstantsSize = 128;
  limits.maxBoundDescriptorSets = 4;
  limits.maxPerStageDescriptorStorageBuffers = 6;
  limits.maxPerStageDescriptorUniformBuffers = 2;
  limits.maxUniformBufferRange = 16384;
}

void get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  REAL(vkGetPhysicalDeviceProperties)(device, properties);
  disguise(*properties);
}

void get_properties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2* head) {
  REAL(vkGetPhysicalDeviceProperties2)(device, head);
  disguise(head->properties);
  const auto widen_subgroups = [](auto& p) {
    p.minSubgroupSize = 4;
    p.maxSubgroupSize = 16;
    p.maxComputeWorkgroupSubgroups = 16;
    if (!mock_controls.can_require_subgroup_size) p.requiredSubgroupSizeStages = 0;
  };
  with<VkPhysicalDeviceSubgroupSizeControlProperties>(
      head, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES, widen_subgroups);
  with<VkPhysicalDeviceVulkan13Properties>(head, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES,
                                           widen_subgroups);
  const auto tie_rounding = [](auto& p) {
    p.roundingModeIndependence = static_cast<VkShaderFloatControlsIndependence>(mock_controls.rounding_independence);
    p.shaderRoundingModeRTZFloat16 = p.shaderRoundingModeRTZFloat32 = p.shaderRoundingModeRTZFloat64 = VK_TRUE;
  };
  with<VkPhysicalDeviceFloatControlsProperties>(head, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES,
                                                tie_rounding);
  with<VkPhysicalDeviceVulkan12Properties>(head, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES, tie_rounding);
  with<VkPhysicalDeviceTensorPropertiesARM>(head, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TENSOR_PROPERTIES_ARM, [](auto& p) {
    // The least that the specification allows.
    p = {p.sType, p.pNext, 4, 65536, 65536, 65536, 65536, 4, 4, 16, 16, 0, 0, VK_FALSE, VK_SHADER_STAGE_COMPUTE_BIT};
  });
  with<VkPhysicalDeviceCooperativeVectorPropertiesNV>(
      head, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_VECTOR_PROPERTIES_NV,
      [](auto& p) { p = {p.sType, p.pNext, VK_SHADER_STAGE_COMPUTE_BIT, VK_TRUE, VK_TRUE, 128}; });
  with<VkPhysicalDeviceShaderLongVectorPropertiesEXT>(
      head, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_LONG_VECTOR_PROPERTIES_EXT,
      [](auto& p) { p.maxVectorComponents = 1024; });
  with<VkPhysicalDeviceExternalMemoryHostPropertiesEXT>(
      head, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT,
      [](auto& p) { p.minImportedHostPointerAlignment = mock_controls.import_alignment; });
}

void get_external_buffer(VkPhysicalDevice device, const VkPhysicalDeviceExternalBufferInfo* buffer,
                         VkExternalBufferProperties* answer) {
  REAL(vkGetPhysicalDeviceExternalBufferProperties)(device, buffer, answer);
  if (!mock_controls.buffers_can_be_imported) answer->externalMemoryProperties.externalMemoryFeatures = 0;
}

/// Tensors hold float or int8.
void get_format(VkPhysicalDevice device, VkFormat format, VkFormatProperties2* head) {
  if (format < VK_FORMAT_R8_BOOL_ARM) REAL(vkGetPhysicalDeviceFormatProperties2)(device, format, head);
  with<VkTensorFormatPropertiesARM>(head, VK_STRUCTURE_TYPE_TENSOR_FORMAT_PROPERTIES_ARM, [&](auto& p) {
    const bool is_offered = format == VK_FORMAT_R32_SFLOAT || format == VK_FORMAT_R8_SINT;
    p.linearTilingTensorFeatures = p.optimalTilingTensorFeatures =
        is_offered ? VK_FORMAT_FEATURE_2_TENSOR_SHADER_BIT_ARM : 0;
  });
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* device) {
  std::vector<const char*> names(info->ppEnabledExtensionNames,
                                 info->ppEnabledExtensionNames + info->enabledExtensionCount);
  std::erase_if(names, [](std::string_view name) { return std::ranges::count(added_extensions, name) != 0; });
  VkDeviceCreateInfo plain = *info;
  plain.pNext = nullptr;  // lavapipe does without being asked what it would refuse to be asked
  VkDeviceQueueCreateInfo queue = *info->pQueueCreateInfos;
  queue.queueFamilyIndex = 0;
  plain.pQueueCreateInfos = &queue;
  plain.enabledExtensionCount = static_cast<uint32_t>(names.size());
  plain.ppEnabledExtensionNames = names.data();
  return REAL(vkCreateDevice)(physical, &plain, allocator, device);
}

// The first queue family only copies. The second is lavapipe's one.

std::vector<VkQueueFamilyProperties> queue_families() {
  return {{VK_QUEUE_TRANSFER_BIT, 1, 0, {1, 1, 1}},
          {VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, 1, mock_controls.has_timestamps ? 36U : 0U, {1, 1, 1}}};
}

void list_queues(VkPhysicalDevice /*device*/, uint32_t* count, VkQueueFamilyProperties* out) {
  give(queue_families(), count, out);
}

void list_queues2(VkPhysicalDevice /*device*/, uint32_t* count, VkQueueFamilyProperties2* out) {
  const auto families = queue_families();
  for (uint32_t i = 0; out != nullptr && i < *count; ++i) out[i].queueFamilyProperties = families.at(i);
  if (out == nullptr) *count = static_cast<uint32_t>(families.size());
}

void get_queue(VkDevice device, uint32_t /*family*/, uint32_t index, VkQueue* queue) {
  REAL(vkGetDeviceQueue)(device, 0, index, queue);
}

VkResult create_pool(VkDevice device, const VkCommandPoolCreateInfo* info, const VkAllocationCallbacks* allocator,
                     VkCommandPool* pool) {
  VkCommandPoolCreateInfo plain = *info;
  plain.queueFamilyIndex = 0;
  return REAL(vkCreateCommandPool)(device, &plain, allocator, pool);
}

/// A lost device still finishes lavapipe's work first.
VkResult wait(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all, uint64_t timeout) {
  if (mock_controls.is_busy && timeout == 0) return VK_TIMEOUT;
  const VkResult result =
      REAL(vkWaitForFences)(device, count, fences, all, mock_controls.is_lost ? UINT64_MAX : timeout);
  return mock_controls.is_lost ? VK_ERROR_DEVICE_LOST : result;
}

VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo* work, VkFence fence) {
  return mock_controls.is_lost_at_submit ? VK_ERROR_DEVICE_LOST : REAL(vkQueueSubmit)(queue, count, work, fence);
}

const Replacements device_functions({
    {"vkEnumerateDeviceExtensionProperties", list_extensions},
    {"vkGetPhysicalDeviceFeatures2", get_features},
    {"vkGetPhysicalDeviceProperties", get_properties},
    {"vkGetPhysicalDeviceProperties2", get_properties2},
    {"vkGetPhysicalDeviceFormatProperties2", get_format},
    {"vkGetPhysicalDeviceExternalBufferProperties", get_external_buffer},
    {"vkCreateDevice", create_device},
    {"vkGetPhysicalDeviceQueueFamilyProperties", list_queues},
    {"vkGetPhysicalDeviceQueueFamilyProperties2", list_queues2},
    {"vkGetDeviceQueue", get_queue},
    {"vkCreateCommandPool", create_pool},
    {"vkWaitForFences", wait},
    {"vkQueueSubmit", submit},
});

}  // namespace
}  // namespace mock
