#include <bit>

#include "spvdsl/ir/build/builtins.hpp"
#include "spvdsl/ir/ops/type_rules.hpp"

namespace spvdsl::detail::ir {

// Scalar lists the integers by width, signed first, and the floats in the order of FloatFormat.
SPVDSL_INLINE TypeId type_of(Module& module, Scalar scalar) {
  const auto index = static_cast<unsigned>(scalar);
  if (scalar == Scalar::boolean) return bool_type;
  if (scalar < Scalar::f16) return module.integer(8U << ((index - 1) / 2), index % 2 == 1);
  if (is_floating(scalar)) return module.floating(format_of(scalar));
  return void_type;
}

SPVDSL_INLINE Scalar scalar_in(const Type& type) {
  if (type.of_floats()) return scalar_of(type.format);
  if (!type.of_integers()) return type.of_bools() ? Scalar::boolean : Scalar::none;
  return static_cast<Scalar>((2 * std::countr_zero(type.bits / 8U)) + (type.is_signed ? 1 : 2));
}

inline bool has_shape(const Module& module, const Type& type, unsigned shapes) {
  const auto allows = [&](Shapes shape) { return (shapes & shape) != 0; };
  if (type.is_vector()) return allows(shape_vector) || (allows(shape_vec3) && type.length == 3);
  if (type.kind == Kind::matrix) {
    return allows(shape_matrix) || (allows(shape_square) && module[type.element].length == type.length);
  }
  return type.is_scalar() ? allows(shape_scalar) : type.kind == Kind::coop_vector && allows(shape_coop_vector);
}

/// The row's generic type in the shape that the arguments call for; none if they call for none that it has.
inline TypeId generic_type(Module& module, const Builtin& row, Scalar generic, List<TypeId> arguments) {
  const TypeId scalar = type_of(module, generic);
  if (row.params[0].shape == Shape::column) {
    const Type column = module[arguments[0]];
    const Type line = module[arguments[1]];
    if (!column.is_vector() || !line.is_vector() || column.is_long_vector() || line.is_long_vector()) return {};
    return module.matrix(module.vector(scalar, column.length), line.length);
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (row.params[i].shape != Shape::generic) continue;
    return has_shape(module, module[arguments[i]], row.generic.shapes) ? module.with_scalar(arguments[i], scalar)
                                                                       : TypeId{};
  }
  return scalar;
}

inline TypeId pattern_type(Module& module, TypePattern pattern, TypeId generic, bool given_a_scalar) {
  const Type whole = module[generic];
  TypeId scalar = module.scalar_of(generic);
  if (pattern.scalar == Scalar::generic_signed) {
    scalar = module.integer(whole.bits, true);
  } else if (pattern.scalar != Scalar::generic) {
    scalar = type_of(module, pattern.scalar);
  }
  switch (pattern.shape) {
    case Shape::fixed: return pattern.length == 1 ? scalar : module.vector(scalar, pattern.length);
    case Shape::column: return whole.element;
    case Shape::row: return module.vector(scalar, whole.length);
    case Shape::transposed: return module.matrix(module.vector(scalar, whole.length), module[whole.element].length);
    default: return pattern.shape == Shape::or_scalar && given_a_scalar ? scalar : module.with_scalar(generic, scalar);
  }
}

SPVDSL_INLINE std::optional<Signature> instantiate(Module& module, const Builtin& row, Scalar generic,
                                                   List<TypeId> arguments) {
  if (arguments.size() != row.arity()) return std::nullopt;
  const TypeId whole = row.generic.scalars == 0 ? void_type : generic_type(module, row, generic, arguments);
  if (!whole) return std::nullopt;
  Signature signature;
  for (size_t i = 0; i < arguments.size(); ++i) {
    signature.params[i] = pattern_type(module, row.params[i], whole, module[arguments[i]].is_scalar());
    if (!same_shape(module, signature.params[i], arguments[i])) return std::nullopt;
  }
  signature.result = pattern_type(module, row.result, whole, false);
  return signature;
}

/// The scalar of the first generic argument; Scalar::none if the row does not take that.
inline Scalar deduce_generic(const Module& module, const Builtin& row, List<TypeId> arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (row.params[i].scalar != Scalar::generic) continue;
    const Scalar found = scalar_in(module[arguments[i]]);
    return (row.generic.scalars & scalar_set(found)) != 0 ? found : Scalar::none;
  }
  return Scalar::boolean;
}

inline std::optional<Match> match_row(Module& module, const Builtin& row, Values arguments) {
  const unsigned arity = row.arity();
  if (arguments.size() > arity) return std::nullopt;
  SmallList<TypeId> types;
  for (size_t i = 0; i < arity; ++i) {
    const Passing passing = row.params[i].passing;
    if ((passing == Passing::out) != (i >= arguments.size())) return std::nullopt;
    // An `out` parameter has the first one's shape.
    const Value argument = arguments[passing == Passing::out ? 0 : i];
    if (passing == Passing::memory && module.type_of(argument).kind != Kind::pointer) return std::nullopt;
    types.push_back(passing == Passing::memory ? module.type_of(argument).element : module.type_id(argument));
  }
  const Scalar generic = deduce_generic(module, row, types);
  if (generic == Scalar::none) return std::nullopt;
  const auto signature = instantiate(module, row, generic, types);
  if (!signature) return std::nullopt;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (signature->params[i] != types[i]) return std::nullopt;
  }
  return Match{&row, generic, *signature};
}

SPVDSL_INLINE Match match(Module& module, Overloads overloads, Values arguments) {
  for (const Builtin& row : overloads) {
    if (const auto found = match_row(module, row, arguments)) return *found;
  }
  std::string types;
  for (const Value argument : arguments)
    types.append(types.empty() ? "" : ", ") += module.name_of(module.type_id(argument));
  module.refuse({"'", overloads[0].name, "' does not take (", types, ")"});
}

}  // namespace spvdsl::detail::ir
