#include "spvdsl/ir/build/builder.hpp"
#include "spvdsl/ir/fold/fold.hpp"
#include "spvdsl/ir/ops/operand_rules.hpp"
#include "spvdsl/ir/ops/type_rules.hpp"

namespace spvdsl::detail::ir {

SPVDSL_INLINE void Builder::refuse_type(Value x, std::string_view wanted, std::string_view role) const {
  module.refuse({role, " must be ", wanted, ", not ", module.type_id(x)});
}

SPVDSL_INLINE Value Builder::emit(spv::Op op, TypeId type, Operands operands) {
  if (!cursor.region) module.refuse("this is not a constant expression");
  return cursor.after = module.add_behind(cursor.region, cursor.after, op, type, operands);
}

SPVDSL_INLINE Value Builder::emit_checked(spv::Op op, TypeId type, Operands operands) {
  const Value added = emit(op, type, operands);
  check_operands(module, added);
  return added;
}

SPVDSL_COLD inline Value specialized(Module& module, spv::Op op, TypeId type, Operands operands) {
  SmallList<Operand> defaults;
  uint8_t marks = 0;
  for (const Operand operand : operands) {
    if (operand.is_value()) marks |= module[operand.value()].marks & mark_device_sized;
    defaults.push_back(operand.is_value() ? module.default_of(operand.value()) : operand);
  }
  const Value by_default = fold(module, op, type, defaults);
  if (!by_default) return {};
  const Value made = module.intern(op, type, operands, Phase::specialization);
  module.edit(made).next = by_default;
  module.edit(made).marks = marks;
  return made;
}

SPVDSL_INLINE Value Builder::compute(spv::Op op, TypeId type, Operands operands) {
  Phase latest = Phase::constant;
  uint8_t inherited = 0;
  for (const Operand operand : operands) {
    if (!operand.is_value()) continue;
    const Instruction from = module[operand.value()];
    if (from.phase > latest) latest = from.phase;
    inherited |= from.marks & mark_non_uniform;
  }
  Value result;
  if (latest == Phase::constant) result = fold(module, op, type, operands);
  if (latest == Phase::specialization && operation(op).has(specializes))
    result = specialized(module, op, type, operands);
  if (result) return result;
  result = emit(op, type, operands);
  module.edit(result).marks = marks | inherited;
  return result;
}

SPVDSL_INLINE Value Builder::spec_constant(uint32_t id, Value default_value, std::string_view name) {
  if (module[default_value].op() != spv::OpConstant) {
    module.refuse("a specialisation constant's default must be a constant scalar");
  }
  const TypeId type = module.type_id(default_value);
  const Value made = module.add(spv::OpSpecConstant, type, {literal(id)}, Phase::specialization);
  module.edit(made).next = default_value;
  module.details(made).name = module.add_text(name);
  module.globals.push_back(made);
  return made;
}

/// Applies `each` to every column of the matrices among `a` and `b`.
template <class Each>
Value by_column(Builder& builder, TypeId type, Value a, Value b, Each each) {
  SmallList<Value> columns;
  for (uint32_t i = 0; i < builder.module[type].length; ++i) {
    const auto column = [&](Value x) { return builder.module.type_id(x) == type ? builder.extract(x, i) : x; };
    const Value left = column(a);
    columns.push_back(each(left, a == b ? left : column(b)));
  }
  return builder.construct(type, columns);
}

SPVDSL_INLINE Value Builder::unary(Unary op, Value x) {
  const TypeId id = module.type_id(x);
  const Type type = module[id];
  if (op == Unary::negate && type.kind == Kind::matrix) {
    return by_column(*this, id, x, x, [&](Value column, Value) { return unary(op, column); });
  }
  const spv::Op code = opcode_for(op, type);
  if (code == spv::OpNop) module.refuse({id, op == Unary::negate ? " has no '-'" : " has no '~'"});
  return compute(code, id, {x});
}

[[noreturn]] inline void refuse_operands(const Module& module, Binary op, Value a, Value b) {
  module.refuse({"no operator '", binary_rows[static_cast<size_t>(op)].symbol, "' takes ", module.type_id(a), " and ",
                 module.type_id(b)});
}

SPVDSL_INLINE Value Builder::multiply_matrices(Value a, Value b) {
  const Type left = module.type_of(a);
  const Type right = module.type_of(b);
  const uint32_t depth = right.kind == Kind::matrix ? module[right.element].length : right.length;
  if (left.length != depth || left.is_cooperative() || right.is_cooperative()) return {};
  if (left.is_vector()) return compute(spv::OpVectorTimesMatrix, module.vector(left.element, right.length), {a, b});
  if (right.is_vector()) return compute(spv::OpMatrixTimesVector, left.element, {a, b});
  return compute(spv::OpMatrixTimesMatrix, module.matrix(left.element, right.length), {a, b});
}

SPVDSL_INLINE Value Builder::binary(Binary op, Value a, Value b) {
  const Value result = try_binary(op, a, b);
  if (!result) refuse_operands(module, op, a, b);
  return result;
}

SPVDSL_INLINE Value Builder::try_binary(Binary op, Value a, Value b) {
  const TypeId id = module.type_id(a);
  if (id != module.type_id(b) || !module[id].is_scalar()) return try_binary_of_shapes(op, a, b);
  // Two scalars of one type are the usual case, and have no shapes to match.
  const spv::Op code = opcode_for(op, module[id]);
  if (code == spv::OpNop || code == spv::OpSRem) return try_binary_of_shapes(op, a, b);
  return compute(code, op >= Binary::equal ? bool_type : id, {a, b});
}

SPVDSL_INLINE Value Builder::try_binary_of_shapes(Binary op, Value a, Value b) {
  const Type left = module.type_of(a);
  const Type right = module.type_of(b);
  const bool is_shift = op == Binary::shift_left || op == Binary::shift_right;
  const bool one_type = module.type_id(a) == module.type_id(b);
  const TypeId id = module.type_id(left.is_scalar() && !is_shift ? b : a);
  const Type type = module[id];
  const spv::Op code = opcode_for(op, type);
  const bool scalars_agree =
      is_shift ? right.of_integers()
               : one_type || module.scalar_of(module.type_id(a)) == module.scalar_of(module.type_id(b));
  if (code == spv::OpNop || !scalars_agree) return {};

  const bool broadcasts = left.is_scalar() != right.is_scalar();
  if (op == Binary::multiply && broadcasts && (type.of_floats() || type.kind == Kind::coop_matrix)) {
    const bool of_matrix = type.kind == Kind::matrix || type.kind == Kind::coop_matrix;
    return compute(of_matrix ? spv::OpMatrixTimesScalar : spv::OpVectorTimesScalar, id,
                   {left.is_scalar() ? b : a, left.is_scalar() ? a : b});
  }
  if (op == Binary::multiply && (left.kind == Kind::matrix || right.kind == Kind::matrix))
    return multiply_matrices(a, b);
  const bool shapes_agree =
      broadcasts ? !is_shift || right.is_scalar() : one_type || (is_shift && same_shape(module, id, module.type_id(b)));
  if (!shapes_agree) return {};
  if (type.kind == Kind::matrix) return by_column(*this, id, a, b, [&](Value x, Value y) { return binary(op, x, y); });
  if (broadcasts) {
    Value& scalar = left.is_scalar() ? a : b;
    scalar = splat(module.with_scalar(id, module.type_id(scalar)), scalar);
  }
  // Vulkan leaves OpSRem undefined for negative operands.
  if (code == spv::OpSRem)
    return binary(Binary::subtract, a, binary(Binary::multiply, b, binary(Binary::divide, a, b)));
  return compute(code, op >= Binary::equal ? module.with_scalar(id, bool_type) : id, {a, b});
}

inline Value all_components(Builder& b, Value truths) {
  const Type type = b.module.type_of(truths);
  if (type.is_scalar()) return truths;
  if (b.module[truths].phase != Phase::specialization || type.extent) return b.compute(spv::OpAll, bool_type, {truths});
  Value all = b.extract(truths, 0U);
  for (uint32_t i = 1; i < type.length; ++i) all = b.binary(Binary::bit_and, all, b.extract(truths, i));
  return all;
}

inline Value arrays_equal_in_a_loop(Builder& b, Value x, Value y) {
  const TypeId type = b.module.type_id(x);
  const Value left = b.variable(type, x);
  const Value right = b.variable(type, y);
  const Value all = b.variable(bool_type, b.module.boolean(true));
  b.count_to(b.module.length_of(type), [&](Value i) {
    const Value element = b.load(b.access(left, i));
    const Value same = b.all_equal(element, b.load(b.access(right, i)));
    b.store(all, b.binary(Binary::bit_and, b.load(all), same));
  });
  return b.load(all);
}

/// At every depth of arrays and structs.
inline double elements_in(const Module& module, TypeId id) {
  const Type type = module[id];
  if (type.is_array()) return type.length * elements_in(module, type.element);
  double count = type.kind == Kind::structure ? 0 : 1;
  for (uint32_t i = 0; type.kind == Kind::structure && i < type.length; ++i) {
    count += elements_in(module, module.part_type(id, i));
  }
  return count;
}

SPVDSL_INLINE Value Builder::all_equal(Value a, Value b) {
  const Type type = module.type_of(a);
  if (module.type_id(a) != module.type_id(b) || !is_comparable(type)) refuse_operands(module, Binary::equal, a, b);
  if (type.kind <= Kind::vector) return all_components(*this, binary(Binary::equal, a, b));
  constexpr uint32_t most_values = 1U << 21U;
  if (module.value_count() > most_values) module.refuse("this comparison has too many parts");
  constexpr uint32_t longest_unrolled = 16;
  const bool is_static = module.is_static(a) && module.is_static(b);
  constexpr uint32_t longest_folded = 65536;
  if (type.kind == Kind::array && (type.extent || (is_static ? elements_in(module, module.type_id(a)) > longest_folded
                                                             : type.length > longest_unrolled))) {
    return arrays_equal_in_a_loop(*this, a, b);
  }
  Value all = module.boolean(true);
  for (uint32_t i = 0; i < type.length; ++i) {
    const Value part = extract(a, i);
    const Value same = all_equal(part, extract(b, i));
    all = i == 0 ? same : binary(Binary::bit_and, all, same);
  }
  return all;
}

SPVDSL_INLINE Value Builder::select(Value condition, Value if_true, Value if_false) {
  const TypeId id = module.type_id(if_true);
  const Type type = module[id];
  expect(if_false, id, "the second choice");
  if (const auto known = module.known(condition); known && module.type_id(condition) == bool_type) {
    return *known != 0 ? if_true : if_false;
  }
  if (type.is_scalar() || type.is_vector()) {
    const TypeId truths = module.with_scalar(id, bool_type);
    if (module.type_id(condition) == bool_type) condition = splat(truths, condition);
    expect(condition, truths, "the condition");
    return compute(spv::OpSelect, id, {condition, if_true, if_false});
  }
  // Before SPIR-V 1.4, OpSelect takes no other composite.
  const Value chosen = variable(id, if_false);
  inside(branch(condition).then, [&] { store(chosen, if_true); });
  return load(chosen);
}

}  // namespace spvdsl::detail::ir
