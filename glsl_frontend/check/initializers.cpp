// Initializers: an expression, or a list in braces.
#include "check/declarations.hpp"
#include "check/expressions.hpp"

namespace spvdsl::glsl::detail {
namespace {

// "{" initializer ("," initializer)* ","? "}"
Expr parse_list(Checker& c, ir::TypeId type) {
  const Checker::Nested nested(c);
  const Location at = c.advance().location;
  c.require(since::pack420, at, "an initializer list");
  const ir::Type shape = c.module[type];
  const bool has_parts = shape.kind >= ir::Kind::vector && shape.kind <= ir::Kind::structure;
  if (!has_parts || shape.extent) c.fail(at, "a {} cannot be initialized from a list", type);
  const bool is_open = shape.kind == ir::Kind::runtime_array;
  ir::TypeId element = shape.element;
  ir::SmallList<ir::Value, 16> parts;
  do {
    if (!parts.empty() && c.at(TokenKind::right_brace)) break;
    if (!is_open && parts.size() == shape.length) c.fail(c.here(), "too many initializers for a {}", type);
    if (shape.kind == ir::Kind::structure) element = c.module.part_type(type, static_cast<uint32_t>(parts.size()));
    const Expr part = parse_initializer(c, element);
    element = part.type;
    parts.push_back(part.id);
  } while (c.accept(TokenKind::comma));
  const Location end = c.expect(TokenKind::right_brace).location;
  if (parts.size() < shape.length)
    c.fail(end, "a {} needs {} initializers, but has {}", type, shape.length, parts.size());
  if (shape.is_array()) type = array_of(c, element, c.module.u32(static_cast<uint32_t>(parts.size())), at);
  return value_expr(c, c.b.construct(type, parts), at);
}

}  // namespace

Expr parse_initializer(Checker& c, ir::TypeId type) {
  if (c.at(TokenKind::left_brace)) return parse_list(c, type);
  const Expr e = parse_assignment(c);
  Expr result = value_expr(c, value_as(c, e, take_sizes(c, type, e.type), "the initializer"), e.at);
  if (result.type == e.type) result.unrounded = e.unrounded;
  return result;
}

ir::TypeId take_sizes(Checker& c, ir::TypeId type, ir::TypeId sized) {
  if (!is_unsized(c.module, type) || c.module[sized].kind != ir::Kind::array) return type;
  const ir::TypeId element = take_sizes(c, c.module[type].element, c.module[sized].element);
  return c.module.array(element, c.module.length_of(c.module[type].kind == ir::Kind::array ? type : sized));
}

}  // namespace spvdsl::glsl::detail
