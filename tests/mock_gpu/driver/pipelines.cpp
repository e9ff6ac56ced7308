// Shaders, pipelines and their names.
#include <cstring>
#include <spirv/unified1/spirv.hpp>
#include <string_view>

#include "driver.hpp"

namespace mock {
namespace {

VkResult create_shader(VkDevice device, const VkShaderModuleCreateInfo* info, const VkAllocationCallbacks* allocator,
                       VkShaderModule* shader) {
  // clang-format off
  constexpr uint32_t empty_main[] = {
      spv::MagicNumber, 0x10000, 0, 5, 0,
      2 << 16 | spv::OpCapability, spv::CapabilityShader,
      3 << 16 | spv::OpMemoryModel, spv::AddressingModelLogical, spv::MemoryModelGLSL450,
      5 << 16 | spv::OpEntryPoint, spv::ExecutionModelGLCompute, 1, 0x6e69616d, 0,
      6 << 16 | spv::OpExecutionMode, 1, spv::ExecutionModeLocalSize, 1, 1, 1,
      2 << 16 | spv::OpTypeVoid, 2,
      3 << 16 | spv::OpTypeFunction, 3, 2,
      5 << 16 | spv::OpFunction, 2, 1, 0, 3,
      2 << 16 | spv::OpLabel, 4,
      1 << 16 | spv::OpReturn,
      1 << 16 | spv::OpFunctionEnd};
  // clang-format on
  const std::string_view bytes(reinterpret_cast<const char*>(info->pCode), info->codeSize);
  constexpr const char* pretended[] = {"SPV_ARM_tensors", "SPV_NV_cooperative_vector", "SPV_KHR_bfloat16",
                                       "SPV_EXT_float8",  "SPV_EXT_long_vector",       "SPV_EXT_shader_64bit_indexing"};
  const auto is_declared = [&](const char* extension) { return bytes.find(extension) != std::string_view::npos; };
  const VkShaderModuleCreateInfo stand_in{info->sType, nullptr, 0, sizeof empty_main, empty_main};
  return REAL(vkCreateShaderModule)(device, std::ranges::any_of(pretended, is_declared) ? &stand_in : info, allocator,
                                    shader);
}

VkResult create_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                          const VkComputePipelineCreateInfo* info, const VkAllocationCallbacks* allocator,
                          VkPipeline* pipelines) {
  mock_controls.full_subgroups = (info->stage.flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT) != 0;
  mock_controls.keeps_statistics = (info->flags & VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR) != 0;
  mock_controls.required_subgroup_size = 0;
  with<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
      info->stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      [](auto& required) { mock_controls.required_subgroup_size = required.requiredSubgroupSize; });
  return REAL(vkCreateComputePipelines)(device, cache, count, info, allocator, pipelines);
}

VkResult create_cache(VkDevice device, const VkPipelineCacheCreateInfo* info, const VkAllocationCallbacks* allocator,
                      VkPipelineCache* cache) {
  mock_controls.cache_data = std::string_view(static_cast<const char*>(info->pInitialData), info->initialDataSize);
  const VkPipelineCacheCreateInfo empty{info->sType};
  return REAL(vkCreatePipelineCache)(device, &empty, allocator, cache);
}

VkResult get_cache_data(VkDevice device, VkPipelineCache cache, size_t* size, void* data) {
  constexpr std::string_view ours = "compiled";
  size_t header = sizeof(VkPipelineCacheHeaderVersionOne);
  *size = header + ours.size();
  if (data == nullptr) return VK_SUCCESS;
  ours.copy(static_cast<char*>(data) + header, ours.size());
  return REAL(vkGetPipelineCacheData)(device, cache, &header, data);
}

VkResult list_programs(VkDevice /*device*/, const VkPipelineInfoKHR* /*pipeline*/, uint32_t* count,
                       VkPipelineExecutablePropertiesKHR* out) {
  const std::vector<VkPipelineExecutablePropertiesKHR> both = {
      {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR, nullptr, VK_SHADER_STAGE_COMPUTE_BIT, "Narrow", "", 8},
      {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR, nullptr, VK_SHADER_STAGE_COMPUTE_BIT, "Wide", "", 16}};
  return give(std::vector(both.begin(), both.begin() + mock_controls.programs_per_pipeline), count, out);
}

VkResult list_statistics(VkDevice /*device*/, const VkPipelineExecutableInfoKHR* program, uint32_t* count,
                         VkPipelineExecutableStatisticKHR* out) {
  constexpr VkStructureType type = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR;
  const std::vector<VkPipelineExecutableStatisticKHR> all = {
      {type,
       nullptr,
       "Slack",
       "Spare registers",
       VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR,
       {.i64 = int64_t{program->executableIndex} - 3}},
      {type, nullptr, "Hash", "", VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR, {.u64 = UINT64_MAX}},
      {type, nullptr, "Occupancy", "", VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR, {.f64 = 0.75}},
      {type, nullptr, "Spills", "", VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR, {.b32 = VK_TRUE}}};
  return give(all, count, out);
}

VkResult name_object(VkDevice /*device*/, const VkDebugUtilsObjectNameInfoEXT* info) {
  if (info->objectType == VK_OBJECT_TYPE_PIPELINE)
    mock_controls.labels.push_back(std::string("pipeline ") + info->pObjectName);
  return VK_SUCCESS;
}

void begin_label(VkCommandBuffer commands, const VkDebugUtilsLabelEXT* label) {
  mock_controls.labels.emplace_back(label->pLabelName);
  REAL(vkCmdBeginDebugUtilsLabelEXT)(commands, label);
}

const Replacements pipelines_functions({
    {"vkCreateShaderModule", create_shader},
    {"vkCreateComputePipelines", create_pipelines},
    {"vkCreatePipelineCache", create_cache},
    {"vkGetPipelineCacheData", get_cache_data},
    {"vkGetPipelineExecutablePropertiesKHR", list_programs},
    {"vkGetPipelineExecutableStatisticsKHR", list_statistics},
    {"vkSetDebugUtilsObjectNameEXT", name_object},
    {"vkCmdBeginDebugUtilsLabelEXT", begin_label},
});

}  // namespace
}  // namespace mock
