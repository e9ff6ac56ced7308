#include "spvdsl/ir/build/integer_dot.hpp"

namespace spvdsl::detail::ir {

SPVDSL_INLINE Value integer_dot(Builder& b, Value left, Value right, Value accumulator) {
  Module& module = b.module;
  const Type x = module.type_of(left);
  const Type y = module.type_of(right);
  const bool packed = x.is_scalar();
  if (!have_integer_dot(module, module.type_id(left), module.type_id(right))) {
    module.refuse({"no integer dot product takes ", module.type_id(left), " and ", module.type_id(right)});
  }
  // OpSUDot takes the signed operand first.
  if (!x.is_signed && y.is_signed) return integer_dot(b, right, left, accumulator);

  TypeId result = module.integer(x.bits == 64 ? 64 : 32, x.is_signed);
  SmallList<Operand> operands{left, right};
  if (accumulator) {
    const Type sum = module.type_of(accumulator);
    if (sum.kind != Kind::integer || sum.is_signed != x.is_signed || sum.bits < (packed ? 8 : x.bits)) {
      b.refuse_type(accumulator, module.name_of(result), "the accumulator");
    }
    result = module.type_id(accumulator);
    operands.push_back(accumulator);
  }
  if (packed) operands.push_back(literal(spv::PackedVectorFormatPackedVectorFormat4x8Bit));
  const spv::Op signed_plain = y.is_signed ? spv::OpSDot : spv::OpSUDot;
  const spv::Op signed_saturating = y.is_signed ? spv::OpSDotAccSat : spv::OpSUDotAccSat;
  if (accumulator) return b.emit(x.is_signed ? signed_saturating : spv::OpUDotAccSat, result, operands);
  return b.emit(x.is_signed ? signed_plain : spv::OpUDot, result, operands);
}

}  // namespace spvdsl::detail::ir
