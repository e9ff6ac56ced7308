// The grammar of declarations: telling their kinds apart.
#include "check/declarations.hpp"

#include "check/expressions.hpp"
#include "interface/heaps.hpp"

namespace spvdsl::glsl::detail {
namespace {

/// How far ahead the token after a type's `<...>` and `[...]` is.
uint32_t end_of_type(const Checker& c) {
  uint32_t ahead = 1;
  int depth = 0;
  for (bool in_angles = c.peek(1).kind == TokenKind::less;; ++ahead) {
    const TokenKind kind = c.peek(ahead).kind;
    if (kind == TokenKind::end || kind == TokenKind::semicolon) return ahead;
    if (depth == 0 && !in_angles && kind != TokenKind::left_bracket) return ahead;
    if (kind == TokenKind::left_bracket || kind == TokenKind::left_paren) ++depth;
    if (kind == TokenKind::right_bracket || kind == TokenKind::right_paren) --depth;
    if (depth == 0 && kind == TokenKind::greater) in_angles = false;
  }
}

void make_specializable(Checker& c, const Qualifiers& qualifiers, const Token& name, SymbolId id) {
  Symbol& symbol = c.symbols[id];
  if (symbol.at != Location::none || !c.module.is_constant(symbol.id) || symbol.used) {
    c.fail(name.location, "only a built-in constant that is not yet used can be given a constant_id afterwards");
  }
  symbol.id = specialization_constant(c, qualifiers, name, symbol.id);
}

// qualifiers name ("," name)* ";"
void requalify(Checker& c, const Qualifiers& qualifiers) {
  check_qualifiers(c, qualifiers,
                   {"a variable that is already declared", on_constant, trait_invariant | trait_precise});
  do {
    const Token& name = c.expect_name();
    if (qualifiers.storage != Storage::none || qualifiers.precision != Precision::none) {
      c.fail(name.location, "'{}' needs a type", name.name);
    }
    SymbolId id = c.symbols.find(name.name);
    if (!id) id = declare_builtin(c, name);
    if (!id) fail_undeclared(c, name, "identifier");
    const Symbol symbol = c.symbols[id];
    if (symbol.kind > Symbol::Kind::value) c.fail(name.location, "'{}' is not a variable", name.name);
    if (qualifiers.find(LayoutId::constant_id) != nullptr) make_specializable(c, qualifiers, name, id);
    if (qualifiers.traits != 0 && symbol.used)
      c.error(name.location, "'{}' cannot be qualified after it is used", name.name);
    if ((qualifiers.traits & trait_precise) != 0) c.precise.push_back(symbol.id);
    if ((qualifiers.traits & trait_invariant) == 0) continue;
    if (!c.symbols.at_global_scope()) c.fail(name.location, "'invariant' belongs at global scope");
    check_invariant(c, symbol.storage, name.location);
    ir::Decorations& list = symbol.member == no_member
                                ? c.module.details(symbol.id).decorations
                                : c.module.member(c.module.type_of(symbol.id).element, symbol.member).decorations;
    decorate_interpolation(c, list, trait_invariant);
  } while (c.accept(TokenKind::comma));
  c.expect(TokenKind::semicolon);
}

/// The declarations that have no type. False if this is none of them.
bool parse_untyped(Checker& c, const Qualifiers& qualifiers) {
  const bool is_name = c.at(TokenKind::identifier) && c.word() == Word::none;
  const TokenKind next = c.peek(1).kind;
  if (c.at(TokenKind::semicolon)) {
    declare_defaults(c, qualifiers);
    c.advance();
  } else if (is_name && next == TokenKind::left_brace && concerns_heap(qualifiers)) {
    parse_heap_block(c, qualifiers, c.advance());
  } else if (is_name && next == TokenKind::left_brace) {
    parse_block(c, qualifiers);
  } else if (is_name && next == TokenKind::semicolon && qualifiers.find(LayoutId::buffer_reference) != nullptr) {
    declare_reference_ahead(c, qualifiers, c.advance());
    c.advance();
  } else if (is_name && (next == TokenKind::semicolon || next == TokenKind::comma) && !starts_type(c)) {
    requalify(c, qualifiers);
  } else {
    return false;
  }
  return true;
}

}  // namespace

SamplerKind sampler_ahead(const Checker& c) {
  if (c.word() != Word::opaque_type || c.info(c.peek().name).keyword.data != spv::OpTypeSampler)
    return SamplerKind::unknown;
  return c.text(c.peek().name) == "sampler" ? SamplerKind::plain : SamplerKind::shadow;
}

bool starts_declaration(Checker& c) {
  if (!c.at(TokenKind::identifier)) return false;
  const Word word = c.word();
  if (starts_qualifier(c) || word == Word::precision || word == Word::structure || word == Word::spirv_type)
    return true;
  if (starts_type(c)) return c.peek(end_of_type(c)).kind != TokenKind::left_paren;
  // Two names in a row can only be a declaration with a mistaken type.
  return word == Word::none && c.peek(1).kind == TokenKind::identifier;
}

// attributes? qualifiers? (untyped | type (";" | name function | declarator ("," declarator)* ";"))
void parse_declaration(Checker& c) {
  if (c.word() == Word::precision) return parse_default_precision(c);
  if (c.word() == Word::spirv_execution_mode) return parse_spirv_execution_mode(c);
  Attributes attributes;
  if (starts_attributes(c)) parse_attributes(c, attributes);
  const Qualifiers qualifiers = parse_qualifiers(c);
  if (qualifiers.at != Location::none && parse_untyped(c, qualifiers)) return;
  const SamplerKind sampler = sampler_ahead(c);
  const ir::TypeId base = parse_type(c);
  if (c.accept(TokenKind::semicolon)) return;
  if (c.peek(1).kind == TokenKind::left_paren)
    return parse_function(c, {c.expect_name(), base, qualifiers}, attributes);
  if (attributes.at != Location::none) c.error(attributes.at, "attributes do not apply to a variable");
  // A declaration may begin without a name, as in `int, x;`.
  c.accept(TokenKind::comma);
  do {
    const Token& name = c.expect_name();
    const SymbolId id = declare_variable(c, {name, parse_dimensions(c, base), qualifiers});
    c.symbols[id].sampler = sampler;
  } while (c.accept(TokenKind::comma));
  c.expect(TokenKind::semicolon);
}

Expr parse_condition_declaration(Checker& c) {
  const Qualifiers qualifiers = parse_qualifiers(c);
  const ir::TypeId type = parse_type(c);
  const Token& name = c.expect_name();
  if (!c.at(TokenKind::equal)) c.fail_expected("'='");
  return symbol_expr(c, declare_variable(c, {name, type, qualifiers}), name.location);
}

}  // namespace spvdsl::glsl::detail
