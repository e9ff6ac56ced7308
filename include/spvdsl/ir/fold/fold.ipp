#include "spvdsl/ir/fold/fold.hpp"

#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::ir {

/// An operand of an instruction that is not made yet.

SPVDSL_INLINE Value known_part(Module& module, Value composite, uint32_t index) {
  const Instruction whole = module[composite];
  const Type type = module[whole.type];
  if (type.kind == Kind::coop_matrix && whole.op() != spv::OpCompositeConstructReplicateEXT) return {};
  switch (whole.op()) {
    case spv::OpConstantNull: return module.zero(module.part_type(whole.type, index));
    case spv::OpCompositeConstructReplicateEXT: return input(module, composite, Role::x);
    case spv::OpCompositeConstruct:
      return whole.operands.size == type.length ? module.operands(composite).value(index) : Value{};
    default: return {};
  }
}

template <class Part>
Value constant_from_parts(Module& module, TypeId type, Part part) {
  SmallList<Operand> parts;
  for (uint32_t i = 0; i < module[type].length; ++i) {
    const Value made = part(i);
    if (!made) return {};
    parts.push_back(made);
  }
  return module.intern(spv::OpCompositeConstruct, type, parts, Phase::constant);
}

/// Scalar arguments serve every component.
template <class Op>
Value fold_components(Module& module, Op op, TypeId type, Values arguments) {
  if (module[type].is_scalar()) {
    for (const Value argument : arguments) {
      if (!module.type_of(argument).is_scalar()) return {};
    }
    return fold_scalars(module, op, type, arguments);
  }
  return constant_from_parts(module, type, [&](uint32_t i) {
    SmallList<Value> parts;
    for (const Value argument : arguments) {
      const Type whole = module.type_of(argument);
      if (!whole.is_scalar() && whole.length != module[type].length) return Value{};
      parts.push_back(whole.is_scalar() ? argument : known_part(module, argument, i));
    }
    return fold_components(module, op, module[type].element, parts);
  });
}

template <class Visit>
void for_each_scalar(Module& module, Value constant, Visit&& visit) {
  const Type type = module.type_of(constant);
  if (type.is_scalar()) return visit(constant);
  for (uint32_t i = 0; i < type.length; ++i) for_each_scalar(module, known_part(module, constant, i), visit);
}

template <class Next>
Value constant_from_scalars(Module& module, TypeId type, Next&& next) {
  if (module[type].is_scalar()) return next(type);
  return constant_from_parts(module, type,
                             [&](uint32_t) { return constant_from_scalars(module, module[type].element, next); });
}

template <class Op>
Value fold_whole(Module& module, Op op, TypeId type, Values arguments) {
  SmallList<Reals, 3> reals;
  for (const Value argument : arguments) {
    reals.push_back({});
    for_each_scalar(module, argument, [&](Value scalar) { reals.back().push_back(module.real_of(scalar)); });
  }
  const Type first = module.type_of(arguments[0]);
  const Reals result =
      fold_linear(op, reals, first.kind == Kind::matrix ? module[first.element].length : reals[0].size());
  if (result.empty()) return {};
  const double* next = result.begin();
  return constant_from_scalars(module, type, [&](TypeId scalar) { return module.number(scalar, *next++); });
}

inline Value fold_bitcast(Module& module, TypeId type, Value x) {
  SmallList<uint64_t> pieces;
  for_each_scalar(module, x, [&](Value scalar) { pieces.push_back(module.bits_of(scalar)); });
  const unsigned width = module.type_of(x).bits;
  unsigned at = 0;
  return constant_from_scalars(module, type, [&](TypeId scalar) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < module[scalar].bits; ++i, ++at) bits |= ((pieces[at / width] >> (at % width)) & 1U) << i;
    return module.constant(scalar, bits);
  });
}

