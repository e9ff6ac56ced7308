// The built-in arrays of blocks, which have an element for each vertex or primitive. They have the members that glslc
// gives them, since the blocks of neighbouring stages must agree.
#include <algorithm>

#include "check/declarations.hpp"
#include "spvdsl/ir/build/builtins.hpp"

namespace spvdsl::glsl::detail {
namespace {

struct VertexBlockRow {
  std::string_view name;
  std::string_view block;
  Storage storage;
  Stages stages;
  uint16_t traits = 0;
};

constexpr VertexBlockRow vertex_block_rows[] = {
    {"gl_in", "gl_PerVertex", Storage::in, in_geometry | in_tessellation},
    {"gl_out", "gl_PerVertex", Storage::out, in_tess_control},
    {"gl_MeshVerticesEXT", "gl_MeshPerVertexEXT", Storage::out, in_mesh},
    {"gl_MeshPrimitivesEXT", "gl_MeshPerPrimitiveEXT", Storage::out, in_mesh, trait_per_primitive},
};

struct MemberRow {
  std::string_view name;
  spv::BuiltIn which;
  uint16_t traits;  ///< Those of the blocks that have it.
  ir::Scalar scalar;
  uint32_t components = 1;
  const Since* since = &since::always;
  /// Not 0 for an array, whose size follows from its use.
  uint32_t most_elements = 0;
};

constexpr MemberRow member_rows[] = {
    {"gl_Position", spv::BuiltInPosition, 0, ir::Scalar::f32, 4},
    {"gl_PointSize", spv::BuiltInPointSize, 0, ir::Scalar::f32},
    {"gl_ClipDistance", spv::BuiltInClipDistance, 0, ir::Scalar::f32, 1, &since::clip_distance, 8},
    {"gl_CullDistance", spv::BuiltInCullDistance, 0, ir::Scalar::f32, 1, &since::cull_distance, 8},
    {"gl_PrimitiveID", spv::BuiltInPrimitiveId, trait_per_primitive, ir::Scalar::i32},
    {"gl_Layer", spv::BuiltInLayer, trait_per_primitive, ir::Scalar::i32},
    {"gl_ViewportIndex", spv::BuiltInViewportIndex, trait_per_primitive, ir::Scalar::i32},
    {"gl_CullPrimitiveEXT", spv::BuiltInCullPrimitiveEXT, trait_per_primitive, ir::Scalar::boolean},
    {"gl_PrimitiveShadingRateEXT", spv::BuiltInPrimitiveShadingRateKHR, trait_per_primitive, ir::Scalar::i32, 1,
     &since::shading_rate},
};

using VertexMembers = std::vector<MemberDeclaration>;

const MemberRow* find_member(const Checker& c, Name name) {
  const MemberRow* row = std::ranges::find(member_rows, c.text(name), &MemberRow::name);
  return row == std::end(member_rows) ? nullptr : row;
}

ir::TypeId member_type(Checker& c, const MemberRow& row) {
  const ir::TypeId scalar = ir::type_of(c.module, row.scalar);
  if (row.most_elements != 0) return c.module.runtime_array(scalar);
  return row.components == 1 ? scalar : c.module.vector(scalar, row.components);
}

VertexMembers default_members(Checker& c, const VertexBlockRow& block, Location at) {
  VertexMembers members;
  for (const MemberRow& row : member_rows) {
    if (row.traits != block.traits || !c.has(*row.since)) continue;
    members.push_back({{c.context.names.intern(row.name), at, member_type(c, row), Precision::high}, {}});
  }
  return members;
}

void check_vertex_member(Checker& c, const VertexBlockRow& block, const MemberDeclaration& member) {
  const Field& field = member.field;
  const MemberRow* row = find_member(c, field.name);
  if (row == nullptr || row->traits != block.traits) c.fail(field.at, "{} has no member '{}'", block.block, field.name);
  const ir::TypeId wanted = member_type(c, *row);
  const ir::Type given = c.module[field.type];
  if (field.type != wanted &&
      !(row->most_elements != 0 && given.is_array() && given.element == c.module[wanted].element)) {
    c.fail(field.at, "'{}' is of type {}, and cannot be given another", field.name, wanted);
  }
  if (given.is_array() && given.length > row->most_elements) {
    c.error(field.at, "'{}' can have at most {} elements", field.name, row->most_elements);
  }
  check_qualifiers(c, member.qualifiers,
                   {row->name, on_nothing, static_cast<uint16_t>(traits_of_varyings | trait_precise | block.traits)});
}

ir::TypeId define_vertex_block(Checker& c, const VertexBlockRow& block, VertexMembers members) {
  std::ranges::sort(members, {}, [&](const MemberDeclaration& member) { return find_member(c, member.field.name); });
  ir::Struct declaration{.name = c.module.add_text(block.block), .is_block = true};
  const bool is_output = block.storage == Storage::out;
  for (auto& [field, qualifiers] : members) {
    const MemberRow& row = *find_member(c, field.name);
    if (c.module[field.type].kind == ir::Kind::runtime_array) {
      field.deferred_id = c.deferred.open(1);
      c.deferred[field.deferred_id].most = row.most_elements;
      field.type = c.module.array(c.module[field.type].element, c.deferred[field.deferred_id].assumed);
    }
    declaration.members.push_back({field.type, c.module.add_text(row.name)});
    ir::Decorations& list = declaration.members.back().decorations;
    c.module.decorate(list, spv::DecorationBuiltIn, {ir::literal(row.which)});
    const bool is_invariant = is_output && (c.interface.all_invariant || (qualifiers.traits & trait_invariant) != 0);
    decorate_interpolation(c, list, static_cast<uint16_t>(block.traits | ir::bit_if(is_invariant, trait_invariant)));
  }
  const ir::TypeId type = c.module.structure(std::move(declaration));
  define_record(c, type, members, true);
  return type;
}

SymbolId declare_block_array(Checker& c, const VertexBlockRow& row, const Token& name, ir::TypeId array) {
  const Qualifiers qualifiers{.storage = row.storage, .traits = row.traits, .layout = {}, .storage_class = {}};
  Declarator instance{name, array, qualifiers};
  Symbol symbol{.name = name.name, .storage = row.storage};
  symbol.deferred_id = size_arrayed(c, instance, elements_per(c, qualifiers));
  symbol.type = instance.type;
  symbol.id =
      c.b.global(symbol.type, row.storage == Storage::in ? spv::StorageClassInput : spv::StorageClassOutput, row.name);
  note_precise(c, symbol.id, symbol.type, 0);
  return c.symbols.add_builtin(symbol);
}

// name dimensions
void redeclare_block(Checker& c, const VertexBlockRow& row, const Qualifiers& qualifiers, VertexMembers members,
                     Location at) {
  if (!c.at(TokenKind::identifier) || c.text(c.peek().name) != row.name) {
    c.fail(at, "this block must be redeclared as the array '{}[]'", row.name);
  }
  const Token name{.name = c.advance().name, .location = at};
  if (c.symbols.find(name.name))
    c.fail(name.location, "'{}' can be redeclared only once, and before it is used", row.name);
  check_qualifiers(c, qualifiers, {row.name, on_nothing, static_cast<uint16_t>(row.traits | trait_precise)});
  for (const MemberDeclaration& member : members) check_vertex_member(c, row, member);
  // A member may be listed without its extension, so long as it is not used.
  std::erase_if(members,
                [&](const MemberDeclaration& member) { return !c.has(*find_member(c, member.field.name)->since); });
  if (members.empty()) members = default_members(c, row, at);
  const ir::TypeId block = define_vertex_block(c, row, members);
  const ir::TypeId array = parse_dimensions(c, block);
  if (c.module[array].element != block) c.fail(name.location, "'{}' must be an array of one dimension", row.name);
  const SymbolId id = declare_block_array(c, row, name, array);
  if ((qualifiers.traits & trait_precise) != 0) c.precise.push_back(c.symbols[id].id);
}

}  // namespace

SymbolId declare_vertex_block(Checker& c, const Token& name) {
  const VertexBlockRow* row = std::ranges::find(vertex_block_rows, c.text(name.name), &VertexBlockRow::name);
  if (row == std::end(vertex_block_rows)) return {};
  if (!c.require(c.stage.is(in_mesh) ? since::meshes : since::always, row->stages, name.location, row->name))
    throw Recover{};
  const ir::TypeId block = define_vertex_block(c, *row, default_members(c, *row, name.location));
  return declare_block_array(c, *row, name, c.module.runtime_array(block));
}

bool parse_builtin_block(Checker& c, const Qualifiers& qualifiers, const Token& name) {
  const std::string_view text = c.text(name.name);
  if (std::ranges::count(vertex_block_rows, text, &VertexBlockRow::block) == 0) return false;
  const VertexMembers members = parse_members(c);
  const VertexBlockRow* row = std::ranges::find_if(vertex_block_rows, [&](const VertexBlockRow& each) {
    return each.block == text && each.storage == qualifiers.storage && c.stage.is(each.stages);
  });
  if (row != std::end(vertex_block_rows)) {
    redeclare_block(c, *row, qualifiers, members, name.location);
  } else if (text == "gl_PerVertex" && qualifiers.storage == Storage::out && c.stage.is(in_vertex_makers)) {
    redeclare_per_vertex(c, qualifiers, members);
  } else {
    c.fail(name.location, "{} has no '{}' block {}", c.stage.phrase, name_of(qualifiers.storage), text);
  }
  c.expect(TokenKind::semicolon);
  return true;
}

void require_vertex_member(Checker& c, const Token& field) {
  const MemberRow* row = find_member(c, field.name);
  if (row == nullptr) return;
  const bool is_optional = row->which == spv::BuiltInPointSize && !c.stage.is(in_mesh);
  const Since& point_size = c.stage.is(in_geometry) ? since::geometry_point_size : since::tessellation_point_size;
  if (!c.require(is_optional ? point_size : *row->since, in_any_stage, field.location, row->name)) throw Recover{};
}

void suggest_vertex_blocks(NearestName& nearest) {
  for (const VertexBlockRow& row : vertex_block_rows) nearest.consider(row.name);
}

}  // namespace spvdsl::glsl::detail
