// Each of these functions is in a module once for each type, with a name such as spvdsl_erf_f32, by which a pass can
// recognise a call.
#pragma once

#include <string>

#include "spvdsl/ir/build/expr.hpp"

namespace spvdsl::detail::ir::math {

/// Records a function's result from its parameters, which are floats or doubles.
using Body = Expr (*)(const Expr*);

inline std::string full_name(const Module& module, std::string_view name, TypeId scalar) {
  return "spvdsl_" + std::string(name) + "_" + short_name_of(module[scalar].format);
}

/// Takes one scalar, or two of one type.
inline Value call_named(Builder& caller, std::string_view name, Body body, Values arguments) {
  Module& module = caller.module;
  const TypeId type = module.type_id(arguments[0]);
  const std::string wanted = full_name(module, name, type);
  for (FunctionId id{1}; id.index < module.function_count(); ++id.index) {
    if (module[module[id].name] == wanted) return caller.call(id, arguments);
  }
  const TypeId types[] = {type, type};
  const FunctionId function = module.add_function(wanted, type, {types, arguments.size()});
  Builder b(module);
  // The code recovers rounding errors, which a driver that reassociates would take for zero.
  if (module.header.float_rules == FloatRules::fast) b.marks = mark_precise;
  Expr parameters[2];
  for (uint32_t i = 0; i < arguments.size(); ++i) parameters[i] = {b, module[function].parameter(i)};
  b.inside(module[function].body, [&] { b.return_(body(parameters)); });
  return caller.call(function, arguments);
}

}  // namespace spvdsl::detail::ir::math
