#include "spvdsl/dsl/internal/own_math.hpp"

#include "spvdsl/dsl/internal/by_component.hpp"
#include "spvdsl/dsl/internal/trace.hpp"

namespace spvdsl::detail::dsl {

SPVDSL_INLINE Handle call_math(std::string_view name, ir::math::Body body, std::initializer_list<Arg> arguments,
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
    return t.b.convert(ir::math::call_named(t.b, name, body, wide), type);
  }));
}

}  // namespace spvdsl::detail::dsl
