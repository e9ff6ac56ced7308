// The built-in variables. Each is declared at its first use, as a variable of its own: the members of gl_PerVertex too.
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
constexpr Since clip_distance{140, 0, {"GL_EXT_clip_cull_distance"}};
constexpr Since cull_distance{450, 0, {"GL_ARB_cull_distance", "GL_EXT_clip_cull_distance"}};
constexpr Since primitive_id{150, 320, {"GL_EXT_geometry_shader", "GL_OES_geometry_shader"}};
constexpr Since layer_input{430, 320, primitive_id.extensions};
constexpr Since viewport_input{430, 0};
constexpr Since layer_output = with({"GL_ARB_shader_viewport_layer_array"});
constexpr Since samples{400, 320, {"GL_ARB_sample_shading", "GL_OES_sample_variables"}};
constexpr Since helper{450, 310};
constexpr Since multiview = with({"GL_EXT_multiview"});
constexpr Since device_group = with({"GL_EXT_device_group"});
constexpr Since stencil_export = with({"GL_ARB_shader_stencil_export"});
constexpr Since density = with({"GL_EXT_fragment_invocation_density"});
constexpr Since barycentrics = with({"GL_EXT_fragment_shader_barycentric"});
constexpr Since barycentrics_nv = with({"GL_NV_fragment_shader_barycentric"});

/// gl_FragColor and gl_FragData are ordinary outputs, at location 0.
constexpr auto color_output = spv::BuiltInMax;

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
    {"gl_DeviceIndex", spv::BuiltInDeviceIndex, in, in_any_stage, i32, 1, &device_group},
    {"gl_ViewIndex", spv::BuiltInViewIndex, in, in_graphics, i32, 1, &multiview},

    {"gl_VertexIndex", spv::BuiltInVertexIndex, in, in_vertex, i32, 1},
    {"gl_InstanceIndex", spv::BuiltInInstanceIndex, in, in_vertex, i32, 1},
    {"gl_BaseVertex", spv::BuiltInBaseVertex, in, in_vertex, i32, 1, &draw_parameters},
    {"gl_BaseInstance", spv::BuiltInBaseInstance, in, in_vertex, i32, 1, &draw_parameters},
    {"gl_DrawID", spv::BuiltInDrawIndex, in, in_vertex, i32, 1, &draw_parameters},
    {"gl_BaseVertexARB", spv::BuiltInBaseVertex, in, in_vertex, i32, 1, &arb_draw_parameters},
    {"gl_BaseInstanceARB", spv::BuiltInBaseInstance, in, in_vertex, i32, 1, &arb_draw_parameters},
    {"gl_DrawIDARB", spv::BuiltInDrawIndex, in, in_vertex, i32, 1, &arb_draw_parameters},
    {"gl_Position", spv::BuiltInPosition, out, in_vertex, f32, 4},
    {"gl_PointSize", spv::BuiltInPointSize, out, in_vertex, f32, 1},
    {"gl_ClipDistance", spv::BuiltInClipDistance, out, in_vertex, f32, 1, &clip_distance, 8},
    {"gl_ClipDistance", spv::BuiltInClipDistance, in, in_fragment, f32, 1, &clip_distance, 8},
    {"gl_CullDistance", spv::BuiltInCullDistance, out, in_vertex, f32, 1, &cull_distance, 8},
    {"gl_CullDistance", spv::BuiltInCullDistance, in, in_fragment, f32, 1, &cull_distance, 8},
    {"gl_Layer", spv::BuiltInLayer, out, in_vertex, i32, 1, &layer_output},
    {"gl_Layer", spv::BuiltInLayer, in, in_fragment, i32, 1, &layer_input},
    {"gl_ViewportIndex", spv::BuiltInViewportIndex, out, in_vertex, i32, 1, &layer_output},
    {"gl_ViewportIndex", spv::BuiltInViewportIndex, in, in_fragment, i32, 1, &viewport_input},
    {"gl_PrimitiveShadingRateEXT", spv::BuiltInPrimitiveShadingRateKHR, out, in_vertex, i32, 1, &since::shading_rate},

    {"gl_FragCoord", spv::BuiltInFragCoord, in, in_fragment, f32, 4},
    {"gl_FrontFacing", spv::BuiltInFrontFacing, in, in_fragment, boolean, 1},
    {"gl_PointCoord", spv::BuiltInPointCoord, in, in_fragment, f32, 2},
    {"gl_PrimitiveID", spv::BuiltInPrimitiveId, in, in_fragment, i32, 1, &primitive_id},
    {"gl_SampleID", spv::BuiltInSampleId, in, in_fragment, i32, 1, &samples},
    {"gl_SamplePosition", spv::BuiltInSamplePosition, in, in_fragment, f32, 2, &samples},
    {"gl_SampleMaskIn", spv::BuiltInSampleMask, in, in_fragment, i32, 1, &samples, 1},
    {"gl_SampleMask", spv::BuiltInSampleMask, out, in_fragment, i32, 1, &samples, 1},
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
};
constexpr NameIndex variable_index(variable_rows);

