#include "spvdsl/runtime/internal/pipeline.hpp"

#include <algorithm>
#include <string>

#include "spvdsl/error.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::detail::runtime {

void require_at_most(uint64_t needed, uint64_t limit, std::string_view what, std::string_view limit_name) {
  if (needed <= limit) return;
  throw Error("the kernel needs " + std::to_string(needed) + ' ' + std::string(what) + ", and the device allows " +
              std::to_string(limit) + " (" + std::string(limit_name) + ')');
}

inline std::optional<VkDescriptorType> descriptor_type(Reflection::BindingKind kind) {
  switch (kind) {
    case Reflection::BindingKind::storage_buffer: return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    case Reflection::BindingKind::uniform_buffer: return VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    case Reflection::BindingKind::tensor: return VK_DESCRIPTOR_TYPE_TENSOR_ARM;
    default: return std::nullopt;
  }
}

void require_launchable(const Reflection& module) {
  if (module.entry_points.size() != 1 || module.entry_points[0].stage != spv::ExecutionModelGLCompute) {
    throw Error("only a compute shader can be launched");
  }
  const Reflection::Binding* previous = nullptr;
  for (const Reflection::Binding& binding : module.bindings) {
    const std::string subject = "binding " + std::to_string(binding.binding) + " of set " + std::to_string(binding.set);
    if (!descriptor_type(binding.kind)) {
      throw Error(subject + " is a " + module.type_name(binding.type) + ": a launch takes only buffers and tensors");
    }
    if (binding.count != 1) throw Error(subject + " is an array of resources, which a launch cannot supply");
    if (previous != nullptr && previous->set == binding.set && previous->binding == binding.binding &&
        previous->kind != binding.kind) {
      throw Error(subject + " is declared as two kinds of resource");
    }
    previous = &binding;
  }
}

Pipeline::Pipeline(std::shared_ptr<Context> context, PipelineSource source)
    : context_(std::move(context)), device_(context_->device), source_(std::move(source)) {
  const Reflection module = reflect(source_.words);
  require_launchable(module);
  for (const std::string& extension : module.extensions) {
    if (device_.physical().features->allows(extension)) continue;
    throw Error("the kernel needs " + extension + ", which is not available on " + device_.physical().info.name);
  }
  read_interface(module);
  check_limits();
  check_subgroups();
  create_layout();
  create_pipeline(module.entry_points[0].name.c_str());
}

void Pipeline::read_interface(const Reflection& module) {
  workgroup_size_ = module.entry_points[0].workgroup_size;
  shared_bytes_ = module.shared_bytes;
  for (const Reflection::PushConstants& block : module.push_constants) {
    const uint64_t bytes = round_up(module.types[block.type].size, 4);
    require_at_most(bytes, device_.physical().limits.maxPushConstantsSize, "bytes of push constants",
                    "maxPushConstantsSize");
    push_bytes_ = (std::max)(push_bytes_, static_cast<uint32_t>(bytes));
  }
  for (const Reflection::Binding& binding : module.bindings) {
    const uint64_t bytes = module.types[binding.type].size;
    if (!descriptors_.empty() && descriptors_.back().set == binding.set &&
        descriptors_.back().binding == binding.binding) {
      descriptors_.back().least_bytes = (std::min)(descriptors_.back().least_bytes, bytes);
    } else if (const auto type = descriptor_type(binding.kind)) {
      descriptors_.push_back({binding.set, binding.binding, *type, bytes});
    }
  }
}

void Pipeline::check_limits() const {
  const PhysicalDevice& physical = device_.physical();
  const VkPhysicalDeviceLimits& limits = physical.limits;
  uint64_t invocations = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    const std::string along = std::string("invocations along ") + "xyz"[axis] + " in a workgroup";
    if (workgroup_size_[axis] == 0) throw Error("the kernel has no " + along);
    require_at_most(workgroup_size_[axis], limits.maxComputeWorkGroupSize[axis], along, "maxComputeWorkGroupSize");
    invocations *= workgroup_size_[axis];
  }
  require_at_most(invocations, limits.maxComputeWorkGroupInvocations, "invocations in a workgroup",
                  "maxComputeWorkGroupInvocations");
  const uint32_t reserved = source_.needs.has(Feature::matrix_workgroup_scope) ? physical.reserved_shared_bytes : 0;
  require_at_most(shared_bytes_ + reserved, limits.maxComputeSharedMemorySize, "bytes of shared memory",
                  "maxComputeSharedMemorySize");

  if (descriptors_.empty()) return;
  const auto count = [&](VkDescriptorType type) { return std::ranges::count(descriptors_, type, &Descriptor::type); };
  require_at_most(uint64_t{descriptors_.back().set} + 1, limits.maxBoundDescriptorSets, "descriptor sets",
                  "maxBoundDescriptorSets");
  require_at_most(descriptors_.size(), limits.maxPerStageResources, "resources", "maxPerStageResources");
  require_at_most(count(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER), limits.maxPerStageDescriptorStorageBuffers,
                  "storage buffers", "maxPerStageDescriptorStorageBuffers");
  require_at_most(count(VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER), limits.maxPerStageDescriptorUniformBuffers,
                  "uniform buffers", "maxPerStageDescriptorUniformBuffers");
  require_at_most(count(VK_DESCRIPTOR_TYPE_TENSOR_ARM), physical.tensors.maxPerStageDescriptorSetStorageTensors,
                  "tensors", "maxPerStageDescriptorSetStorageTensors");
}

