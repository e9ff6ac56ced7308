#include "spvdsl/runtime/internal/describe.hpp"

#include <algorithm>
#include <cctype>
#include <string>

#include "spvdsl/error.hpp"
#include "spvdsl/ir/ops/families.hpp"

namespace spvdsl::detail::runtime {

inline std::string vendor_name(uint32_t id) {
  switch (id) {
    case 0x1002: return "AMD";
    case 0x1010: return "Imagination";
    case 0x106b: return "Apple";
    case 0x10de: return "NVIDIA";
    case 0x13b5: return "Arm";
    case 0x14e4: return "Broadcom";
    case 0x5143: return "Qualcomm";
    case 0x8086: return "Intel";
    case VK_VENDOR_ID_MESA: return "Mesa";
    default: return "unknown";
  }
}

inline DeviceKind device_kind(VkPhysicalDeviceType type) {
  switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return DeviceKind::discrete;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: return DeviceKind::integrated;
    case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU: return DeviceKind::virtual_gpu;
    case VK_PHYSICAL_DEVICE_TYPE_CPU: return DeviceKind::cpu;
    default: return DeviceKind::other;
  }
}

class Describer {
 public:
  Describer(const Instance& instance, PhysicalDevice& device) : instance_(instance), device_(device) {}

  /// `created` is null for a device that is not made yet.
  void describe(const VkPhysicalDeviceProperties& basics, const VkDeviceCreateInfo* created) {
    const uint32_t minor = (std::min)(instance_.vulkan_minor(), VK_API_VERSION_MINOR(basics.apiVersion));
    offered_ = enumerate<VkExtensionProperties>("list a device's extensions", [&](auto... out) {
      return SPVDSL_INSTANCE_FUNCTION(instance_, vkEnumerateDeviceExtensionProperties)(device_.handle, nullptr, out...);
    });
    device_.features = created != nullptr ? std::make_unique<FeatureChain>(*created, minor)
                                          : std::make_unique<FeatureChain>(instance_, device_.handle, minor, offered_);
    target_ = Target::vulkan(1, minor);
    target_.features = device_.features->features();
    device_.limits = basics.limits;
    device_.info = {.name = basics.deviceName,
                    .kind = device_kind(basics.deviceType),
                    .vendor_id = basics.vendorID,
                    .vendor = vendor_name(basics.vendorID),
                    .driver = "version " + std::to_string(basics.driverVersion),
                    .vulkan_minor = minor};
    describe_limits();
    describe_subgroups();
    if (has(Feature::cooperative_matrix)) describe_matrices();
    if (has(Feature::cooperative_vector)) describe_vectors();
    describe_other_types();
    describe_extras(basics);
    if (minor >= 2 || lists(offered_, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME)) describe_driver();
    device_.target = target_;
  }

 private:
  bool has(Feature feature) const { return target_.features.has(feature); }
  void remove(Features features) { target_.features = target_.features - features; }
  static bool in_compute(VkShaderStageFlags stages) { return (stages & VK_SHADER_STAGE_COMPUTE_BIT) != 0; }

