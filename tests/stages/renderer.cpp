// The device, and what drawing and tracing share.
#define VOLK_IMPLEMENTATION
#include "renderer.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstring>

#include "support/device.hpp"

namespace spvdsl::test {
namespace {

using example::must;

VKAPI_ATTR VkBool32 VKAPI_CALL note_message(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                            VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                                            const VkDebugUtilsMessengerCallbackDataEXT* data, void* /*user*/) {
  report_validation_message(data->pMessage);
  return VK_FALSE;
}

void skip_unless_offered(const std::string& name, const VkPhysicalDeviceFeatures& wanted,
                         std::span<const char* const> extensions) {
  const example::PlainVulkan plain({.device_name = name});
  VkPhysicalDeviceProperties properties{};
  vkGetPhysicalDeviceProperties(plain.physical_device, &properties);
  if (properties.apiVersion < VK_API_VERSION_1_3) SKIP("it needs Vulkan 1.3");
  VkPhysicalDeviceFeatures has{};
  vkGetPhysicalDeviceFeatures(plain.physical_device, &has);
  if (has.geometryShader < wanted.geometryShader || has.tessellationShader < wanted.tessellationShader ||
      has.shaderClipDistance < wanted.shaderClipDistance) {
    SKIP("the device lacks this stage");
  }
  uint32_t count = 0;
  must(vkEnumerateDeviceExtensionProperties(plain.physical_device, nullptr, &count, nullptr));
  std::vector<VkExtensionProperties> offered(count);
  must(vkEnumerateDeviceExtensionProperties(plain.physical_device, nullptr, &count, offered.data()));
  for (const std::string_view extension : extensions) {
    const auto is_it = [&](const VkExtensionProperties& each) { return each.extensionName == extension; };
    if (std::ranges::none_of(offered, is_it)) SKIP("it needs " << extension);
  }
}

}  // namespace

Renderer::Features::Features(Pipeline kind) {
  vulkan13.pNext = &vulkan12;
  vulkan13.dynamicRendering = vulkan13.maintenance4 = VK_TRUE;
  if (kind == Pipeline::geometry) core.geometryShader = core.shaderClipDistance = VK_TRUE;
  if (kind == Pipeline::tessellation) core.tessellationShader = VK_TRUE;
  if (kind == Pipeline::meshes) {
    meshes.taskShader = meshes.meshShader = VK_TRUE;
    vulkan12.pNext = &meshes;
    extensions = {VK_EXT_MESH_SHADER_EXTENSION_NAME};
  }
  if (kind == Pipeline::rays) {
    vulkan12.bufferDeviceAddress = scenes.accelerationStructure = rays.rayTracingPipeline = VK_TRUE;
    vulkan12.pNext = &scenes;
    scenes.pNext = &rays;
    extensions = {VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME, VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME,
                  VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME};
  }
}

example::PlainVulkan::Options Renderer::options_for(Features& features) {
  static const char* const layer = "VK_LAYER_KHRONOS_validation";
  static const char* const extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const std::string name = device().info().name;
  must(volkInitialize());
  skip_unless_offered(name, features.core, features.extensions);
  return {VK_API_VERSION_1_3,
          {{}, nullptr, 0, nullptr, 1, &layer, 1, &extension},
          name,
          {.pNext = &features.vulkan13,
           .enabledExtensionCount = static_cast<uint32_t>(features.extensions.size()),
           .ppEnabledExtensionNames = features.extensions.data(),
           .pEnabledFeatures = &features.core}};
}

Renderer::Renderer(Pipeline kind) : kind_(kind), features_(kind), vulkan_(options_for(features_)) {
  const VkDebugUtilsMessengerCreateInfoEXT listener{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                    .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                    .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                    .pfnUserCallback = note_message};
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  must(vkCreateDebugUtilsMessengerEXT(vulkan_.instance, &listener, nullptr, &messenger));
  vulkan_.at_exit(
      [instance = vulkan_.instance, messenger] { vkDestroyDebugUtilsMessengerEXT(instance, messenger, nullptr); });
}

std::vector<VkPipelineShaderStageCreateInfo> Renderer::load(std::span<const StageCode> stages) {
  std::vector<VkPipelineShaderStageCreateInfo> loaded;
  for (const auto& [stage, words] : stages) {
    const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, 4 * words.size(),
                                        words.data()};
    VkShaderModule module = VK_NULL_HANDLE;
    must(vkCreateShaderModule(vulkan_.device, &info, nullptr, &module));
    vulkan_.at_exit([device = vulkan_.device, module] { vkDestroyShaderModule(device, module, nullptr); });
    loaded.push_back({VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, stage, module, "main"});
  }
  return loaded;
}

VkPipelineLayout Renderer::make_layout(VkDescriptorSetLayout set) {
  const VkPipelineLayoutCreateInfo info{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0,
                                        set == VK_NULL_HANDLE ? 0U : 1U, &set};
  VkPipelineLayout layout = VK_NULL_HANDLE;
  must(vkCreatePipelineLayout(vulkan_.device, &info, nullptr, &layout));
  vulkan_.at_exit([device = vulkan_.device, layout] { vkDestroyPipelineLayout(device, layout, nullptr); });
  return layout;
}

Picture Renderer::finish(const example::PlainVulkan::Buffer& pixels) {
  const VkMemoryBarrier visible{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(vulkan_.commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &visible,
                       0, nullptr, 0, nullptr);
  must(vkEndCommandBuffer(vulkan_.commands));
  vulkan_.submit_and_wait();
  Picture picture{};
  std::memcpy(picture.data(), pixels.contents, sizeof picture);
  return picture;
}

}  // namespace spvdsl::test
