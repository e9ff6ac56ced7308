// Statements. Each is a unit of recovery: a mistake in one does not stop the next from being checked.
#include <algorithm>

#include "check/declarations.hpp"
#include "check/expressions.hpp"
#include "source/limits.hpp"

namespace spvdsl::glsl::detail {
namespace {

// With what expressions add, this stays within SPIR-V's limit of 1023.
constexpr uint32_t most_constructs = 1020 - Checker::nesting_limit;
constexpr size_t most_labels = 16383;  // SPIR-V's own limit.

void parse_statement(Checker& c);

void enter_construct(Checker& c) {
  if (++c.enclosing.constructs <= most_constructs) return;
  c.error(c.here(), "control flow nests too deeply: the limit is {} levels, each 'else if' being one", most_constructs);
  throw limits::Abandoned{};
}

/// A mistake inside the parentheses leaves the statement's body to be checked.
template <class Parse>
void parse_parenthesized(Checker& c, Parse&& parse) {
  const Token& open = c.expect(TokenKind::left_paren);
  if (!c.attempt([&] { parse(), c.expect(TokenKind::right_paren); })) c.skip_parentheses(open);
}

void parse_scoped(Checker& c, ir::RegionId region) {
  const Checker::Scope scope(c);
  c.b.inside(region, [&] { parse_statement(c); });
}

// "if" "(" expression ")" statement ("else" statement)?
// A chain of `else if` is read in a loop, since generated code has long ones.
void parse_if(Checker& c, uint32_t control) {
  ir::Cursor after;
  for (;; control = 0) {
    enter_construct(c);
    c.set_place(c.advance().location);
    ir::Value condition = c.module.boolean(true);
    parse_parenthesized(c, [&] { condition = condition_of(c, parse_expression(c)); });
    const ir::Branch branch = c.b.branch(condition, control);
    if (!after.region) after = c.b.cursor;
    parse_scoped(c, branch.then);
    if (!c.accept(Word::else_)) break;
    if (c.word() != Word::if_) {
      parse_scoped(c, branch.otherwise);
      break;
    }
    c.b.cursor = c.b.end_of(branch.otherwise);
  }
  c.b.cursor = after;
}

// expression | type name "=" initializer
void parse_loop_test(Checker& c, ir::RegionId region, ir::RegionId body) {
  c.b.inside(region, [&] {
    c.set_place(c.here());
    c.b.leave_unless(condition_of(c, starts_declaration(c) ? parse_condition_declaration(c) : parse_expression(c)),
                     body);
  });
}

/// Braces around the body of `for` and `while` open no scope beyond the loop's own.
void parse_loop_body(Checker& c, const ir::Loop& loop, bool shares_scope) {
  enter_construct(c);
  c.enclosing.breakable = c.enclosing.loop = loop.body;
  if (!shares_scope || !c.at(TokenKind::left_brace)) return parse_scoped(c, loop.body);
  c.b.inside(loop.body, [&] { parse_statement_list(c); });
}

void parse_simple_statement(Checker& c) {
  if (c.accept(TokenKind::semicolon)) return;
  if (starts_declaration(c)) return parse_declaration(c);
  discard(c, parse_expression(c));
  c.expect(TokenKind::semicolon);
}

// "for" "(" simple-statement test? ";" expression? ")" statement
void parse_for(Checker& c, const Attributes& attributes) {
  c.advance();
  const Checker::Scope scope(c);
  ir::Loop loop;
  parse_parenthesized(c, [&] {
    parse_simple_statement(c);
    loop = c.b.loop(loop_control(attributes));
    if (!c.at(TokenKind::semicolon)) parse_loop_test(c, loop.body, loop.body);
    c.expect(TokenKind::semicolon);
    if (!c.at(TokenKind::right_paren)) c.b.inside(loop.continuing, [&] { discard(c, parse_expression(c)); });
  });
  parse_loop_body(c, loop.body ? loop : c.b.loop(), true);
}

// "while" "(" test ")" statement
void parse_while(Checker& c, const Attributes& attributes) {
  c.advance();
  const Checker::Scope scope(c);
  const ir::Loop loop = c.b.loop(loop_control(attributes));
  parse_parenthesized(c, [&] { parse_loop_test(c, loop.body, loop.body); });
  parse_loop_body(c, loop, true);
}

// "do" statement "while" "(" expression ")" ";"
void parse_do(Checker& c, const Attributes& attributes) {
  c.advance();
  const ir::Loop loop = c.b.loop(loop_control(attributes));
  parse_loop_body(c, loop, false);
  if (!c.accept(Word::while_)) c.fail_expected("'while'");
  const Checker::Scope scope(c);
  parse_parenthesized(c, [&] { parse_loop_test(c, loop.continuing, loop.body); });
  c.expect(TokenKind::semicolon);
}

/// Whether a declaration follows that does nothing when it is reached, and so may stand before a switch's first label.
bool starts_bare_declaration(Checker& c) {
  if (!starts_declaration(c)) return false;
  if (c.text(c.peek().name) == "const") return true;
  uint32_t ahead = 0;
  for (TokenKind kind{}; (kind = c.peek(ahead).kind) != TokenKind::semicolon; ++ahead) {
    if (kind == TokenKind::equal || kind == TokenKind::end) return false;
  }
  return true;
}

struct Switch {
  ir::TypeId type = ir::int_type;
  ir::RegionId cases{};
  bool has_default = false;
  std::vector<std::pair<uint32_t, Location>> labels{};
};

ir::Value parse_label(Checker& c, Switch& state) {
  const Expr e = parse_expression(c);
  const int64_t number = constant_integer(c, e, "a case label");
  if (c.module[e.type].bits > 32) c.fail(e.at, "a case label cannot be of type {}", e.type);
  if (state.labels.size() == most_labels) c.fail(e.at, "too many case labels: the limit is {}", most_labels);
  state.labels.emplace_back(static_cast<uint32_t>(number), e.at);
  return c.module.constant(state.type, static_cast<uint32_t>(number));
}

// (("case" expression | "default") ":")+
void parse_labels(Checker& c, Switch& state) {
  ir::SmallList<ir::Value> labels;
  bool is_default = false;
  while (c.word() == Word::case_ || c.word() == Word::default_) {
    const Location at = c.here();
    if (c.accept(Word::default_)) {
      if (std::exchange(state.has_default, true)) c.fail(at, "this switch already has a default");
      is_default = true;
    } else {
      c.advance();
      labels.push_back(parse_label(c, state));
    }
    c.expect(TokenKind::colon);
  }
  if (c.at(TokenKind::right_brace)) {
    constexpr std::string_view fault = "a statement must follow the last label of a switch";
    const bool is_tolerated = c.version.number == (c.version.es ? 310 : 440) || c.version.number == 450;
    is_tolerated ? c.warn(c.here(), fault) : void(c.error(c.here(), fault));
  }
  c.b.cursor = c.b.end_of(c.b.add_case(state.cases, labels, is_default));
}

// "switch" "(" expression ")" "{" (labels | statement)* "}"
void parse_switch(Checker& c, uint32_t control) {
  enter_construct(c);
  c.advance();
  Switch state;
  ir::Value selector = c.module.i32(0);
  parse_parenthesized(c, [&] {
    const Expr e = parse_expression(c);
    const bool is_narrow = is_integer(c.module[e.type]) && c.module[e.type].bits < 32;
    selector = value_as(
        c, e, e.type == ir::uint_type || (is_narrow && !c.module[e.type].is_signed) ? ir::uint_type : ir::int_type,
        "the value of a switch");
  });
  state.type = c.module.type_id(selector);
  c.expect(TokenKind::left_brace);
  const Checker::Scope scope(c);
  while (starts_bare_declaration(c)) parse_statement(c);
  state.cases = c.enclosing.breakable = c.b.switch_on(selector, control);
  c.enclosing.switch_scope = c.symbols.depth();
  const ir::Cursor after = c.b.cursor;
  if (c.word() != Word::case_ && c.word() != Word::default_ && !c.at(TokenKind::right_brace)) {
    c.error(c.here(), "a switch begins with a case or default label");
  }
  while (!c.at(TokenKind::right_brace) && !c.at(TokenKind::end)) {
    const Token& start = c.peek();
    if (c.word() != Word::case_ && c.word() != Word::default_) {
      parse_statement(c);
    } else if (!c.attempt([&] { parse_labels(c, state); })) {
      c.skip_statement(start);
    }
  }
  c.b.cursor = after;
  std::ranges::sort(state.labels);
  for (size_t i = 1; i < state.labels.size(); ++i) {
    if (state.labels[i].first == state.labels[i - 1].first) {
      c.error(state.labels[i].second, "this switch already has this label").note(state.labels[i - 1].second, "here");
    }
  }
  c.expect(TokenKind::right_brace);
}

// "return" expression?
void parse_return(Checker& c) {
  const Location at = c.advance().location;
  const ir::TypeId result = c.functions[c.enclosing.function].result;
  const Name name = c.functions[c.enclosing.function].name;
  c.enclosing.has_returned = true;
  if (c.at(TokenKind::semicolon) != (result == ir::void_type)) {
    c.fail(at, result == ir::void_type ? "'{}' is {}, so it returns no value" : "'{}' must return a value of type {}",
           name, result);
  }
  if (result == ir::void_type) return c.b.return_();
  const ir::Value value = value_as(c, parse_expression(c), result, "the value returned");
  if (c.functions[c.enclosing.function].precise) c.precise.push_back(value);
  c.b.return_(value);
}

// ("break" | "continue" | return | "discard" | "demote" | "terminateInvocation" | "ignoreIntersectionEXT"
//  | "terminateRayEXT") ";"
void parse_jump(Checker& c) {
  const Token& token = c.peek();
  if (c.word() == Word::return_) {
    parse_return(c);
  } else if (c.accept(Word::break_)) {
    if (!c.enclosing.breakable) c.fail(token.location, "'break' belongs in a loop or a switch");
    c.b.leave(c.enclosing.breakable);
  } else if (c.accept(Word::continue_)) {
    if (!c.enclosing.loop) c.fail(token.location, "'continue' belongs in a loop");
    c.b.repeat(c.enclosing.loop);
  } else {
    const auto op = static_cast<spv::Op>(c.info(c.advance().name).keyword.data);
    const bool of_rays = op == spv::OpIgnoreIntersectionKHR || op == spv::OpTerminateRayKHR;
    c.require(since::always, of_rays ? in_any_hit : in_fragment, token.location, c.text(token.name));
    c.b.emit(op, {}, {});
  }
  c.expect(TokenKind::semicolon);
}

void dispatch(Checker& c) {
  Attributes attributes;
  if (starts_attributes(c)) parse_attributes(c, attributes);
  switch (c.word()) {
    case Word::if_: return parse_if(c, attributes.selection);
    case Word::switch_: return parse_switch(c, attributes.selection);
    case Word::for_: return parse_for(c, attributes);
    case Word::while_: return parse_while(c, attributes);
    case Word::do_: return parse_do(c, attributes);
    default: break;
  }
  if (attributes.at != Location::none) c.fail(attributes.at, "attributes apply to a loop, an 'if' or a switch");
  if (c.word() >= Word::break_ && c.word() <= Word::stage_exit) return parse_jump(c);
  if (c.word() == Word::case_ || c.word() == Word::default_) c.fail(c.here(), "a label belongs directly in a switch");
  if (!c.at(TokenKind::left_brace)) return parse_simple_statement(c);
  const Checker::Scope scope(c);
  parse_statement_list(c);
}

void parse_statement(Checker& c) {
  const Checker::Nested nested(c);
  const Token& start = c.peek();
  Enclosing outer = c.enclosing;
  c.set_place(start.location);
  const bool succeeded = c.attempt([&] { dispatch(c); });
  // The statement that failed may have been the one to return.
  outer.has_returned = c.enclosing.has_returned || !succeeded;
  c.enclosing = outer;
  if (!succeeded) c.skip_statement(start);
}

}  // namespace

void parse_statement_list(Checker& c) {
  const Location open = c.expect(TokenKind::left_brace).location;
  while (!c.accept(TokenKind::right_brace)) {
    if (c.at(TokenKind::end)) {
      c.error(c.here(), "expected '}' before the end of the file").note(open, "to close this");
      throw limits::Abandoned{};
    }
    parse_statement(c);
  }
}

}  // namespace spvdsl::glsl::detail
