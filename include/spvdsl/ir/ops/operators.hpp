// The operators and conversions that each type has, and their opcodes.
#pragma once

#include "spvdsl/ir/core/type.hpp"

namespace spvdsl::detail::ir {

enum class Unary : uint8_t { negate, complement /* `~`, and `!` on bools */ };

enum class Binary : uint8_t {
  add,
  subtract,
  multiply,  // The linear-algebra product where a `matrix` takes part; else by component.
  divide,
  remainder,  // As C++'s `%`.
  modulo,     // As GLSL's `%` and mod().
  shift_left,
  shift_right,
  bit_and,  // These three take bools too, and do not short-circuit.
  bit_or,
  bit_xor,
  equal,  // Comparisons work by component.
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
};

/// OpNop where the type lacks the operator.
constexpr spv::Op opcode_for(Unary op, const Type& type) {
  if (op == Unary::negate) {
    return type.of_integers()                            ? spv::OpSNegate
           : type.of_floats() && !type.of_small_floats() ? spv::OpFNegate
                                                         : spv::OpNop;
  }
  if (type.of_bools()) return spv::OpLogicalNot;
  return type.of_integers() && type.kind != Kind::coop_matrix ? spv::OpNot : spv::OpNop;
}

struct BinaryRow {
  const char* symbol;
  spv::Op floating, sint, uint, boolean;
};

// In the order of Binary.
inline constexpr BinaryRow binary_rows[] = {
    {"+", spv::OpFAdd, spv::OpIAdd, spv::OpIAdd, spv::OpNop},
    {"-", spv::OpFSub, spv::OpISub, spv::OpISub, spv::OpNop},
    {"*", spv::OpFMul, spv::OpIMul, spv::OpIMul, spv::OpNop},
    {"/", spv::OpFDiv, spv::OpSDiv, spv::OpUDiv, spv::OpNop},
    {"%", spv::OpNop, spv::OpSRem, spv::OpUMod, spv::OpNop},
    {"%", spv::OpFMod, spv::OpSMod, spv::OpUMod, spv::OpNop},
    {"<<", spv::OpNop, spv::OpShiftLeftLogical, spv::OpShiftLeftLogical, spv::OpNop},
    {">>", spv::OpNop, spv::OpShiftRightArithmetic, spv::OpShiftRightLogical, spv::OpNop},
    {"&", spv::OpNop, spv::OpBitwiseAnd, spv::OpBitwiseAnd, spv::OpLogicalAnd},
    {"|", spv::OpNop, spv::OpBitwiseOr, spv::OpBitwiseOr, spv::OpLogicalOr},
    {"^", spv::OpNop, spv::OpBitwiseXor, spv::OpBitwiseXor, spv::OpLogicalNotEqual},
    {"==", spv::OpFOrdEqual, spv::OpIEqual, spv::OpIEqual, spv::OpLogicalEqual},
    {"!=", spv::OpFUnordNotEqual, spv::OpINotEqual, spv::OpINotEqual, spv::OpLogicalNotEqual},
    {"<", spv::OpFOrdLessThan, spv::OpSLessThan, spv::OpULessThan, spv::OpNop},
    {"<=", spv::OpFOrdLessThanEqual, spv::OpSLessThanEqual, spv::OpULessThanEqual, spv::OpNop},
    {">", spv::OpFOrdGreaterThan, spv::OpSGreaterThan, spv::OpUGreaterThan, spv::OpNop},
    {">=", spv::OpFOrdGreaterThanEqual, spv::OpSGreaterThanEqual, spv::OpUGreaterThanEqual, spv::OpNop},
};

/// OpNop where the type lacks the operator.
inline spv::Op opcode_for(Binary op, const Type& type) {
  const BinaryRow& row = binary_rows[static_cast<size_t>(op)];
  const bool only_arithmetic = type.kind == Kind::matrix || type.kind == Kind::coop_matrix;
  if ((only_arithmetic && op > Binary::divide) || type.of_small_floats()) return spv::OpNop;
  if (type.kind == Kind::coop_vector && (op >= Binary::equal || op == Binary::remainder || op == Binary::modulo)) {
    return spv::OpNop;
  }
  if (type.of_integers()) return type.is_signed ? row.sint : row.uint;
  if (type.of_floats()) return row.floating;
  return type.of_bools() ? row.boolean : spv::OpNop;
}

/// Whether two values of the type can be compared as wholes.
constexpr bool is_comparable(const Type& type) {
  return (type.contents & (holds_opaque | holds_cooperative | holds_small_float | holds_address)) == 0;
}

enum class ConversionFault : uint8_t {
  none,
  no_truth_value,  // Small floats and bools do not convert to each other.
  needs_constant,  // A device cannot convert to a microscaling type.
  needs_float,     // It converts one only to a float.
};

/// `is_folded` says that the host does the conversion.
constexpr ConversionFault fault_in_conversion(const Type& from, const Type& to, bool is_folded) {
  if ((from.of_small_floats() && to.of_bools()) || (from.of_bools() && to.of_small_floats())) {
    return ConversionFault::no_truth_value;
  }
  if (is_folded) return ConversionFault::none;
  if (to.of_microscaled()) return ConversionFault::needs_constant;
  return from.of_microscaled() && !to.of_floats() ? ConversionFault::needs_float : ConversionFault::none;
}

/// Whether there is a conversion between the scalars that gives the largest finite value for whatever is beyond it.
constexpr bool can_saturate(const Type& from, const Type& to) {
  return to.of_fp8() && (from.of_floats() || from.of_integers());
}

}  // namespace spvdsl::detail::ir
