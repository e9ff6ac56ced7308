// The built-in constants.
#include <algorithm>

#include "check/declarations.hpp"
#include "check/expressions.hpp"

namespace spvdsl::glsl::detail {
namespace {

constexpr Since micromaps = with({"GL_EXT_opacity_micromap"});
constexpr Since micromap_mode = with({"GL_EXT_opacity_micromap_ray_query_mode"});
constexpr std::string_view micromap_switch = "gl_EnableOpacityMicromapEXT";
constexpr Since dual_source_blending = with({"GL_EXT_blend_func_extended"});

struct ConstantRow {
  std::string_view name;
  int32_t value;
  const Since* since = &since::always;
  bool is_unsigned = false;
};

constexpr ConstantRow constant_rows[] = {
    {"gl_ScopeDevice", 1, &since::memory_scopes},
    {"gl_ScopeWorkgroup", 2, &since::memory_scopes},
    {"gl_ScopeSubgroup", 3, &since::memory_scopes},
    {"gl_ScopeInvocation", 4, &since::memory_scopes},
    {"gl_ScopeQueueFamily", 5},
    {"gl_ScopeShaderCallEXT", 6, &since::ray_tracing},
    {"gl_SemanticsRelaxed", 0, &since::memory_scopes},
    {"gl_SemanticsAcquire", 0x2, &since::memory_scopes},
    {"gl_SemanticsRelease", 0x4, &since::memory_scopes},
    {"gl_SemanticsAcquireRelease", 0x8, &since::memory_scopes},
    {"gl_SemanticsMakeAvailable", 0x2000, &since::memory_scopes},
    {"gl_SemanticsMakeVisible", 0x4000, &since::memory_scopes},
    {"gl_SemanticsVolatile", 0x8000, &since::memory_scopes},
    {"gl_StorageSemanticsNone", 0, &since::memory_scopes},
    {"gl_StorageSemanticsBuffer", 0x40, &since::memory_scopes},
    {"gl_StorageSemanticsShared", 0x100, &since::memory_scopes},
    {"gl_StorageSemanticsImage", 0x800, &since::memory_scopes},
    {"gl_StorageSemanticsOutput", 0x1000, &since::memory_scopes},
    {"gl_MatrixUseA", 0, &since::coop_matrix},
    {"gl_MatrixUseB", 1, &since::coop_matrix},
    {"gl_MatrixUseAccumulator", 2, &since::coop_matrix},
    {"gl_MatrixOperandsSaturatingAccumulation", 0x10, &since::coop_matrix},
    {"gl_CooperativeMatrixLayoutRowMajor", 0, &since::coop_matrix},
    {"gl_CooperativeMatrixLayoutColumnMajor", 1, &since::coop_matrix},
    {"gl_CooperativeMatrixLayoutRowBlockedInterleavedARM", 4202, &since::coop_matrix},
    {"gl_CooperativeMatrixLayoutColumnBlockedInterleavedARM", 4203, &since::coop_matrix},
    {"gl_CooperativeMatrixClampModeUndefinedNV", 0, &since::coop_matrix2},
    {"gl_CooperativeMatrixClampModeConstantNV", 1, &since::coop_matrix2},
    {"gl_CooperativeMatrixClampModeClampToEdgeNV", 2, &since::coop_matrix2},
    {"gl_CooperativeMatrixClampModeRepeatNV", 3, &since::coop_matrix2},
    {"gl_CooperativeMatrixClampModeMirrorRepeatNV", 4, &since::coop_matrix2},
    {"gl_CooperativeMatrixReduceRowNV", 1, &since::coop_matrix2},
    {"gl_CooperativeMatrixReduceColumnNV", 2, &since::coop_matrix2},
    {"gl_CooperativeMatrixReduceRowAndColumnNV", 3, &since::coop_matrix2},
    {"gl_CooperativeMatrixReduce2x2NV", 4, &since::coop_matrix2},
    {"gl_CooperativeMatrixReduceRowEXT", 1, &since::matrix_maintenance},
    {"gl_CooperativeMatrixReduceColumnEXT", 2, &since::matrix_maintenance},
    {"gl_CooperativeMatrixReduceRowAndColumnEXT", 3, &since::matrix_maintenance},
    {"gl_CooperativeMatrixReduce2x2EXT", 4, &since::matrix_maintenance},
    {"gl_ComponentTypeFloat16NV", 0, &since::coop_vector},
    {"gl_ComponentTypeFloat32NV", 1, &since::coop_vector},
    {"gl_ComponentTypeFloat64NV", 2, &since::coop_vector},
    {"gl_ComponentTypeSignedInt8NV", 3, &since::coop_vector},
    {"gl_ComponentTypeSignedInt16NV", 4, &since::coop_vector},
    {"gl_ComponentTypeSignedInt32NV", 5, &since::coop_vector},
    {"gl_ComponentTypeSignedInt64NV", 6, &since::coop_vector},
    {"gl_ComponentTypeUnsignedInt8NV", 7, &since::coop_vector},
    {"gl_ComponentTypeUnsignedInt16NV", 8, &since::coop_vector},
    {"gl_ComponentTypeUnsignedInt32NV", 9, &since::coop_vector},
    {"gl_ComponentTypeUnsignedInt64NV", 10, &since::coop_vector},
    {"gl_ComponentTypeSignedInt8PackedNV", 1000491000, &since::coop_vector},
    {"gl_ComponentTypeUnsignedInt8PackedNV", 1000491001, &since::coop_vector},
    {"gl_ComponentTypeFloatE4M3NV", 1000491002, &since::coop_vector},
    {"gl_ComponentTypeFloatE5M2NV", 1000491003, &since::coop_vector},
    {"gl_CooperativeVectorMatrixLayoutRowMajorNV", 0, &since::coop_vector},
    {"gl_CooperativeVectorMatrixLayoutColumnMajorNV", 1, &since::coop_vector},
    {"gl_CooperativeVectorMatrixLayoutInferencingOptimalNV", 2, &since::coop_vector},
    {"gl_CooperativeVectorMatrixLayoutTrainingOptimalNV", 3, &since::coop_vector},
    {"gl_TensorOperandsNonTemporalARM", 1, &since::tensors, true},
    {"gl_TensorOperandsOutOfBoundsValueARM", 2, &since::tensors, true},
    {"gl_ShadingRateFlag2VerticalPixelsEXT", 1, &since::shading_rate},
    {"gl_ShadingRateFlag4VerticalPixelsEXT", 2, &since::shading_rate},
    {"gl_ShadingRateFlag2HorizontalPixelsEXT", 4, &since::shading_rate},
    {"gl_ShadingRateFlag4HorizontalPixelsEXT", 8, &since::shading_rate},
    {"gl_RayFlagsNoneEXT", 0, &since::rays, true},
    {"gl_RayFlagsOpaqueEXT", 1, &since::rays, true},
    {"gl_RayFlagsNoOpaqueEXT", 2, &since::rays, true},
    {"gl_RayFlagsTerminateOnFirstHitEXT", 4, &since::rays, true},
    {"gl_RayFlagsSkipClosestHitShaderEXT", 8, &since::rays, true},
    {"gl_RayFlagsCullBackFacingTrianglesEXT", 16, &since::rays, true},
    {"gl_RayFlagsCullFrontFacingTrianglesEXT", 32, &since::rays, true},
    {"gl_RayFlagsCullOpaqueEXT", 64, &since::rays, true},
    {"gl_RayFlagsCullNoOpaqueEXT", 128, &since::rays, true},
    {"gl_RayFlagsSkipTrianglesEXT", 256, &since::primitive_culling, true},
    {"gl_RayFlagsSkipAABBEXT", 512, &since::primitive_culling, true},
    {"gl_RayFlagsForceOpacityMicromap2StateEXT", 1024, &micromaps, true},
    {"gl_RayQueryCandidateIntersectionEXT", 0, &since::ray_query, true},
    {"gl_RayQueryCommittedIntersectionEXT", 1, &since::ray_query, true},
    {"gl_RayQueryCommittedIntersectionNoneEXT", 0, &since::ray_query, true},
    {"gl_RayQueryCommittedIntersectionTriangleEXT", 1, &since::ray_query, true},
    {"gl_RayQueryCommittedIntersectionGeneratedEXT", 2, &since::ray_query, true},
    {"gl_RayQueryCandidateIntersectionTriangleEXT", 0, &since::ray_query, true},
    {"gl_RayQueryCandidateIntersectionAABBEXT", 1, &since::ray_query, true},
    {"gl_HitKindFrontFacingTriangleEXT", 254, &since::rays, true},
    {"gl_HitKindBackFacingTriangleEXT", 255, &since::rays, true},
    // The limits are glslc's defaults, not any device's.
    {"gl_MaxVertexAttribs", 16},
    {"gl_MaxVertexUniformComponents", 4096},
    {"gl_MaxVaryingFloats", 60},
    {"gl_MaxVertexTextureImageUnits", 16},
    {"gl_MaxCombinedTextureImageUnits", 80},
    {"gl_MaxTextureImageUnits", 16},
    {"gl_MaxFragmentUniformComponents", 1024},
    {"gl_MaxDrawBuffers", 8},
    {"gl_MaxDualSourceDrawBuffersEXT", 1, &dual_source_blending},
    {"gl_MaxTextureCoords", 8, &since::desktop},
    {"gl_MaxTextureUnits", 2, &since::desktop},
    {"gl_MaxClipPlanes", 6, &since::desktop},
    {"gl_MaxLights", 8, &since::desktop},
    {"gl_MaxVertexUniformVectors", 256},
    {"gl_MaxVaryingVectors", 15},
    {"gl_MaxFragmentUniformVectors", 256},
    {"gl_MaxVertexOutputVectors", 16},
    {"gl_MaxFragmentInputVectors", 15},
    {"gl_MinProgramTexelOffset", -8},
    {"gl_MaxProgramTexelOffset", 7},
    {"gl_MaxClipDistances", 8},
    {"gl_MaxComputeUniformComponents", 512},
    {"gl_MaxComputeTextureImageUnits", 16},
    {"gl_MaxComputeImageUniforms", 8},
    {"gl_MaxComputeAtomicCounters", 8},
    {"gl_MaxComputeAtomicCounterBuffers", 1},
    {"gl_MaxVaryingComponents", 60},
    {"gl_MaxVertexOutputComponents", 64},
    {"gl_MaxGeometryInputComponents", 64},
    {"gl_MaxGeometryOutputComponents", 128},
    {"gl_MaxFragmentInputComponents", 128},
    {"gl_MaxImageUnits", 8},
    {"gl_MaxCombinedImageUnitsAndFragmentOutputs", 8},
    {"gl_MaxCombinedShaderOutputResources", 8},
    {"gl_MaxImageSamples", 0},
    {"gl_MaxVertexImageUniforms", 0},
    {"gl_MaxTessControlImageUniforms", 0},
    {"gl_MaxTessEvaluationImageUniforms", 0},
    {"gl_MaxGeometryImageUniforms", 0},
    {"gl_MaxFragmentImageUniforms", 8},
    {"gl_MaxCombinedImageUniforms", 8},
    {"gl_MaxGeometryTextureImageUnits", 16},
    {"gl_MaxGeometryOutputVertices", 256},
    {"gl_MaxGeometryTotalOutputComponents", 1024},
    {"gl_MaxGeometryUniformComponents", 512},
    {"gl_MaxGeometryVaryingComponents", 60},
    {"gl_MaxTessControlInputComponents", 128},
    {"gl_MaxTessControlOutputComponents", 128},
    {"gl_MaxTessControlTextureImageUnits", 16},
    {"gl_MaxTessControlUniformComponents", 1024},
    {"gl_MaxTessControlTotalOutputComponents", 4096},
    {"gl_MaxTessEvaluationInputComponents", 128},
    {"gl_MaxTessEvaluationOutputComponents", 128},
    {"gl_MaxTessEvaluationTextureImageUnits", 16},
    {"gl_MaxTessEvaluationUniformComponents", 1024},
    {"gl_MaxTessPatchComponents", 120},
    {"gl_MaxPatchVertices", 32},
    {"gl_MaxTessGenLevel", 64},
    {"gl_MaxViewports", 16},
    {"gl_MaxVertexAtomicCounters", 0},
    {"gl_MaxTessControlAtomicCounters", 0},
    {"gl_MaxTessEvaluationAtomicCounters", 0},
    {"gl_MaxGeometryAtomicCounters", 0},
    {"gl_MaxFragmentAtomicCounters", 8},
    {"gl_MaxCombinedAtomicCounters", 8},
    {"gl_MaxAtomicCounterBindings", 1},
    {"gl_MaxVertexAtomicCounterBuffers", 0},
    {"gl_MaxTessControlAtomicCounterBuffers", 0},
    {"gl_MaxTessEvaluationAtomicCounterBuffers", 0},
    {"gl_MaxGeometryAtomicCounterBuffers", 0},
    {"gl_MaxFragmentAtomicCounterBuffers", 0},
    {"gl_MaxCombinedAtomicCounterBuffers", 1},
    {"gl_MaxAtomicCounterBufferSize", 32},
    {"gl_MaxTransformFeedbackBuffers", 4},
    {"gl_MaxTransformFeedbackInterleavedComponents", 64},
    {"gl_MaxCullDistances", 8},
    {"gl_MaxCombinedClipAndCullDistances", 8},
    {"gl_MaxSamples", 4},
};
constexpr NameIndex constant_index(constant_rows);

/// From GLSL 4.50 on, glslc has these extensions' constants whether or not they are enabled.
constexpr const Since* needed_by_no_constant[] = {&since::coop_matrix, &since::coop_matrix2, &since::matrix_maintenance,
                                                  &since::coop_vector, &since::tensors,      &since::rays,
                                                  &since::ray_query};

ir::Value ivec3(Checker& c, const std::array<int32_t, 3>& numbers) {
  return c.b.construct(c.module.vector(ir::int_type, 3U),
                       {c.module.i32(numbers[0]), c.module.i32(numbers[1]), c.module.i32(numbers[2])});
}

}  // namespace

ir::Value builtin_constant(Checker& c, const Token& name) {
  const std::string_view text = c.text(name.name);
  if (const ConstantRow* row = constant_index.find(c.context.names, name.name)) {
    if (c.version.number < 450 || std::ranges::count(needed_by_no_constant, row->since) == 0)
      c.require(*row->since, in_any_stage, name.location, text);
    if (row->since == &micromaps) c.module.header.capabilities.push_back(spv::CapabilityRayTracingOpacityMicromapEXT);
    return c.module.constant(row->is_unsigned ? ir::uint_type : ir::int_type, static_cast<uint32_t>(row->value));
  }
  if (text == micromap_switch) {
    c.require(micromap_mode, in_any_stage, name.location, text);
    return c.module.boolean(false);
  }
  if (text == "gl_MaxComputeWorkGroupCount") return ivec3(c, {65535, 65535, 65535});
  if (text == "gl_MaxComputeWorkGroupSize") return ivec3(c, Workgroup::largest);
  if (text != "gl_WorkGroupSize") return {};
  if (!c.require(since::compute, in_workgroups, name.location, text)) throw Recover{};
  if (!c.workgroup.declared) {
    c.fail(name.location, "gl_WorkGroupSize cannot be used before 'layout(local_size_x = ...) in;' declares it");
  }
  return fix_workgroup_size(c);
}

bool redeclare_builtin_constant(Checker& c, const Declarator& declarator) {
  const auto& [name, type, qualifiers] = declarator;
  if (c.text(name.name) != micromap_switch) return false;
  if (qualifiers.storage != Storage::constant || type != ir::bool_type || !qualifiers.layout.empty() ||
      !c.accept(TokenKind::equal)) {
    c.fail(name.location, "'{}' is redeclared as 'const bool {} = true;' or as 'layout(constant_id = 0) {};'",
           name.name, name.name, name.name);
  }
  if (c.symbols.find(name.name))
    c.fail(name.location, "'{}' can be redeclared only once, and before it is used", name.name);
  const ir::Value value = static_as(c, parse_initializer(c, type), type, "its value");
  c.symbols[declare_builtin(c, name)].id = value;
  return true;
}

void state_micromap_switch(Checker& c) {
  if (!c.has(micromap_mode)) return;
  const SymbolId id = c.interface.micromap_switch;
  c.module.header.modes.push_back(
      {spvdsl::detail::newer::ExecutionModeOpacityMicromapId, {id ? c.symbols[id].id : c.module.boolean(false)}});
}

void suggest_builtin_constants(NearestName& nearest) {
  for (const ConstantRow& row : constant_rows) nearest.consider(row.name);
  nearest.consider("gl_WorkGroupSize");
}

}  // namespace spvdsl::glsl::detail
