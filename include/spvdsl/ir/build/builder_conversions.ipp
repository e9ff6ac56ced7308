#include "spvdsl/ir/build/builder.hpp"
#include "spvdsl/ir/ops/type_rules.hpp"

namespace spvdsl::detail::ir {

[[noreturn]] inline void refuse_conversion(const Module& module, Value x, TypeId to, const char* why = "") {
  module.refuse({"cannot convert ", module.type_id(x), " to ", to, why});
}

/// Between integers of one width. OpBitcast is no specialisation constant operation, but adding zero is.
inline Value change_sign(Builder& b, Value x, TypeId to) {
  if (b.module.type_id(x) == to) return x;
  if (b.module[x].phase == Phase::specialization) return b.compute(spv::OpIAdd, to, {x, b.module.zero(to)});
  return b.compute(spv::OpBitcast, to, {x});
}

// The sign changes on the wider side, so that narrow types need no more than their storage capabilities.
SPVDSL_INLINE Value Builder::resize_integers(Value x, TypeId to) {
  const Type from = module.type_of(x);
  const Type target = module[to];
  if (from.bits == target.bits) return change_sign(*this, x, to);
  const bool widens = from.bits < target.bits;
  const bool is_signed = widens ? from.is_signed : target.is_signed;
  const auto sized = [&](unsigned bits) { return module.with_scalar(to, module.integer(bits, is_signed)); };
  if (module[x].phase == Phase::specialization && !is_signed) {
    // Nor is OpUConvert one, before SPIR-V 1.4.
    const Value resized = compute(spv::OpSConvert, to, {x});
    if (!widens) return resized;
    return binary(Binary::bit_and, resized, module.constant(module.scalar_of(to), (uint64_t{1} << from.bits) - 1));
  }
  const Value source = change_sign(*this, x, sized(from.bits));
  return change_sign(*this, compute(is_signed ? spv::OpSConvert : spv::OpUConvert, sized(target.bits), {source}), to);
}

/// The 32-bit type that a narrow one converts through, exactly, to spare it the capability for arithmetic.
inline TypeId stepping_stone(Module& module, const Type& from, const Type& to) {
  const auto narrow = [](const Type& type) { return (type.contents & holds_narrow) != 0; };
  if (narrow(from) == narrow(to) || from.is_cooperative() || from.scalar_kind == to.scalar_kind) return {};
  const Type& narrower = narrow(from) ? from : to;
  return narrower.of_floats() ? float_type : module.integer(32, narrower.is_signed);
}

SPVDSL_INLINE Value Builder::convert_numbers(Value x, TypeId to) {
  const Type from = module.type_of(x);
  const Type target = module[to];
  if (from.of_integers() && target.of_integers()) return resize_integers(x, to);
  if (const TypeId stone = stepping_stone(module, from, target)) return convert_numbers(convert_scalars(x, stone), to);
  if (target.of_bools()) return binary(Binary::not_equal, x, module.zero(module.type_id(x)));
  if (from.of_bools()) return select(x, splat(to, module.number(module.scalar_of(to), 1)), module.zero(to));
  if (from.of_integers()) return compute(from.is_signed ? spv::OpConvertSToF : spv::OpConvertUToF, to, {x});
  if (target.of_integers()) return compute(target.is_signed ? spv::OpConvertFToS : spv::OpConvertFToU, to, {x});
  return compute(spv::OpFConvert, to, {x});
}

inline Value change_use(Builder& b, Value x, TypeId to) {
  Module& module = b.module;
  const TypeId converted = module.with_scalar(module.type_id(x), module[to].element);
  if (!differ_in_use_at_most(module, converted, to)) refuse_conversion(module, x, to);
  const auto use = module.known(module.shape_of(converted).use);
  if (!use || !module.known(module.shape_of(to).use))
    refuse_conversion(module, x, to, ": a use that changes must be a plain constant");
  if (use != spv::CooperativeMatrixUseMatrixAccumulatorKHR) {
    refuse_conversion(module, x, to, ": only an accumulator can change its use");
  }
  const Type from = module.type_of(x);
  if (from.element != module[to].element && from.of_floats() && module[to].of_floats()) {
    return b.compute(spv::OpFConvert, to, {x});
  }
  return b.compute(spv::OpCooperativeMatrixConvertNV, to, {b.convert(x, converted)});
}

SPVDSL_INLINE Value Builder::convert(Value x, TypeId to) {
  if (module.type_id(x) == to) return x;
  const Type from = module.type_of(x);
  const Type target = module[to];
  // Most conversions are of an integer literal, and need none of the folder's generality.
  if (module[x].op() == spv::OpConstant && from.kind == Kind::integer && target.kind == Kind::integer &&
      !from.stores_bool && !target.stores_bool) {
    return module.constant(to, static_cast<uint64_t>(module.integer_of(x)));
  }
  if (from.kind == Kind::coop_matrix && target.kind == Kind::coop_matrix &&
      module.shape_of(module.type_id(x)) != module.shape_of(to)) {
    return change_use(*this, x, to);
  }
  if (!same_shape(module, module.type_id(x), to)) refuse_conversion(module, x, to);
  if (from.kind == Kind::matrix) {
    SmallList<Value> columns;
    for (uint32_t i = 0; i < from.length; ++i) columns.push_back(convert(extract(x, i), target.element));
    return construct(to, columns);
  }
  const bool is_constant_splat = module[x].op() == spv::OpCompositeConstructReplicateEXT && module.is_constant(x);
  switch (fault_in_conversion(from, target, is_constant_splat || (module.is_constant(x) && !from.is_cooperative()))) {
    case ConversionFault::no_truth_value: refuse_conversion(module, x, to);
    case ConversionFault::needs_constant:
      refuse_conversion(module, x, to, ": only constants convert to a microscaling type");
    case ConversionFault::needs_float: refuse_conversion(module, x, to, ": convert it to a float first");
    case ConversionFault::none: break;
  }
  if (is_constant_splat) return splat(to, convert(input(module, x, Role::x), target.element));
  return convert_numbers(x, to);
}

SPVDSL_INLINE Value Builder::convert_saturating(Value x, TypeId to) {
  const Type from = module.type_of(x);
  if (!module[to].of_fp8()) refuse_conversion(module, x, to, " with saturation, which only e4m3 and e5m2 have");
  if (!can_saturate(from, module[to]) || !same_shape(module, module.type_id(x), to)) {
    refuse_conversion(module, x, to);
  }
  if (module.type_id(x) == to || from.of_microscaled()) return convert_saturating(convert_scalars(x, float_type), to);
  const spv::Op from_integer = from.is_signed ? spv::OpConvertSToF : spv::OpConvertUToF;
  const Value converted = emit(from.of_floats() ? spv::OpFConvert : from_integer, to, {x});
  module.edit(converted).marks = mark_saturated;
  return converted;
}

SPVDSL_INLINE Value Builder::bitcast(Value x, TypeId to) {
  if (module.type_id(x) == to) return x;
  // An address that was made from a number gives that number back. So a constant stays one, as GLSL's way to ask for a
  // block's size needs: uint64_t(T(0ul) + 1).
  if (module[x].op() == spv::OpConvertUToPtr && (module[x].marks & mark_opaque) == 0)
    return bitcast(input(module, x, Role::x), to);
  const Type from = module.type_of(x);
  const Type target = module[to];
  if (!can_reinterpret(module, module.type_id(x), to)) {
    module.refuse({"cannot reinterpret ", module.type_id(x), " as ", to});
  }
  if (from.is_address() != target.is_address()) {
    const Type& number = from.is_address() ? target : from;
    if (number.kind == Kind::integer)
      return emit(from.is_address() ? spv::OpConvertPtrToU : spv::OpConvertUToPtr, to, {x});
    if (!number.of_integers() || number.bits != 32) refuse_conversion(module, x, to);
  }
  return compute(spv::OpBitcast, to, {x});
}

SPVDSL_INLINE Value Builder::bitcast_extract(Value bits, Value offset, TypeId scalar) {
  const Type from = module.type_of(bits);
  if (!from.of_integers() || from.is_cooperative()) refuse_type(bits, "an integer or a vector of them", "the source");
  if (module.type_of(offset).kind != Kind::integer) refuse_type(offset, "an integer", "the offset");
  if ((module[scalar].contents & holds_sub_byte) == 0) module.refuse({scalar, " cannot be extracted"});
  return emit(newer::OpBitcastExtract, module.with_scalar(module.type_id(bits), scalar), {bits, offset});
}

SPVDSL_INLINE Value Builder::relayout(Value x, TypeId to) {
  if (module.type_id(x) == to) return x;
  const Type target = module[to];
  if (target.kind == Kind::matrix) return emit(spv::OpCopyObject, to, {x});
  if (target.kind <= Kind::vector) return convert(x, to);
  if (((target.contents | module.type_of(x).contents) & holds_stored_bool) != 0) return relayout_by_parts(x, to);
  return emit(spv::OpCopyLogical, to, {x});
}

SPVDSL_INLINE Value Builder::relayout_by_parts(Value x, TypeId to) {
  const Type target = module[to];
  if (module.type_id(x) == to || (target.kind != Kind::array && target.kind != Kind::structure)) return relayout(x, to);
  if (target.extent) {
    // Plain pointers, which load() and store() would convert through, are of no use here.
    const Value source = emit(spv::OpVariable, module.pointer(module.type_id(x), spv::StorageClassFunction), {x});
    const Value copy = emit(spv::OpVariable, module.pointer(to, spv::StorageClassFunction), {});
    count_to(target.extent, [&](Value i) {
      const Value part = emit(spv::OpLoad, module.type_of(x).element, {access(source, i)});
      const Value converted = relayout_by_parts(part, target.element);
      emit(spv::OpStore, {}, {access(copy, i), converted});
    });
    return emit(spv::OpLoad, to, {copy});
  }
  constexpr uint32_t most_values = 1U << 21U;
  SmallList<Value> parts;
  for (uint32_t i = 0; i < target.length; ++i) {
    if (module.value_count() > most_values) module.refuse({to, " is too large to copy whole"});
    parts.push_back(relayout_by_parts(extract(x, i), module.part_type(to, i)));
  }
  return construct(to, parts);
}

}  // namespace spvdsl::detail::ir
