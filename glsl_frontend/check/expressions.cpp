// The expression grammar, by recursive descent and precedence climbing.
#include "check/expressions.hpp"

#include "check/declarations.hpp"
#include "source/literals.hpp"
#include "spvdsl/ir/build/builtins.hpp"

namespace spvdsl::glsl::detail {
namespace {

using Arguments = ir::SmallList<Expr, 4>;

constexpr int shift_precedence = 9;

/// 0 for what is no binary operator.
constexpr int precedence_of(TokenKind kind) {
  using enum TokenKind;
  switch (kind) {
    case pipe_pipe: return 1;
    case caret_caret: return 2;
    case amp_amp: return 3;
    case pipe: return 4;
    case caret: return 5;
    case amp: return 6;
    case equal_equal:
    case bang_equal: return 7;
    case less:
    case greater:
    case less_equal:
    case greater_equal: return 8;
    case shift_left:
    case shift_right: return shift_precedence;
    case plus:
    case minus: return 10;
    case star:
    case slash:
    case percent: return 11;
    default: return 0;
  }
}

ir::Value read_literal(Checker& c, const Token& token) {
  struct Row {
    ir::Scalar scalar;
    const Since* since;
  };
  using ir::Scalar;
  // The integers, in NumberKind's order.
  static constexpr Row rows[] = {
      {Scalar::i32, &since::always},           {Scalar::u32, &since::always}, {Scalar::i16, &since::int16_arithmetic},
      {Scalar::u16, &since::int16_arithmetic}, {Scalar::i64, &since::int64},  {Scalar::u64, &since::int64}};
  const Number number = read_number(c.text(token.name));
  if (number.fault != nullptr) c.fail(token.location, "'{}' {}", token.name, number.fault);
  const Row row = number.is_float() ? Row{ir::scalar_of(number.format), &since::values_of(number.format)}
                                    : rows[static_cast<size_t>(number.kind)];
  c.require(*row.since, in_any_stage, token.location, c.text(token.name));
  const ir::TypeId type = ir::type_of(c.module, row.scalar);
  if (!number.is_float()) return c.module.constant(type, number.bits);
  if (type == ir::float_type && !number.has_suffix) c.info(token.name).unrounded = number.real;
  return c.module.number(type, for_rounding_to(c.module[type].format, number.real, c.text(token.name)));
}

Expr literal_expr(Checker& c, const Token& token) {
  uint32_t& cached = c.info(token.name).cached;
  if (cached == 0) cached = read_literal(c, token).index;
  Expr e = value_expr(c, ir::Value{cached}, token.location);
  e.unrounded = c.info(token.name).unrounded;
  return e;
}

// "(" ("void" | assignment ("," assignment)*)? ")"
void parse_arguments(Checker& c, Arguments& arguments) {
  c.expect(TokenKind::left_paren);
  if (c.word() == Word::void_type && c.peek(1).kind == TokenKind::right_paren) c.advance();
  if (c.accept(TokenKind::right_paren)) return;
  // Only the chosen overload says whether an argument is read. So each argument remembers the point at which to load
  // it, in case a later one has side effects.
  size_t overtaken = 0;
  do {
    const uint32_t effects = c.effects;
    Expr argument = parse_assignment(c);
    if (c.effects != effects) overtaken = arguments.size();
    argument.read_at = c.b.cursor;
    arguments.push_back(argument);
  } while (c.accept(TokenKind::comma));
  c.expect(TokenKind::right_paren);
  for (size_t i = overtaken; i < arguments.size(); ++i) arguments[i].read_at = {};
}

Expr parse_call(Checker& c, const Token& name, ir::TypeId constructed) {
  Arguments arguments;
  parse_arguments(c, arguments);
  const Call call{c.text(name.name), name.location, {arguments.data(), arguments.size()}};
  return constructed ? construct(c, constructed, call) : call_function(c, name, call);
}

// "nonuniformEXT" "(" assignment ")"
Expr parse_non_uniform(Checker& c) {
  c.advance();
  c.expect(TokenKind::left_paren);
  Expr e = parse_assignment(c);
  c.expect(TokenKind::right_paren);
  e.non_uniform = true;
  if (e.is_lvalue() && (is_handle(c.module, e.type) || c.module[e.type].kind == ir::Kind::structure)) {
    if (c.module[e.id].op() == spv::OpAccessChain) c.module.edit(e.id).marks |= ir::mark_non_uniform;
    return e;
  }
  e = loaded(c, e);
  mark(c, e);
  return e;
}

Expr parse_name(Checker& c) {
  const Token& name = c.advance();
  if (c.at(TokenKind::left_paren)) return parse_call(c, name, {});
  SymbolId id = c.symbols.find(name.name);
  if (!id) id = declare_builtin(c, name);
  if (!id) fail_undeclared(c, name, "identifier");
  switch (c.symbols[id].kind) {
    case Symbol::Kind::functions: return {.at = name.location, .category = Expr::Category::function, .symbol = id};
    case Symbol::Kind::block_name: c.fail(name.location, "'{}' names a block, not a variable", name.name);
    default: return symbol_expr(c, id, name.location);
  }
}

// name | literal | "(" expression ")" | (name | type) arguments
Expr parse_primary(Checker& c) {
  const Token& token = c.peek();
  if (token.kind == TokenKind::number) return literal_expr(c, c.advance());
  if (token.kind == TokenKind::string) {
    return {.id = {index_of(c.advance().name)}, .at = token.location, .category = Expr::Category::string};
  }
  if (c.accept(TokenKind::left_paren)) {
    const Expr inner = parse_expression(c);
    c.expect(TokenKind::right_paren);
    return inner;
  }
  if (token.kind != TokenKind::identifier) c.fail_expected("an expression");
  if (starts_type(c)) return parse_call(c, token, parse_type(c));
  const NameInfo& info = c.info(token.name);
  if (info.word == Word::none) return parse_name(c);
  if (info.word == Word::trait && info.keyword.data == trait_non_uniform) return parse_non_uniform(c);
  if (!c.accept(Word::truth)) c.fail_expected("an expression");
  return value_expr(c, c.module.boolean(info.keyword.data != 0), token.location);
}

// primary ("[" expression "]" | "." name ("(" ")")? | "++" | "--")*
Expr parse_postfix(Checker& c) {
  c.check_size();
  Expr e = parse_primary(c);
  for (;;) {
    if (c.accept(TokenKind::left_bracket)) {
      // A reference is a value, and is read before its index is evaluated.
      if (c.module[e.type].is_address()) e = loaded(c, e);
      e = subscript(c, e, parse_expression(c));
      c.expect(TokenKind::right_bracket);
    } else if (c.accept(TokenKind::dot)) {
      const Token& field = c.expect_name();
      const bool is_call = c.accept(TokenKind::left_paren);
      if (is_call) c.expect(TokenKind::right_paren);
      e = is_call ? call_method(c, e, field) : select_field(c, e, field);
    } else if (c.at(TokenKind::plus_plus) || c.at(TokenKind::minus_minus)) {
      e = increment(c, c.advance(), e, true);
    } else {
      return e;
    }
  }
}

// ("+" | "-" | "!" | "~" | "++" | "--")* postfix
Expr parse_unary(Checker& c) {
  using enum TokenKind;
  const TokenKind kind = c.peek().kind;
  const bool steps = kind == plus_plus || kind == minus_minus;
  if (!steps && kind != plus && kind != minus && kind != bang && kind != tilde) return parse_postfix(c);
  const Checker::Nested nested(c);
  const Token& op = c.advance();
  const Expr operand = parse_unary(c);
  return steps ? increment(c, op, operand, false) : unary_operation(c, op, operand);
}

template <class Parse>
Arm parse_arm(Checker& c, Parse&& parse) {
  Arm arm{.region = c.module.add_region()};
  c.b.inside(arm.region, [&] {
    arm.result = parse();
    if (arm.result.category != Expr::Category::value) arm.result = loaded(c, arm.result);
  });
  return arm;
}

/// Continues `left` with the operators of at least this precedence.
void parse_operators(Checker& c, Expr& left, int least) {
  for (int precedence = 0; (precedence = precedence_of(c.peek().kind)) >= least;) {
    const Token& op = c.advance();
    const auto parse_right = [&] {
      Expr right = parse_unary(c);
      if (precedence_of(c.peek().kind) > precedence) {
        const Checker::Nested nested(c);
        parse_operators(c, right, precedence + 1);
      }
      return right;
    };
    if (op.kind == TokenKind::amp_amp || op.kind == TokenKind::pipe_pipe) {
      const ir::Value first = condition_of(c, left);
      left = logical_operation(c, op, first, parse_arm(c, parse_right));
    } else {
      left = loaded(c, left);
      left = binary_operation(c, op.kind, op.location, left, parse_right());
    }
  }
}

// "?" expression ":" assignment
Expr parse_choice(Checker& c, const Expr& test) {
  const Location at = c.advance().location;
  const ir::Value condition = condition_of(c, test);
  const Arm yes = parse_arm(c, [&] { return parse_expression(c); });
  c.expect(TokenKind::colon);
  return conditional_operation(c, at, condition, yes, parse_arm(c, [&] { return parse_assignment(c); }));
}

}  // namespace

Expr parse_type_argument(Checker& c) {
  const Checker::Nested nested(c);
  Expr e = parse_unary(c);
  parse_operators(c, e, shift_precedence);
  return e;
}

// unary (binary-operator unary)* choice?
Expr parse_conditional(Checker& c) {
  const Checker::Nested nested(c);
  Expr e = parse_unary(c);
  if (precedence_of(c.peek().kind) > 0) parse_operators(c, e, 1);
  if (c.at(TokenKind::question)) e = parse_choice(c, e);
  return e;
}

// conditional (assignment-operator assignment)?
Expr parse_assignment(Checker& c) {
  Expr e = parse_conditional(c);
  if (c.peek().kind >= TokenKind::equal && c.peek().kind <= TokenKind::shift_right_equal) {
    const Checker::Nested nested(c);
    const Token& op = c.advance();
    e = assignment(c, op, e, parse_assignment(c));
  }
  return e;
}

// assignment ("," assignment)*
Expr parse_expression(Checker& c) {
  Expr e = parse_assignment(c);
  while (c.accept(TokenKind::comma)) {
    discard(c, e);
    e = parse_assignment(c);
    if (e.is_lvalue()) e = loaded(c, e);
    // A sequence is never a constant expression.
    if (e.type != ir::void_type && c.module.is_static(e.id)) e = value_expr(c, as_run_time(c, e.id), e.at);
  }
  return e;
}

ir::Value condition_of(Checker& c, const Expr& e) { return value_as(c, e, ir::bool_type, "a condition"); }

void discard(Checker& c, const Expr& e) {
  const bool is_read = e.is_lvalue() ? (access_of(c, e) & ir::access_volatile) != 0 && is_basic(c.module[e.type])
                                     : e.category == Expr::Category::function;
  if (is_read) value_of(c, e);
}

void fail_undeclared(Checker& c, const Token& token, std::string_view kind) {
  const NameInfo& info = c.info(token.name);
  if (info.in_skipped_statement) throw Recover{};
  if (info.keyword.word != Word::none) {
    c.require(*info.keyword.since, in_any_stage, token.location, c.text(token.name));
    throw Recover{};
  }
  NearestName nearest(c.text(token.name));
  for (uint32_t i = 1; i < c.name_count(); ++i) {
    if (c.symbols.find(static_cast<Name>(i))) nearest.consider(c.text(static_cast<Name>(i)));
  }
  suggest_keywords(nearest);
  suggest_builtin_functions(nearest);
  suggest_builtin_variables(nearest);
  const auto report = c.error(token.location, "undeclared {} '{}'", kind, token.name);
  if (!nearest.best().empty()) report.note(Location::none, "did you mean '{}'?", nearest.best());
  throw Recover{};
}

}  // namespace spvdsl::glsl::detail