  template <class Properties>
  Properties query(VkStructureType type) const {
    Properties properties{type};
    VkPhysicalDeviceProperties2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &properties};
    SPVDSL_INSTANCE_FUNCTION(instance_, vkGetPhysicalDeviceProperties2)(device_.handle, &head);
    return properties;
  }

  template <class Item, class Function>
  std::vector<Item> list(Function function, VkStructureType type) const {
    return enumerate(
        "list a device's cooperative types", [&](auto... out) { return function(device_.handle, out...); }, Item{type});
  }

  void describe_limits() {
    const VkPhysicalDeviceLimits& from = device_.limits;
    DeviceLimits& limits = device_.info.limits;
    std::ranges::copy(from.maxComputeWorkGroupCount, limits.group_count.begin());
    std::ranges::copy(from.maxComputeWorkGroupSize, limits.workgroup_size.begin());
    limits.workgroup_invocations = from.maxComputeWorkGroupInvocations;
    target_.max_shared_bytes = limits.shared_bytes = from.maxComputeSharedMemorySize;
    limits.push_constant_bytes = from.maxPushConstantsSize;
    limits.storage_binding_bytes = from.maxStorageBufferRange;
    limits.storage_binding_alignment = static_cast<uint32_t>(from.minStorageBufferOffsetAlignment);
    limits.buffer_bytes =
        query<VkPhysicalDeviceMaintenance3Properties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES)
            .maxMemoryAllocationSize;
    if (device_.info.vulkan_minor < 3 && !has(Feature::local_size_id)) return;
    const auto more =
        query<VkPhysicalDeviceMaintenance4Properties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES);
    limits.buffer_bytes = std::min<uint64_t>(limits.buffer_bytes, more.maxBufferSize);
  }

  void describe_subgroups() {
    using enum Feature;
    constexpr std::pair<VkSubgroupFeatureFlags, Feature> operations[] = {
        {VK_SUBGROUP_FEATURE_BASIC_BIT, subgroup_basic},
        {VK_SUBGROUP_FEATURE_VOTE_BIT, subgroup_vote},
        {VK_SUBGROUP_FEATURE_ARITHMETIC_BIT, subgroup_arithmetic},
        {VK_SUBGROUP_FEATURE_BALLOT_BIT, subgroup_ballot},
        {VK_SUBGROUP_FEATURE_SHUFFLE_BIT, subgroup_shuffle},
        {VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT, subgroup_shuffle_relative},
        {VK_SUBGROUP_FEATURE_CLUSTERED_BIT, subgroup_clustered},
        {VK_SUBGROUP_FEATURE_QUAD_BIT, subgroup_quad}};
    const auto subgroups =
        query<VkPhysicalDeviceSubgroupProperties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
    for (const auto& [bit, feature] : operations) {
      if (in_compute(subgroups.supportedStages) && (subgroups.supportedOperations & bit) != 0)
        target_.features.add(feature);
    }
    target_.subgroup_size_is_certain = false;
    target_.full_subgroups = target_.spirv_minor >= 6 || device_.features->extras().full_subgroups;
    if (device_.features->allows("SPV_KHR_maximal_reconvergence")) {
      target_.reconvergence = Reconvergence::maximal;
    } else if (device_.features->allows("SPV_KHR_subgroup_uniform_control_flow")) {
      target_.reconvergence = Reconvergence::subgroup_uniform;
    }
    DeviceLimits& limits = device_.info.limits;
    target_.subgroup_size = limits.min_subgroup_size = limits.max_subgroup_size = subgroups.subgroupSize;
    const bool has_control = device_.features->extras().subgroup_size_control;
    if (!has_control && device_.info.vulkan_minor < 3) return;

    const auto control = query<VkPhysicalDeviceSubgroupSizeControlProperties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
    target_.min_subgroup_size = control.minSubgroupSize;
    if (has_control && in_compute(control.requiredSubgroupSizeStages)) {
      limits.min_subgroup_size = control.minSubgroupSize;
      limits.max_subgroup_size = control.maxSubgroupSize;
      device_.max_sized_subgroups = control.maxComputeWorkgroupSubgroups;
    } else if (control.minSubgroupSize != control.maxSubgroupSize && target_.spirv_minor >= 6) {
      // SPIR-V 1.6 lets the driver choose a size. In 1.5 it is the one that the device reports.
      if (device_.features->extras().full_subgroups) {
        target_.spirv_minor = 5;
        return;
      }
      target_.subgroup_size = 0;
      limits.min_subgroup_size = control.minSubgroupSize;
      limits.max_subgroup_size = control.maxSubgroupSize;
    }
  }

  void describe_matrices() {
    const auto stages = query<VkPhysicalDeviceCooperativeMatrixPropertiesKHR>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_PROPERTIES_KHR);
    for (const auto& each : list<VkCooperativeMatrixPropertiesKHR>(
             SPVDSL_INSTANCE_FUNCTION(instance_, vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR),
             VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR)) {
      if (each.scope == VK_SCOPE_SUBGROUP_KHR) add_matrix(each, {each.MSize, each.NSize, each.KSize});
    }
    if (has(Feature::matrix_flexible_dimensions) || has(Feature::matrix_workgroup_scope)) describe_flexible_matrices();
    if (target_.matrices.empty() || !in_compute(stages.cooperativeMatrixSupportedStages) || !target_.full_subgroups) {
      remove_matrices();
    }
  }

  void describe_flexible_matrices() {
    const auto limits = query<VkPhysicalDeviceCooperativeMatrix2PropertiesNV>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_PROPERTIES_NV);
    device_.reserved_shared_bytes = limits.cooperativeMatrixWorkgroupScopeReservedSharedMemory;
    if (!has(Feature::matrix_flexible_dimensions)) return;
    target_.max_flexible_dimension = limits.cooperativeMatrixFlexibleDimensionsMaxDimension;
    for (const auto& each : list<VkCooperativeMatrixFlexibleDimensionsPropertiesNV>(
             SPVDSL_INSTANCE_FUNCTION(instance_, vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV),
             VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_FLEXIBLE_DIMENSIONS_PROPERTIES_NV)) {
      const bool in_workgroup = each.scope == VK_SCOPE_WORKGROUP_KHR;
      if (in_workgroup && each.workgroupInvocations > limits.cooperativeMatrixWorkgroupScopeMaxWorkgroupSize) continue;
      add_matrix(each, {.m = each.MGranularity,
                        .n = each.NGranularity,
                        .k = each.KGranularity,
                        .flexible = true,
                        .workgroup_invocations = in_workgroup ? each.workgroupInvocations : 0});
    }
  }

  template <class Properties>
  void add_matrix(const Properties& types, MatrixSupport shape) {
    shape.a = static_cast<Component>(types.AType);
    shape.b = static_cast<Component>(types.BType);
    shape.c = static_cast<Component>(types.CType);
    shape.result = static_cast<Component>(types.ResultType);
    shape.saturating = types.saturatingAccumulation != VK_FALSE;
    target_.matrices.push_back(shape);
  }

  void remove_matrices() {
    remove(family::matrix);
    target_.matrices.clear();
  }

  void describe_vectors() {
    const auto limits = query<VkPhysicalDeviceCooperativeVectorPropertiesNV>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_VECTOR_PROPERTIES_NV);
    target_.max_cooperative_vector_length = limits.maxCooperativeVectorComponents;
    target_.trains_in_float16 = limits.cooperativeVectorTrainingFloat16Accumulation != VK_FALSE;
    target_.trains_in_float32 = limits.cooperativeVectorTrainingFloat32Accumulation != VK_FALSE;
    for (const auto& each : list<VkCooperativeVectorPropertiesNV>(
             SPVDSL_INSTANCE_FUNCTION(instance_, vkGetPhysicalDeviceCooperativeVectorPropertiesNV),
             VK_STRUCTURE_TYPE_COOPERATIVE_VECTOR_PROPERTIES_NV)) {
      target_.vectors.push_back(
          {static_cast<Component>(each.inputType), static_cast<Component>(each.inputInterpretation),
           static_cast<Component>(each.matrixInterpretation), static_cast<Component>(each.biasInterpretation),
           static_cast<Component>(each.resultType), each.transpose != VK_FALSE});
    }
    if (target_.vectors.empty() || !in_compute(limits.cooperativeVectorSupportedStages)) remove(family::vector);
  }

  void describe_other_types() {
    if (has(Feature::integer_dot_product)) {
      const auto dot = query<VkPhysicalDeviceShaderIntegerDotProductProperties>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES);
      device_.info.accelerated_integer_dot = dot.integerDotProduct4x8BitPackedSignedAccelerated != VK_FALSE;
      target_.accelerated_integer_dot = device_.info.accelerated_integer_dot;
    }
    if (has(Feature::long_vector)) {
      const auto vectors = query<VkPhysicalDeviceShaderLongVectorPropertiesEXT>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_LONG_VECTOR_PROPERTIES_EXT);
      target_.max_long_vector_length = vectors.maxVectorComponents;
    }
    if (has(Feature::tensors)) {
      device_.tensors = query<VkPhysicalDeviceTensorPropertiesARM>(device_.tensors.sType);
      target_.max_tensor_rank = device_.tensors.maxTensorDimensionCount;
      target_.max_tensor_access_length = device_.tensors.maxTensorShaderAccessArrayLength;
      target_.max_tensor_access_bytes = device_.tensors.maxTensorShaderAccessSize;
      if (!in_compute(device_.tensors.shaderTensorSupportedStages)) remove(family::tensor);
    }
  }

  /// Having the extension does not mean that buffers can use imported memory. They also cannot if they need a dedicated
  /// allocation, which host memory never is.
  bool buffers_can_be_imported() const {
    const VkPhysicalDeviceExternalBufferInfo buffer{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
        .usage = buffer_usage(has(Feature::buffer_device_address)),
        .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT};
    VkExternalBufferProperties answer{VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
    SPVDSL_INSTANCE_FUNCTION(instance_, vkGetPhysicalDeviceExternalBufferProperties)(device_.handle, &buffer, &answer);
    const VkExternalMemoryFeatureFlags offered = answer.externalMemoryProperties.externalMemoryFeatures;
    return (offered & VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT) != 0 &&
           (offered & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT) == 0;
  }

  void describe_extras(const VkPhysicalDeviceProperties& basics) {
    const Extras& extras = device_.features->extras();
    if (extras.float_controls) {
      device_.float_controls = query<VkPhysicalDeviceFloatControlsProperties>(device_.float_controls.sType);
    }
    const VkPhysicalDeviceFloatControlsProperties& floats = device_.float_controls;
    target_.float_controls2 = device_.features->lacking_for(spv::CapabilityFloatControls2).empty();
    target_.special_value_widths = 16 * floats.shaderSignedZeroInfNanPreserveFloat16 |
                                   32 * floats.shaderSignedZeroInfNanPreserveFloat32 |
                                   64 * floats.shaderSignedZeroInfNanPreserveFloat64;
    if (extras.host_memory_import && buffers_can_be_imported()) {
      const auto host = query<VkPhysicalDeviceExternalMemoryHostPropertiesEXT>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT);
      device_.import_alignment = host.minImportedHostPointerAlignment;
      device_.info.imports_host_memory = true;
    }
    // A pipeline may ask for this kind of robustness if the device has it, though it is not turned on.
    if (extras.pipeline_robustness && lists(offered_, VK_EXT_ROBUSTNESS_2_EXTENSION_NAME)) {
      VkPhysicalDeviceRobustness2FeaturesEXT robustness{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT};
      VkPhysicalDeviceFeatures2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &robustness};
      SPVDSL_INSTANCE_FUNCTION(instance_, vkGetPhysicalDeviceFeatures2)(device_.handle, &head);
      device_.info.robust_kernels = robustness.robustBufferAccess2 != VK_FALSE;
    }
    device_.driver_identity.assign(std::begin(basics.pipelineCacheUUID), std::end(basics.pipelineCacheUUID));
    for (const uint32_t number : {basics.vendorID, basics.deviceID, basics.driverVersion}) {
      device_.driver_identity += ' ' + std::to_string(number);
    }
  }

  void describe_driver() {
    const auto driver = query<VkPhysicalDeviceDriverProperties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
    device_.info.driver = std::string(driver.driverName) + ' ' + driver.driverInfo;
    if (driver.driverID == VK_DRIVER_ID_MESA_LLVMPIPE) remove_lavapipe_faults();
    if (driver.driverID == VK_DRIVER_ID_GOOGLE_SWIFTSHADER) {
      target_.unrolls_loops = false;
      device_.faults = {.votes_on_first_component = true,
                        .mismeasures_buffers = true,
                        .mismeasures_images = true,
                        .crashes_on_address_phis = true,
                        .loses_special_values = true,
                        .loses_early_loads = true};
    }
  }

  /// What lavapipe 26.2 advertises and gets wrong.
  void remove_lavapipe_faults() {
    using enum Feature;
    // Each descriptor set is a memory mapping, and lavapipe crashes when it passes Linux's limit of 65,530 mappings.
    device_.max_descriptor_sets = 30000;
    device_.faults = {.loads_while_inactive = true,
                      .abandons_waiting_subgroups = true,
                      .compiles_for_many_subgroups = true,
                      .overwrites_addends = true,
                      .mismeasures_buffers = true};
    // Its stack of execution masks has this many entries, and it ignores the conditions that do not fit.
    device_.max_branch_depth = 80;
    remove({matrix_reductions});                        // wrong by row or column, from 16 by 16 up
    if (target_.subgroup_size != 8) remove_matrices();  // their multiply-add crashes
    if (target_.subgroup_size > 16) {                   // it reports more, but runs 16 lanes
      remove({subgroup_basic, subgroup_vote, subgroup_arithmetic, subgroup_ballot, subgroup_shuffle,
              subgroup_shuffle_relative, subgroup_clustered, subgroup_quad, subgroup_rotate});
    }
  }

  const Instance& instance_;
  PhysicalDevice& device_;
  std::vector<VkExtensionProperties> offered_;
  Target target_;
};

