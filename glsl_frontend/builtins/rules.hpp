// What GLSL asks of the IR's built-in functions beyond their types: versions, stages, extensions and constant values.
#pragma once

#include "check/expr.hpp"
#include "spvdsl/ir/build/builtins.hpp"

namespace spvdsl::glsl::detail {

/// Whether the shader can compute with this scalar type.
bool has_scalar(const Checker& c, ir::Scalar scalar);
bool has_builtin(const Checker& c, const ir::Builtin& row);
/// False if the call must not be built. `values` are the arguments but for `out` ones.
bool check_builtin(Checker& c, const ir::Builtin& row, ir::Scalar generic, const Call& call, ir::Values values);

}  // namespace spvdsl::glsl::detail
