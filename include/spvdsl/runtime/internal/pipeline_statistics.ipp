#include "spvdsl/runtime/internal/pipeline_statistics.hpp"

#include <locale>
#include <sstream>
#include <string>

namespace spvdsl::detail::runtime {

inline PipelineStatistic statistic_from(const VkPipelineExecutableStatisticKHR& given, const std::string& prefix) {
  const auto with = [&](auto number) {
    std::ostringstream text;
    text.imbue(std::locale::classic());
    text << std::boolalpha << number;
    return PipelineStatistic{prefix + given.name, given.description, static_cast<double>(number), text.str()};
  };
  switch (given.format) {
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR: return with(given.value.b32 != VK_FALSE);
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR: return with(given.value.i64);
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR: return with(given.value.f64);
    default: return with(given.value.u64);
  }
}

std::vector<PipelineStatistic> statistics_of(const LogicalDevice& device, VkPipeline pipeline) {
  const VkPipelineInfoKHR whole{VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, nullptr, pipeline};
  const auto programs = enumerate(
      "list a pipeline's programs",
      [&](auto... out) {
        return SPVDSL_DEVICE_FUNCTION(device, vkGetPipelineExecutablePropertiesKHR)(device.handle(), &whole, out...);
      },
      VkPipelineExecutablePropertiesKHR{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR});
  std::vector<PipelineStatistic> statistics;
  for (uint32_t index = 0; index < programs.size(); ++index) {
    const VkPipelineExecutableInfoKHR one{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr, pipeline, index};
    const auto given = enumerate(
        "read a pipeline's statistics",
        [&](auto... out) {
          return SPVDSL_DEVICE_FUNCTION(device, vkGetPipelineExecutableStatisticsKHR)(device.handle(), &one, out...);
        },
        VkPipelineExecutableStatisticKHR{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR});
    const std::string prefix = programs.size() > 1 ? std::string(programs[index].name) + ": " : "";
    for (const VkPipelineExecutableStatisticKHR& each : given) statistics.push_back(statistic_from(each, prefix));
  }
  return statistics;
}

}  // namespace spvdsl::detail::runtime