/// Nothing if it is too old, or has no queue family that can compute. An adopted device has its family chosen.
inline std::optional<PhysicalDevice> described(const Instance& instance, VkPhysicalDevice handle,
                                               const VulkanDevice* adopted) {
  VkPhysicalDeviceProperties basics{};
  SPVDSL_INSTANCE_FUNCTION(instance, vkGetPhysicalDeviceProperties)(handle, &basics);
  if (basics.apiVersion < VK_API_VERSION_1_1) return std::nullopt;
  const auto families = enumerate<VkQueueFamilyProperties>("list a device's queues", [&](auto... out) {
    SPVDSL_INSTANCE_FUNCTION(instance, vkGetPhysicalDeviceQueueFamilyProperties)(handle, out...);
    return VK_SUCCESS;
  });
  for (uint32_t index = 0; index < families.size(); ++index) {
    if ((families[index].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) continue;
    if (adopted != nullptr && index != adopted->queue_family) continue;
    PhysicalDevice device{
        .handle = handle, .queue_family = index, .timestamp_bits = families[index].timestampValidBits};
    Describer(instance, device).describe(basics, adopted != nullptr ? adopted->create_info : nullptr);
    device.info.timestamps = device.timestamp_bits != 0;
    return device;
  }
  return std::nullopt;
}

PhysicalDevice adopted_device(const Instance& instance, const VulkanDevice& adopted) {
  std::optional<PhysicalDevice> device = described(instance, adopted.physical_device, &adopted);
  if (!device) throw Error("an adopted device needs Vulkan 1.1, and a queue family that can compute");
  return std::move(*device);
}

std::vector<PhysicalDevice> usable_devices(const Instance& instance) {
  const auto handles = enumerate<VkPhysicalDevice>("list the Vulkan devices", [&](auto... out) {
    return SPVDSL_INSTANCE_FUNCTION(instance, vkEnumeratePhysicalDevices)(instance.handle(), out...);
  });
  std::vector<PhysicalDevice> devices;
  for (VkPhysicalDevice handle : handles) {
    if (auto device = described(instance, handle, nullptr)) devices.push_back(std::move(*device));
  }
  return devices;
}

size_t choose_device(const std::vector<DeviceInfo>& devices, std::string_view name) {
  if (devices.empty()) {
    throw Error("there is no device with Vulkan 1.1 or later: install your GPU's driver, or Mesa's lavapipe");
  }
  const bool is_index = !name.empty() && name.find_first_not_of("0123456789") == std::string_view::npos;
  const auto folded = [](unsigned char letter) { return std::tolower(letter); };
  std::optional<size_t> best;
  std::string known;
  for (size_t index = 0; index < devices.size(); ++index) {
    const DeviceInfo& device = devices[index];
    known += "\n  " + std::to_string(index) + ": " + device.name;
    const bool matches = is_index ? name == std::to_string(index)
                                  : name.empty() || !std::ranges::search(device.name, name, {}, folded, folded).empty();
    if (matches && (!best || device.kind < devices[*best].kind)) best = index;
  }
  if (!best) throw Error("no Vulkan device matches '" + std::string(name) + "'. There are:" + known);
  return *best;
}

}  // namespace spvdsl::detail::runtime
