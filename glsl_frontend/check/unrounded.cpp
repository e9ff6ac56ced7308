#include "check/unrounded.hpp"

#include <algorithm>

#include "spvdsl/ir/fold/fold.hpp"

namespace spvdsl::glsl::detail {
namespace {

/// An integer constant may stand among the literals, as in 1 / 3.0.
std::optional<double> unrounded_operand(const Checker& c, const Expr& e) {
  if (e.category != Expr::Category::value || !c.module.is_constant(e.id)) return std::nullopt;
  return is_integer(c.module[e.type]) ? static_cast<double>(c.module.integer_of(e.id)) : e.unrounded;
}

}  // namespace

std::optional<double> unrounded_result(const Checker& c, ir::Binary op, const Expr& a, const Expr& b) {
  const std::optional<double> x = unrounded_operand(c, a), y = unrounded_operand(c, b);
  if (!x || !y) return std::nullopt;
  switch (op) {
    case ir::Binary::add: return *x + *y;
    case ir::Binary::subtract: return *x - *y;
    case ir::Binary::multiply: return *x * *y;
    case ir::Binary::divide: return *y != 0 ? std::optional(*x / *y) : std::nullopt;
    default: return std::nullopt;
  }
}

std::optional<double> unrounded_result(Checker& c, const ir::Builtin& function, const Call& call) {
  const auto has_value = [&](const Expr& argument) { return unrounded_operand(c, argument).has_value(); };
  if (function.expansion != ir::Expansion::extended || !std::ranges::all_of(call.arguments, has_value))
    return std::nullopt;
  const ir::TypeId type = ir::type_of(c.module, ir::Scalar::f64);
  ir::SmallList<ir::Value> arguments;
  for (const Expr& argument : call.arguments)
    arguments.push_back(c.module.number(type, *unrounded_operand(c, argument)));
  const ir::Value result = ir::fold_scalars(c.module, static_cast<GLSLstd450>(function.op.floating), type, arguments);
  return result ? std::optional(c.module.real_of(result)) : std::nullopt;
}

}  // namespace spvdsl::glsl::detail
