// Where Vulkan keeps each feature, but for those whose row in feature.hpp says so.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "spvdsl/runtime/internal/feature_chain.hpp"

namespace spvdsl::detail::runtime {

/// A Vulkan feature bit to turn on if the device has it, and the Feature that it gives. A Feature with several bits
/// needs them all.
struct FeatureBit {
  size_t offset;
  std::optional<Feature> feature{};
  bool Extras::* extra = nullptr;
  /// A capability that a module may declare only if this bit is on, or another bit that names the same capability.
  std::optional<spv::Capability> capability{};
  const char* name = nullptr;
};

/// Versions are minor numbers. Rows come after those that they depend on.
struct FeatureStruct {
  VkStructureType type;
  std::vector<FeatureBit> bits;
  const char* extension = nullptr;
  uint32_t core_from = 99;
  uint32_t from = 1;
  uint32_t until = 99;
  /// The struct is left out without this feature, or without this extension.
  std::optional<Feature> needs{};
  const char* needs_extension = nullptr;
  /// The SPIR-V extension that it brings, where no Feature stands for that.
  const char* spirv = nullptr;
};

// Newer than the oldest Vulkan-Headers that we accept.
struct MicroscalingFeatures {
  VkStructureType sType;
  void* pNext;
  VkBool32 shaderFloat4, shaderFloat6, shaderFloat8UnsignedE8M0, shaderMXInt8;
};
struct DecodeVectorFeatures {
  VkStructureType sType;
  void* pNext;
  VkBool32 cooperativeMatrixDecodeVector;
};

#define SPVDSL_BIT(type, member) offsetof(VkPhysicalDevice##type, member)
#define SPVDSL_CAPABILITY(type, member, capability) \
  FeatureBit { SPVDSL_BIT(type, member), {}, nullptr, spv::Capability##capability, #member }
#define SPVDSL_NO_ROW(name)
#define SPVDSL_STRUCT_OF(structure_type, of_struct, member, ...) \
  {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##structure_type,   \
   .bits = {{SPVDSL_BIT(of_struct, member)}},                    \
   .extension = __VA_ARGS__}
#define SPVDSL_ROW(name, spirv, vulkan) giving(name, SPVDSL_STRUCT_OF vulkan),
#define SPVDSL_SECOND(first, second, ...) second,
#define SPVDSL_SPIRV_EXTENSION(name, spirv, vulkan) SPVDSL_SECOND spirv

inline FeatureStruct giving(Feature feature, FeatureStruct row) {
  row.bits.front().feature = feature;
  return row;
}

/// For structs that we never chain, but an application may.
inline constexpr uint32_t adopted_only = 99;

inline const std::vector<FeatureStruct>& feature_table() {  // NOLINT(readability-function-size): it is all data
  using enum Feature;
  static const std::vector<FeatureStruct> table = {
      // clang-format off
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
     .bits = {{SPVDSL_BIT(Features2, features.shaderInt16), int16},
              {SPVDSL_BIT(Features2, features.shaderInt64), int64},
              {SPVDSL_BIT(Features2, features.shaderFloat64), float64},
              {SPVDSL_BIT(Features2, features.shaderStorageBufferArrayDynamicIndexing), buffer_array_dynamic_indexing, nullptr, spv::CapabilityStorageBufferArrayDynamicIndexing},
              SPVDSL_CAPABILITY(Features2, features.shaderUniformBufferArrayDynamicIndexing, UniformBufferArrayDynamicIndexing),
              SPVDSL_CAPABILITY(Features2, features.shaderSampledImageArrayDynamicIndexing, SampledImageArrayDynamicIndexing),
              SPVDSL_CAPABILITY(Features2, features.shaderStorageImageArrayDynamicIndexing, StorageImageArrayDynamicIndexing),
              SPVDSL_CAPABILITY(Features2, features.imageCubeArray, ImageCubeArray),
              SPVDSL_CAPABILITY(Features2, features.imageCubeArray, SampledCubeArray),
              SPVDSL_CAPABILITY(Features2, features.shaderStorageImageMultisample, StorageImageMultisample),
              SPVDSL_CAPABILITY(Features2, features.shaderStorageImageMultisample, ImageMSArray),
              SPVDSL_CAPABILITY(Features2, features.shaderImageGatherExtended, ImageGatherExtended),
              SPVDSL_CAPABILITY(Features2, features.shaderResourceMinLod, MinLod),
              SPVDSL_CAPABILITY(Features2, features.shaderResourceResidency, SparseResidency),
              SPVDSL_CAPABILITY(Features2, features.shaderStorageImageReadWithoutFormat, StorageImageReadWithoutFormat),
              SPVDSL_CAPABILITY(Features2, features.shaderStorageImageWriteWithoutFormat, StorageImageWriteWithoutFormat)},
     .core_from = 1},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES,
     .bits = {{SPVDSL_BIT(16BitStorageFeatures, storageBuffer16BitAccess), storage_buffer_16bit},
              {SPVDSL_BIT(16BitStorageFeatures, uniformAndStorageBuffer16BitAccess), uniform_buffer_16bit},
              {SPVDSL_BIT(16BitStorageFeatures, storagePushConstant16), push_constant_16bit},
              SPVDSL_CAPABILITY(16BitStorageFeatures, storageInputOutput16, StorageInputOutput16)},
     .core_from = 1},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VARIABLE_POINTERS_FEATURES,
     .bits = {SPVDSL_CAPABILITY(VariablePointersFeatures, variablePointersStorageBuffer, VariablePointersStorageBuffer),
              SPVDSL_CAPABILITY(VariablePointersFeatures, variablePointers, VariablePointers)},
     .core_from = 1, .spirv = "SPV_KHR_variable_pointers"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
     .bits = {{SPVDSL_BIT(Vulkan11Features, storageBuffer16BitAccess), storage_buffer_16bit},
              {SPVDSL_BIT(Vulkan11Features, uniformAndStorageBuffer16BitAccess), uniform_buffer_16bit},
              {SPVDSL_BIT(Vulkan11Features, storagePushConstant16), push_constant_16bit},
              SPVDSL_CAPABILITY(Vulkan11Features, storageInputOutput16, StorageInputOutput16),
              SPVDSL_CAPABILITY(Vulkan11Features, shaderDrawParameters, DrawParameters),
              SPVDSL_CAPABILITY(Vulkan11Features, multiview, MultiView),
              SPVDSL_CAPABILITY(Vulkan11Features, variablePointersStorageBuffer, VariablePointersStorageBuffer),
              SPVDSL_CAPABILITY(Vulkan11Features, variablePointers, VariablePointers)},
     .from = adopted_only, .spirv = "SPV_KHR_variable_pointers"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
     .bits = {{SPVDSL_BIT(Vulkan13Features, subgroupSizeControl), {}, &Extras::subgroup_size_control},
              {SPVDSL_BIT(Vulkan13Features, computeFullSubgroups), {}, &Extras::full_subgroups},
              {SPVDSL_BIT(Vulkan13Features, shaderZeroInitializeWorkgroupMemory), zero_initialize_workgroup_memory},
              {SPVDSL_BIT(Vulkan13Features, shaderIntegerDotProduct), integer_dot_product},
              SPVDSL_CAPABILITY(Vulkan13Features, shaderDemoteToHelperInvocation, DemoteToHelperInvocation),
              {SPVDSL_BIT(Vulkan13Features, maintenance4), local_size_id}},
     .from = adopted_only},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_4_FEATURES,
     .bits = {{SPVDSL_BIT(Vulkan14Features, shaderSubgroupRotate), subgroup_rotate},
              {SPVDSL_BIT(Vulkan14Features, shaderSubgroupRotateClustered), subgroup_rotate_clustered},
              {SPVDSL_BIT(Vulkan14Features, shaderExpectAssume), expect_assume},
              {SPVDSL_BIT(Vulkan14Features, pipelineRobustness), {}, &Extras::pipeline_robustness}},
     .from = adopted_only},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_4_FEATURES,
     .bits = {SPVDSL_CAPABILITY(Vulkan14Features, shaderFloatControls2, FloatControls2)},
     .from = adopted_only, .spirv = "SPV_KHR_float_controls2"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES,
     .bits = {{SPVDSL_BIT(8BitStorageFeatures, storageBuffer8BitAccess), storage_buffer_8bit},
              {SPVDSL_BIT(8BitStorageFeatures, uniformAndStorageBuffer8BitAccess), uniform_buffer_8bit},
              {SPVDSL_BIT(8BitStorageFeatures, storagePushConstant8), push_constant_8bit}},
     .extension = "VK_KHR_8bit_storage", .until = 1},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES,
     .bits = {{SPVDSL_BIT(ShaderFloat16Int8Features, shaderFloat16), float16},
              {SPVDSL_BIT(ShaderFloat16Int8Features, shaderInt8), int8}},
     .extension = "VK_KHR_shader_float16_int8", .until = 1},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SCALAR_BLOCK_LAYOUT_FEATURES,
     .bits = {{SPVDSL_BIT(ScalarBlockLayoutFeatures, scalarBlockLayout), scalar_block_layout}},
     .extension = "VK_EXT_scalar_block_layout", .until = 1},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES,
     .bits = {{SPVDSL_BIT(UniformBufferStandardLayoutFeatures, uniformBufferStandardLayout), uniform_buffer_standard_layout}},
     .extension = "VK_KHR_uniform_buffer_standard_layout", .until = 1},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES,
     .bits = {{SPVDSL_BIT(BufferDeviceAddressFeatures, bufferDeviceAddress), buffer_device_address}},
     .extension = "VK_KHR_buffer_device_address", .until = 1},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES,
     .bits = {{SPVDSL_BIT(VulkanMemoryModelFeatures, vulkanMemoryModel), memory_model},
              {SPVDSL_BIT(VulkanMemoryModelFeatures, vulkanMemoryModelDeviceScope), memory_model_device_scope},
              {SPVDSL_BIT(VulkanMemoryModelFeatures, vulkanMemoryModelAvailabilityVisibilityChains)}},
     .extension = "VK_KHR_vulkan_memory_model", .until = 1},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_INT64_FEATURES,
     .bits = {{SPVDSL_BIT(ShaderAtomicInt64Features, shaderBufferInt64Atomics), buffer_int64_atomics, nullptr, spv::CapabilityInt64Atomics},
              {SPVDSL_BIT(ShaderAtomicInt64Features, shaderSharedInt64Atomics), shared_int64_atomics, nullptr, spv::CapabilityInt64Atomics}},
     .extension = "VK_KHR_shader_atomic_int64", .until = 1},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES,
     .bits = {{SPVDSL_BIT(ShaderSubgroupExtendedTypesFeatures, shaderSubgroupExtendedTypes), subgroup_extended_types}},
     .extension = "VK_KHR_shader_subgroup_extended_types", .until = 1},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES,
     .bits = {SPVDSL_CAPABILITY(DescriptorIndexingFeatures, shaderStorageBufferArrayNonUniformIndexing, StorageBufferArrayNonUniformIndexing),
              SPVDSL_CAPABILITY(DescriptorIndexingFeatures, shaderUniformBufferArrayNonUniformIndexing, UniformBufferArrayNonUniformIndexing),
              SPVDSL_CAPABILITY(DescriptorIndexingFeatures, shaderSampledImageArrayNonUniformIndexing, SampledImageArrayNonUniformIndexing),
              SPVDSL_CAPABILITY(DescriptorIndexingFeatures, shaderStorageImageArrayNonUniformIndexing, StorageImageArrayNonUniformIndexing),
              SPVDSL_CAPABILITY(DescriptorIndexingFeatures, shaderUniformTexelBufferArrayNonUniformIndexing, UniformTexelBufferArrayNonUniformIndexing),
              SPVDSL_CAPABILITY(DescriptorIndexingFeatures, shaderStorageTexelBufferArrayNonUniformIndexing, StorageTexelBufferArrayNonUniformIndexing),
              SPVDSL_CAPABILITY(DescriptorIndexingFeatures, shaderUniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayDynamicIndexing),
              SPVDSL_CAPABILITY(DescriptorIndexingFeatures, shaderStorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayDynamicIndexing),
              SPVDSL_CAPABILITY(DescriptorIndexingFeatures, runtimeDescriptorArray, RuntimeDescriptorArray)},
     .extension = "VK_EXT_descriptor_indexing", .until = 1, .spirv = "SPV_EXT_descriptor_indexing"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
     .bits = {{SPVDSL_BIT(Vulkan12Features, storageBuffer8BitAccess), storage_buffer_8bit},
              {SPVDSL_BIT(Vulkan12Features, uniformAndStorageBuffer8BitAccess), uniform_buffer_8bit},
              {SPVDSL_BIT(Vulkan12Features, storagePushConstant8), push_constant_8bit},
              {SPVDSL_BIT(Vulkan12Features, shaderFloat16), float16},
              {SPVDSL_BIT(Vulkan12Features, shaderInt8), int8},
              {SPVDSL_BIT(Vulkan12Features, scalarBlockLayout), scalar_block_layout},
              {SPVDSL_BIT(Vulkan12Features, uniformBufferStandardLayout), uniform_buffer_standard_layout},
              {SPVDSL_BIT(Vulkan12Features, bufferDeviceAddress), buffer_device_address},
              {SPVDSL_BIT(Vulkan12Features, vulkanMemoryModel), memory_model},
              {SPVDSL_BIT(Vulkan12Features, vulkanMemoryModelDeviceScope), memory_model_device_scope},
              {SPVDSL_BIT(Vulkan12Features, vulkanMemoryModelAvailabilityVisibilityChains)},
              {SPVDSL_BIT(Vulkan12Features, shaderBufferInt64Atomics), buffer_int64_atomics, nullptr, spv::CapabilityInt64Atomics},
              {SPVDSL_BIT(Vulkan12Features, shaderSharedInt64Atomics), shared_int64_atomics, nullptr, spv::CapabilityInt64Atomics},
              {SPVDSL_BIT(Vulkan12Features, shaderSubgroupExtendedTypes), subgroup_extended_types},
              {SPVDSL_BIT(Vulkan12Features, shaderStorageBufferArrayNonUniformIndexing), buffer_array_non_uniform_indexing, nullptr, spv::CapabilityStorageBufferArrayNonUniformIndexing},
              SPVDSL_CAPABILITY(Vulkan12Features, shaderUniformBufferArrayNonUniformIndexing, UniformBufferArrayNonUniformIndexing),
              SPVDSL_CAPABILITY(Vulkan12Features, shaderSampledImageArrayNonUniformIndexing, SampledImageArrayNonUniformIndexing),
              SPVDSL_CAPABILITY(Vulkan12Features, shaderStorageImageArrayNonUniformIndexing, StorageImageArrayNonUniformIndexing),
              SPVDSL_CAPABILITY(Vulkan12Features, shaderUniformTexelBufferArrayNonUniformIndexing, UniformTexelBufferArrayNonUniformIndexing),
              SPVDSL_CAPABILITY(Vulkan12Features, shaderStorageTexelBufferArrayNonUniformIndexing, StorageTexelBufferArrayNonUniformIndexing),
              SPVDSL_CAPABILITY(Vulkan12Features, shaderUniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayDynamicIndexing),
              SPVDSL_CAPABILITY(Vulkan12Features, shaderStorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayDynamicIndexing),
              SPVDSL_CAPABILITY(Vulkan12Features, runtimeDescriptorArray, RuntimeDescriptorArray),
              {SPVDSL_BIT(Vulkan12Features, subgroupBroadcastDynamicId), subgroup_broadcast_dynamic_id}},
     .core_from = 2, .from = 2},
    // A compute shader has no use for these, but a compiler may declare them all the same.
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_DRAW_PARAMETERS_FEATURES,
     .bits = {SPVDSL_CAPABILITY(ShaderDrawParametersFeatures, shaderDrawParameters, DrawParameters)},
     .core_from = 1},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_FEATURES,
     .bits = {SPVDSL_CAPABILITY(MultiviewFeatures, multiview, MultiView)},
     .core_from = 1},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES,
     .bits = {SPVDSL_CAPABILITY(ShaderDemoteToHelperInvocationFeatures, shaderDemoteToHelperInvocation, DemoteToHelperInvocation)},
     .core_from = 3, .from = 3},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_RELAXED_EXTENDED_INSTRUCTION_FEATURES_KHR,
     .bits = {{SPVDSL_BIT(ShaderRelaxedExtendedInstructionFeaturesKHR, shaderRelaxedExtendedInstruction)}},
     .extension = "VK_KHR_shader_relaxed_extended_instruction", .spirv = "SPV_KHR_relaxed_extended_instruction"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES,
     .bits = {{SPVDSL_BIT(SubgroupSizeControlFeatures, subgroupSizeControl), {}, &Extras::subgroup_size_control},
              {SPVDSL_BIT(SubgroupSizeControlFeatures, computeFullSubgroups), {}, &Extras::full_subgroups}},
     .extension = "VK_EXT_subgroup_size_control", .core_from = 3},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
     .bits = {{SPVDSL_BIT(Robustness2FeaturesEXT, nullDescriptor), {}, &Extras::null_descriptor}},
     .extension = "VK_EXT_robustness2"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES,
     .bits = {{SPVDSL_BIT(PipelineRobustnessFeatures, pipelineRobustness), {}, &Extras::pipeline_robustness}},
     .extension = "VK_EXT_pipeline_robustness", .core_from = 4},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
     .bits = {{SPVDSL_BIT(PipelineExecutablePropertiesFeaturesKHR, pipelineExecutableInfo), {}, &Extras::pipeline_statistics}},
     .extension = "VK_KHR_pipeline_executable_properties"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES,
     .bits = {{SPVDSL_BIT(Maintenance4Features, maintenance4), local_size_id}},
     .extension = "VK_KHR_maintenance4", .core_from = 3},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES,
     .bits = {{SPVDSL_BIT(ZeroInitializeWorkgroupMemoryFeatures, shaderZeroInitializeWorkgroupMemory), zero_initialize_workgroup_memory}},
     .extension = "VK_KHR_zero_initialize_workgroup_memory", .core_from = 3},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR,
     .bits = {{SPVDSL_BIT(WorkgroupMemoryExplicitLayoutFeaturesKHR, workgroupMemoryExplicitLayout), workgroup_explicit_layout},
              {SPVDSL_BIT(WorkgroupMemoryExplicitLayoutFeaturesKHR, workgroupMemoryExplicitLayoutScalarBlockLayout), workgroup_explicit_layout_scalar},
              {SPVDSL_BIT(WorkgroupMemoryExplicitLayoutFeaturesKHR, workgroupMemoryExplicitLayout8BitAccess), workgroup_explicit_layout_8bit},
              {SPVDSL_BIT(WorkgroupMemoryExplicitLayoutFeaturesKHR, workgroupMemoryExplicitLayout16BitAccess), workgroup_explicit_layout_16bit}},
     .extension = "VK_KHR_workgroup_memory_explicit_layout", .from = 2},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT,
     .bits = {{SPVDSL_BIT(ShaderAtomicFloatFeaturesEXT, shaderBufferFloat32Atomics), buffer_float32_atomics},
              {SPVDSL_BIT(ShaderAtomicFloatFeaturesEXT, shaderBufferFloat32AtomicAdd), buffer_float32_atomic_add, nullptr, spv::CapabilityAtomicFloat32AddEXT},
              {SPVDSL_BIT(ShaderAtomicFloatFeaturesEXT, shaderBufferFloat64Atomics), buffer_float64_atomics},
              {SPVDSL_BIT(ShaderAtomicFloatFeaturesEXT, shaderBufferFloat64AtomicAdd), buffer_float64_atomic_add, nullptr, spv::CapabilityAtomicFloat64AddEXT},
              {SPVDSL_BIT(ShaderAtomicFloatFeaturesEXT, shaderSharedFloat32Atomics), shared_float32_atomics},
              {SPVDSL_BIT(ShaderAtomicFloatFeaturesEXT, shaderSharedFloat32AtomicAdd), shared_float32_atomic_add, nullptr, spv::CapabilityAtomicFloat32AddEXT},
              {SPVDSL_BIT(ShaderAtomicFloatFeaturesEXT, shaderSharedFloat64Atomics), shared_float64_atomics},
              {SPVDSL_BIT(ShaderAtomicFloatFeaturesEXT, shaderSharedFloat64AtomicAdd), shared_float64_atomic_add, nullptr, spv::CapabilityAtomicFloat64AddEXT},
              {SPVDSL_BIT(ShaderAtomicFloatFeaturesEXT, shaderImageFloat32Atomics), image_float32_atomics},
              {SPVDSL_BIT(ShaderAtomicFloatFeaturesEXT, shaderImageFloat32AtomicAdd), image_float32_atomic_add, nullptr, spv::CapabilityAtomicFloat32AddEXT}},
     .extension = "VK_EXT_shader_atomic_float"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT,
     .bits = {{SPVDSL_BIT(ShaderAtomicFloat2FeaturesEXT, shaderBufferFloat16Atomics), buffer_float16_atomics},
              {SPVDSL_BIT(ShaderAtomicFloat2FeaturesEXT, shaderBufferFloat16AtomicAdd), buffer_float16_atomic_add, nullptr, spv::CapabilityAtomicFloat16AddEXT},
              {SPVDSL_BIT(ShaderAtomicFloat2FeaturesEXT, shaderBufferFloat16AtomicMinMax), buffer_float16_atomic_min_max, nullptr, spv::CapabilityAtomicFloat16MinMaxEXT},
              {SPVDSL_BIT(ShaderAtomicFloat2FeaturesEXT, shaderBufferFloat32AtomicMinMax), buffer_float32_atomic_min_max, nullptr, spv::CapabilityAtomicFloat32MinMaxEXT},
              {SPVDSL_BIT(ShaderAtomicFloat2FeaturesEXT, shaderBufferFloat64AtomicMinMax), buffer_float64_atomic_min_max, nullptr, spv::CapabilityAtomicFloat64MinMaxEXT},
              {SPVDSL_BIT(ShaderAtomicFloat2FeaturesEXT, shaderSharedFloat16Atomics), shared_float16_atomics},
              {SPVDSL_BIT(ShaderAtomicFloat2FeaturesEXT, shaderSharedFloat16AtomicAdd), shared_float16_atomic_add, nullptr, spv::CapabilityAtomicFloat16AddEXT},
              {SPVDSL_BIT(ShaderAtomicFloat2FeaturesEXT, shaderSharedFloat16AtomicMinMax), shared_float16_atomic_min_max, nullptr, spv::CapabilityAtomicFloat16MinMaxEXT},
              {SPVDSL_BIT(ShaderAtomicFloat2FeaturesEXT, shaderSharedFloat32AtomicMinMax), shared_float32_atomic_min_max, nullptr, spv::CapabilityAtomicFloat32MinMaxEXT},
              {SPVDSL_BIT(ShaderAtomicFloat2FeaturesEXT, shaderSharedFloat64AtomicMinMax), shared_float64_atomic_min_max, nullptr, spv::CapabilityAtomicFloat64MinMaxEXT},
              {SPVDSL_BIT(ShaderAtomicFloat2FeaturesEXT, shaderImageFloat32AtomicMinMax), image_float32_atomic_min_max, nullptr, spv::CapabilityAtomicFloat32MinMaxEXT}},
     .extension = "VK_EXT_shader_atomic_float2", .needs_extension = "VK_EXT_shader_atomic_float"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_ROTATE_FEATURES,
     .bits = {{SPVDSL_BIT(ShaderSubgroupRotateFeatures, shaderSubgroupRotate), subgroup_rotate},
              {SPVDSL_BIT(ShaderSubgroupRotateFeatures, shaderSubgroupRotateClustered), subgroup_rotate_clustered}},
     .extension = "VK_KHR_shader_subgroup_rotate", .core_from = 4},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR,
     .bits = {{SPVDSL_BIT(ShaderClockFeaturesKHR, shaderSubgroupClock), subgroup_clock},
              {SPVDSL_BIT(ShaderClockFeaturesKHR, shaderDeviceClock), device_clock}},
     .extension = "VK_KHR_shader_clock"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR,
     .bits = {{SPVDSL_BIT(ShaderSubgroupUniformControlFlowFeaturesKHR, shaderSubgroupUniformControlFlow)}},
     .extension = "VK_KHR_shader_subgroup_uniform_control_flow", .spirv = "SPV_KHR_subgroup_uniform_control_flow"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR,
     .bits = {{SPVDSL_BIT(ShaderMaximalReconvergenceFeaturesKHR, shaderMaximalReconvergence)}},
     .extension = "VK_KHR_shader_maximal_reconvergence", .spirv = "SPV_KHR_maximal_reconvergence"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_QUAD_CONTROL_FEATURES_KHR,
     .bits = {{SPVDSL_BIT(ShaderQuadControlFeaturesKHR, shaderQuadControl)}},
     .extension = "VK_KHR_shader_quad_control",
     .from = 2,
     .needs_extension = "VK_KHR_shader_maximal_reconvergence",
     .spirv = "SPV_KHR_quad_control"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_KHR,
     .bits = {SPVDSL_CAPABILITY(ComputeShaderDerivativesFeaturesKHR, computeDerivativeGroupQuads, ComputeDerivativeGroupQuadsKHR),
              SPVDSL_CAPABILITY(ComputeShaderDerivativesFeaturesKHR, computeDerivativeGroupLinear, ComputeDerivativeGroupLinearKHR)},
     .extension = "VK_KHR_compute_shader_derivatives", .spirv = "SPV_KHR_compute_shader_derivatives"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT_CONTROLS_2_FEATURES,
     .bits = {SPVDSL_CAPABILITY(ShaderFloatControls2Features, shaderFloatControls2, FloatControls2)},
     .extension = "VK_KHR_shader_float_controls2", .core_from = 4, .from = 2, .spirv = "SPV_KHR_float_controls2"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR,
     .bits = {{SPVDSL_BIT(ShaderBfloat16FeaturesKHR, shaderBFloat16Type), bfloat16},
              {SPVDSL_BIT(ShaderBfloat16FeaturesKHR, shaderBFloat16DotProduct), bfloat16_dot_product},
              {SPVDSL_BIT(ShaderBfloat16FeaturesKHR, shaderBFloat16CooperativeMatrix), bfloat16_cooperative_matrix}},
     .extension = "VK_KHR_shader_bfloat16"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT8_FEATURES_EXT,
     .bits = {{SPVDSL_BIT(ShaderFloat8FeaturesEXT, shaderFloat8), float8},
              {SPVDSL_BIT(ShaderFloat8FeaturesEXT, shaderFloat8CooperativeMatrix), float8_cooperative_matrix}},
     .extension = "VK_EXT_shader_float8"},
    {.type = VkStructureType(1000672000),
     .bits = {{offsetof(MicroscalingFeatures, shaderFloat4), float4},
              {offsetof(MicroscalingFeatures, shaderFloat6), float6},
              {offsetof(MicroscalingFeatures, shaderFloat8UnsignedE8M0), float8_e8m0},
              {offsetof(MicroscalingFeatures, shaderMXInt8), mxint8}},
     .extension = "VK_EXT_shader_ocp_microscaling_types"},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR,
     .bits = {{SPVDSL_BIT(CooperativeMatrixFeaturesKHR, cooperativeMatrix), cooperative_matrix}},
     .extension = "VK_KHR_cooperative_matrix", .needs = memory_model},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV,
     .bits = {{SPVDSL_BIT(CooperativeMatrix2FeaturesNV, cooperativeMatrixWorkgroupScope), matrix_workgroup_scope},
              {SPVDSL_BIT(CooperativeMatrix2FeaturesNV, cooperativeMatrixFlexibleDimensions), matrix_flexible_dimensions},
              {SPVDSL_BIT(CooperativeMatrix2FeaturesNV, cooperativeMatrixReductions), matrix_reductions},
              {SPVDSL_BIT(CooperativeMatrix2FeaturesNV, cooperativeMatrixConversions), matrix_conversions},
              {SPVDSL_BIT(CooperativeMatrix2FeaturesNV, cooperativeMatrixPerElementOperations), matrix_per_element},
              {SPVDSL_BIT(CooperativeMatrix2FeaturesNV, cooperativeMatrixTensorAddressing), matrix_tensor_addressing},
              {SPVDSL_BIT(CooperativeMatrix2FeaturesNV, cooperativeMatrixBlockLoads), matrix_block_loads}},
     .extension = "VK_NV_cooperative_matrix2", .from = 3, .needs = cooperative_matrix},
    {.type = VkStructureType(1000689000),
     .bits = {{offsetof(DecodeVectorFeatures, cooperativeMatrixDecodeVector), matrix_decode_vector}},
     .extension = "VK_NV_cooperative_matrix_decode_vector", .needs = matrix_block_loads},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_VECTOR_FEATURES_NV,
     .bits = {{SPVDSL_BIT(CooperativeVectorFeaturesNV, cooperativeVector), cooperative_vector},
              {SPVDSL_BIT(CooperativeVectorFeaturesNV, cooperativeVectorTraining), cooperative_vector_training}},
     .extension = "VK_NV_cooperative_vector", .from = 3, .needs = memory_model},
    {.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TENSOR_FEATURES_ARM,
     .bits = {{SPVDSL_BIT(TensorFeaturesARM, tensors), tensors},
              {SPVDSL_BIT(TensorFeaturesARM, shaderTensorAccess), tensors},
              {SPVDSL_BIT(TensorFeaturesARM, shaderStorageTensorArrayDynamicIndexing), tensor_array_dynamic_indexing},
              {SPVDSL_BIT(TensorFeaturesARM, shaderStorageTensorArrayNonUniformIndexing), tensor_array_non_uniform_indexing}},
     .extension = "VK_ARM_tensors", .from = 3},
    SPVDSL_FEATURES(SPVDSL_NO_ROW, SPVDSL_ROW)
      // clang-format on
  };
  return table;
}

