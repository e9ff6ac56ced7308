#include "spvdsl/runtime/internal/pipeline.hpp"

#include <bit>
#include <cstddef>

#include "spvdsl/runtime/internal/binding_edits.hpp"
#include "spvdsl/runtime/internal/pipeline_statistics.hpp"

namespace spvdsl::detail::runtime {

Pipeline::Pipeline(std::shared_ptr<Context> context, PipelineSource source)
    : context_(std::move(context)),
      device_(context_->device),
      source_(std::move(source)),
      interface_(device_.physical(), source_) {
  if (interface_.has_joined_sets) placed_words_ = with_placed_bindings(source_.words, interface_);
}

void Pipeline::create_once(PipelineWorks& works, const std::string& name, bool keeps_statistics) {
  const std::scoped_lock lock(mutex_);
  if (handles_) return;
  if (works.on_module) works.on_module(words());
  auto made = std::make_unique<Handles>();
  made->keeps_statistics = keeps_statistics;
  create_layout(*made);
  if (works.disk.is_on()) {
    create_with_disk(*made, works);
  } else {
    create_pipeline(*made, VK_NULL_HANDLE);
  }
  device_.name_object(VK_OBJECT_TYPE_PIPELINE, std::bit_cast<uint64_t>(made->pipeline), name);
  ++works.created;
  handles_ = std::move(made);
  is_created_.store(true, std::memory_order_release);
}

std::vector<PipelineStatistic> Pipeline::create_and_describe(PipelineWorks& works, const std::string& name) {
  const bool has_statistics = device_.extras().pipeline_statistics;
  create_once(works, name, has_statistics);
  if (!has_statistics) return {};
  const std::scoped_lock lock(mutex_);
  if (statistics_) return *statistics_;
  if (handles_->keeps_statistics) return statistics_.emplace(statistics_of(device_, handles_->pipeline));
  // A launch made it first, so the driver must compile it once more.
  Handles again;
  again.layout = handles_->layout;
  again.keeps_statistics = true;
  create_pipeline(again, VK_NULL_HANDLE);
  return statistics_.emplace(statistics_of(device_, again.pipeline));
}

void Pipeline::create_layout(Handles& made) const {
  const VolkDeviceTable& vk = device_.vk();
  const std::vector<Descriptor>& descriptors = interface_.descriptors;
  for (uint32_t set = 0; !descriptors.empty() && set <= interface_.place_of(descriptors.back()).first; ++set) {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    for (const Descriptor& each : descriptors) {
      if (const auto [its_set, binding] = interface_.place_of(each); its_set == set && each.element == 0)
        bindings.push_back({binding, each.vulkan_type(), each.count, VK_SHADER_STAGE_COMPUTE_BIT});
    }
    const VkDescriptorSetLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                               .bindingCount = static_cast<uint32_t>(bindings.size()),
                                               .pBindings = bindings.data()};
    VkDescriptorSetLayout layout = VK_NULL_HANDLE;
    check(vk.vkCreateDescriptorSetLayout(device_.handle(), &info, nullptr, &layout), "create a descriptor set layout");
    made.cleanup.add([this, layout] { device_.vk().vkDestroyDescriptorSetLayout(device_.handle(), layout, nullptr); });
    made.set_layouts.push_back(layout);
  }
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, interface_.push_bytes};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = static_cast<uint32_t>(made.set_layouts.size()),
                                        .pSetLayouts = made.set_layouts.data(),
                                        .pushConstantRangeCount = range.size != 0 ? 1U : 0U,
                                        .pPushConstantRanges = &range};
  check(vk.vkCreatePipelineLayout(device_.handle(), &info, nullptr, &made.layout), "create a pipeline layout");
  made.cleanup.add([this, &made] { device_.vk().vkDestroyPipelineLayout(device_.handle(), made.layout, nullptr); });
}

void Pipeline::create_pipeline(Handles& made, VkPipelineCache cache) const {
  const VolkDeviceTable& vk = device_.vk();
  const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = words().size() * sizeof(uint32_t),
                                      .pCode = words().data()};
  VkShaderModule shader = VK_NULL_HANDLE;
  check(vk.vkCreateShaderModule(device_.handle(), &code, nullptr, &shader), "create a shader module");
  Cleanup temporaries;
  temporaries.add([&] { vk.vkDestroyShaderModule(device_.handle(), shader, nullptr); });

  std::vector<VkSpecializationMapEntry> entries;
  for (const SpecConstant& constant : source_.constants) {
    const size_t offset = entries.size() * sizeof constant + offsetof(SpecConstant, bits);
    entries.push_back({constant.id, static_cast<uint32_t>(offset), constant.size});
  }
  const VkSpecializationInfo constants{static_cast<uint32_t>(entries.size()), entries.data(),
                                       entries.size() * sizeof(SpecConstant), source_.constants.data()};
  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                             .module = shader,
                                             .pName = interface_.entry_point.c_str(),
                                             .pSpecializationInfo = entries.empty() ? nullptr : &constants},
                                   .layout = made.layout};
  if (made.keeps_statistics) info.flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, source_.subgroup_size};
  // Requiring the only size that there is would gain nothing, and bring a limit on the number of subgroups.
  if (source_.subgroup_size != 0 && device_.physical().subgroup_size_varies()) chain(info.stage, required);
  if (source_.full_subgroups && device_.extras().full_subgroups) {
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  constexpr auto zeros = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2;
  VkPipelineRobustnessCreateInfo robustness{VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO, nullptr, zeros, zeros};
  if (source_.robust) chain(info, robustness);
  check(vk.vkCreateComputePipelines(device_.handle(), cache, 1, &info, nullptr, &made.pipeline), "compile the kernel");
  made.cleanup.add([this, &made] { device_.vk().vkDestroyPipeline(device_.handle(), made.pipeline, nullptr); });
}

void Pipeline::create_with_disk(Handles& made, PipelineWorks& works) const {
  const VolkDeviceTable& vk = device_.vk();
  const uint32_t options[] = {source_.subgroup_size, source_.full_subgroups, source_.robust, made.keeps_statistics};
  const uint64_t key =
      hash_bytes({std::as_bytes(std::span(device_.physical().driver_identity)), std::as_bytes(std::span(options)),
                  std::as_bytes(std::span(source_.constants)), std::as_bytes(std::span(source_.words))});
  const std::string stored = works.disk.load(key);
  const VkPipelineCacheCreateInfo info{VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, nullptr, 0, stored.size(),
                                       stored.empty() ? nullptr : stored.data()};
  VkPipelineCache cache = VK_NULL_HANDLE;
  if (vk.vkCreatePipelineCache(device_.handle(), &info, nullptr, &cache) != VK_SUCCESS) {
    return create_pipeline(made, VK_NULL_HANDLE);
  }
  Cleanup temporaries;
  temporaries.add([&] { vk.vkDestroyPipelineCache(device_.handle(), cache, nullptr); });
  create_pipeline(made, cache);
  if (!stored.empty()) {
    ++works.disk_hits;
    return;
  }
  size_t size = 0;
  if (vk.vkGetPipelineCacheData(device_.handle(), cache, &size, nullptr) != VK_SUCCESS) return;
  std::string data(size, '\0');
  if (vk.vkGetPipelineCacheData(device_.handle(), cache, &size, data.data()) != VK_SUCCESS) return;
  works.disk.store(key, std::string_view(data).substr(0, size));
}

}  // namespace spvdsl::detail::runtime
