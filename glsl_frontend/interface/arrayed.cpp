// Inputs and outputs that have an array element for each vertex or primitive, and take their size from the stage.
#include "check/declarations.hpp"

namespace spvdsl::glsl::detail {
namespace {

constexpr uint32_t most_patch_vertices = 32;
constexpr uint32_t vertices_of_triangle = 3;

struct ElementCount {
  std::optional<uint32_t> number;
  std::string_view source;
};

ElementCount element_count(const Checker& c, Per per) {
  switch (per) {
    case Per::primitive_vertex: return {c.primitives.input_vertices, "the input primitive"};
    case Per::output_vertex: return {c.primitives.output_vertices, c.stage.is(in_mesh) ? "max_vertices" : "'vertices'"};
    case Per::output_primitive: return {c.primitives.output_primitives, "max_primitives"};
    default: return {most_patch_vertices, "gl_MaxPatchVertices"};
  }
}

void check_element_count(Checker& c, Name name, ir::TypeId array, const ElementCount& count, Location at) {
  const int64_t length = c.module.integer_of(c.module.default_of(c.module.length_of(array)));
  if (length == count.number) return;
  c.error(at, "'{}' has {} elements, but {} asks for {}", name, length, count.source, count.number.value_or(0));
}

}  // namespace

Per elements_per(const Checker& c, const Qualifiers& qualifiers) {
  if ((qualifiers.traits & trait_patch) != 0) return Per::nothing;
  if (qualifiers.storage == Storage::in) return c.stage.inputs_per;
  if (qualifiers.storage != Storage::out) return Per::nothing;
  return c.stage.is(in_mesh) && (qualifiers.traits & trait_per_primitive) != 0 ? Per::output_primitive
                                                                               : c.stage.outputs_per;
}

DeferredId size_arrayed(Checker& c, Declarator& declarator, Per per) {
  const Token& name = declarator.name;
  const ir::Type type = c.module[declarator.type];
  if (!type.is_array()) {
    c.fail(name.location, "this {} of {} must be an array, with an element for each {}",
           declarator.qualifiers.storage == Storage::in ? "input" : "output", c.stage.phrase,
           per == Per::output_primitive ? "primitive" : "vertex");
  }
  if (has_unsized_element(c.module, declarator.type))
    c.fail(name.location, "only an array's outermost size can be left out");
  const ElementCount count = element_count(c, per);
  if (!count.number) c.primitives.waiting.push_back({name.name, per});
  if (type.kind == ir::Kind::array) {
    if (count.number) check_element_count(c, name.name, declarator.type, count, name.location);
    return {};
  }
  const DeferredId deferred_id = count.number ? DeferredId{} : c.deferred.open(1);
  const uint32_t length = count.number ? *count.number : c.deferred[deferred_id].assumed;
  declarator.type = array_of(c, type.element, c.module.u32(length), name.location);
  return deferred_id;
}

DeferredId size_declared(Checker& c, Declarator& declarator, Unsized kind) {
  if (const Per per = elements_per(c, declarator.qualifiers); per != Per::nothing)
    return size_arrayed(c, declarator, per);
  const ir::Type type = c.module[declarator.type];
  if ((declarator.qualifiers.traits & trait_per_vertex) != 0 && type.kind == ir::Kind::runtime_array) {
    declarator.type = c.module.array(type.element, vertices_of_triangle);
  }
  return assume_size(c, declarator.type, declarator.name.location, kind);
}

void size_waiting(Checker& c, Per per, const LayoutItem& item) {
  const ElementCount count = element_count(c, per);
  for (Primitives::Waiting& waiting : c.primitives.waiting) {
    if (waiting.per != per) continue;
    waiting.per = Per::nothing;
    // Its declaration may have failed.
    const SymbolId id = c.symbols.find(waiting.name);
    if (!id || c.symbols[id].kind != Symbol::Kind::variable || c.module[c.symbols[id].type].kind != ir::Kind::array)
      continue;
    const Symbol symbol = c.symbols[id];
    if (symbol.deferred_id && symbol.member == no_member) {
      resize(c, id, array_of(c, c.module[symbol.type].element, c.module.u32(count.number.value_or(1)), item.at),
             item.at);
    } else {
      check_element_count(c, symbol.name, symbol.type, count, item.at);
    }
  }
}

void check_own_vertex(Checker& c, const Expr& e) {
  ir::Value root = e.id;
  ir::Value vertex;
  for (; c.module[root].op() == spv::OpAccessChain; root = ir::input(c.module, root, ir::Role::pointer)) {
    vertex = ir::input(c.module, root, ir::Role::index);
  }
  const auto decoration = [&](ir::Value of, spv::Decoration kind) {
    return c.module.find_decoration(c.module.details(of).decorations, kind);
  };
  if (!vertex || c.module.type_of(root).storage != spv::StorageClassOutput || decoration(root, spv::DecorationPatch))
    return;
  const ir::TypeId element = ir::innermost(c.module, c.module.type_of(root).element);
  if (c.module[element].kind == ir::Kind::structure &&
      c.module.find_decoration(c.module.member(element, 0).decorations, spv::DecorationPatch))
    return;
  if (c.module[vertex].op() == spv::OpLoad &&
      decoration(ir::input(c.module, vertex, ir::Role::pointer), spv::DecorationBuiltIn) ==
          uint32_t{spv::BuiltInInvocationId}) {
    return;
  }
  c.fail(e.at, "an invocation writes only its own vertex, so the index of '{}' must be gl_InvocationID",
         c.symbols[e.symbol].name);
}

}  // namespace spvdsl::glsl::detail