void Pipeline::check_subgroups() const {
  const PhysicalDevice& physical = device_.physical();
  const uint32_t size = source_.subgroup_size;
  if (source_.full_subgroups) {
    const uint32_t multiple = size != 0 ? size : physical.info.limits.max_subgroup_size;
    if (workgroup_size_[0] % multiple != 0) {
      throw Error("the kernel needs full subgroups, so its workgroup's x size, " + std::to_string(workgroup_size_[0]) +
                  ", must be a multiple of the subgroup size, " + std::to_string(multiple));
    }
    if (source_.needs.has(Feature::cooperative_matrix) && physical.target.spirv_minor < 6 &&
        !physical.features->extras().full_subgroups) {
      throw Error("native cooperative matrices need computeFullSubgroups, which the device lacks: lower them");
    }
  }
  if (size == 0 || physical.max_sized_subgroups == 0) return;
  const uint64_t invocations = uint64_t{workgroup_size_[0]} * workgroup_size_[1] * workgroup_size_[2];
  if (physical.info.limits.min_subgroup_size == physical.info.limits.max_subgroup_size) return;
  require_at_most(round_up(invocations, size) / size, physical.max_sized_subgroups, "subgroups in a workgroup",
                  "maxComputeWorkgroupSubgroups");
}

void Pipeline::create_layout() {
  const VolkDeviceTable& vk = device_.vk();
  for (uint32_t set = 0; !descriptors_.empty() && set <= descriptors_.back().set; ++set) {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    for (const Descriptor& each : descriptors_) {
      if (each.set == set) bindings.push_back({each.binding, each.type, 1, VK_SHADER_STAGE_COMPUTE_BIT});
    }
    const VkDescriptorSetLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                               .bindingCount = static_cast<uint32_t>(bindings.size()),
                                               .pBindings = bindings.data()};
    VkDescriptorSetLayout layout = VK_NULL_HANDLE;
    check(vk.vkCreateDescriptorSetLayout(device_.handle(), &info, nullptr, &layout), "create a descriptor set layout");
    cleanup_.add([this, layout] { device_.vk().vkDestroyDescriptorSetLayout(device_.handle(), layout, nullptr); });
    set_layouts_.push_back(layout);
  }
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, push_bytes_};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = static_cast<uint32_t>(set_layouts_.size()),
                                        .pSetLayouts = set_layouts_.data(),
                                        .pushConstantRangeCount = push_bytes_ != 0 ? 1U : 0U,
                                        .pPushConstantRanges = &range};
  check(vk.vkCreatePipelineLayout(device_.handle(), &info, nullptr, &layout_), "create a pipeline layout");
  cleanup_.add([this] { device_.vk().vkDestroyPipelineLayout(device_.handle(), layout_, nullptr); });
}

void Pipeline::create_pipeline(const char* entry_point) {
  const VolkDeviceTable& vk = device_.vk();
  const PhysicalDevice& physical = device_.physical();
  const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = source_.words.size() * sizeof(uint32_t),
                                      .pCode = source_.words.data()};
  VkShaderModule shader = VK_NULL_HANDLE;
  check(vk.vkCreateShaderModule(device_.handle(), &code, nullptr, &shader), "create a shader module");
  Cleanup temporaries;
  temporaries.add([&] { vk.vkDestroyShaderModule(device_.handle(), shader, nullptr); });

  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                             .module = shader,
                                             .pName = entry_point},
                                   .layout = layout_};
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, source_.subgroup_size};
  // Requiring the only size that there is would gain nothing, and bring a limit on the number of subgroups.
  const bool size_varies = physical.info.limits.min_subgroup_size != physical.info.limits.max_subgroup_size;
  if (source_.subgroup_size != 0 && size_varies) chain(info.stage, required);
  if (source_.full_subgroups && physical.features->extras().full_subgroups) {
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  check(vk.vkCreateComputePipelines(device_.handle(), VK_NULL_HANDLE, 1, &info, nullptr, &handle_),
        "compile the kernel");
  cleanup_.add([this] { device_.vk().vkDestroyPipeline(device_.handle(), handle_, nullptr); });
}

}  // namespace spvdsl::detail::runtime
