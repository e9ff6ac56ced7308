#include "spvdsl/runtime/internal/interface.hpp"

#include <algorithm>
#include <string>

#include "spvdsl/error.hpp"
#include "spvdsl/spirv/instructions.hpp"

namespace spvdsl::detail::runtime {

inline std::string past_limit(uint64_t needed, uint64_t limit, std::string_view what, std::string_view limit_name) {
  return "the kernel needs " + std::to_string(needed) + ' ' + std::string(what) + ", and the device allows " +
         std::to_string(limit) + " (" + std::string(limit_name) + ')';
}

void refuse_limit(uint64_t needed, uint64_t limit, std::string_view what, std::string_view limit_name) {
  throw Error(past_limit(needed, limit, what, limit_name));
}

std::vector<SpecBits> spec_bits(std::span<const SpecConstant> constants) {
  std::vector<SpecBits> values;
  for (const SpecConstant& constant : constants) values.push_back({constant.id, constant.bits});
  return values;
}

const Reflection::Image& image_of(const Reflection& module, const Reflection::Binding& binding) {
  const Reflection::Type& type = module.types[binding.type];
  return (type.kind == Reflection::TypeKind::sampled_image ? module.types[type.element] : type).image;
}

inline VkImageViewType view_type(const Reflection& module, const Reflection::Binding& binding) {
  const Reflection::Image& image = image_of(module, binding);
  switch (image.dim) {
    case spv::Dim1D: return image.arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
    case spv::Dim3D: return VK_IMAGE_VIEW_TYPE_3D;
    case spv::DimCube: return image.arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
    default: return image.arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
  }
}

inline std::optional<VkDescriptorType> descriptor_type(const Reflection& module, const Reflection::Binding& binding) {
  using Kind = Reflection::BindingKind;
  const Reflection::Image& image = image_of(module, binding);
  if (image.dim == spv::DimRect || image.multisampled || image.depth) return std::nullopt;
  switch (binding.kind) {
    case Kind::storage_buffer: return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    case Kind::uniform_buffer: return VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    case Kind::tensor: return VK_DESCRIPTOR_TYPE_TENSOR_ARM;
    case Kind::storage_image: return VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    case Kind::sampled_image: return VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    case Kind::combined_image_sampler: return VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    case Kind::uniform_texel_buffer: return VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    case Kind::storage_texel_buffer: return VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
    case Kind::sampler: return VK_DESCRIPTOR_TYPE_SAMPLER;
    default: return std::nullopt;
  }
}

void require_launchable(const Reflection& module, Lengths lengths) {
  if (module.entry_points.size() != 1 || module.entry_points[0].stage != spv::ExecutionModelGLCompute) {
    throw Error("only a compute shader, with one entry point, can be launched");
  }
  const Reflection::Binding* previous = nullptr;
  for (const Reflection::Binding& binding : module.bindings) {
    const std::string subject = "binding " + std::to_string(binding.binding) + " of set " + std::to_string(binding.set);
    if (!descriptor_type(module, binding)) {
      throw Error(subject + " is a " + module.type_name(binding.type) +
                  ": a launch takes buffers, tensors, samplers, and images that are neither shadow nor multisampled");
    }
    if (binding.count == 0 && binding.kind == Reflection::BindingKind::tensor)
      throw Error(subject + " is an array of tensors without a length, which a launch cannot supply");
    if (binding.count == 0 && lengths == Lengths::known) {
      throw Error(subject + " is an array of resources without a length, which only a launch of a Module can give it");
    }
    if (previous != nullptr && previous->set == binding.set && previous->binding == binding.binding &&
        (previous->kind != binding.kind || previous->count != binding.count ||
         view_type(module, *previous) != view_type(module, binding))) {
      throw Error(subject + " is declared as two kinds of resource");
    }
    previous = &binding;
  }
}

/// For each type, the bytes of the widest scalar in it.
inline std::vector<uint32_t> widest_scalars(const Reflection& module) {
  std::vector<uint32_t> widest(module.types.size(), 1);
  for (size_t i = 0; i < widest.size(); ++i) {
    const Reflection::Type& type = module.types[i];
    const uint32_t own = type.kind == Reflection::TypeKind::pointer ? 8 : type.width / 8;
    widest[i] = (std::max)(std::bit_floor(own), widest[type.element]);
    for (const Reflection::Member& member : type.members) widest[i] = (std::max)(widest[i], widest[member.type]);
  }
  return widest;
}

inline VkFormatFeatureFlags2 formatless_needs(const Reflection& module, const Reflection::Binding& binding) {
  const Reflection::Image& image = image_of(module, binding);
  if (!image.storage || image.format != spv::ImageFormatUnknown) return 0;
  const auto has = [&](spv::Capability capability) { return std::ranges::count(module.capabilities, capability) != 0; };
  const bool reads = binding.readable && has(spv::CapabilityStorageImageReadWithoutFormat);
  const bool writes = binding.writable && has(spv::CapabilityStorageImageWriteWithoutFormat);
  return (reads ? VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT : 0) |
         (writes ? VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT : 0);
}

inline std::vector<Descriptor> descriptors_of(const Reflection& module, Features needs) {
  const std::vector<uint32_t> widest = widest_scalars(module);
  uint32_t cooperative = needs.has(Feature::cooperative_matrix) ? 16 : 1;
  if (needs.has(Feature::cooperative_vector)) cooperative = 64;
  std::vector<Descriptor> descriptors;
  for (const Reflection::Binding& view : module.bindings) {
    const uint64_t bytes = module.types[view.type].size;
    if (descriptors.empty() || descriptors.back().set != view.set || descriptors.back().binding != view.binding) {
      descriptors.push_back({view.set, view.binding, *descriptor_type(module, view), false, bytes, cooperative});
    }
    Descriptor& descriptor = descriptors.back();
    descriptor.writes |= view.writable;
    descriptor.least_bytes = (std::min)(descriptor.least_bytes, bytes);
    descriptor.alignment = (std::max)(descriptor.alignment, widest[view.type]);
    descriptor.count = view.count;
    descriptor.view_type = view_type(module, view);
    descriptor.formatless_needs |= formatless_needs(module, view);
    for (const Reflection::Member& member : module.types[view.type].members) {
      const Reflection::Type& part = module.types[member.type];
      if (part.kind == Reflection::TypeKind::runtime_array)
        descriptor.stride = (std::max)(descriptor.stride, part.stride);
    }
  }
  std::vector<Descriptor> elements;
  for (Descriptor each : descriptors) {
    // No device allows this many, so the bound only keeps the list small. The device's real limits are checked
    // afterwards.
    require_at_most(each.count, 1U << 20U, "resources in an array", "maxPerStageResources");
    for (; each.element < each.count; ++each.element) elements.push_back(each);
  }
  return elements;
}

inline void check_extensions(const PhysicalDevice& device, const Reflection& module) {
  const auto refuse = [&](const std::string& what) {
    throw Error("the kernel needs " + what + ", which is not available on " + device.info.name);
  };
  const uint32_t minor = module.version >> 8 & 0xff;
  if (minor > Target::vulkan(1, device.info.vulkan_minor).spirv_minor) refuse("SPIR-V 1." + std::to_string(minor));
  for (const std::string& extension : module.extensions) {
    if (!device.features->allows(extension)) refuse(extension);
  }
  for (const spv::Capability capability : module.capabilities) {
    if (const std::string feature = device.features->lacking_for(capability); !feature.empty()) refuse(feature);
  }
}

inline uint64_t invocations_in(const std::array<uint32_t, 3>& size) { return uint64_t{size[0]} * size[1] * size[2]; }

inline void check_workgroup(const PhysicalDevice& device, const Interface& kernel, Features needs) {
  const VkPhysicalDeviceLimits& limits = device.limits;
  for (size_t axis = 0; axis < 3; ++axis) {
    const std::string along = std::string("invocations along ") + "xyz"[axis] + " in a workgroup";
    if (kernel.workgroup_size[axis] == 0) throw Error("the kernel has no " + along);
    require_at_most(kernel.workgroup_size[axis], limits.maxComputeWorkGroupSize[axis], along,
                    "maxComputeWorkGroupSize");
  }
  require_at_most(invocations_in(kernel.workgroup_size), limits.maxComputeWorkGroupInvocations,
                  "invocations in a workgroup", "maxComputeWorkGroupInvocations");
  const uint32_t reserved = needs.has(Feature::matrix_workgroup_scope) ? device.reserved_shared_bytes : 0;
  require_at_most(kernel.shared_bytes + reserved, limits.maxComputeSharedMemorySize, "bytes of shared memory",
                  "maxComputeSharedMemorySize");
}

inline void check_descriptors(const PhysicalDevice& device, const std::vector<Descriptor>& descriptors) {
  if (descriptors.empty()) return;
  const VkPhysicalDeviceLimits& limits = device.limits;
  const auto count = [&](VkDescriptorType type) { return std::ranges::count(descriptors, type, &Descriptor::type); };
  require_at_most(count(VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER), limits.maxPerStageDescriptorUniformBuffers,
                  "uniform buffers", "maxPerStageDescriptorUniformBuffers");
  require_at_most(count(VK_DESCRIPTOR_TYPE_TENSOR_ARM), device.tensors.maxPerStageDescriptorSetStorageTensors,
                  "tensors", "maxPerStageDescriptorSetStorageTensors");
  require_at_most(count(VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) + count(VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER),
                  limits.maxPerStageDescriptorStorageImages, "storage images", "maxPerStageDescriptorStorageImages");
  const auto combined = count(VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER);
  require_at_most(combined + count(VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE) + count(VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER),
                  limits.maxPerStageDescriptorSampledImages, "sampled images", "maxPerStageDescriptorSampledImages");
  require_at_most(combined + count(VK_DESCRIPTOR_TYPE_SAMPLER), limits.maxPerStageDescriptorSamplers, "samplers",
                  "maxPerStageDescriptorSamplers");
  for (const Descriptor& descriptor : descriptors) {
    if (descriptor.type != VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER) continue;
    require_at_most(descriptor.least_bytes, limits.maxUniformBufferRange, "bytes in a uniform buffer",
                    "maxUniformBufferRange");
  }
}

inline void check_subgroups(const PhysicalDevice& device, const Interface& kernel, const PipelineSource& source,
                            uint32_t spirv_version) {
  const uint32_t size = source.subgroup_size;
  if (source.full_subgroups) {
    const uint32_t multiple = size != 0 ? size : device.info.limits.max_subgroup_size;
    if (kernel.workgroup_size[0] % multiple != 0) {
      throw Error("the kernel needs full subgroups, so its workgroup's x size, " +
                  std::to_string(kernel.workgroup_size[0]) + ", must be a multiple of the subgroup size, " +
                  std::to_string(multiple));
    }
    if (spirv_version < 0x10600 && !device.features->extras().full_subgroups) {
      throw Error("the kernel needs full subgroups, which take Vulkan 1.3 or computeFullSubgroups");
    }
  }
  if (size == 0 || !device.subgroup_size_varies()) return;
  require_at_most(round_up(invocations_in(kernel.workgroup_size), size) / size, device.max_sized_subgroups,
                  "subgroups in a workgroup", "maxComputeWorkgroupSubgroups");
}

inline uint64_t storage_buffers_in(const std::vector<Descriptor>& descriptors) {
  return static_cast<uint64_t>(std::ranges::count(descriptors, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, &Descriptor::type));
}

uint64_t Interface::surplus_buffers(const PhysicalDevice& device) const {
  const auto excess = [](uint64_t count, uint64_t limit) { return count - (std::min)(count, limit); };
  return (std::max)(excess(storage_buffers_in(descriptors), device.limits.maxPerStageDescriptorStorageBuffers),
                    excess(descriptors.size(), device.limits.maxPerStageResources));
}

std::string Interface::describe_surplus(const PhysicalDevice& device) const {
  const uint64_t buffers = storage_buffers_in(descriptors), most = device.limits.maxPerStageDescriptorStorageBuffers;
  if (buffers > most) return past_limit(buffers, most, "storage buffers", "maxPerStageDescriptorStorageBuffers");
  return past_limit(descriptors.size(), device.limits.maxPerStageResources, "resources", "maxPerStageResources");
}

inline void follow_layout(const LaunchLayout& layout, Interface& kernel) {
  kernel.workgroup_size = layout.workgroup_size.value_or(kernel.workgroup_size);
  for (Descriptor& each : kernel.descriptors) {
    each.is_for_values = layout.values_bytes != 0 && each.set == 0 && each.binding == layout.values_binding;
    each.is_constant = each.type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER ||
                       std::ranges::count(layout.uniform_blocks, std::pair(each.set, each.binding)) != 0;
  }
}

Interface::Interface(const PhysicalDevice& device, const PipelineSource& source) {
  const Reflection module = reflect(source.words, spec_bits(source.constants));
  require_launchable(module);
  check_extensions(device, module);
  entry_point = module.entry_points[0].name;
  workgroup_size = module.entry_points[0].workgroup_size;
  shared_bytes = module.shared_bytes;
  for (const Reflection::PushConstants& block : module.push_constants) {
    const uint64_t bytes = round_up(module.types[block.type].size, 4);
    require_at_most(bytes, device.limits.maxPushConstantsSize, "bytes of push constants", "maxPushConstantsSize");
    push_bytes = (std::max)(push_bytes, static_cast<uint32_t>(bytes));
  }
  descriptors = descriptors_of(module, source.needs);
  for (Descriptor& each : descriptors) each.is_slot = each.set == 0 && each.binding == source.slot_binding;
  read_instructions(source.words, [&](const auto& each) { measures_buffers |= each.op() == spv::OpArrayLength; });

  check_workgroup(device, *this, source.needs);
  check_descriptors(device, descriptors);
  check_subgroups(device, *this, source, module.version);
  follow_layout(source.layout, *this);
  has_joined_sets = !descriptors.empty() && descriptors.back().set >= device.limits.maxBoundDescriptorSets;
  if (source.robust && !device.info.robust_kernels) {
    throw Error("a robust kernel needs pipelineRobustness and robustBufferAccess2, which the device lacks");
  }
  if (source.robust &&
      (source.needs.has(Feature::cooperative_matrix) || source.needs.has(Feature::cooperative_vector))) {
    throw Error("a precompiled kernel with cooperative matrices or vectors cannot be robust");
  }
}

}  // namespace spvdsl::detail::runtime
