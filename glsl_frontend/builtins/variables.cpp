// The built-in variables. Each is declared at its first use, as a variable of its own: the members of an unnamed
// gl_PerVertex too. The arrays of blocks are in vertex_blocks.cpp.
#include "check/declarations.hpp"
#include "check/expressions.hpp"
#include "spvdsl/ir/build/builtins.hpp"

namespace spvdsl::glsl::detail {
namespace {

using enum ir::Scalar;

constexpr Since subgroups = with({"GL_KHR_shader_subgroup_basic"});
constexpr Since subgroup_masks = with({"GL_KHR_shader_subgroup_ballot"});
constexpr Since arb_ballot = with({"GL_ARB_shader_ballot"});
constexpr Since draw_parameters{460, 0};
constexpr Since arb_draw_parameters = with({"GL_ARB_shader_draw_parameters"});
constexpr Since layer_input{430, 320, since::geometry.extensions};
constexpr Since viewport_input{430, 0};
constexpr Since layer_output = with({"GL_ARB_shader_viewport_layer_array"});
constexpr Since viewport_output{410, 0, {"GL_ARB_viewport_array"}};
constexpr Since bounding_box{0, 320};
constexpr Since bounding_box_ext = with({"GL_EXT_primitive_bounding_box"});
constexpr Since bounding_box_oes = with({"GL_OES_primitive_bounding_box"});
constexpr Since cull_mask = with({"GL_EXT_ray_cull_mask"});
constexpr Since position_fetch = with({"GL_EXT_ray_tracing_position_fetch"});
constexpr Since samples{400, 320, {"GL_ARB_sample_shading", "GL_OES_sample_variables"}};
constexpr Since helper{450, 310};
constexpr Since multiprocessors = with({"GL_NV_shader_sm_builtins"});
constexpr Since multiview = with({"GL_EXT_multiview"});
constexpr Since device_group = with({"GL_EXT_device_group"});
constexpr Since stencil_export = with({"GL_ARB_shader_stencil_export"});
constexpr Since density = with({"GL_EXT_fragment_invocation_density"});
constexpr Since barycentrics = with({"GL_EXT_fragment_shader_barycentric"});
constexpr Since barycentrics_nv = with({"GL_NV_fragment_shader_barycentric"});

/// gl_FragColor and gl_FragData are ordinary outputs, at location 0.
constexpr auto color_output = spv::BuiltInMax;
/// A bounding box is a hint that Vulkan does not take, so it is a plain global.
constexpr auto unheeded = static_cast<spv::BuiltIn>(spv::BuiltInMax - 1);

struct VariableRow {
  std::string_view name;
  spv::BuiltIn which;
  Storage storage;
  Stages stages;
  ir::Scalar scalar;
  uint8_t components;
  const Since* since = &since::always;
  /// Not 0 for an array, whose size follows from its use.
  uint8_t most_elements = 0;
  /// Not 0 for an array of this fixed size.
  uint8_t elements = 0;
  uint8_t columns = 1;
};

constexpr Storage in = Storage::in;
constexpr Storage out = Storage::out;

// Rows with one name stand together.
constexpr VariableRow variable_rows[] = {
    {"gl_NumWorkGroups", spv::BuiltInNumWorkgroups, in, in_workgroups, u32, 3, &since::compute},
    {"gl_WorkGroupID", spv::BuiltInWorkgroupId, in, in_workgroups, u32, 3, &since::compute},
    {"gl_LocalInvocationID", spv::BuiltInLocalInvocationId, in, in_workgroups, u32, 3, &since::compute},
    {"gl_GlobalInvocationID", spv::BuiltInGlobalInvocationId, in, in_workgroups, u32, 3, &since::compute},
    {"gl_LocalInvocationIndex", spv::BuiltInLocalInvocationIndex, in, in_workgroups, u32, 1, &since::compute},
    {"gl_NumSubgroups", spv::BuiltInNumSubgroups, in, in_workgroups, u32, 1, &subgroups},
    {"gl_SubgroupID", spv::BuiltInSubgroupId, in, in_workgroups, u32, 1, &subgroups},
    {"gl_SubgroupSize", spv::BuiltInSubgroupSize, in, in_any_stage, u32, 1, &subgroups},
    {"gl_SubgroupInvocationID", spv::BuiltInSubgroupLocalInvocationId, in, in_any_stage, u32, 1, &subgroups},
    {"gl_SubgroupEqMask", spv::BuiltInSubgroupEqMask, in, in_any_stage, u32, 4, &subgroup_masks},
    {"gl_SubgroupGeMask", spv::BuiltInSubgroupGeMask, in, in_any_stage, u32, 4, &subgroup_masks},
    {"gl_SubgroupGtMask", spv::BuiltInSubgroupGtMask, in, in_any_stage, u32, 4, &subgroup_masks},
    {"gl_SubgroupLeMask", spv::BuiltInSubgroupLeMask, in, in_any_stage, u32, 4, &subgroup_masks},
    {"gl_SubgroupLtMask", spv::BuiltInSubgroupLtMask, in, in_any_stage, u32, 4, &subgroup_masks},
    {"gl_SubGroupSizeARB", spv::BuiltInSubgroupSize, in, in_any_stage, u32, 1, &arb_ballot},
    {"gl_SubGroupInvocationARB", spv::BuiltInSubgroupLocalInvocationId, in, in_any_stage, u32, 1, &arb_ballot},
    {"gl_SubGroupEqMaskARB", spv::BuiltInSubgroupEqMask, in, in_any_stage, u64, 1, &arb_ballot},
    {"gl_SubGroupGeMaskARB", spv::BuiltInSubgroupGeMask, in, in_any_stage, u64, 1, &arb_ballot},
    {"gl_SubGroupGtMaskARB", spv::BuiltInSubgroupGtMask, in, in_any_stage, u64, 1, &arb_ballot},
    {"gl_SubGroupLeMaskARB", spv::BuiltInSubgroupLeMask, in, in_any_stage, u64, 1, &arb_ballot},
    {"gl_SubGroupLtMaskARB", spv::BuiltInSubgroupLtMask, in, in_any_stage, u64, 1, &arb_ballot},
    {"gl_WarpsPerSMNV", spv::BuiltInWarpsPerSMNV, in, in_any_stage, u32, 1, &multiprocessors},
    {"gl_SMCountNV", spv::BuiltInSMCountNV, in, in_any_stage, u32, 1, &multiprocessors},
    {"gl_WarpIDNV", spv::BuiltInWarpIDNV, in, in_any_stage, u32, 1, &multiprocessors},
    {"gl_SMIDNV", spv::BuiltInSMIDNV, in, in_any_stage, u32, 1, &multiprocessors},
    {"gl_DeviceIndex", spv::BuiltInDeviceIndex, in, in_any_stage, i32, 1, &device_group},
    {"gl_ViewIndex", spv::BuiltInViewIndex, in, in_graphics, i32, 1, &multiview},

    {"gl_VertexIndex", spv::BuiltInVertexIndex, in, in_vertex, i32, 1},
    {"gl_InstanceIndex", spv::BuiltInInstanceIndex, in, in_vertex, i32, 1},
    {"gl_BaseVertex", spv::BuiltInBaseVertex, in, in_vertex, i32, 1, &draw_parameters},
    {"gl_BaseInstance", spv::BuiltInBaseInstance, in, in_vertex, i32, 1, &draw_parameters},
    {"gl_DrawID", spv::BuiltInDrawIndex, in, in_vertex | in_meshes, i32, 1, &draw_parameters},
    {"gl_BaseVertexARB", spv::BuiltInBaseVertex, in, in_vertex, i32, 1, &arb_draw_parameters},
    {"gl_BaseInstanceARB", spv::BuiltInBaseInstance, in, in_vertex, i32, 1, &arb_draw_parameters},
    {"gl_DrawIDARB", spv::BuiltInDrawIndex, in, in_vertex | in_meshes, i32, 1, &arb_draw_parameters},
    {"gl_Position", spv::BuiltInPosition, out, in_vertex_makers, f32, 4},
    {"gl_PointSize", spv::BuiltInPointSize, out, in_vertex, f32, 1},
    {"gl_PointSize", spv::BuiltInPointSize, out, in_tess_evaluation, f32, 1, &since::tessellation_point_size},
    {"gl_PointSize", spv::BuiltInPointSize, out, in_geometry, f32, 1, &since::geometry_point_size},
    {"gl_ClipDistance", spv::BuiltInClipDistance, out, in_vertex_makers, f32, 1, &since::clip_distance, 8},
    {"gl_ClipDistance", spv::BuiltInClipDistance, in, in_fragment, f32, 1, &since::clip_distance, 8},
    {"gl_CullDistance", spv::BuiltInCullDistance, out, in_vertex_makers, f32, 1, &since::cull_distance, 8},
    {"gl_CullDistance", spv::BuiltInCullDistance, in, in_fragment, f32, 1, &since::cull_distance, 8},
    {"gl_Layer", spv::BuiltInLayer, out, in_vertex | in_tess_evaluation, i32, 1, &layer_output},
    {"gl_Layer", spv::BuiltInLayer, in, in_fragment, i32, 1, &layer_input},
    {"gl_Layer", spv::BuiltInLayer, out, in_geometry, i32, 1},
    {"gl_ViewportIndex", spv::BuiltInViewportIndex, out, in_vertex | in_tess_evaluation, i32, 1, &layer_output},
    {"gl_ViewportIndex", spv::BuiltInViewportIndex, in, in_fragment, i32, 1, &viewport_input},
    {"gl_ViewportIndex", spv::BuiltInViewportIndex, out, in_geometry, i32, 1, &viewport_output},
    {"gl_PrimitiveShadingRateEXT", spv::BuiltInPrimitiveShadingRateKHR, out, in_vertex | in_geometry, i32, 1,
     &since::shading_rate},

    {"gl_FragCoord", spv::BuiltInFragCoord, in, in_fragment, f32, 4},
    {"gl_FrontFacing", spv::BuiltInFrontFacing, in, in_fragment, boolean, 1},
    {"gl_PointCoord", spv::BuiltInPointCoord, in, in_fragment, f32, 2},
    {"gl_PrimitiveID", spv::BuiltInPrimitiveId, in, in_fragment, i32, 1, &since::geometry},
    {"gl_PrimitiveID", spv::BuiltInPrimitiveId, in, in_tessellation, i32, 1},
    {"gl_PrimitiveID", spv::BuiltInPrimitiveId, out, in_geometry, i32, 1},
    {"gl_PrimitiveID", spv::BuiltInPrimitiveId, in, in_hits, i32, 1, &since::ray_tracing},
    {"gl_SampleID", spv::BuiltInSampleId, in, in_fragment, i32, 1, &samples},
    {"gl_SamplePosition", spv::BuiltInSamplePosition, in, in_fragment, f32, 2, &samples},
    {"gl_SampleMaskIn", spv::BuiltInSampleMask, in, in_fragment, i32, 1, &samples, 0, 1},
    {"gl_SampleMask", spv::BuiltInSampleMask, out, in_fragment, i32, 1, &samples, 0, 1},
    {"gl_HelperInvocation", spv::BuiltInHelperInvocation, in, in_fragment, boolean, 1, &helper},
    {"gl_FragDepth", spv::BuiltInFragDepth, out, in_fragment, f32, 1},
    {"gl_FragStencilRefARB", spv::BuiltInFragStencilRefEXT, out, in_fragment, i32, 1, &stencil_export},
    {"gl_ShadingRateEXT", spv::BuiltInShadingRateKHR, in, in_fragment, i32, 1, &since::shading_rate},
    {"gl_FragSizeEXT", spv::BuiltInFragSizeEXT, in, in_fragment, i32, 2, &density},
    {"gl_FragInvocationCountEXT", spv::BuiltInFragInvocationCountEXT, in, in_fragment, i32, 1, &density},
    {"gl_BaryCoordEXT", spv::BuiltInBaryCoordKHR, in, in_fragment, f32, 3, &barycentrics},
    {"gl_BaryCoordNoPerspEXT", spv::BuiltInBaryCoordNoPerspKHR, in, in_fragment, f32, 3, &barycentrics},
    {"gl_BaryCoordNV", spv::BuiltInBaryCoordKHR, in, in_fragment, f32, 3, &barycentrics_nv},
    {"gl_BaryCoordNoPerspNV", spv::BuiltInBaryCoordNoPerspKHR, in, in_fragment, f32, 3, &barycentrics_nv},
    {"gl_FragColor", color_output, out, in_fragment, f32, 4, &since::desktop},
    {"gl_FragData", color_output, out, in_fragment, f32, 4, &since::desktop, 8},

    {"gl_PrimitiveIDIn", spv::BuiltInPrimitiveId, in, in_geometry, i32, 1},
    {"gl_InvocationID", spv::BuiltInInvocationId, in, in_geometry, i32, 1, &since::geometry_instances},
    {"gl_InvocationID", spv::BuiltInInvocationId, in, in_tess_control, i32, 1},
    {"gl_PatchVerticesIn", spv::BuiltInPatchVertices, in, in_tessellation, i32, 1},
    {"gl_TessCoord", spv::BuiltInTessCoord, in, in_tess_evaluation, f32, 3},
    {"gl_TessLevelOuter", spv::BuiltInTessLevelOuter, out, in_tess_control, f32, 1, &since::always, 0, 4},
    {"gl_TessLevelOuter", spv::BuiltInTessLevelOuter, in, in_tess_evaluation, f32, 1, &since::always, 0, 4},
    {"gl_TessLevelInner", spv::BuiltInTessLevelInner, out, in_tess_control, f32, 1, &since::always, 0, 2},
    {"gl_TessLevelInner", spv::BuiltInTessLevelInner, in, in_tess_evaluation, f32, 1, &since::always, 0, 2},
    {"gl_BoundingBox", unheeded, out, in_tess_control, f32, 4, &bounding_box, 0, 2},
    {"gl_BoundingBoxEXT", unheeded, out, in_tess_control, f32, 4, &bounding_box_ext, 0, 2},
    {"gl_BoundingBoxOES", unheeded, out, in_tess_control, f32, 4, &bounding_box_oes, 0, 2},
    {"gl_PrimitivePointIndicesEXT", spv::BuiltInPrimitivePointIndicesEXT, out, in_mesh, u32, 1, &since::meshes},
    {"gl_PrimitiveLineIndicesEXT", spv::BuiltInPrimitiveLineIndicesEXT, out, in_mesh, u32, 2, &since::meshes},
    {"gl_PrimitiveTriangleIndicesEXT", spv::BuiltInPrimitiveTriangleIndicesEXT, out, in_mesh, u32, 3, &since::meshes},

    {"gl_LaunchIDEXT", spv::BuiltInLaunchIdKHR, in, in_ray_tracing, u32, 3, &since::ray_tracing},
    {"gl_LaunchSizeEXT", spv::BuiltInLaunchSizeKHR, in, in_ray_tracing, u32, 3, &since::ray_tracing},
    {"gl_WorldRayOriginEXT", spv::BuiltInWorldRayOriginKHR, in, in_rays, f32, 3, &since::ray_tracing},
    {"gl_WorldRayDirectionEXT", spv::BuiltInWorldRayDirectionKHR, in, in_rays, f32, 3, &since::ray_tracing},
    {"gl_RayTminEXT", spv::BuiltInRayTminKHR, in, in_rays, f32, 1, &since::ray_tracing},
    {"gl_RayTmaxEXT", spv::BuiltInRayTmaxKHR, in, in_rays, f32, 1, &since::ray_tracing},
    {"gl_IncomingRayFlagsEXT", spv::BuiltInIncomingRayFlagsKHR, in, in_rays, u32, 1, &since::ray_tracing},
    {"gl_CullMaskEXT", spv::BuiltInCullMaskKHR, in, in_rays, u32, 1, &cull_mask},
    {"gl_CurrentRayTimeNV", spv::BuiltInCurrentRayTimeNV, in, in_rays, f32, 1, &since::motion_blur},
    {"gl_InstanceID", spv::BuiltInInstanceId, in, in_hits, i32, 1, &since::ray_tracing},
    {"gl_InstanceCustomIndexEXT", spv::BuiltInInstanceCustomIndexKHR, in, in_hits, i32, 1, &since::ray_tracing},
    {"gl_GeometryIndexEXT", spv::BuiltInRayGeometryIndexKHR, in, in_hits, i32, 1, &since::ray_tracing},
    {"gl_ObjectRayOriginEXT", spv::BuiltInObjectRayOriginKHR, in, in_hits, f32, 3, &since::ray_tracing},
    {"gl_ObjectRayDirectionEXT", spv::BuiltInObjectRayDirectionKHR, in, in_hits, f32, 3, &since::ray_tracing},
    {"gl_ObjectToWorldEXT", spv::BuiltInObjectToWorldKHR, in, in_hits, f32, 3, &since::ray_tracing, 0, 0, 4},
    {"gl_ObjectToWorld3x4EXT", spv::BuiltInObjectToWorldKHR, in, in_hits, f32, 4, &since::ray_tracing, 0, 0, 3},
    {"gl_WorldToObjectEXT", spv::BuiltInWorldToObjectKHR, in, in_hits, f32, 3, &since::ray_tracing, 0, 0, 4},
    {"gl_WorldToObject3x4EXT", spv::BuiltInWorldToObjectKHR, in, in_hits, f32, 4, &since::ray_tracing, 0, 0, 3},
    {"gl_HitTEXT", spv::BuiltInRayTmaxKHR, in, in_any_hit | in_closest_hit, f32, 1, &since::ray_tracing},
    {"gl_HitKindEXT", spv::BuiltInHitKindKHR, in, in_any_hit | in_closest_hit, u32, 1, &since::ray_tracing},
    {"gl_HitTriangleVertexPositionsEXT", spv::BuiltInHitTriangleVertexPositionsKHR, in, in_any_hit | in_closest_hit,
     f32, 3, &position_fetch, 0, 3},
};
constexpr NameIndex variable_index(variable_rows);

/// The variable's row for this stage. If it has none, a row for another stage, so that the error can say so.
const VariableRow* find_row(const Checker& c, Name name) {
  const VariableRow* row = variable_index.find(c.context.names, name);
  while (row != nullptr && !c.stage.is(row->stages) && row + 1 != std::end(variable_rows) && row[1].name == row->name)
    ++row;
  return row;
}

bool is_indices(const VariableRow& row) {
  return row.which >= spv::BuiltInPrimitivePointIndicesEXT && row.which <= spv::BuiltInPrimitiveTriangleIndicesEXT;
}

bool is_array(const VariableRow& row) { return row.most_elements != 0 || row.elements != 0 || is_indices(row); }

bool is_per_vertex(const VariableRow& row) {
  return row.which == spv::BuiltInPosition || row.which == spv::BuiltInPointSize ||
         row.which == spv::BuiltInClipDistance || row.which == spv::BuiltInCullDistance;
}

ir::Value input_variable(Checker& c, const VariableRow& row, ir::TypeId type) {
  const ir::Value variable = c.b.builtin_input(row.which, type);
  c.module.details(variable).name = c.module.add_text(row.name);
  return variable;
}

ir::Value own_variable(Checker& c, const VariableRow& row, ir::TypeId type, Location at) {
  if (row.which == unheeded) return c.b.global(type, spv::StorageClassPrivate, row.name);
  const ir::Value variable =
      c.b.global(type, row.storage == in ? spv::StorageClassInput : spv::StorageClassOutput, row.name);
  if (row.which == color_output) {
    if (c.version.number >= 420) c.error(at, "'{}' is no longer part of the language: declare an output", row.name);
    claim_locations(c, {at, true, 0, 1, 0, 0xf, ir::float_type, 0});
    c.module.decorate(variable, spv::DecorationLocation, {ir::literal(0)});
    return variable;
  }
  c.module.decorate(variable, spv::DecorationBuiltIn, {ir::literal(row.which)});
  if (row.storage == in && row.scalar == i32) c.module.decorate(variable, spv::DecorationFlat);
  if (row.which == spv::BuiltInTessLevelOuter || row.which == spv::BuiltInTessLevelInner)
    c.module.decorate(variable, spv::DecorationPatch);
  if (row.storage == out && c.interface.all_invariant) c.module.decorate(variable, spv::DecorationInvariant);
  return variable;
}

ir::TypeId variable_type(Checker& c, const VariableRow& row) {
  ir::TypeId type = ir::type_of(c.module, row.scalar);
  if (row.components > 1) type = c.module.vector(type, uint32_t{row.components});
  if (row.columns > 1) type = c.module.matrix(type, row.columns);
  return row.elements == 0 ? type : c.module.array(type, uint32_t{row.elements});
}

/// A mesh shader has one array of indices, which suits its output primitive.
void size_indices(Checker& c, const VariableRow& row, const Token& name, Symbol& symbol) {
  const Qualifiers qualifiers{.storage = out, .layout = {}, .storage_class = {}};
  Declarator declarator{name, c.module.runtime_array(symbol.type), qualifiers};
  symbol.deferred_id = size_arrayed(c, declarator, Per::output_primitive);
  symbol.type = declarator.type;
  constexpr spv::ExecutionMode primitives[] = {spv::ExecutionModeOutputPoints, spv::ExecutionModeOutputLinesEXT,
                                               spv::ExecutionModeOutputTrianglesEXT};
  const uint32_t suited = primitives[row.components - 1];
  if (c.primitives.output.value_or(suited) != suited || c.primitives.indexed.value_or(suited) != suited) {
    c.fail(name.location, "'{}' does not suit this shader's output primitive", row.name);
  }
  c.primitives.indexed = suited;
}

SymbolId declare_row(Checker& c, const VariableRow& row, const Token& name) {
  if (!c.require(*row.since, row.stages, name.location, row.name)) throw Recover{};
  if (row.since == &arb_ballot) c.module.header.capabilities.push_back(spv::CapabilitySubgroupBallotKHR);
  Symbol symbol{.name = name.name, .type = variable_type(c, row), .storage = row.storage, .precision = Precision::high};
  if (row.most_elements != 0) {
    symbol.deferred_id = c.deferred.open(1);
    c.deferred[symbol.deferred_id].most = row.most_elements;
    symbol.type = c.module.array(symbol.type, c.deferred[symbol.deferred_id].assumed);
  }
  if (is_indices(row)) size_indices(c, row, name, symbol);
  symbol.is_derived = row.scalar == u64 || row.columns == 3;
  if (symbol.is_derived) {
    const ir::TypeId source = row.scalar == u64 ? c.module.vector(ir::uint_type, 4U)
                                                : c.module.matrix(c.module.vector(ir::float_type, 3U), 4);
    symbol.id = input_variable(c, row, source);
  } else if (row.storage == in && !c.module[symbol.type].is_array()) {
    symbol.id = input_variable(c, row, symbol.type);
  } else {
    symbol.id = own_variable(c, row, symbol.type, name.location);
  }
  return c.symbols.add_builtin(symbol);
}

/// Gives the variable, with the size and the interpolation that the declaration asks for.
ir::Value redeclare(Checker& c, const VariableRow& row, const Token& name, ir::TypeId type, uint16_t traits) {
  SymbolId id = c.symbols.find(name.name);
  if (id && c.symbols[id].used && !is_array(row)) {
    c.fail(name.location, "'{}' cannot be redeclared after it is used", name.name);
  }
  if (!id) id = declare_row(c, row, name);
  const ir::Type given = c.module[type];
  const bool fits = !is_array(row) ? type == c.symbols[id].type
                                   : given.is_array() && given.element == c.module[c.symbols[id].type].element;
  if (!fits) c.fail(name.location, "'{}' is of type {}, and cannot be given another", name.name, c.symbols[id].type);
  if (given.kind == ir::Kind::array && (c.symbols[id].deferred_id || type != c.symbols[id].type)) {
    resize(c, id, type, name.location);
  }
  const ir::Value variable = c.symbols[id].id;
  decorate_interpolation(c, c.module.details(variable).decorations, traits);
  if ((traits & trait_precise) != 0) c.precise.push_back(variable);
  return variable;
}

}  // namespace

SymbolId declare_builtin(Checker& c, const Token& name) {
  const std::string_view text = c.text(name.name);
  if (!text.starts_with("gl_")) return {};
  if (c.stage.is(in_vertex) && (text == "gl_VertexID" || text == "gl_InstanceID")) {
    c.fail(name.location, "Vulkan has no '{}': use '{}Index'", text, text.substr(0, text.size() - 2));
  }
  if (const VariableRow* row = find_row(c, name.name)) {
    if (c.interface.per_vertex_redeclared && is_per_vertex(*row)) {
      c.fail(name.location, "'{}' is not in this shader's declaration of gl_PerVertex", name.name);
    }
    return declare_row(c, *row, name);
  }
  if (const SymbolId block = declare_vertex_block(c, name)) return block;
  const ir::Value value = builtin_constant(c, name);
  if (!value) return {};
  const SymbolId id = c.symbols.add_builtin(
      {Symbol::Kind::value, name.name, Location::none, c.module.type_id(value), value, Storage::constant});
  if (text == "gl_EnableOpacityMicromapEXT") c.interface.micromap_switch = id;
  return id;
}

ir::Value derived_builtin(Checker& c, const Symbol& symbol) {
  const ir::Value source = c.b.load(symbol.id);
  if (c.module[symbol.type].kind == ir::Kind::matrix) return c.b.emit(spv::OpTranspose, symbol.type, {source});
  // The ARB masks are the first two words of Vulkan's.
  return c.b.bitcast(c.b.swizzle(source, {0, 1}), symbol.type);
}

bool redeclare_builtin(Checker& c, const Declarator& declarator) {
  if (!c.text(declarator.name.name).starts_with("gl_") || declarator.qualifiers.decorations) return false;
  if (redeclare_builtin_constant(c, declarator)) return true;
  const VariableRow* row = find_row(c, declarator.name.name);
  if (row == nullptr || !c.stage.is(row->stages)) return false;
  const bool is_coordinate = row->which == spv::BuiltInFragCoord;
  const bool is_depth = row->which == spv::BuiltInFragDepth;
  const bool is_barycentric = row->which == spv::BuiltInBaryCoordKHR || row->which == spv::BuiltInBaryCoordNoPerspKHR;
  const bool redeclarable = is_coordinate || is_depth || is_barycentric || is_per_vertex(*row) || is_array(*row) ||
                            row->which == spv::BuiltInFragStencilRefEXT || row->which == spv::BuiltInLayer ||
                            row->which == spv::BuiltInPrimitiveShadingRateKHR ||
                            row->which == spv::BuiltInShadingRateKHR;
  // These two can be redeclared on their own only before GLSL 1.50, which put them in gl_PerVertex.
  const bool is_block_member = row->which == spv::BuiltInPosition || row->which == spv::BuiltInPointSize;
  if (!redeclarable || (is_block_member && c.version.number >= 150)) return false;
  const Qualifiers& qualifiers = declarator.qualifiers;
  if (qualifiers.storage != row->storage) {
    c.fail(declarator.name.location, "'{}' must be redeclared as '{}'", row->name, name_of(row->storage));
  }
  const uint32_t sites = is_coordinate ? on_frag_coord : is_depth ? on_frag_depth : on_nothing;
  const uint16_t traits = row->storage == out ? trait_invariant : is_barycentric ? traits_auxiliary : 0;
  check_qualifiers(
      c, qualifiers,
      {row->name, sites, static_cast<uint16_t>(traits | trait_precise | traits_of_rates(c, row->storage == out))});
  if (const LayoutItem* depth = qualifiers.find(LayoutId::mode); depth != nullptr && is_depth) {
    set_exclusive_mode(c, *depth, spv::ExecutionModeDepthGreater, spv::ExecutionModeDepthUnchanged);
  }
  redeclare(c, *row, declarator.name, declarator.type, qualifiers.traits);
  return true;
}

void redeclare_per_vertex(Checker& c, const Qualifiers& block, const std::vector<MemberDeclaration>& members) {
  if (std::exchange(c.interface.per_vertex_redeclared, true)) c.fail(block.at, "gl_PerVertex is already redeclared");
  const std::vector<uint32_t> offsets = capture_members(c, block, members);
  for (size_t i = 0; i < members.size(); ++i) {
    const auto& [field, qualifiers] = members[i];
    const VariableRow* row = find_row(c, field.name);
    if (row == nullptr || !is_per_vertex(*row)) c.fail(block.at, "gl_PerVertex has no member '{}'", field.name);
    if (qualifiers.find(LayoutId::location) != nullptr || block.find(LayoutId::location) != nullptr) {
      c.error(field.at, "a built-in variable has no location");
    }
    // The pipeline decides how these members are interpolated, so a qualifier for that is ignored.
    constexpr uint16_t heeded = trait_invariant | trait_precise;
    check_qualifiers(c, qualifiers, {row->name, on_output_member, heeded | (traits_of_varyings & ~trait_per_vertex)});
    const Token name{.kind = TokenKind::identifier, .name = field.name, .location = field.at};
    const ir::Value variable = redeclare(c, *row, name, field.type, qualifiers.traits & heeded);
    assign_stream(c, variable, block, {members[i]});
    if (offsets[i] == ir::no_offset) {
      if (row->which != spv::BuiltInPosition) c.interface.optional_outputs.push_back(c.symbols.find(field.name));
      continue;
    }
    c.module.decorate(variable, spv::DecorationOffset, {ir::literal(offsets[i])});
    capture_in_buffer(c, variable, block);
  }
}

void finish_builtins(Checker& c) {
  for (const SymbolId id : c.interface.optional_outputs) {
    if (!c.symbols[id].used) std::erase(c.module.globals, c.symbols[id].id);
  }
  state_micromap_switch(c);
}

void note_output_use(Checker& c, Name name, Location at) {
  if (c.stage.outputs != Peer::attachments) return;
  if (c.text(name) == "gl_FragDepth") {
    if (c.version.es && c.has_mode(spv::ExecutionModeEarlyFragmentTests)) {
      c.error(at, "in ESSL, gl_FragDepth cannot be used with early_fragment_tests");
    }
    c.add_mode(spv::ExecutionModeDepthReplacing);
  }
  if (c.text(name) == "gl_FragStencilRefARB") c.add_mode(spv::ExecutionModeStencilRefReplacingEXT);
}

void suggest_builtin_variables(NearestName& nearest) {
  for (const VariableRow& row : variable_rows) nearest.consider(row.name);
  suggest_vertex_blocks(nearest);
  suggest_builtin_constants(nearest);
}

}  // namespace spvdsl::glsl::detail
