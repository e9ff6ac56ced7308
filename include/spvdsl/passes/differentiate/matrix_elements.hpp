// Works on a cooperative matrix an element at a time, where its derivative is no operation on whole matrices.
//
// A device may call a per-element function more than once for an element, so such a function cannot add to a shadow.
// It makes a matrix of positions instead, and each invocation then walks its own elements of both.
#pragma once

#include "spvdsl/passes/differentiate/numbers.hpp"

namespace spvdsl::detail::passes::gradients {

/// The function of this name, which `body` records from its parameters if the module lacks it.
inline ir::FunctionId element_function(ir::Module& module, std::string_view name, TypeId result,
                                       ir::List<TypeId> parameters, const std::function<Expr(const Expr*)>& body) {
  for (ir::FunctionId id{1}; id.index < module.function_count(); ++id.index) {
    if (module[id].result == result && module[module[id].name] == name) return id;
  }
  const ir::FunctionId function = module.add_function(name, result, parameters);
  ir::Builder b(module);
  ir::SmallList<Expr> given;
  for (uint32_t i = 0; i < parameters.size(); ++i) given.push_back({b, module[function].parameter(i)});
  b.inside(module[function].body, [&] { b.return_(body(given.data())); });
  return function;
}

inline Expr columns_of(ir::Builder& b, TypeId matrix) {
  return Expr(b, b.module.shape_of(matrix).columns).to(ir::uint_type);
}

/// A variable with a matrix of this type, each of whose elements counts those before it in row-major order.
inline Expr positions_in(ir::Builder& b, TypeId matrix) {
  const TypeId scalar = b.module[matrix].element;
  const ir::FunctionId position =
      element_function(b.module, "spvdsl_position", scalar, {ir::uint_type, ir::uint_type, scalar, ir::uint_type},
                       [&](const Expr* given) { return ((given[0] * given[3]) + given[1]).to(scalar); });
  return spill({b, ir::per_element(b, b.zero(matrix), position, {columns_of(b, matrix).id()})});
}

/// The row and column of this invocation's element `i`.
inline std::pair<Expr, Expr> position_of(Expr positions, Expr i) {
  const Expr flat = positions[i].load().to(ir::uint_type), columns = columns_of(i.builder(), positions.type().element);
  return {flat / columns, flat % columns};
}

/// Records at the cursor a loop that does what a per-element operation does, and gives its result.
inline Value as_loop_over_elements(ir::Builder& b, Value operation) {
  ir::Module& module = b.module;
  Numbers numbers(b);
  const TypeId type = module.type_id(operation), wide = numbers.wide(type);
  const ir::FunctionId callee = ir::operand(module, operation, Role::callee).function();
  bool needs_position = false;
  module.walk(module[callee].body, [&](Value id) {
    for (const ir::Operand each : module.operands(id))
      needs_position |= each == module[callee].parameter(0) || each == module[callee].parameter(1);
  });
  const Expr positions = needs_position ? positions_in(b, wide) : Expr();
  ir::SmallList<Expr> given;
  for (const ir::Operand each : module.operands(operation)) {
    if (!each.is_value()) continue;
    const Expr argument(b, each.value());
    given.push_back(argument.type_id() == type ? spill(numbers.widened(argument)) : argument);
  }
  const Expr result = spill(numbers.zero(type));
  repeat(numbers.count_of_parts(wide), true, [&](Expr i) {
    const auto [row, column] = needs_position ? position_of(positions, i) : std::pair(i.like(0), i.like(0));
    ir::SmallList<Value> arguments{row, column};
    for (const Expr each : given) {
      const bool is_matrix = each.type().kind == ir::Kind::pointer && !each.type().is_address();
      arguments.push_back(is_matrix ? each[i].load().to(module[type].element) : each);
    }
    const Expr element = i.with(b.call(callee, arguments)).to(module[wide].element);
    result[i].store(element);
  });
  return numbers.converted(result.load(), type);
}

}  // namespace spvdsl::detail::passes::gradients
