// Calls of the shader's own functions: choosing an overload, and passing the arguments.
#include "check/declarations.hpp"
#include "check/expressions.hpp"
#include "interface/heaps.hpp"

namespace spvdsl::glsl::detail {
namespace {

constexpr size_t most_candidates_shown = 8;

enum class Fit : uint8_t { none, converted, exact };

/// Whether two image types, or arrays of them, differ in their formats at most.
bool same_but_for_format(const ir::Module& module, ir::TypeId a, ir::TypeId b) {
  const ir::Type first = module[a];
  const ir::Type second = module[b];
  if (first.kind != second.kind || first.length != second.length) return false;
  if (first.is_array()) return same_but_for_format(module, first.element, second.element);
  if (first.op() != spv::OpTypeImage || second.op() != spv::OpTypeImage) return false;
  constexpr uint32_t format = 6;
  for (uint32_t i = 0; i < format; ++i) {
    if (module.operands(a)[i] != module.operands(b)[i]) return false;
  }
  return true;
}

/// False if the parameter is a sampler, and the argument is not known to be of the same kind. It is passed all the
/// same.
bool is_of_its_kind(Checker& c, const Expr& argument, const Parameter& parameter) {
  return parameter.sampler == SamplerKind::unknown ||
         (argument.symbol && c.symbols[argument.symbol].sampler == parameter.sampler);
}

Fit fit_of(Checker& c, const UserFunction& function, const Call& call) {
  if (function.parameters.size() != call.size()) return Fit::none;
  Fit fit = Fit::exact;
  for (size_t i = 0; i < call.size(); ++i) {
    const Parameter& parameter = function.parameters[i];
    if (call[i].type == parameter.type) {
      if (!is_of_its_kind(c, call[i], parameter)) fit = Fit::converted;
      continue;
    }
    const bool goes_in = parameter.direction == Storage::out || converts(c, call[i].type, parameter.type);
    const bool comes_out = parameter.direction == Storage::in || converts(c, parameter.type, call[i].type);
    if (!(goes_in && comes_out) && !same_but_for_format(c.module, call[i].type, parameter.type)) return Fit::none;
    fit = Fit::converted;
  }
  return fit;
}

/// Better for some argument, and worse for none.
bool is_better(Checker& c, const UserFunction& a, const UserFunction& b, const Call& call) {
  const auto prefers = [&](const Expr& argument, const Parameter& one, const Parameter& other) {
    return converts_better(c, argument.type, one.type, other.type) ||
           (is_of_its_kind(c, argument, one) && !is_of_its_kind(c, argument, other));
  };
  bool better = false;
  for (size_t i = 0; i < call.size(); ++i) {
    if (prefers(call[i], b.parameters[i], a.parameters[i])) return false;
    better |= prefers(call[i], a.parameters[i], b.parameters[i]);
  }
  return better;
}

[[noreturn]] void fail_with_candidates(Checker& c, const Call& call, std::string_view format, ir::List<uint32_t> ids) {
  const auto report = c.error(call.at, format, call.name, describe(c, call));
  for (size_t i = ids.size(), shown = 0; i-- > 0 && shown++ < most_candidates_shown;) {
    report.note(c.functions[ids[i]].at, "candidate: {}", describe(c, c.functions[ids[i]]));
  }
  throw Recover{};
}

uint32_t best_of(Checker& c, ir::List<uint32_t> viable, const Call& call) {
  uint32_t best = viable[0];
  for (const uint32_t id : viable) {
    if (is_better(c, c.functions[id], c.functions[best], call)) best = id;
  }
  for (const uint32_t id : viable) {
    if (id != best && !is_better(c, c.functions[best], c.functions[id], call)) {
      fail_with_candidates(c, call, "more than one overload of '{}' matches the call {} equally well", viable);
    }
  }
  return best;
}

void check_access_kept(Checker& c, const Parameter& parameter, uint16_t access, Location at) {
  if ((access & ~parameter.access & ~(ir::access_restrict | ir::access_any_heap)) != 0) {
    c.error(at, "the parameter lacks a memory qualifier that this argument has");
  }
}

/// A handle or a ray query, which the callee reaches through the caller's own variable.
ir::Value pass_by_reference(Checker& c, const Parameter& parameter, const Expr& argument) {
  if (!argument.is_lvalue()) c.fail(argument.at, "a {} can be passed only as a variable", argument.type);
  require_single_descriptor(c, argument);
  const ir::Type pointer = c.module.type_of(argument.id);
  c.passes_formats |= pointer.is_in_heap() || pointer.storage == spv::StorageClassTileImageEXT;
  if (argument.type != parameter.type) {
    if (ir::image_in(c.module, ir::innermost(c.module, parameter.type))->format != spv::ImageFormatUnknown) {
      c.fail(argument.at, "this image's format differs from the parameter's");
    }
    c.passes_formats = true;
  }
  if (!is_handle(c.module, argument.type) && c.module[argument.id].op() == spv::OpAccessChain) {
    c.fail(
        argument.at, "SPIR-V cannot pass one {} of an array to a function: pass the array and an index",
        c.module[ir::innermost(c.module, argument.type)].op() == spv::OpTypeHitObjectEXT ? "hit object" : "ray query");
  }
  check_access_kept(c, parameter, access_of(c, argument), argument.at);
  return argument.id;
}

Expr call_user_function(Checker& c, uint32_t id, const Call& call) {
  const UserFunction& function = c.functions[id];
  if (function.instruction != 0) return call_instruction(c, function, call);
  ir::SmallList<ir::Operand> operands{function.id};
  for (size_t i = 0; i < call.size(); ++i) {
    const Parameter& parameter = function.parameters[i];
    if (is_uncopyable(c.module, parameter.type)) {
      operands.push_back(pass_by_reference(c, parameter, call[i]));
      continue;
    }
    if (c.module[parameter.type].is_address() && call[i].symbol) {
      check_access_kept(c, parameter, c.symbols[call[i].symbol].access, call[i].at);
    }
    if (parameter.direction != Storage::in) require_writable(c, call[i]);
    if (parameter.direction == Storage::inout) make_readable(c, call[i]);
    const bool is_read = parameter.direction != Storage::out;
    const ir::Value value = is_read ? value_as(c, call[i], parameter.type, "the argument") : ir::Value{};
    operands.push_back(parameter.direction == Storage::in ? value : c.b.variable(parameter.type, value));
  }
  c.functions[c.enclosing.function].calls.push_back({id, call.at});
  ++c.effects;
  Expr result = value_expr(c, c.b.emit(spv::OpFunctionCall, function.result, operands), call.at);
  result.precision = function.precision;
  for (size_t i = 0; i < call.size(); ++i) {
    const Parameter& parameter = function.parameters[i];
    if (parameter.direction != Storage::in && !is_uncopyable(c.module, parameter.type)) {
      assign(c, call[i], c.b.load(operands[i + 1].value()));
    }
  }
  return result;
}

}  // namespace

std::string describe(const Checker& c, const UserFunction& function) {
  std::string text = c.module.name_of(function.result) + " " + std::string(c.text(function.name)) + "(";
  for (const Parameter& parameter : function.parameters) {
    if (text.back() != '(') text += ", ";
    if (parameter.direction != Storage::in) (text += name_of(parameter.direction)) += ' ';
    text += c.module.name_of(parameter.type);
  }
  return text + ")";
}

Expr call_function(Checker& c, const Token& name, const Call& call) {
  const SymbolId symbol = c.symbols.find(name.name);
  if (symbol && c.symbols[symbol].kind != Symbol::Kind::functions) {
    c.error(call.at, "'{}' is not a function", name.name).note(c.symbols[symbol].at, "it is declared here");
    throw Recover{};
  }
  ir::SmallList<uint32_t> all, viable;
  for (uint32_t id = symbol ? c.symbols[symbol].overload : 0; id != 0; id = c.functions[id].previous_overload) {
    const Fit fit = fit_of(c, c.functions[id], call);
    if (fit == Fit::exact) return call_user_function(c, id, call);
    if (fit == Fit::converted) viable.push_back(id);
    all.push_back(id);
  }
  if (!viable.empty() && !builtin_matches_exactly(c, name.name, call)) {
    return call_user_function(c, best_of(c, viable, call), call);
  }
  if (!symbol || has_builtin_function(c, name.name)) {
    if (const std::optional<Expr> result = call_builtin(c, name.name, call)) return *result;
    fail_undeclared(c, name, "function");
  }
  fail_with_candidates(c, call, "no overload of '{}' matches the call {}", all);
}

const UserFunction& callback_of(Checker& c, const Expr& e, std::string_view role) {
  if (e.category != Expr::Category::function) c.fail(e.at, "{} must be the name of a function", role);
  const uint32_t id = c.symbols[e.symbol].overload;
  const UserFunction& function = c.functions[id];
  if (function.previous_overload != 0) c.fail(e.at, "'{}' is overloaded, so it cannot be {}", function.name, role);
  for (const Parameter& parameter : function.parameters) {
    if (!parameter.is_const)
      c.fail(e.at, "every parameter of '{}' must be 'const in', as it is {}", function.name, role);
  }
  c.functions[c.enclosing.function].calls.push_back({id, e.at});
  return function;
}

}  // namespace spvdsl::glsl::detail