/// The variable's row for this stage. If it has none, a row for another stage, so that the error can say so.
const VariableRow* find_row(const Checker& c, Name name) {
  const VariableRow* row = variable_index.find(c.context.names, name);
  const bool has_twin = row != nullptr && row + 1 != std::end(variable_rows) && row[1].name == row->name;
  return has_twin && !c.stage.is(row->stages) ? row + 1 : row;
}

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
  if (row.storage == out && c.interface.all_invariant) c.module.decorate(variable, spv::DecorationInvariant);
  return variable;
}

/// The ARB masks are the first two words of Vulkan's, read when the shader starts.
ir::Value mask_variable(Checker& c, const VariableRow& row, ir::TypeId type) {
  const ir::Value words = input_variable(c, row, c.module.vector(ir::uint_type, 4U));
  const ir::Value mask = c.b.global(type, spv::StorageClassPrivate, row.name);
  const auto fill = [&] { c.b.store(mask, c.b.bitcast(c.b.swizzle(c.b.load(words), {0, 1}), type)); };
  const ir::RegionId region = c.module.add_region();
  c.b.inside(region, fill);
  c.module.splice(region, {}, c.prologue);
  return mask;
}

SymbolId declare_row(Checker& c, const VariableRow& row, const Token& name) {
  if (!c.require(*row.since, row.stages, name.location, row.name)) throw Recover{};
  if (row.since == &arb_ballot) c.module.header.capabilities.push_back(spv::CapabilitySubgroupBallotKHR);
  Symbol symbol{.name = name.name, .type = ir::type_of(c.module, row.scalar), .storage = row.storage};
  if (row.components > 1) symbol.type = c.module.vector(symbol.type, uint32_t{row.components});
  if (row.most_elements == 1) symbol.type = c.module.array(symbol.type, 1U);
  if (row.most_elements > 1) {
    symbol.deferred_id = c.deferred.open(1);
    c.deferred[symbol.deferred_id].most = row.most_elements;
    symbol.type = c.module.array(symbol.type, c.deferred[symbol.deferred_id].assumed);
  }
  const bool is_plain_input = row.storage == in && row.most_elements == 0;
  symbol.id = row.scalar == u64 ? mask_variable(c, row, symbol.type)
              : is_plain_input  ? input_variable(c, row, symbol.type)
                                : own_variable(c, row, symbol.type, name.location);
  symbol.precision = Precision::high;
  return c.symbols.add_builtin(symbol);
}

