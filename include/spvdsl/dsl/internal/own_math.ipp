#include "spvdsl/dsl/internal/own_math.hpp"

#include "spvdsl/dsl/internal/by_component.hpp"
#include "spvdsl/dsl/internal/trace.hpp"

namespace spvdsl::detail::dsl {

inline ir::FunctionId math_function(ir::Module& module, std::string_view name, MathBody body, ir::Values arguments) {
  const ir::TypeId type = module.type_id(arguments[0]);
  const std::string full_name = "spvdsl_" + std::string(name) + "_" + short_name_of(module[type].format);
  for (ir::FunctionId id{1}; id.index < module.function_count(); ++id.index) {
    if (module[module[id].name] == full_name) return id;
  }
  const ir::TypeId types[] = {type, type};
  const ir::FunctionId function = module.add_function(full_name, type, {types, arguments.size()});
  ir::Builder b(module);
  // The code recovers rounding errors, which a driver that reassociates would take for zero.
  if (module.header.float_rules == FloatRules::fast) b.marks = ir::mark_precise;
  ir::Expr parameters[2];
  for (uint32_t i = 0; i < arguments.size(); ++i) parameters[i] = {b, module[function].parameter(i)};
  b.inside(module[function].body, [&] { b.return_(body(parameters)); });
  return function;
}

SPVDSL_INLINE Handle call_math(std::string_view name, MathBody body, std::initializer_list<Arg> arguments,
                               CallSite at) {
  Trace& t = Trace::at(at, first_traced(arguments));
  ir::SmallList<ir::Value> values;
  for (const Arg& argument : arguments) values.push_back(t.value(argument));
  return t.variable(map_components(t.b, values, [&](ir::Values given) {
    const ir::TypeId type = t.module.type_id(given[0]);
    if (name == "pow" && t.module.is_constant(given[1]) && t.module.real_of(given[1]) == 2)
      return t.b.binary(ir::Binary::multiply, given[0], given[0]);
    // Runs that only check are compared, and would differ in which call defines the function. They are never compiled.
    if (t.watch != nullptr) return t.b.emit(spv::OpUndef, type, {given[0], given[given.size() - 1]});
    ir::SmallList<ir::Value> wide;
    for (const ir::Value each : given)
      wide.push_back(t.module[type].bits < 32 ? t.b.convert(each, ir::float_type) : each);
    return t.b.convert(t.b.call(math_function(t.module, name, body, wide), wide), type);
  }));
}

}  // namespace spvdsl::detail::dsl
