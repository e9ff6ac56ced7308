// Evaluates the integer and boolean specialisation constant expressions that decide array and workgroup sizes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "spvdsl/config.hpp"
#include "spvdsl/ir/core/spirv_enums.hpp"

namespace spvdsl {
struct SpecBits;
}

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

/// What is known of a module's scalar constants, and of the scalar parts of its composite ones.
class Constants {
 public:
  using Part = std::optional<ScalarConstant>;

  Part part(uint32_t id, size_t index = 0) const {
    const auto found = parts_.find(id);
    return found != parts_.end() && index < found->second.size() ? found->second[index] : std::nullopt;
  }

  void define(uint32_t id, ScalarConstant value) { parts_[id] = {value}; }

  void compose(uint32_t id, std::span<const uint32_t> constituents) {
    std::vector<Part> made;
    for (const uint32_t each : constituents) made.push_back(length_of(each) == 1 ? part(each) : std::nullopt);
    parts_[id] = std::move(made);
  }

  /// An OpSpecConstantOp whose result has `length` components of `width` bits. Long vectors stay unknown.
  void evaluate(uint32_t id, spv::Op op, std::span<const uint32_t> operands, uint32_t length, uint32_t width) {
    if (operands.empty() || length > 4) return;
    std::vector<Part> made;
    for (uint32_t i = 0; i < length; ++i) made.push_back(component(op, operands, i, width));
    parts_[id] = std::move(made);
  }

 private:
  size_t length_of(uint32_t id) const { return parts_.contains(id) ? parts_.at(id).size() : 0; }

  Part component(spv::Op op, std::span<const uint32_t> with, uint32_t i, uint32_t width) const {
    switch (op) {
      case spv::OpCompositeExtract: return with.size() == 2 && i == 0 ? part(with[0], with[1]) : std::nullopt;
      case spv::OpCompositeInsert:
        if (with.size() != 3) return std::nullopt;
        return i == with[2] ? part(with[0]) : part(with[1], i);
      case spv::OpVectorShuffle: {
        const size_t first_length = length_of(with[0]);
        if (with.size() <= 2 + i || first_length == 0) return std::nullopt;
        return with[2 + i] < first_length ? part(with[0], with[2 + i]) : part(with[1], with[2 + i] - first_length);
      }
      case spv::OpSelect: {
        const Part condition = part(with[0], length_of(with[0]) == 1 ? 0 : i);
        return condition && with.size() == 3 ? part(with[condition->bits != 0 ? 1 : 2], i) : std::nullopt;
      }
      default: {
        const Part left = part(with.front(), i), right = part(with.back(), i);
        const auto bits = left && right ? spirv::evaluate(op, *left, *right) : std::nullopt;
        return bits ? Part(ScalarConstant::truncated(*bits, width)) : std::nullopt;
      }
    }
  }

  std::unordered_map<uint32_t, std::vector<Part>> parts_;
};

/// The constants of a module, with these values for its specialisation constants. reflect.ipp defines it.
SPVDSL_INLINE Constants constants_in(std::span<const uint32_t> words, std::span<const SpecBits> specialisation);

}  // namespace spvdsl::detail::spirv