/// Gives the variable, with the size and the interpolation that the declaration asks for.
ir::Value redeclare(Checker& c, const VariableRow& row, const Token& name, ir::TypeId type, uint16_t traits) {
  SymbolId id = c.symbols.find(name.name);
  if (id && c.symbols[id].used && row.most_elements == 0) {
    c.fail(name.location, "'{}' cannot be redeclared after it is used", name.name);
  }
  if (!id) id = declare_row(c, row, name);
  const ir::Type given = c.module[type];
  const bool fits = row.most_elements == 0 ? type == c.symbols[id].type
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
  if (const VariableRow* row = find_row(c, name.name)) {
    if (c.interface.per_vertex_redeclared && is_per_vertex(*row)) {
      c.fail(name.location, "'{}' is not in this shader's declaration of gl_PerVertex", name.name);
    }
    return declare_row(c, *row, name);
  }
  if (text == "gl_VertexID" || text == "gl_InstanceID") {
    c.fail(name.location, "Vulkan has no '{}': use '{}Index'", text, text.substr(0, text.size() - 2));
  }
  const ir::Value value = builtin_constant(c, name);
  if (!value) return {};
  return c.symbols.add_builtin(
      {Symbol::Kind::value, name.name, Location::none, c.module.type_id(value), value, Storage::constant});
}

bool redeclare_builtin(Checker& c, const Declarator& declarator) {
  if (!c.text(declarator.name.name).starts_with("gl_") || declarator.qualifiers.decorations) return false;
  const VariableRow* row = find_row(c, declarator.name.name);
  if (row == nullptr || !c.stage.is(row->stages)) return false;
  const bool is_coordinate = row->which == spv::BuiltInFragCoord;
  const bool is_depth = row->which == spv::BuiltInFragDepth;
  const bool is_barycentric = row->which == spv::BuiltInBaryCoordKHR || row->which == spv::BuiltInBaryCoordNoPerspKHR;
  const bool redeclarable = is_coordinate || is_depth || is_barycentric || is_per_vertex(*row) ||
                            row->most_elements != 0 || row->which == spv::BuiltInFragStencilRefEXT ||
                            row->which == spv::BuiltInLayer || row->which == spv::BuiltInPrimitiveShadingRateKHR ||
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
  check_qualifiers(c, qualifiers, {row->name, sites, static_cast<uint16_t>(traits | trait_precise)});
  if (const LayoutItem* depth = qualifiers.find(LayoutId::mode); depth != nullptr && is_depth) {
    set_exclusive_mode(c, *depth, spv::ExecutionModeDepthGreater, spv::ExecutionModeDepthUnchanged);
  }
  redeclare(c, *row, declarator.name, declarator.type, qualifiers.traits);
  return true;
}

void redeclare_per_vertex(Checker& c, const Qualifiers& block, const std::vector<MemberDeclaration>& members) {
  if (c.stage.outputs != Peer::another_stage || block.storage != out)
    c.fail(block.at, "only a vertex shader's output is gl_PerVertex");
  if (std::exchange(c.interface.per_vertex_redeclared, true)) c.fail(block.at, "gl_PerVertex is already redeclared");
  const std::vector<uint32_t> offsets = capture_members(c, block, members);
  for (size_t i = 0; i < members.size(); ++i) {
    const auto& [field, qualifiers] = members[i];
    const VariableRow* row = find_row(c, field.name);
    if (row == nullptr || !is_per_vertex(*row)) c.fail(block.at, "gl_PerVertex has no member '{}'", field.name);
    if (qualifiers.find(LayoutId::location) != nullptr || block.find(LayoutId::location) != nullptr) {
      c.error(field.at, "a built-in variable has no location");
    }
    check_qualifiers(c, qualifiers, {row->name, on_output_member, trait_invariant | trait_precise});
    const Token name{.kind = TokenKind::identifier, .name = field.name, .location = field.at};
    const ir::Value variable = redeclare(c, *row, name, field.type, qualifiers.traits);
    if (offsets[i] == ir::no_offset) continue;
    c.module.decorate(variable, spv::DecorationOffset, {ir::literal(offsets[i])});
    capture_in_buffer(c, variable, block);
  }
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
  suggest_builtin_constants(nearest);
}

}  // namespace spvdsl::glsl::detail