/// SPIR-V extensions that every device has, or whose use shows in the features that a module needs.
inline constexpr std::string_view accounted_spirv_extensions[] = {
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_16bit_storage",
    "SPV_KHR_8bit_storage",
    "SPV_KHR_device_group",
    "SPV_KHR_physical_storage_buffer",
    "SPV_KHR_vulkan_memory_model",
    "SPV_KHR_workgroup_memory_explicit_layout",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_shader_clock",
    "SPV_KHR_bfloat16",
    "SPV_KHR_cooperative_matrix",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float16_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_EXT_float8",
    "SPV_EXT_ocp_microscaling_types",
    "SPV_NV_cooperative_matrix2",
    "SPV_NV_cooperative_matrix_decode_vector",
    "SPV_NV_tensor_addressing",
    "SPV_NV_cooperative_vector",
    "SPV_ARM_tensors",
    SPVDSL_FEATURES(SPVDSL_NO_ROW, SPVDSL_SPIRV_EXTENSION)};

#undef SPVDSL_BIT
#undef SPVDSL_CAPABILITY
#undef SPVDSL_NO_ROW
#undef SPVDSL_STRUCT_OF
#undef SPVDSL_ROW
#undef SPVDSL_SECOND
#undef SPVDSL_SPIRV_EXTENSION

