// What each capability brings with it, and which capability each type, built-in, decoration and mode needs. An opcode's
// capability is in its row of the table of operations.
#pragma once

#include <optional>

#include "spvdsl/feature.hpp"
#include "spvdsl/ir/core/spirv_enums.hpp"
#include "spvdsl/numeric/float_format.hpp"

namespace spvdsl::detail::analysis {

inline constexpr uint32_t never_core = 99;

struct CapabilityRow {
  spv::Capability capability;
  std::optional<Feature> feature;
  const char* extension = nullptr;
  /// Minor versions of SPIR-V: the one that absorbed the extension, and the first that can have the capability.
  uint32_t core_since = never_core;
  uint32_t least = 0;
};

/// A run of enumerants, `first` to `last`, that need one capability.
struct NeedRow {
  uint32_t first, last;
  spv::Capability capability;
};

/// What a float type needs. Neither float16 nor float32 has such a capability.
constexpr spv::Capability capability_of(FloatFormat format) {
  return static_cast<spv::Capability>(row_of(format).spirv.capability);
}

namespace table {
using namespace spv;
using F = Feature;

constexpr NeedRow only(uint32_t enumerant, Capability capability) { return {enumerant, enumerant, capability}; }

inline constexpr const char* microscaling = "SPV_EXT_ocp_microscaling_types";
inline constexpr const char* matrix2 = "SPV_NV_cooperative_matrix2";
inline constexpr const char* matrix_maintenance = "SPV_EXT_cooperative_matrix_maintenance1";
inline constexpr const char* indexing = "SPV_EXT_descriptor_indexing";
inline constexpr const char* explicit_layout = "SPV_KHR_workgroup_memory_explicit_layout";

// The rows of feature.hpp that name their capability.
#define SPVDSL_NO_ROW(name)
#define SPVDSL_FIRST(first, ...) first
#define SPVDSL_REST(first, ...) __VA_ARGS__
#define SPVDSL_ROW(name, spirv, vulkan) {SPVDSL_FIRST spirv, F::name, SPVDSL_REST spirv},

// A capability without a row needs nothing more.
inline constexpr CapabilityRow capabilities[] = {
    {CapabilityInt8, F::int8},
    {CapabilityInt16, F::int16},
    {CapabilityInt64, F::int64},
    {CapabilityFloat16, F::float16},
    {CapabilityFloat64, F::float64},
    {CapabilityStorageBuffer8BitAccess, F::storage_buffer_8bit, "SPV_KHR_8bit_storage", 5},
    {CapabilityUniformAndStorageBuffer8BitAccess, F::uniform_buffer_8bit, "SPV_KHR_8bit_storage", 5},
    {CapabilityStoragePushConstant8, F::push_constant_8bit, "SPV_KHR_8bit_storage", 5},
    {CapabilityStorageBuffer16BitAccess, F::storage_buffer_16bit, "SPV_KHR_16bit_storage", 3},
    {CapabilityUniformAndStorageBuffer16BitAccess, F::uniform_buffer_16bit, "SPV_KHR_16bit_storage", 3},
    {CapabilityStoragePushConstant16, F::push_constant_16bit, "SPV_KHR_16bit_storage", 3},
    {CapabilityStorageInputOutput16, {}, "SPV_KHR_16bit_storage", 3},
    {CapabilityWorkgroupMemoryExplicitLayoutKHR, F::workgroup_explicit_layout, explicit_layout, never_core, 4},
    {CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR, F::workgroup_explicit_layout_8bit},
    {CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR, F::workgroup_explicit_layout_16bit},
    {CapabilityPhysicalStorageBufferAddresses, F::buffer_device_address, "SPV_KHR_physical_storage_buffer", 5},
    {CapabilityVulkanMemoryModel, F::memory_model, "SPV_KHR_vulkan_memory_model", 5, 3},
    {CapabilityVulkanMemoryModelDeviceScope, F::memory_model_device_scope},
    {CapabilityVariablePointers, {}, "SPV_KHR_variable_pointers", 3},
    {CapabilitySignedZeroInfNanPreserve, {}, "SPV_KHR_float_controls", 4},
    {CapabilityFloatControls2, {}, "SPV_KHR_float_controls2"},
    {CapabilityAtomicFloat16AddEXT, {}, "SPV_EXT_shader_atomic_float16_add"},
    {CapabilityAtomicFloat32AddEXT, {}, "SPV_EXT_shader_atomic_float_add"},
    {CapabilityAtomicFloat64AddEXT, {}, "SPV_EXT_shader_atomic_float_add"},
    {CapabilityAtomicFloat16MinMaxEXT, {}, "SPV_EXT_shader_atomic_float_min_max"},
    {CapabilityAtomicFloat32MinMaxEXT, {}, "SPV_EXT_shader_atomic_float_min_max"},
    {CapabilityAtomicFloat64MinMaxEXT, {}, "SPV_EXT_shader_atomic_float_min_max"},
    {CapabilityGroupNonUniform, F::subgroup_basic, nullptr, 3, 3},
    {CapabilityGroupNonUniformVote, F::subgroup_vote, nullptr, 3, 3},
    {CapabilityGroupNonUniformArithmetic, F::subgroup_arithmetic, nullptr, 3, 3},
    {CapabilityGroupNonUniformBallot, F::subgroup_ballot, nullptr, 3, 3},
    {CapabilityGroupNonUniformShuffle, F::subgroup_shuffle, nullptr, 3, 3},
    {CapabilityGroupNonUniformShuffleRelative, F::subgroup_shuffle_relative, nullptr, 3, 3},
    {CapabilityGroupNonUniformClustered, F::subgroup_clustered, nullptr, 3, 3},
    {CapabilityGroupNonUniformQuad, F::subgroup_quad, nullptr, 3, 3},
    {CapabilityGroupNonUniformRotateKHR, F::subgroup_rotate, "SPV_KHR_subgroup_rotate", never_core, 3},
    {CapabilitySubgroupBallotKHR, {}, "SPV_KHR_shader_ballot"},
    {CapabilitySubgroupVoteKHR, {}, "SPV_KHR_subgroup_vote"},
    {CapabilityQuadControlKHR, {}, "SPV_KHR_quad_control"},
    {CapabilityShaderClockKHR, {}, "SPV_KHR_shader_clock"},

    {CapabilityBFloat16TypeKHR, F::bfloat16, "SPV_KHR_bfloat16"},
    {CapabilityBFloat16DotProductKHR, F::bfloat16_dot_product},
    {CapabilityBFloat16CooperativeMatrixKHR, F::bfloat16_cooperative_matrix},
    {CapabilityFloat8EXT, F::float8, "SPV_EXT_float8"},
    {CapabilityFloat8CooperativeMatrixEXT, F::float8_cooperative_matrix},
    {capability_of(FloatFormat::e2m1), F::float4, microscaling},
    {capability_of(FloatFormat::e2m3), F::float6, microscaling},
    {capability_of(FloatFormat::e8m0), F::float8_e8m0, microscaling},
    {capability_of(FloatFormat::mxint8), F::mxint8, microscaling},
    {CapabilityCooperativeMatrixKHR, F::cooperative_matrix, "SPV_KHR_cooperative_matrix", never_core, 3},
    {CapabilityCooperativeMatrixLayoutsARM, {}, "SPV_ARM_cooperative_matrix_layouts"},
    {CapabilityCooperativeMatrixReductionsNV, F::matrix_reductions, matrix2, never_core, 6},
    {CapabilityCooperativeMatrixConversionsNV, F::matrix_conversions, matrix2, never_core, 6},
    {CapabilityCooperativeMatrixPerElementOperationsNV, F::matrix_per_element, matrix2, never_core, 6},
    {CapabilityCooperativeMatrixTensorAddressingNV, F::matrix_tensor_addressing, matrix2, never_core, 6},
    {CapabilityCooperativeMatrixBlockLoadsNV, F::matrix_block_loads, matrix2, never_core, 6},
    {CapabilityTensorAddressingNV, F::matrix_tensor_addressing, "SPV_NV_tensor_addressing", never_core, 6},
    {newer::CapabilityDecodeVector, F::matrix_decode_vector, "SPV_NV_cooperative_matrix_decode_vector"},
    {newer::CapabilityMatrixConversions, F::matrix_conversions, matrix_maintenance},
    {newer::CapabilityMatrixGetCoordinate, F::matrix_maintenance1, matrix_maintenance},
    {CapabilityCooperativeMatrixNV, F::cooperative_matrix, "SPV_NV_cooperative_matrix"},
    {CapabilityCooperativeVectorNV, F::cooperative_vector, "SPV_NV_cooperative_vector", never_core, 6},
    {CapabilityCooperativeVectorTrainingNV, F::cooperative_vector_training},
    {CapabilityTensorsARM, F::tensors, "SPV_ARM_tensors"},
    {CapabilityStorageTensorArrayDynamicIndexingARM, F::tensor_array_dynamic_indexing},
    {CapabilityStorageTensorArrayNonUniformIndexingARM, F::tensor_array_non_uniform_indexing},

    {CapabilityShaderNonUniform, {}, indexing, 5},
    {CapabilityRuntimeDescriptorArray, {}, indexing, 5},
    {CapabilityDrawParameters, {}, "SPV_KHR_shader_draw_parameters", 3},
    {CapabilityMultiView, {}, "SPV_KHR_multiview", 3},
    {CapabilityDeviceGroup, {}, "SPV_KHR_device_group", 3},
    {CapabilityShaderViewportIndexLayerEXT, {}, "SPV_EXT_shader_viewport_index_layer"},
    {CapabilityStencilExportEXT, {}, "SPV_EXT_shader_stencil_export"},
    {CapabilitySampleMaskPostDepthCoverage, {}, "SPV_KHR_post_depth_coverage"},
    {CapabilityFragmentShadingRateKHR, {}, "SPV_KHR_fragment_shading_rate"},
    {CapabilityFragmentBarycentricKHR, {}, "SPV_KHR_fragment_shader_barycentric"},
    {CapabilityFragmentDensityEXT, {}, "SPV_EXT_fragment_invocation_density"},
    {CapabilityFragmentFullyCoveredEXT, {}, "SPV_EXT_fragment_fully_covered"},
    {CapabilityFragmentShaderPixelInterlockEXT, {}, "SPV_EXT_fragment_shader_interlock"},
    {CapabilityFragmentShaderSampleInterlockEXT, {}, "SPV_EXT_fragment_shader_interlock"},
    {CapabilityFragmentShaderShadingRateInterlockEXT, {}, "SPV_EXT_fragment_shader_interlock"},
    {CapabilityDemoteToHelperInvocation, {}, "SPV_EXT_demote_to_helper_invocation", 6},
    {CapabilityComputeDerivativeGroupQuadsKHR, {}, "SPV_KHR_compute_shader_derivatives"},
    {CapabilityComputeDerivativeGroupLinearKHR, {}, "SPV_KHR_compute_shader_derivatives"},
    {CapabilityDescriptorHeapEXT, {}, "SPV_EXT_descriptor_heap", never_core, 2},
    {CapabilityUntypedPointersKHR, {}, "SPV_KHR_untyped_pointers"},
    {CapabilityTileImageColorReadAccessEXT, {}, "SPV_EXT_shader_tile_image"},
    {CapabilityTileImageDepthReadAccessEXT, {}, "SPV_EXT_shader_tile_image"},
    {CapabilityTileImageStencilReadAccessEXT, {}, "SPV_EXT_shader_tile_image"},
    {CapabilityShaderSMBuiltinsNV, {}, "SPV_NV_shader_sm_builtins"},
    {CapabilityCoreBuiltinsARM, {}, "SPV_ARM_core_builtins"},
    {CapabilityMeshShadingEXT, {}, "SPV_EXT_mesh_shader", never_core, 4},
    {CapabilityRayTracingOpacityMicromapEXT, {}, "SPV_EXT_opacity_micromap"},
    {CapabilityRayQueryKHR, {}, "SPV_KHR_ray_query"},
    {CapabilityRayTracingKHR, {}, "SPV_KHR_ray_tracing", never_core, 4},
    {CapabilityRayTracingPositionFetchKHR, {}, "SPV_KHR_ray_tracing_position_fetch"},
    {CapabilityRayCullMaskKHR, {}, "SPV_KHR_ray_cull_mask"},
    {CapabilityRayTracingMotionBlurNV, {}, "SPV_NV_ray_tracing_motion_blur"},
    {CapabilityShaderInvocationReorderEXT, {}, "SPV_EXT_shader_invocation_reorder"},
    {newer::CapabilityOpacityMicromapMode, {}, "SPV_KHR_opacity_micromap", never_core, 4},
    {CapabilityRayQueryPositionFetchKHR, {}, "SPV_KHR_ray_tracing_position_fetch"},
    {CapabilityAbortKHR, {}, "SPV_KHR_abort"},
    {CapabilityInt64ImageEXT, {}, "SPV_EXT_shader_image_int64"},
    {CapabilitySplitBarrierINTEL, {}, "SPV_EXT_split_barrier"},
    SPVDSL_FEATURES(SPVDSL_NO_ROW, SPVDSL_ROW)};

#undef SPVDSL_NO_ROW
#undef SPVDSL_FIRST
#undef SPVDSL_REST
#undef SPVDSL_ROW

inline constexpr NeedRow types[] = {
    only(OpTypeTensorLayoutNV, CapabilityTensorAddressingNV),
    only(OpTypeTensorViewNV, CapabilityTensorAddressingNV),
    only(OpTypeRayQueryKHR, CapabilityRayQueryKHR),
    only(OpTypeHitObjectEXT, CapabilityShaderInvocationReorderEXT),
};

inline constexpr NeedRow stages[] = {
    {ExecutionModelTessellationControl, ExecutionModelTessellationEvaluation, CapabilityTessellation},
    only(ExecutionModelGeometry, CapabilityGeometry),
    {ExecutionModelTaskEXT, ExecutionModelMeshEXT, CapabilityMeshShadingEXT},
    {ExecutionModelRayGenerationKHR, ExecutionModelCallableKHR, CapabilityRayTracingKHR},
};

inline constexpr NeedRow builtins[] = {
    {BuiltInSampleId, BuiltInSamplePosition, CapabilitySampleRateShading},
    only(BuiltInCullMaskKHR, CapabilityRayCullMaskKHR),
    only(BuiltInCurrentRayTimeNV, CapabilityRayTracingMotionBlurNV),
    only(BuiltInHitTriangleVertexPositionsKHR, CapabilityRayTracingPositionFetchKHR),
    only(BuiltInSubgroupSize, CapabilityGroupNonUniform),
    {BuiltInNumSubgroups, BuiltInSubgroupLocalInvocationId, CapabilityGroupNonUniform},
    {BuiltInSubgroupEqMask, BuiltInSubgroupLtMask, CapabilityGroupNonUniformBallot},
    {BuiltInBaseVertex, BuiltInDrawIndex, CapabilityDrawParameters},
    only(BuiltInViewIndex, CapabilityMultiView),
    only(BuiltInDeviceIndex, CapabilityDeviceGroup),
    only(BuiltInPrimitiveShadingRateKHR, CapabilityFragmentShadingRateKHR),
    only(BuiltInShadingRateKHR, CapabilityFragmentShadingRateKHR),
    only(BuiltInFragStencilRefEXT, CapabilityStencilExportEXT),
    only(BuiltInFullyCoveredEXT, CapabilityFragmentFullyCoveredEXT),
    {BuiltInBaryCoordKHR, BuiltInBaryCoordNoPerspKHR, CapabilityFragmentBarycentricKHR},
    {BuiltInFragSizeEXT, BuiltInFragInvocationCountEXT, CapabilityFragmentDensityEXT},
    {BuiltInWarpsPerSMNV, BuiltInSMIDNV, CapabilityShaderSMBuiltinsNV},
    {BuiltInCoreIDARM, BuiltInWarpMaxIDARM, CapabilityCoreBuiltinsARM},
};

inline constexpr NeedRow decorations[] = {
    only(DecorationSample, CapabilitySampleRateShading),
    only(DecorationInputAttachmentIndex, CapabilityInputAttachment),
    {DecorationXfbBuffer, DecorationXfbStride, CapabilityTransformFeedback},
    only(DecorationStream, CapabilityGeometryStreams),
    only(DecorationNonUniform, CapabilityShaderNonUniform),
    only(DecorationPerVertexKHR, CapabilityFragmentBarycentricKHR),
    only(DecorationPerPrimitiveEXT, CapabilityMeshShadingEXT),
};

inline constexpr NeedRow modes[] = {
    only(ExecutionModeNonCoherentColorAttachmentReadEXT, CapabilityTileImageColorReadAccessEXT),
    only(ExecutionModeNonCoherentDepthAttachmentReadEXT, CapabilityTileImageDepthReadAccessEXT),
    only(ExecutionModeNonCoherentStencilAttachmentReadEXT, CapabilityTileImageStencilReadAccessEXT),
    only(ExecutionModeXfb, CapabilityTransformFeedback),
    only(newer::ExecutionModeOpacityMicromapId, newer::CapabilityOpacityMicromapMode),
    only(ExecutionModePostDepthCoverage, CapabilitySampleMaskPostDepthCoverage),
    only(ExecutionModeStencilRefReplacingEXT, CapabilityStencilExportEXT),
    {ExecutionModeQuadDerivativesKHR, ExecutionModeRequireFullQuadsKHR, CapabilityQuadControlKHR},
    only(ExecutionModeDerivativeGroupQuadsKHR, CapabilityComputeDerivativeGroupQuadsKHR),
    only(ExecutionModeDerivativeGroupLinearKHR, CapabilityComputeDerivativeGroupLinearKHR),
    {ExecutionModePixelInterlockOrderedEXT, ExecutionModePixelInterlockUnorderedEXT,
     CapabilityFragmentShaderPixelInterlockEXT},
    {ExecutionModeSampleInterlockOrderedEXT, ExecutionModeSampleInterlockUnorderedEXT,
     CapabilityFragmentShaderSampleInterlockEXT},
    {ExecutionModeShadingRateInterlockOrderedEXT, ExecutionModeShadingRateInterlockUnorderedEXT,
     CapabilityFragmentShaderShadingRateInterlockEXT},
    only(ExecutionModeShader64BitIndexingEXT, CapabilityShader64BitIndexingEXT),
};

struct ModeExtension {
  ExecutionMode mode;
  const char* extension;
};

/// Modes that have an extension but no capability.
inline constexpr ModeExtension mode_extensions[] = {
    {ExecutionModeMaximallyReconvergesKHR, "SPV_KHR_maximal_reconvergence"},
    {ExecutionModeSubgroupUniformControlFlowKHR, "SPV_KHR_subgroup_uniform_control_flow"},
    {ExecutionModeEarlyAndLateFragmentTestsAMD, "SPV_AMD_shader_early_and_late_fragment_tests"},
};

}  // namespace table
}  // namespace spvdsl::detail::analysis
