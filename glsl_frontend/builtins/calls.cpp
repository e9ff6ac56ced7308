// Calls of built-in functions: the rows of the IR's table, and the custom ones that check their own arguments.
#include "builtins/custom_builtins.hpp"
#include "builtins/rules.hpp"
#include "check/expressions.hpp"
#include "check/unrounded.hpp"
#include "spvdsl/ir/ops/type_rules.hpp"

namespace spvdsl::glsl::detail {
namespace {

using ir::Scalar;

constexpr const CustomBuiltinTable* custom_tables[] = {
    &matrix_functions,  &vector_functions, &tensor_functions,      &number_functions,
    &texture_functions, &image_functions,  &fragment_functions,    &ray_query_functions,
    &group_functions,   &debug_functions,  &ray_tracing_functions, &primitive_functions};

constexpr NameIndex table_index(ir::builtin_table);

ir::Overloads overloads_of(const Checker& c, Name name) {
  const ir::Builtin* first = table_index.find(c.context.names, name);
  if (first == nullptr) return {};
  const ir::Builtin* last = first + 1;
  while (last != std::end(ir::builtin_table) && last->name == first->name) ++last;
  return {first, static_cast<size_t>(last - first)};
}

const CustomBuiltin* custom_builtin_named(const Checker& c, Name name) {
  for (const CustomBuiltinTable* table : custom_tables) {
    if (const CustomBuiltin* row = table->find(c.context.names, name)) return row;
  }
  return nullptr;
}

constexpr uint32_t no_match = ~0U;

struct Match {
  const ir::Builtin* row = nullptr;
  Scalar generic = Scalar::none;
  ir::Signature signature;
  /// 0 when no argument is converted.
  uint32_t cost = no_match;
};

/// The cost grows with the width of the target type, and is least from an integer to an integer.
uint32_t conversion_cost(Checker& c, const ir::Type& from, const ir::Type& to) {
  if (!scalar_converts(c, from, to)) return no_match;
  if (from.of_integers() && to.of_floats()) return 100U + to.bits;
  const bool promotes = from.of_integers() && to.bits == 32 && to.is_signed;
  return promotes ? 1 : 2U + to.bits + (to.is_signed ? 0 : 1);
}

/// In glslc, the 8- and 16-bit bit fields of scalars and short vectors take an offset and a count that are as narrow.
/// With plain ints the value is promoted to int, and so its field is sign-extended, which shaders count on.
bool takes_field_bounds(Checker& c, Scalar generic, const Call& call) {
  if (call.size() < 3 || generic >= Scalar::i32 || c.module[call[0].type].is_long_vector()) return true;
  const ir::TypeId narrow = c.module.integer(generic >= Scalar::i16 ? 16 : 8, true);
  return converts(c, call[call.size() - 2].type, narrow) && converts(c, call[call.size() - 1].type, narrow);
}

uint32_t cost_of(Checker& c, const ir::Builtin& row, Scalar generic, const Call& call) {
  if (row.expansion == ir::Expansion::bit_field && !takes_field_bounds(c, generic, call)) return no_match;
  uint32_t total = 0;
  for (size_t i = 0; i < call.size(); ++i) {
    const ir::TypePattern& pattern = row.params[i];
    const Scalar wanted = pattern.scalar == Scalar::generic ? generic : pattern.scalar;
    const ir::Type given = c.module[call[i].type];
    const Scalar scalar = ir::scalar_in(given);
    // frexp() of halves may give its exponent in 16 bits.
    if (scalar == wanted || (pattern.passing == ir::Passing::out && generic == Scalar::f16 && wanted == Scalar::i32 &&
                             scalar == Scalar::i16))
      continue;
    if (scalar == Scalar::none || given.is_cooperative() || pattern.passing == ir::Passing::memory) return no_match;
    if (pattern.scalar == Scalar::generic && !has_scalar(c, generic)) return no_match;
    const ir::Type formal = c.module[ir::type_of(c.module, wanted)];
    const bool is_out = pattern.passing == ir::Passing::out;
    const uint32_t cost = is_out ? conversion_cost(c, formal, given) : conversion_cost(c, given, formal);
    if (cost == no_match) return no_match;
    total += cost;
  }
  return total;
}

void consider(Checker& c, const ir::Builtin& row, Scalar generic, const Call& call, Match& best) {
  const uint32_t cost = cost_of(c, row, generic, call);
  if (cost >= best.cost) return;
  ir::SmallList<ir::TypeId> types;
  for (const Expr& argument : call.arguments) types.push_back(argument.type);
  if (const auto signature = ir::instantiate(c.module, row, generic, types)) best = {&row, generic, *signature, cost};
}

Match best_match(Checker& c, ir::Overloads overloads, const Call& call) {
  Match best;
  // Most calls match an overload of their first argument's scalar type exactly, so try that first.
  const Scalar first = call.size() == 0 ? Scalar::none : ir::scalar_in(c.module[call[0].type]);
  for (const bool any_scalar : {false, true}) {
    for (const ir::Builtin& row : overloads) {
      if (row.arity() != call.size()) continue;
      if (row.generic.scalars == 0 && !any_scalar) consider(c, row, Scalar::none, call, best);
      const uint32_t likely = ir::scalar_set(first);
      for (uint32_t rest = row.generic.scalars & (any_scalar ? ~likely : likely); rest != 0; rest &= rest - 1) {
        consider(c, row, static_cast<Scalar>(std::countr_zero(rest)), call, best);
      }
      if (best.cost == 0) return best;
    }
  }
  return best;
}

std::string describe(Checker& c, const ir::TypePattern& pattern) {
  std::string text = pattern.passing == ir::Passing::out      ? "out "
                     : pattern.passing == ir::Passing::memory ? "inout "
                                                              : "";
  if (pattern.scalar == Scalar::generic) {
    return text + (pattern.shape == ir::Shape::generic     ? "T"
                   : pattern.shape == ir::Shape::or_scalar ? "T or its scalar"
                   : pattern.shape == ir::Shape::fixed     ? "T's scalar"
                                                           : "a vector of T's scalar");
  }
  const ir::TypeId scalar = ir::type_of(c.module, pattern.scalar);
  if (pattern.shape != ir::Shape::fixed) return text + "T's shape in " + c.module.name_of(scalar);
  return text + c.module.name_of(pattern.length == 1 ? scalar : c.module.vector(scalar, uint32_t{pattern.length}));
}

std::string describe(Checker& c, const ir::Builtin& row) {
  std::string text = std::string(row.name) + "(";
  for (unsigned i = 0; i < row.arity(); ++i) text += (i > 0 ? ", " : "") + describe(c, row.params[i]);
  text += ")";
  const uint8_t shapes = row.generic.shapes;
  const char* separator = (shapes & (ir::shape_matrix | ir::shape_square)) != 0 ? ", where T is a matrix of "
                          : (shapes & ir::shape_scalar) == 0                    ? ", where T is a vector of "
                          : shapes == ir::shape_scalar                          ? ", where T is "
                                                                                : ", where T is a scalar or vector of ";
  for (uint32_t rest = row.generic.scalars; rest != 0; rest &= rest - 1) {
    const auto scalar = static_cast<Scalar>(std::countr_zero(rest));
    if (has_scalar(c, scalar))
      text += std::exchange(separator, " or ") + c.module.name_of(ir::type_of(c.module, scalar));
  }
  return text;
}

[[noreturn]] void fail_with_candidates(Checker& c, ir::Overloads overloads, const Call& call) {
  const auto report = c.error(call.at, "no overload of '{}' matches the call {}", call.name, describe(c, call));
  for (const ir::Builtin& row : overloads) report.note(Location::none, "candidate: {}", describe(c, row));
  throw Recover{};
}

ir::Value memory_argument(Checker& c, const Match& match, const Call& call) {
  const Expr& e = call[0];
  if (!e.is_lvalue() || !ir::has_atomics(c.module.type_of(e.id).storage)) {
    c.fail(call.at, "'{}' works only on a member of a buffer block or on a shared variable", call.name);
  }
  if (ir::operation(static_cast<spv::Op>(match.row->op.floating)).has(ir::writes_memory)) require_writable(c, e);
  ++c.effects;
  return e.id;
}

Expr call_row(Checker& c, ir::Overloads overloads, const Call& call) {
  const Match match = best_match(c, overloads, call);
  if (match.row == nullptr) fail_with_candidates(c, overloads, call);
  const ir::Builtin& row = *match.row;
  ir::SmallList<ir::Value> values;
  ir::SmallList<size_t, 2> outputs;
  for (size_t i = 0; i < call.size(); ++i) {
    const ir::TypeId type = match.signature.params[i];
    if (row.params[i].passing == ir::Passing::in) make_readable(c, call[i]);
    switch (row.params[i].passing) {
      case ir::Passing::in: values.push_back(value_as(c, call[i], type, "the argument")); break;
      case ir::Passing::constant: values.push_back(static_as(c, call[i], type, "this argument")); break;
      case ir::Passing::memory: values.push_back(memory_argument(c, match, call)); break;
      case ir::Passing::out: outputs.push_back(i); break;
    }
    if (row.params[i].passing != ir::Passing::memory) require_arithmetic(c, type, call.at, "an argument");
  }
  if (row.expansion != ir::Expansion::atomic) require_arithmetic(c, match.signature.result, call.at, "a result");
  if (!check_builtin(c, row, match.generic, call, values)) throw Recover{};
  if (row.expansion == ir::Expansion::control_barrier || row.expansion == ir::Expansion::memory_barrier) ++c.effects;
  const ir::Results results = ir::call(c.b, {&row, 1}, values);
  for (size_t i = 0; i < outputs.size(); ++i)
    assign(c, call[outputs[i]], c.b.convert(results.out[i], call[outputs[i]].type));
  Expr result = value_expr(c, results.value, call.at);
  result.precision = Precision::high;
  if (result.type == ir::float_type && c.module.is_constant(result.id))
    result.unrounded = unrounded_result(c, row, call);
  return result;
}

}  // namespace

bool has_builtin_function(const Checker& c, Name name) {
  for (const ir::Builtin& row : overloads_of(c, name)) {
    if (has_builtin(c, row)) return true;
  }
  const CustomBuiltin* row = custom_builtin_named(c, name);
  return row != nullptr && c.has(row->since) && c.stage.is(row->stages);
}

bool builtin_matches_exactly(Checker& c, Name name, const Call& call) {
  const Match match = best_match(c, overloads_of(c, name), call);
  return match.cost == 0 && has_builtin(c, *match.row);
}

std::optional<Expr> call_builtin(Checker& c, Name name, const Call& call) {
  if (const ir::Overloads overloads = overloads_of(c, name); !overloads.empty()) return call_row(c, overloads, call);
  const CustomBuiltin* row = custom_builtin_named(c, name);
  if (row == nullptr) return std::nullopt;
  if (!c.require(row->since, row->stages, call.at, call.name)) throw Recover{};
  ++c.effects;
  return row->check(c, {call.name, call.at, call.arguments, row->variant});
}

void suggest_builtin_functions(NearestName& nearest) {
  for (const ir::Builtin& row : ir::builtin_table) nearest.consider(row.name);
  for (const CustomBuiltinTable* table : custom_tables) {
    for (const CustomBuiltin& row : table->rows) nearest.consider(row.name);
  }
}

}  // namespace spvdsl::glsl::detail
