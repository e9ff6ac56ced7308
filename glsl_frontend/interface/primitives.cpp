// The layout qualifiers that say which primitives a geometry, tessellation or mesh shader takes and gives.
#include "check/declarations.hpp"

namespace spvdsl::glsl::detail {
namespace {

struct PrimitiveRow {
  std::string_view name;
  Stages stages;
  Storage side;
  spv::ExecutionMode mode;
  uint32_t vertices = 0;  ///< Of a geometry shader's input.
};

constexpr PrimitiveRow primitive_rows[] = {
    {"points", in_geometry, Storage::in, spv::ExecutionModeInputPoints, 1},
    {"lines", in_geometry, Storage::in, spv::ExecutionModeInputLines, 2},
    {"lines_adjacency", in_geometry, Storage::in, spv::ExecutionModeInputLinesAdjacency, 4},
    {"triangles", in_geometry, Storage::in, spv::ExecutionModeTriangles, 3},
    {"triangles_adjacency", in_geometry, Storage::in, spv::ExecutionModeInputTrianglesAdjacency, 6},
    {"triangles", in_tess_evaluation, Storage::in, spv::ExecutionModeTriangles},
    {"quads", in_tess_evaluation, Storage::in, spv::ExecutionModeQuads},
    {"isolines", in_tess_evaluation, Storage::in, spv::ExecutionModeIsolines},
    {"points", in_geometry | in_mesh, Storage::out, spv::ExecutionModeOutputPoints},
    {"line_strip", in_geometry, Storage::out, spv::ExecutionModeOutputLineStrip},
    {"triangle_strip", in_geometry, Storage::out, spv::ExecutionModeOutputTriangleStrip},
    {"lines", in_mesh, Storage::out, spv::ExecutionModeOutputLinesEXT},
    {"triangles", in_mesh, Storage::out, spv::ExecutionModeOutputTrianglesEXT},
};

/// gl_MaxGeometryOutputVertices. A mesh has no such constant, and only the device knows its limit.
constexpr uint32_t most_geometry_vertices = 256;
constexpr uint32_t most_of_anything = 65536;

/// A setting may be repeated, but not changed.
void settle(Checker& c, std::optional<uint32_t>& setting, const LayoutItem& item, uint32_t value) {
  if (setting.value_or(value) != value)
    c.fail(item.at, "'{}' conflicts with an earlier layout qualifier", item.row->name);
  setting = value;
}

void settle_count(Checker& c, std::optional<uint32_t>& setting, const LayoutItem& item, uint32_t least, uint32_t most) {
  if (item.value < least || item.value > most)
    c.fail(item.at, "'{}' must be from {} to {}", item.row->name, least, most);
  settle(c, setting, item, item.value);
}

void set_primitive(Checker& c, const LayoutItem& item, Storage side) {
  for (const PrimitiveRow& row : primitive_rows) {
    if (row.name != item.row->name || row.side != side || !c.stage.is(row.stages)) continue;
    settle(c, side == Storage::in ? c.primitives.input : c.primitives.output, item, row.mode);
    if (c.primitives.indexed.value_or(row.mode) != row.mode)
      c.fail(item.at, "'{}' does not suit the array of indices that is used above", row.name);
    if (row.vertices == 0) return;
    c.primitives.input_vertices = row.vertices;
    return size_waiting(c, Per::primitive_vertex, item);
  }
  c.fail(item.at, "'{}' cannot be the {} primitive of {}", item.row->name, side == Storage::in ? "input" : "output",
         c.stage.phrase);
}

}  // namespace

void set_primitives(Checker& c, const Qualifiers& qualifiers) {
  Primitives& all = c.primitives;
  // What does not apply has been reported.
  const auto find = [&](LayoutId id) {
    const LayoutItem* item = qualifiers.find(id);
    const uint32_t site = qualifiers.storage == Storage::in ? on_all_inputs : on_all_outputs;
    return item != nullptr && c.stage.is(item->row->stages) && (item->row->sites & site) != 0 ? item : nullptr;
  };
  if (const LayoutItem* item = find(LayoutId::primitive)) set_primitive(c, *item, qualifiers.storage);
  if (const LayoutItem* item = find(LayoutId::spacing)) settle(c, all.spacing, *item, item->value);
  if (const LayoutItem* item = find(LayoutId::vertex_order)) settle(c, all.order, *item, item->value);
  if (const LayoutItem* item = find(LayoutId::invocations))
    settle_count(c, all.invocations, *item, 1, most_of_anything);
  if (const LayoutItem* item = find(LayoutId::output_vertices)) {
    const bool is_geometry = c.stage.is(in_geometry);
    settle_count(c, all.output_vertices, *item, is_geometry ? 0 : 1,
                 is_geometry ? most_geometry_vertices : most_of_anything);
    size_waiting(c, Per::output_vertex, *item);
  }
  if (const LayoutItem* item = find(LayoutId::output_primitives)) {
    settle_count(c, all.output_primitives, *item, 1, most_of_anything);
    size_waiting(c, Per::output_primitive, *item);
  }
  if (const LayoutItem* item = find(LayoutId::stream)) {
    all.default_stream = item->value;
    all.has_streams |= item->value != 0;
  }
}

void assign_stream(Checker& c, ir::Value variable, const Qualifiers& qualifiers,
                   const std::vector<MemberDeclaration>& members) {
  if (!c.stage.is(in_geometry) || qualifiers.storage != Storage::out) return;
  const uint32_t stream = qualifiers.value_or(LayoutId::stream, c.primitives.default_stream);
  for (const MemberDeclaration& member : members) {
    if (member.qualifiers.value_or(LayoutId::stream, stream) == stream) continue;
    c.error(member.field.at, "a member's stream must be its block's, {}", stream);
  }
  c.primitives.has_streams |= stream != 0;
  c.primitives.streams.emplace_back(variable, stream);
}

void finish_primitives(Checker& c) {
  // A qualifier that seems to be missing may be one that had an error.
  if (c.context.diagnostics.failed()) return;
  const Primitives& all = c.primitives;
  const auto needed = [&](const std::optional<uint32_t>& setting, std::string_view what, std::string_view example) {
    if (!setting) c.error(c.version.location, "{} must declare {}, as in 'layout({};'", c.stage.phrase, what, example);
    return setting.value_or(0);
  };
  const auto add = [&](uint32_t mode) { c.add_mode(static_cast<spv::ExecutionMode>(mode)); };
  const auto add_count = [&](spv::ExecutionMode mode, uint32_t count) {
    c.module.header.modes.push_back({mode, {ir::literal(count)}});
  };
  if (c.stage.is(in_geometry | in_tess_evaluation)) add(needed(all.input, "its input primitive", "triangles) in"));
  if (c.stage.is(in_geometry)) add_count(spv::ExecutionModeInvocations, all.invocations.value_or(1));
  if (c.stage.is(in_geometry | in_mesh)) {
    add(needed(all.output, "its output primitive", c.stage.is(in_mesh) ? "triangles) out" : "triangle_strip) out"));
    add_count(spv::ExecutionModeOutputVertices,
              needed(all.output_vertices, "how many vertices it may give", "max_vertices = 3) out"));
  }
  if (c.stage.is(in_mesh)) {
    add_count(spv::ExecutionModeOutputPrimitivesEXT,
              needed(all.output_primitives, "how many primitives it may give", "max_primitives = 1) out"));
  }
  if (c.stage.is(in_tess_control)) {
    add_count(spv::ExecutionModeOutputVertices,
              needed(all.output_vertices, "the size of its patch", "vertices = 3) out"));
  }
  if (c.stage.is(in_tess_evaluation)) {
    add(all.spacing.value_or(spv::ExecutionModeSpacingEqual));
    add(all.order.value_or(spv::ExecutionModeVertexOrderCcw));
  }
  if (!all.has_streams) return;
  for (const auto& [variable, stream] : all.streams)
    c.module.decorate(variable, spv::DecorationStream, {ir::literal(stream)});
}

}  // namespace spvdsl::glsl::detail
