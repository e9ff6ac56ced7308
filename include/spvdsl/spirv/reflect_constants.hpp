// Evaluates the integer and boolean specialisation constant expressions that decide array and workgroup sizes.
#pragma once

#include <cstdint>
#include <optional>
#include <spirv/unified1/spirv.hpp>

namespace spvdsl::detail::spirv {

struct ScalarConstant {
  uint64_t bits = 0;  // zero-extended
  uint32_t width = 32;

  static ScalarConstant truncated(uint64_t bits, uint32_t width) {
    return {width >= 64 ? bits : bits & ((uint64_t{1} << width) - 1), width};
  }
  int64_t sign_extended() const {
    const uint32_t spare = width >= 64 || width == 0 ? 0 : 64 - width;
    return static_cast<int64_t>(bits << spare) >> spare;
  }
};

inline std::optional<uint64_t> evaluate_division(spv::Op op, ScalarConstant left, ScalarConstant right) {
  if (right.bits == 0) return std::nullopt;
  if (op == spv::OpUDiv) return left.bits / right.bits;
  if (op == spv::OpUMod) return left.bits % right.bits;
  const int64_t a = left.sign_extended(), b = right.sign_extended();
  if (b == -1) return op == spv::OpSDiv ? 0 - left.bits : 0;  // the least integer would trap
  if (op == spv::OpSDiv) return a / b;
  const int64_t remainder = a % b;
  return op == spv::OpSMod && remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

/// The result's bits before truncation; nothing for an undefined result or another operation.
inline std::optional<uint64_t> evaluate(spv::Op op, ScalarConstant left, ScalarConstant right) {
  const uint64_t a = left.bits, b = right.bits;
  const int64_t signed_a = left.sign_extended(), signed_b = right.sign_extended();
  switch (op) {
    case spv::OpUConvert: return a;
    case spv::OpSConvert: return signed_a;
    case spv::OpSNegate: return 0 - a;
    case spv::OpNot:
    case spv::OpLogicalNot: return ~a;
    case spv::OpIAdd: return a + b;
    case spv::OpISub: return a - b;
    case spv::OpIMul: return a * b;
    case spv::OpUDiv:
    case spv::OpSDiv:
    case spv::OpUMod:
    case spv::OpSRem:
    case spv::OpSMod: return evaluate_division(op, left, right);
    case spv::OpShiftLeftLogical: return a << (b % 64);
    case spv::OpShiftRightLogical: return a >> (b % 64);
    case spv::OpShiftRightArithmetic: return signed_a >> (b % 64);
    case spv::OpBitwiseOr:
    case spv::OpLogicalOr: return a | b;
    case spv::OpBitwiseAnd:
    case spv::OpLogicalAnd: return a & b;
    case spv::OpBitwiseXor: return a ^ b;
    case spv::OpIEqual:
    case spv::OpLogicalEqual: return a == b;
    case spv::OpINotEqual:
    case spv::OpLogicalNotEqual: return a != b;
    case spv::OpULessThan: return a < b;
    case spv::OpULessThanEqual: return a <= b;
    case spv::OpUGreaterThan: return a > b;
    case spv::OpUGreaterThanEqual: return a >= b;
    case spv::OpSLessThan: return signed_a < signed_b;
    case spv::OpSLessThanEqual: return signed_a <= signed_b;
    case spv::OpSGreaterThan: return signed_a > signed_b;
    case spv::OpSGreaterThanEqual: return signed_a >= signed_b;
    default: return std::nullopt;
  }
}

}  // namespace spvdsl::detail::spirv
