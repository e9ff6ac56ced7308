// The names inside layout(...): one row each.
#include <algorithm>

#include "check/expressions.hpp"
#include "check/qualifiers.hpp"
#include "interface/heaps.hpp"

namespace spvdsl::glsl::detail {
namespace {

constexpr Since locations{330, 310, {"GL_ARB_explicit_attrib_location", "GL_ARB_separate_shader_objects"}};
constexpr Since dual_source{330, 0, locations.extensions | extension("GL_EXT_blend_func_extended")};
constexpr Since std430{430, 310, {"GL_ARB_shader_storage_buffer_object", "GL_EXT_scalar_block_layout"}};

constexpr Since conservative_depth{420, 0, {"GL_ARB_conservative_depth", "GL_EXT_conservative_depth"}};
constexpr Since post_depth = with({"GL_ARB_post_depth_coverage", "GL_EXT_post_depth_coverage"});
constexpr Since interlock = with({"GL_ARB_fragment_shader_interlock"});
constexpr Since derivatives = with({"GL_KHR_compute_shader_derivatives"});
constexpr Since derivatives_nv = with({"GL_NV_compute_shader_derivatives"});
constexpr Since quad_control = with({"GL_EXT_shader_quad_control"});
constexpr Since blending{0, 320, {"GL_KHR_blend_equation_advanced"}};

constexpr Stages in_capturers = in_vertex_makers | in_tess_control;
constexpr uint32_t on_varyings = on_input | on_output | on_input_member | on_output_member;
constexpr uint32_t on_outputs = on_output | on_output_block | on_output_member;
constexpr uint32_t on_descriptors = on_handle | on_uniform_block | on_buffer_block;
constexpr uint32_t on_laid_blocks = on_uniform_block | on_buffer_block | on_shared_block;

constexpr LayoutRow packing(std::string_view name, ir::Packing value, const Since& since) {
  return {name, LayoutId::packing, on_laid_blocks | on_all_blocks, static_cast<uint32_t>(value), &since};
}
constexpr LayoutRow local_size(std::string_view name, LayoutId id) {
  return {name, id, on_all_inputs, 0, &since::compute, in_workgroups};
}
constexpr LayoutRow mode(std::string_view name, spv::ExecutionMode value, const Since& since,
                         Stages stages = in_fragment, uint32_t sites = on_all_inputs) {
  return {name, LayoutId::mode, sites, value, &since, stages};
}
constexpr LayoutRow image_format(std::string_view name, spv::ImageFormat value, const Since& since = since::always) {
  return {name, LayoutId::format, on_handle | on_image_parameter | on_heap_member, value, &since};
}
constexpr LayoutRow primitive(std::string_view name, Stages stages) {
  return {name, LayoutId::primitive, on_all_inputs | on_all_outputs, 0, &since::always, stages};
}
constexpr LayoutRow tessellator(std::string_view name, LayoutId id, spv::ExecutionMode value) {
  return {name, id, on_all_inputs, value, &since::always, in_tess_evaluation};
}
constexpr LayoutRow blend(std::string_view name) {
  return {name, LayoutId::no_effect, on_all_outputs, 0, &blending, in_fragment};
}

// Names are matched in lower case.
constexpr LayoutRow layout_rows[] = {
    {"location", LayoutId::location, on_varyings | on_input_block | on_output_block | on_payload | on_tile_image, 0,
     &locations},
    {"component", LayoutId::component, on_varyings, 0, &since::enhanced_layouts},
    {"index", LayoutId::index, on_output, 0, &dual_source, in_fragment},
    {"set", LayoutId::set, on_descriptors},
    {"binding", LayoutId::binding, on_descriptors, 0, &since::free_qualifier_order},
    {"offset", LayoutId::offset, on_laid_member | on_heap_member},
    {"align", LayoutId::align, on_laid_member | on_laid_blocks},
    {"constant_id", LayoutId::constant_id, on_constant},
    {"input_attachment_index", LayoutId::input_attachment_index, on_handle},
    {"xfb_buffer", LayoutId::xfb_buffer, on_outputs | on_all_outputs, 0, &since::enhanced_layouts, in_capturers},
    {"xfb_stride", LayoutId::xfb_stride, on_outputs | on_all_outputs, 0, &since::enhanced_layouts, in_capturers},
    {"xfb_offset", LayoutId::xfb_offset, on_outputs, 0, &since::enhanced_layouts, in_capturers},
    {"buffer_reference", LayoutId::buffer_reference, on_buffer_block, 0, &since::references},
    {"buffer_reference_align", LayoutId::reference_align, on_buffer_block, 0, &since::references},
    {"descriptor_heap", LayoutId::descriptor_heap, on_heap_array, 0, &since::heaps},
    {"descriptor_stride", LayoutId::descriptor_stride, on_heap_array | on_heap_member, 0, &since::heaps},
    {"descriptor_size", LayoutId::descriptor_size, on_heap_member, 0, &since::structured_heaps},
    {"heap_offset", LayoutId::heap_offset, on_heap_block | on_heap_array, 0, &since::structured_heaps},
    {"buffer_type", LayoutId::buffer_type, on_buffer_type, 0, &since::structured_heaps},
    {"push_constant", LayoutId::push_constant, on_uniform_block},
    {"shaderrecordext", LayoutId::shader_record, on_buffer_block, 0, &since::ray_tracing, in_ray_tracing},
    {"row_major", LayoutId::row_major, on_laid_blocks | on_laid_member | on_all_blocks | on_heap_block | on_heap_member,
     1},
    {"column_major", LayoutId::row_major,
     on_laid_blocks | on_laid_member | on_all_blocks | on_heap_block | on_heap_member, 0},
    packing("std140", ir::Packing::std140, since::always),
    packing("std430", ir::Packing::std430, std430),
    packing("scalar", ir::Packing::scalar, since::scalar_layout),
    local_size("local_size_x", LayoutId::local_size_x),
    local_size("local_size_y", LayoutId::local_size_y),
    local_size("local_size_z", LayoutId::local_size_z),
    local_size("local_size_x_id", LayoutId::local_size_x_id),
    local_size("local_size_y_id", LayoutId::local_size_y_id),
    local_size("local_size_z_id", LayoutId::local_size_z_id),
    {"stream", LayoutId::stream, on_outputs | on_all_outputs, 0, &since::desktop, in_geometry},
    {"invocations", LayoutId::invocations, on_all_inputs, 0, &since::geometry_instances, in_geometry},
    {"vertices", LayoutId::output_vertices, on_all_outputs, 0, &since::always, in_tess_control},
    {"max_vertices", LayoutId::output_vertices, on_all_outputs, 0, &since::always, in_geometry | in_mesh},
    {"max_primitives", LayoutId::output_primitives, on_all_outputs, 0, &since::always, in_mesh},
    primitive("points", in_geometry | in_mesh),
    primitive("lines", in_geometry | in_mesh),
    primitive("triangles", in_geometry | in_mesh | in_tess_evaluation),
    primitive("lines_adjacency", in_geometry),
    primitive("triangles_adjacency", in_geometry),
    primitive("line_strip", in_geometry),
    primitive("triangle_strip", in_geometry),
    primitive("quads", in_tess_evaluation),
    primitive("isolines", in_tess_evaluation),
    tessellator("equal_spacing", LayoutId::spacing, spv::ExecutionModeSpacingEqual),
    tessellator("fractional_even_spacing", LayoutId::spacing, spv::ExecutionModeSpacingFractionalEven),
    tessellator("fractional_odd_spacing", LayoutId::spacing, spv::ExecutionModeSpacingFractionalOdd),
    tessellator("cw", LayoutId::vertex_order, spv::ExecutionModeVertexOrderCw),
    tessellator("ccw", LayoutId::vertex_order, spv::ExecutionModeVertexOrderCcw),
    tessellator("point_mode", LayoutId::mode, spv::ExecutionModePointMode),
    mode("early_fragment_tests", spv::ExecutionModeEarlyFragmentTests, since::images),
    mode("post_depth_coverage", spv::ExecutionModePostDepthCoverage, post_depth),
    mode("pixel_interlock_ordered", spv::ExecutionModePixelInterlockOrderedEXT, interlock),
    mode("pixel_interlock_unordered", spv::ExecutionModePixelInterlockUnorderedEXT, interlock),
    mode("sample_interlock_ordered", spv::ExecutionModeSampleInterlockOrderedEXT, interlock),
    mode("sample_interlock_unordered", spv::ExecutionModeSampleInterlockUnorderedEXT, interlock),
    mode("non_coherent_color_attachment_readext", spv::ExecutionModeNonCoherentColorAttachmentReadEXT,
         since::tile_images),
    mode("non_coherent_depth_attachment_readext", spv::ExecutionModeNonCoherentDepthAttachmentReadEXT,
         since::tile_images),
    mode("non_coherent_stencil_attachment_readext", spv::ExecutionModeNonCoherentStencilAttachmentReadEXT,
         since::tile_images),
    mode("full_quads", spv::ExecutionModeRequireFullQuadsKHR, quad_control),
    mode("quad_derivatives", spv::ExecutionModeQuadDerivativesKHR, quad_control),
    mode("derivative_group_quadskhr", spv::ExecutionModeDerivativeGroupQuadsKHR, derivatives, in_workgroups),
    mode("derivative_group_linearkhr", spv::ExecutionModeDerivativeGroupLinearKHR, derivatives, in_workgroups),
    mode("derivative_group_quadsnv", spv::ExecutionModeDerivativeGroupQuadsKHR, derivatives_nv, in_workgroups),
    mode("derivative_group_linearnv", spv::ExecutionModeDerivativeGroupLinearKHR, derivatives_nv, in_workgroups),
    mode("depth_greater", spv::ExecutionModeDepthGreater, conservative_depth, in_fragment, on_frag_depth),
    mode("depth_less", spv::ExecutionModeDepthLess, conservative_depth, in_fragment, on_frag_depth),
    mode("depth_unchanged", spv::ExecutionModeDepthUnchanged, conservative_depth, in_fragment, on_frag_depth),
    {"depth_any", LayoutId::no_effect, on_frag_depth, 0, &conservative_depth, in_fragment},
    {"origin_upper_left", LayoutId::no_effect, on_frag_coord, 0, &since::desktop, in_fragment},
    {"primitive_culling", LayoutId::primitive_culling, on_nothing_else, 0, &since::primitive_culling},
    {"pixel_center_integer", LayoutId::refused, on_nothing},
    {"shared", LayoutId::refused, on_nothing},
    {"packed", LayoutId::refused, on_nothing},
    image_format("rgba32f", spv::ImageFormatRgba32f),
    image_format("rgba16f", spv::ImageFormatRgba16f),
    image_format("r32f", spv::ImageFormatR32f),
    image_format("rgba8", spv::ImageFormatRgba8),
    image_format("rgba8_snorm", spv::ImageFormatRgba8Snorm),
    image_format("rg32f", spv::ImageFormatRg32f, since::desktop),
    image_format("rg16f", spv::ImageFormatRg16f, since::desktop),
    image_format("r11f_g11f_b10f", spv::ImageFormatR11fG11fB10f, since::desktop),
    image_format("r16f", spv::ImageFormatR16f, since::desktop),
    image_format("rgba16", spv::ImageFormatRgba16, since::desktop),
    image_format("rgb10_a2", spv::ImageFormatRgb10A2, since::desktop),
    image_format("rg16", spv::ImageFormatRg16, since::desktop),
    image_format("rg8", spv::ImageFormatRg8, since::desktop),
    image_format("r16", spv::ImageFormatR16, since::desktop),
    image_format("r8", spv::ImageFormatR8, since::desktop),
    image_format("rgba16_snorm", spv::ImageFormatRgba16Snorm, since::desktop),
    image_format("rg16_snorm", spv::ImageFormatRg16Snorm, since::desktop),
    image_format("rg8_snorm", spv::ImageFormatRg8Snorm, since::desktop),
    image_format("r16_snorm", spv::ImageFormatR16Snorm, since::desktop),
    image_format("r8_snorm", spv::ImageFormatR8Snorm, since::desktop),
    image_format("rgba32i", spv::ImageFormatRgba32i),
    image_format("rgba16i", spv::ImageFormatRgba16i),
    image_format("rgba8i", spv::ImageFormatRgba8i),
    image_format("r32i", spv::ImageFormatR32i),
    image_format("rg32i", spv::ImageFormatRg32i, since::desktop),
    image_format("rg16i", spv::ImageFormatRg16i, since::desktop),
    image_format("rg8i", spv::ImageFormatRg8i, since::desktop),
    image_format("r16i", spv::ImageFormatR16i, since::desktop),
    image_format("r8i", spv::ImageFormatR8i, since::desktop),
    image_format("r64i", spv::ImageFormatR64i, since::int64_images),
    image_format("rgba32ui", spv::ImageFormatRgba32ui),
    image_format("rgba16ui", spv::ImageFormatRgba16ui),
    image_format("rgba8ui", spv::ImageFormatRgba8ui),
    image_format("r32ui", spv::ImageFormatR32ui),
    image_format("rg32ui", spv::ImageFormatRg32ui, since::desktop),
    image_format("rg16ui", spv::ImageFormatRg16ui, since::desktop),
    image_format("rg8ui", spv::ImageFormatRg8ui, since::desktop),
    image_format("r16ui", spv::ImageFormatR16ui, since::desktop),
    image_format("r8ui", spv::ImageFormatR8ui, since::desktop),
    image_format("r64ui", spv::ImageFormatR64ui, since::int64_images),
    image_format("rgb10_a2ui", spv::ImageFormatRgb10a2ui, since::desktop),
    blend("blend_support_multiply"),
    blend("blend_support_screen"),
    blend("blend_support_overlay"),
    blend("blend_support_darken"),
    blend("blend_support_lighten"),
    blend("blend_support_colordodge"),
    blend("blend_support_colorburn"),
    blend("blend_support_hardlight"),
    blend("blend_support_softlight"),
    blend("blend_support_difference"),
    blend("blend_support_exclusion"),
    blend("blend_support_hsl_hue"),
    blend("blend_support_hsl_saturation"),
    blend("blend_support_hsl_color"),
    blend("blend_support_hsl_luminosity"),
    blend("blend_support_all_equations"),
};
constexpr NameIndex layout_index(layout_rows);

const LayoutRow& find_row(Checker& c, const Token& token) {
  if (const LayoutRow* row = layout_index.find(c.context.names, token.name)) return *row;
  std::string lower(c.text(token.name));
  for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  if (const LayoutRow* row = layout_index.find(lower)) return *row;
  NearestName nearest(lower);
  for (const LayoutRow& row : layout_rows) nearest.consider(row.name);
  const auto report = c.error(token.location, "unknown layout qualifier '{}'", token.name);
  if (!nearest.best().empty()) report.note(Location::none, "did you mean '{}'?", nearest.best());
  throw Recover{};
}

uint32_t parse_value(Checker& c, const LayoutRow& row) {
  if (row.id == LayoutId::heap_offset) return parse_heap_offset(c).index;
  const Token* first = &c.peek();
  const Expr e = parse_conditional(c);
  const int64_t value = constant_integer(c, e, "the value of a layout qualifier");
  const bool is_literal = std::all_of(first, &c.peek(), [](const Token& token) {
    return token.kind == TokenKind::number || token.kind == TokenKind::left_paren ||
           token.kind == TokenKind::right_paren;
  });
  if (value < 0 || value > INT32_MAX) c.fail(e.at, "'{}' cannot be {}", row.name, value);
  if (!is_literal) c.require(since::enhanced_layouts, e.at, "an expression in a layout qualifier");
  const bool is_alignment = row.id == LayoutId::align || row.id == LayoutId::reference_align ||
                            row.id == LayoutId::descriptor_stride || row.id == LayoutId::descriptor_size;
  if (is_alignment && !std::has_single_bit(static_cast<uint32_t>(value))) {
    c.fail(e.at, "'{}' must be a power of 2", row.name);
  }
  return static_cast<uint32_t>(value);
}

}  // namespace

// "(" name ("=" conditional)? ("," name ("=" conditional)?)* ")"
void parse_layout(Checker& c, Qualifiers& qualifiers) {
  c.expect(TokenKind::left_paren);
  do {
    if (!c.at(TokenKind::identifier)) c.fail_expected("a layout qualifier");
    const Token& name = c.advance();
    const LayoutRow& row = find_row(c, name);
    if (row.id == LayoutId::refused) c.fail(name.location, "Vulkan has no layout qualifier '{}'", name.name);
    c.require(*row.since, row.stages, name.location, c.text(name.name));
    const bool takes_value = row.id < LayoutId::packing;
    if (c.accept(TokenKind::equal) != takes_value) {
      c.fail(name.location, "the layout qualifier '{}' {}", name.name,
             takes_value ? "needs a value" : "takes no value");
    }
    qualifiers.layout.push_back({&row, takes_value ? parse_value(c, row) : row.value, name.location});
  } while (c.accept(TokenKind::comma));
  c.expect(TokenKind::right_paren);
}

}  // namespace spvdsl::glsl::detail