inline Value fold_shuffle(Module& module, TypeId type, Operands operands) {
  const Value x = operand_in(spv::OpVectorShuffle, operands, Role::x).value();
  const Value y = operand_in(spv::OpVectorShuffle, operands, Role::y).value();
  const Operands components = operands.from(position_of(spv::OpVectorShuffle, Role::components));
  const uint32_t first_length = module.type_of(x).length;
  return constant_from_parts(module, type, [&](uint32_t i) {
    const uint32_t index = components[i].word;
    return index < first_length ? known_part(module, x, index) : known_part(module, y, index - first_length);
  });
}

/// Whether a device rounds on the way to the result. Folding works in doubles, and would skip those roundings.
inline bool rounds_in_steps(spv::Op op, Operands operands) {
  if (op != spv::OpExtInst) {
    return op == spv::OpFMod || (operation(op).group == Group::linear_algebra && op != spv::OpOuterProduct);
  }
  switch (operand_in(op, operands, Role::instruction).word) {
    case GLSLstd450FMix:
    case GLSLstd450SmoothStep:
    case GLSLstd450Fma:
    case GLSLstd450Determinant:
    case GLSLstd450MatrixInverse:
    case GLSLstd450Length:
    case GLSLstd450Distance:
    case GLSLstd450Cross:
    case GLSLstd450Normalize:
    case GLSLstd450FaceForward:
    case GLSLstd450Reflect:
    case GLSLstd450Refract: return true;
    default: return false;
  }
}

inline bool is_foldable(const Type& type) {
  return type.is_scalar() || ((type.is_vector() || type.kind == Kind::matrix) && !type.extent);
}

/// A constant vector lists its scalars, though an instruction may make one of smaller vectors.
inline Value fold_joined_vectors(Module& module, TypeId type, Operands parts) {
  SmallList<Value> scalars;
  for (const Operand part : parts) {
    const Type shape = module.type_of(part.value());
    if (shape.is_scalar()) scalars.push_back(part.value());
    for (uint32_t i = 0; shape.is_vector() && i < shape.length; ++i)
      scalars.push_back(known_part(module, part.value(), i));
  }
  return constant_from_parts(module, type, [&](uint32_t i) { return scalars[i]; });
}

SPVDSL_INLINE Value fold(Module& module, spv::Op op, TypeId type, Operands operands) {
  if (op == spv::OpCompositeConstruct && module[type].is_vector() && operands.size() < module[type].length)
    return fold_joined_vectors(module, type, operands);
  if (op == spv::OpCompositeConstruct || op == spv::OpCompositeConstructReplicateEXT) {
    return module.intern(op, type, operands, Phase::constant);
  }
  if (op == spv::OpCompositeExtract)
    return known_part(module, operand_in(op, operands, Role::composite).value(),
                      operand_in(op, operands, Role::index).word);
  SmallList<Value> arguments;
  for (const Operand operand : operands) {
    if (!operand.is_value()) continue;
    if (!is_foldable(module.type_of(operand.value()))) return {};
    arguments.push_back(operand.value());
  }
  if (arguments.empty() || !is_foldable(module[type])) return {};
  if (module.header.float_rules != FloatRules::fast && rounds_in_steps(op, operands)) return {};
  switch (op) {
    case spv::OpBitcast: return fold_bitcast(module, type, arguments[0]);
    case spv::OpVectorShuffle: return fold_shuffle(module, type, operands);
    case spv::OpCompositeInsert:
      return constant_from_parts(module, type, [&](uint32_t i) {
        return i == operand_in(op, operands, Role::part_index).word ? arguments[0]
                                                                    : known_part(module, arguments[1], i);
      });
    case spv::OpExtInst: {
      if (operand_in(op, operands, Role::set) != glsl_std_450) return {};
      const auto extended = static_cast<GLSLstd450>(operand_in(op, operands, Role::instruction).word);
      const Value folded = fold_components(module, extended, type, arguments);
      return folded ? folded : fold_whole(module, extended, type, arguments);
    }
    default: {
      const Value folded = fold_components(module, op, type, arguments);
      return folded ? folded : fold_whole(module, op, type, arguments);
    }
  }
}

}  // namespace spvdsl::detail::ir
