// What the driver's compiler says of a pipeline, through VK_KHR_pipeline_executable_properties.
#pragma once

#include <vector>

#include "spvdsl/runtime/internal/logical_device.hpp"

namespace spvdsl::detail::runtime {

/// The pipeline was made to keep them. If the driver made several programs of it, each name starts with its program's.
std::vector<PipelineStatistic> statistics_of(const LogicalDevice& device, VkPipeline pipeline);

}  // namespace spvdsl::detail::runtime
