// Declaring and defining functions.
#include <algorithm>

#include "check/declarations.hpp"
#include "check/expressions.hpp"

namespace spvdsl::glsl::detail {
namespace {

using Parameters = ir::SmallList<Parameter, 4>;

constexpr uint32_t most_overloads = 2048;
constexpr size_t most_parameters = 255;  // SPIR-V's own limit.

// qualifiers type (name dimensions)?
Parameter parse_parameter(Checker& c, bool of_instruction) {
  const Qualifiers qualifiers = parse_qualifiers(c);
  Parameter parameter{
      .at = c.here(), .access = qualifiers.access, .traits = qualifiers.traits, .sampler = sampler_ahead(c)};
  parameter.type = parse_type(c);
  if (c.at(TokenKind::identifier)) {
    const Token& name = c.expect_name();
    check_name(c, name);
    parameter.name = name.name;
    parameter.at = name.location;
    parameter.type = parse_dimensions(c, parameter.type);
  }
  const ir::TypeId type = parameter.type;
  if (type == ir::void_type) c.fail(parameter.at, "a parameter cannot be void");
  if (ir::is_buffer_descriptor(c.module, ir::innermost(c.module, type)))
    c.fail(parameter.at, "a parameter cannot be of the buffer_type {}", type);
  if (is_unsized(c.module, type)) c.fail(parameter.at, "an array parameter needs a size");
  if (qualifiers.storage > Storage::inout)
    c.fail(qualifiers.at, "a parameter cannot be '{}'", name_of(qualifiers.storage));
  parameter.is_const = qualifiers.const_too || qualifiers.storage == Storage::constant;
  parameter.direction = std::max(qualifiers.storage, Storage::in);
  parameter.precision = precision_of(c, qualifiers.precision, type, parameter.at);
  const bool is_opaque = is_handle(c.module, type);

  const auto traits = static_cast<uint16_t>(trait_precise | trait_non_uniform | trait_by_reference |
                                            (of_instruction ? trait_literal : 0));
  check_qualifiers(c, qualifiers, {"this parameter", is_opaque ? on_image_parameter : on_nothing, traits, any_access});
  if (is_opaque && parameter.direction != Storage::in) c.fail(parameter.at, "a {} cannot be an output parameter", type);
  if (is_opaque) parameter.type = apply_format(c, type, qualifiers, parameter.at);
  if ((parameter.traits & trait_by_reference) != 0 && !of_instruction) parameter.direction = Storage::inout;
  require_arithmetic(c, type, parameter.at, "a parameter");
  return parameter;
}

// "(" ("void" | parameter ("," parameter)*)? ")"
Parameters parse_parameters(Checker& c, bool of_instruction) {
  Parameters parameters;
  c.expect(TokenKind::left_paren);
  if (c.word() == Word::void_type && c.peek(1).kind == TokenKind::right_paren) c.advance();
  if (c.accept(TokenKind::right_paren)) return parameters;
  do {
    if (parameters.size() == most_parameters) c.fail(c.here(), "too many parameters: the limit is {}", most_parameters);
    parameters.push_back(parse_parameter(c, of_instruction));
  } while (c.accept(TokenKind::comma));
  c.expect(TokenKind::right_paren);
  return parameters;
}

ir::TypeId passed_as(Checker& c, const Parameter& parameter) {
  if (is_handle(c.module, parameter.type)) {
    return c.module.pointer(parameter.type, spv::StorageClassUniformConstant, parameter.access);
  }
  if (is_uncopyable(c.module, parameter.type)) return c.module.pointer(parameter.type, spv::StorageClassPrivate);
  return parameter.direction == Storage::in ? parameter.type
                                            : c.module.pointer(parameter.type, spv::StorageClassFunction);
}

void check_head(Checker& c, const Declarator& head, const Parameters& parameters) {
  const auto& [name, type, qualifiers] = head;
  check_name(c, name);
  if (qualifiers.storage != Storage::none)
    c.error(qualifiers.at, "a function's result cannot be '{}'", name_of(qualifiers.storage));
  check_qualifiers(c, qualifiers, {"a function's result", on_nothing, trait_precise | trait_non_uniform | trait_flat});
  if (is_unsized(c.module, type)) c.fail(name.location, "the array that '{}' returns needs a size", name.name);
  if (is_uncopyable(c.module, type) && qualifiers.instruction == 0)
    c.fail(name.location, "a function cannot return a {}", type);
  require_arithmetic(c, type, name.location, "a result");
  if (c.text(name.name) == "main" && (type != ir::void_type || !parameters.empty())) {
    c.error(name.location, "main must return void and take no parameters");
  }
  if (c.version.es && qualifiers.instruction == 0 && has_builtin_function(c, name.name)) {
    c.error(name.location, "in ESSL, the built-in function '{}' cannot be overloaded or redeclared", name.name);
  }
  if (c.version.es && !c.symbols.at_global_scope())
    c.error(name.location, "in ESSL, a function is declared at global scope");
}

bool have_same_type(const Parameter& a, const Parameter& b) { return a.type == b.type && a.sampler == b.sampler; }

void check_same(Checker& c, const UserFunction& earlier, const UserFunction& function) {
  const auto same_qualifiers = [](const Parameter& a, const Parameter& b) {
    return a.direction == b.direction && a.is_const == b.is_const && a.precision == b.precision && a.access == b.access;
  };
  const char* fault = earlier.result != function.result ? "another result type"
                      : !std::ranges::equal(earlier.parameters, function.parameters, same_qualifiers)
                          ? "other qualifiers on its parameters"
                          : nullptr;
  if (fault == nullptr) return;
  c.error(function.at, "'{}' was declared with {}", function.name, fault).note(earlier.at, "it was declared here");
  throw Recover{};
}

/// The position in Checker::functions of the new function, or of an earlier declaration of it.
uint32_t declare_function(Checker& c, UserFunction function) {
  SymbolId symbol = c.symbols.find(function.name);
  const Symbol overloads{Symbol::Kind::functions, function.name, function.at};
  if (!symbol) {
    symbol = c.symbols.add_builtin(overloads);
  } else if (c.symbols[symbol].kind != Symbol::Kind::functions) {
    symbol = declare(c, overloads);
  }
  uint32_t count = 0;
  for (uint32_t id = c.symbols[symbol].overload; id != 0; id = c.functions[id].previous_overload) {
    if (++count == most_overloads) c.fail(function.at, "too many overloads: the limit is {}", most_overloads);
    UserFunction& earlier = c.functions[id];
    if (!std::ranges::equal(earlier.parameters, function.parameters, have_same_type)) continue;
    check_same(c, earlier, function);
    earlier.parameters = std::move(function.parameters);
    earlier.precise |= function.precise;
    return id;
  }
  ir::SmallList<ir::TypeId> types;
  for (const Parameter& parameter : function.parameters) types.push_back(passed_as(c, parameter));
  function.id = c.module.add_function(c.text(function.name), function.result, types);
  function.previous_overload = std::exchange(c.symbols[symbol].overload, static_cast<uint32_t>(c.functions.size()));
  c.functions.push_back(std::move(function));
  return c.symbols[symbol].overload;
}

void apply_attributes(Checker& c, UserFunction& function, const Attributes& attributes) {
  function.control |= attributes.function;
  if (std::popcount(function.control) > 1)
    c.error(attributes.at, "'{}' cannot be both inline and noinline", function.name);
  if ((attributes.entry & Attributes::uniform_control_flow) != 0)
    c.add_mode(spv::ExecutionModeSubgroupUniformControlFlowKHR);
  if ((attributes.entry & Attributes::maximal_reconvergence) != 0)
    c.add_mode(spv::ExecutionModeMaximallyReconvergesKHR);
}

void declare_parameter(Checker& c, const Parameter& parameter, ir::Value passed) {
  if (parameter.name == Name::none) return;
  Symbol symbol{.name = parameter.name,
                .at = parameter.at,
                .type = parameter.type,
                .id = passed,
                .storage = parameter.is_const ? Storage::constant : Storage::none,
                .precision = parameter.precision,
                .non_uniform = (parameter.traits & trait_non_uniform) != 0,
                .sampler = parameter.sampler,
                .access = parameter.access};
  const std::string_view name = c.text(parameter.name);
  const bool by_value = c.module.type_id(passed) == parameter.type;
  if (by_value && parameter.is_const && !c.module[parameter.type].is_array()) symbol.kind = Symbol::Kind::value;
  if (by_value && symbol.kind == Symbol::Kind::variable) {
    symbol.id = c.b.variable(parameter.type, passed, name);
  } else {
    c.module.details(passed).name = c.module.add_text(name);
  }
  note_precise(c, symbol.id, symbol.type, parameter.traits);
  c.attempt([&] { declare(c, symbol); });
}

void parse_body(Checker& c, uint32_t id, const Token& name) {
  if (!c.symbols.at_global_scope()) c.fail(name.location, "a function cannot be defined inside another");
  if (c.functions[id].instruction != 0) c.fail(name.location, "a spirv_instruction has no body");
  if (std::exchange(c.functions[id].defined, true)) {
    c.error(name.location, "'{}' is already defined", name.name).note(c.functions[id].at, "it was declared here");
  }
  const ir::Function function = c.module[c.functions[id].id];
  if (c.text(name.name) == "main") c.module.header.entry = c.functions[id].id;
  const Checker::Scope scope(c);
  c.enclosing = {.function = id};
  c.b.inside(function.body, [&] {
    for (uint32_t i = 0; i < function.parameter_count; ++i)
      declare_parameter(c, c.functions[id].parameters[i], function.parameter(i));
    parse_statement_list(c);
    if (function.result == ir::void_type) return;
    if (!c.enclosing.has_returned)
      c.error(c.previous().location, "'{}' must return a value of type {}", name.name, function.result);
    const ir::Value last = c.module[function.body].last;
    if (c.module[last].op() != spv::OpReturnValue) c.b.return_(c.b.emit(spv::OpUndef, function.result, {}));
  });
  c.enclosing = {};
}

}  // namespace

// parameters attributes? (";" | "{" statement* "}")
void parse_function(Checker& c, const Declarator& head, Attributes attributes) {
  const auto& [name, type, qualifiers] = head;
  UserFunction function{name.name, name.location, type, precision_of(c, qualifiers.precision, type, name.location),
                        parse_parameters(c, qualifiers.instruction != 0)};
  function.precise = (qualifiers.traits & trait_precise) != 0;
  function.instruction = qualifiers.instruction;
  if (starts_attributes(c)) parse_attributes(c, attributes);
  check_head(c, head, function.parameters);
  const uint32_t id = declare_function(c, std::move(function));
  apply_attributes(c, c.functions[id], attributes);
  if (c.accept(TokenKind::semicolon)) return;
  if (!c.at(TokenKind::left_brace)) c.fail_expected("'{' or ';'");
  parse_body(c, id, name);
}

// A depth-first search with a stack of its own, since a chain of calls may be long.
void check_calls(Checker& c) {
  enum class State : uint8_t { unseen, open, done };
  std::vector<State> states(c.functions.size());
  std::vector<std::pair<uint32_t, size_t>> path;
  const auto search = [&](uint32_t root, bool is_live) {
    if (states[root] == State::unseen) path.emplace_back(root, 0);
    while (!path.empty()) {
      auto& [caller, next] = path.back();
      const std::vector<UserFunction::CallSite>& calls = c.functions[caller].calls;
      states[caller] = next < calls.size() ? State::open : State::done;
      if (next == calls.size()) {
        path.pop_back();
        continue;
      }
      const auto [callee, at] = calls[next++];
      const UserFunction& function = c.functions[callee];
      if (states[callee] == State::open)
        c.error(at, "'{}' is called recursively, which GLSL does not allow", function.name);
      if (states[callee] != State::unseen) continue;
      if (is_live && !function.defined) c.error(at, "'{}' is declared, but has no body", describe(c, function));
      path.emplace_back(callee, 0);
    }
  };
  search(0, true);
  const auto entry = std::ranges::find(c.functions, c.module.header.entry, &UserFunction::id);
  search(static_cast<uint32_t>(entry - c.functions.begin()), true);
  for (uint32_t id = 1; id < c.functions.size(); ++id) search(id, false);
}

}  // namespace spvdsl::glsl::detail
