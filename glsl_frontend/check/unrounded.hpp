// A literal without a suffix is a float, so by the specification `double tenth = 0.1` is right to only 7 digits. glslc
// keeps all of them, and shaders count on that. So a scalar constant that is computed from such literals is computed
// in doubles as well, and that value takes its place wherever it becomes a double.
#pragma once

#include "check/expr.hpp"
#include "spvdsl/ir/build/builtins.hpp"

namespace spvdsl::glsl::detail {

/// A double in place of `e`, if that has an unrounded value and `type` is made of doubles. Otherwise `e`.
inline Expr unrounded_for(Checker& c, const Expr& e, ir::TypeId type) {
  if (!e.unrounded || !c.module[type].of_floats() || c.module[type].bits != 64) return e;
  return value_expr(c, c.module.number(c.module.scalar_of(type), *e.unrounded), e.at);
}

/// The unrounded values of an operator's result and a built-in function's, where they have one.
std::optional<double> unrounded_result(const Checker& c, ir::Binary op, const Expr& a, const Expr& b);
std::optional<double> unrounded_result(Checker& c, const ir::Builtin& function, const Call& call);

}  // namespace spvdsl::glsl::detail
