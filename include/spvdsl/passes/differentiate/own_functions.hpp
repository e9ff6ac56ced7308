// Recognises the calls of our own maths, which have derivatives as built-in functions do.
#pragma once

#include "spvdsl/ir/build/math/named_function.hpp"
#include "spvdsl/passes/differentiate/direction.hpp"

namespace spvdsl::detail::passes::gradients {

/// The functions of ir/build/math have these beside the instructions of GLSL.std.450.
inline constexpr auto own_erf = static_cast<GLSLstd450>(100), own_expm1 = static_cast<GLSLstd450>(101),
                      own_log1p = static_cast<GLSLstd450>(102);

/// What an extended instruction or a call of our own maths computes. GLSLstd450Bad for anything else.
inline GLSLstd450 function_of(const ir::Module& module, Value id) {
  constexpr std::pair<std::string_view, GLSLstd450> own[] = {{"erf", own_erf},
                                                             {"expm1", own_expm1},
                                                             {"log1p", own_log1p},
                                                             {"sin", GLSLstd450Sin},
                                                             {"cos", GLSLstd450Cos},
                                                             {"tan", GLSLstd450Tan},
                                                             {"asin", GLSLstd450Asin},
                                                             {"acos", GLSLstd450Acos},
                                                             {"atan", GLSLstd450Atan},
                                                             {"sinh", GLSLstd450Sinh},
                                                             {"cosh", GLSLstd450Cosh},
                                                             {"tanh", GLSLstd450Tanh},
                                                             {"asinh", GLSLstd450Asinh},
                                                             {"acosh", GLSLstd450Acosh},
                                                             {"atanh", GLSLstd450Atanh},
                                                             {"exp", GLSLstd450Exp},
                                                             {"log", GLSLstd450Log},
                                                             {"exp2", GLSLstd450Exp2},
                                                             {"log2", GLSLstd450Log2},
                                                             {"atan2", GLSLstd450Atan2},
                                                             {"pow", GLSLstd450Pow},
                                                             {"radians", GLSLstd450Radians},
                                                             {"degrees", GLSLstd450Degrees}};
  const std::string_view callee = callee_name(module, id);
  if (callee.empty()) return extended_op(module, id);
  for (const auto& [name, op] : own) {
    if (module.type_of(id).kind == ir::Kind::floating &&
        callee == ir::math::full_name(module, name, module.type_id(id)))
      return op;
  }
  return GLSLstd450Bad;
}

}  // namespace spvdsl::detail::passes::gradients
