// Operations that SPIR-V lacks for a shape, recorded through one that has them: a cooperative vector through a plain
// vector, a vector through its components, and a cooperative matrix through a function of its elements.
#pragma once

#include "spvdsl/dsl/internal/callback.hpp"
#include "spvdsl/ir/build/cooperative.hpp"

namespace spvdsl::detail::dsl {

/// Records one component of a result, from that component of each operand.
using ComponentRule = Callback<ir::Value(ir::Values)>;

/// The result and the operands are vectors of one length, plain or cooperative. A scalar serves every component.
inline ir::Value map_vectors(ir::Builder& b, ir::TypeId result, ir::Values operands, ComponentRule rule) {
  constexpr uint32_t longest_unrolled = 128;
  const ir::Type type = b.module[result];
  const auto apply = [&](Callback<ir::Value(size_t)> component_of) {
    ir::SmallList<ir::Value> components;
    for (size_t i = 0; i < operands.size(); ++i)
      components.push_back(b.module.type_of(operands[i]).is_scalar() ? operands[i] : component_of(i));
    return rule(components);
  };
  ir::SmallList<ir::Value> parts;
  if (!type.extent && type.length <= longest_unrolled) {
    for (uint32_t k = 0; k < type.length; ++k)
      parts.push_back(apply([&](size_t i) { return b.extract(operands[i], k); }));
    return b.construct(result, parts);
  }
  for (const ir::Value operand : operands) parts.push_back(b.variable(b.module.type_id(operand), operand));
  const ir::Value mapped = b.variable(result, b.module.zero(result));
  b.count_to(b.module.length_of(result), [&](ir::Value k) {
    const ir::Value component = apply([&](size_t i) { return b.load(b.access(parts[i], k)); });
    b.store(b.access(mapped, k), component);
  });
  return b.load(mapped);
}

/// A vector, plain or cooperative, as one of that kind. Any other value stays as it is.
inline ir::Value as_kind(ir::Builder& b, ir::Value x, ir::Kind kind) {
  const ir::Type type = b.module.type_of(x);
  if (type.kind == kind || (type.kind != ir::Kind::vector && type.kind != ir::Kind::coop_vector)) return x;
  const ir::Value length = b.module.length_of(b.module.type_id(x));
  const ir::TypeId other =
      kind == ir::Kind::vector ? b.module.vector(type.element, length) : b.module.coop_vector(type.element, length);
  return map_vectors(b, other, {x}, [](ir::Values same) { return same[0]; });
}

inline ir::Value as_plain(ir::Builder& b, ir::Value x) { return as_kind(b, x, ir::Kind::vector); }

/// There are no cooperative vectors of bools, so a mask stays plain.
inline ir::Value as_cooperative(ir::Builder& b, ir::Value x) {
  return x && !b.module.type_of(x).of_bools() ? as_kind(b, x, ir::Kind::coop_vector) : x;
}

/// The operands are scalars, and cooperative matrices of one type, of which `operands[first]` is the first. The rule
/// sees constants as they are, and gives an element of that type.
inline ir::Value map_matrices(ir::Builder& b, ir::Values operands, size_t first, ComponentRule rule) {
  ir::Module& module = b.module;
  const auto is_constant = [&](ir::Value x) { return module.type_of(x).is_scalar() && module.is_static(x); };
  const ir::TypeId element = module.type_of(operands[first]).element;
  ir::SmallList<ir::TypeId> types{ir::uint_type, ir::uint_type, element};
  ir::SmallList<ir::Value> extra;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (i == first || is_constant(operands[i])) continue;
    extra.push_back(operands[i]);
    types.push_back(element);
  }
  const ir::FunctionId function = module.add_function({}, element, types);
  ir::SmallList<ir::Value> elements;
  uint32_t next = 3;
  for (size_t i = 0; i < operands.size(); ++i)
    elements.push_back(is_constant(operands[i]) ? operands[i] : module[function].parameter(i == first ? 2 : next++));
  b.inside(module[function].body, [&] { b.return_(rule(elements)); });
  return ir::per_element(b, operands[first], function, extra);
}

/// The operands are scalars, and values of at most one other type, which is the result's too.
inline ir::Value map_components(ir::Builder& b, ir::Values operands, ComponentRule rule) {
  size_t first = 0;
  while (first < operands.size() && b.module.type_of(operands[first]).is_scalar()) ++first;
  if (first == operands.size()) return rule(operands);
  const ir::TypeId type = b.module.type_id(operands[first]);
  for (const ir::Value operand : operands) {
    if (!b.module.type_of(operand).is_scalar()) b.expect(operand, type, "each operand");
  }
  if (b.module[type].kind == ir::Kind::coop_matrix) return map_matrices(b, operands, first, rule);
  return map_vectors(b, type, operands, rule);
}

}  // namespace spvdsl::detail::dsl