struct PromotedExtension {
  std::string_view spirv;
  uint32_t core_from;
};

/// The other SPIR-V extensions that a version of Vulkan takes. Their capabilities may still need features.
inline constexpr PromotedExtension promoted_spirv_extensions[] = {{"SPV_KHR_variable_pointers", 1},
                                                                  {"SPV_KHR_shader_draw_parameters", 1},
                                                                  {"SPV_KHR_multiview", 1},
                                                                  {"SPV_EXT_descriptor_indexing", 2},
                                                                  {"SPV_EXT_shader_viewport_index_layer", 2},
                                                                  {"SPV_KHR_terminate_invocation", 3},
                                                                  {"SPV_EXT_demote_to_helper_invocation", 3},
                                                                  {"SPV_KHR_float_controls2", 4}};

/// Extensions without features, to turn on where they are offered.
struct PlainExtension {
  const char* name;
  uint32_t core_from;
  const char* spirv;
  bool Extras::* extra = nullptr;
};

inline constexpr PlainExtension plain_extensions[] = {
    {"VK_KHR_portability_subset", 99, nullptr},  // a device that offers it must be created with it
    {"VK_KHR_shader_float_controls", 2, "SPV_KHR_float_controls", &Extras::float_controls},

    {"VK_EXT_memory_budget", 99, nullptr, &Extras::memory_budget},
    {"VK_EXT_external_memory_host", 99, nullptr, &Extras::host_memory_import},
    {"VK_KHR_shader_non_semantic_info", 3, "SPV_KHR_non_semantic_info"},
    {"VK_EXT_shader_subgroup_ballot", 99, "SPV_KHR_shader_ballot"},
    {"VK_EXT_shader_subgroup_vote", 99, "SPV_KHR_subgroup_vote"},
    {"VK_GOOGLE_decorate_string", 99, "SPV_GOOGLE_decorate_string"},
    {"VK_GOOGLE_hlsl_functionality1", 99, "SPV_GOOGLE_hlsl_functionality1"},
    {"VK_GOOGLE_user_type", 99, "SPV_GOOGLE_user_type"},
};

}  // namespace spvdsl::detail::runtime
