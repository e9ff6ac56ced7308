#include <bit>
#include <cmath>
#include <numbers>

#include "spvdsl/ir/fold/fold.hpp"

namespace spvdsl::detail::ir {

/// A scalar constant's bits, read either way: an opcode, not the type, says which is meant.
struct IntegerBits {
  uint64_t u = 0;
  int64_t s = 0;
  unsigned width = 1;
};

inline IntegerBits integer_bits(const Module& module, Values arguments, size_t i) {
  if (i >= arguments.size()) return {};
  const unsigned bits = module.type_of(arguments[i]).bits;
  const unsigned width = bits == 0 ? 64 : bits;
  const uint64_t raw = module.bits_of(arguments[i]);
  return {raw, static_cast<int64_t>(raw << (64 - width)) >> (64 - width), width};
}

constexpr uint64_t low_mask(uint64_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

inline int64_t floored_remainder(int64_t a, int64_t b) {
  const int64_t rest = b == 0 || b == -1 ? 0 : a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

inline uint64_t signed_quotient(IntegerBits a, IntegerBits b) {
  if (b.s == 0) return low_mask(a.width - 1);
  return b.s == -1 ? 0 - a.u : static_cast<uint64_t>(a.s / b.s);
}

inline uint64_t reversed_bits(IntegerBits a) {
  uint64_t result = 0;
  for (unsigned i = 0; i < a.width; ++i) result = (result << 1U) | ((a.u >> i) & 1U);
  return result;
}

inline std::optional<uint64_t> fold_integers(spv::Op op, IntegerBits a, IntegerBits b, IntegerBits c, IntegerBits d) {
  const uint64_t shift = b.u % a.width;
  switch (op) {
    case spv::OpIAdd: return a.u + b.u;
    case spv::OpISub: return a.u - b.u;
    case spv::OpIMul: return a.u * b.u;
    case spv::OpSNegate: return 0 - a.u;
    case spv::OpUDiv: return b.u == 0 ? ~uint64_t{0} : a.u / b.u;
    case spv::OpSDiv: return signed_quotient(a, b);
    case spv::OpUMod: return b.u == 0 ? a.u : a.u % b.u;
    case spv::OpSMod: return floored_remainder(a.s, b.s);
    case spv::OpShiftLeftLogical: return a.u << shift;
    case spv::OpShiftRightLogical: return a.u >> shift;
    case spv::OpShiftRightArithmetic: return a.s >> shift;
    case spv::OpBitwiseAnd:
    case spv::OpLogicalAnd: return a.u & b.u;
    case spv::OpBitwiseOr:
    case spv::OpLogicalOr: return a.u | b.u;
    case spv::OpBitwiseXor: return a.u ^ b.u;
    case spv::OpNot: return ~a.u;
    case spv::OpLogicalNot: return a.u == 0;
    case spv::OpIEqual:
    case spv::OpLogicalEqual: return a.u == b.u;
    case spv::OpINotEqual:
    case spv::OpLogicalNotEqual: return a.u != b.u;
    case spv::OpULessThan: return a.u < b.u;
    case spv::OpULessThanEqual: return a.u <= b.u;
    case spv::OpUGreaterThan: return a.u > b.u;
    case spv::OpUGreaterThanEqual: return a.u >= b.u;
    case spv::OpSLessThan: return a.s < b.s;
    case spv::OpSLessThanEqual: return a.s <= b.s;
    case spv::OpSGreaterThan: return a.s > b.s;
    case spv::OpSGreaterThanEqual: return a.s >= b.s;
    case spv::OpUConvert: return a.u;
    case spv::OpSConvert: return a.s;
    case spv::OpSelect: return a.u != 0 ? b.u : c.u;
    case spv::OpBitCount: return std::popcount(a.u);
    case spv::OpBitReverse: return reversed_bits(a);
    case spv::OpBitFieldUExtract: return (a.u >> shift) & low_mask(c.u);
    case spv::OpBitFieldSExtract:
      return c.u == 0 || c.u > 64 ? 0 : static_cast<int64_t>((a.u >> shift) << (64 - c.u)) >> (64 - c.u);
    case spv::OpBitFieldInsert: return a.u ^ ((a.u ^ (b.u << (c.u % 64))) & (low_mask(d.u) << (c.u % 64)));
    default: return std::nullopt;
  }
}

inline std::optional<double> fold_reals(spv::Op op, double x, double y) {
  switch (op) {
    case spv::OpFAdd: return x + y;
    case spv::OpFSub: return x - y;
    case spv::OpFMul:
    case spv::OpVectorTimesScalar:
    case spv::OpMatrixTimesScalar: return x * y;
    case spv::OpFDiv: return x / y;
    case spv::OpFMod: return x - (y * std::floor(x / y));
    case spv::OpFNegate: return -x;
    case spv::OpFOrdEqual: return x == y;
    case spv::OpFUnordNotEqual: return x != y;
    case spv::OpFOrdLessThan: return x < y;
    case spv::OpFOrdLessThanEqual: return x <= y;
    case spv::OpFOrdGreaterThan: return x > y;
    case spv::OpFOrdGreaterThanEqual: return x >= y;
    case spv::OpIsNan: return std::isnan(x);
    case spv::OpIsInf: return std::isinf(x);
    case spv::OpFConvert:
    case spv::OpConvertFToS:
    case spv::OpConvertFToU: return x;
    default: return std::nullopt;
  }
}

inline Value fold_to_float(Module& module, TypeId type, IntegerBits a, bool is_signed) {
  const FloatFormat format = module[type].format;
  return module.number(type, is_signed ? double_for(format, a.s) : double_for(format, a.u));
}

inline double real_argument(const Module& module, Values arguments, size_t i) {
  return i < arguments.size() ? module.real_of(arguments[i]) : 0;
}

SPVDSL_INLINE Value fold_scalars(Module& module, spv::Op op, TypeId type, Values arguments) {
  const auto bits = [&](size_t i) { return integer_bits(module, arguments, i); };
  if (op == spv::OpConvertSToF || op == spv::OpConvertUToF) {
    return fold_to_float(module, type, bits(0), op == spv::OpConvertSToF);
  }
  if (module.type_of(arguments[0]).of_floats()) {
    const auto real = fold_reals(op, real_argument(module, arguments, 0), real_argument(module, arguments, 1));
    return real ? module.number(type, *real) : Value{};
  }
  const auto result = fold_integers(op, bits(0), bits(1), bits(2), bits(3));
  return result ? module.constant(type, *result) : Value{};
}

template <class T>
constexpr T least_of(T a, T b) {
  return b < a ? b : a;
}

template <class T>
constexpr T greatest_of(T a, T b) {
  return a < b ? b : a;
}

inline std::optional<uint64_t> fold_integers(GLSLstd450 op, IntegerBits a, IntegerBits b, IntegerBits c) {
  const auto highest_bit = [](uint64_t bits) { return static_cast<uint64_t>(std::bit_width(bits)) - 1; };
  switch (op) {
    case GLSLstd450SAbs: return a.s < 0 ? 0 - a.u : a.u;
    case GLSLstd450SSign: return least_of<int64_t>(greatest_of<int64_t>(a.s, -1), 1);
    case GLSLstd450UMin: return least_of(a.u, b.u);
    case GLSLstd450SMin: return least_of(a.s, b.s);
    case GLSLstd450UMax: return greatest_of(a.u, b.u);
    case GLSLstd450SMax: return greatest_of(a.s, b.s);
    case GLSLstd450UClamp: return least_of(greatest_of(a.u, b.u), c.u);
    case GLSLstd450SClamp: return least_of(greatest_of(a.s, b.s), c.s);
    case GLSLstd450FindILsb: return highest_bit(a.u & (0 - a.u));
    case GLSLstd450FindUMsb: return highest_bit(a.u);
    case GLSLstd450FindSMsb: return highest_bit(a.s < 0 ? ~static_cast<uint64_t>(a.s) : a.u);
    default: return std::nullopt;
  }
}

inline std::optional<double> fold_reals(GLSLstd450 op, double x, double y, double z) {
  switch (op) {
    case GLSLstd450Radians: return x * std::numbers::pi / 180;
    case GLSLstd450Degrees: return x * 180 / std::numbers::pi;
    case GLSLstd450Sin: return std::sin(x);
    case GLSLstd450Cos: return std::cos(x);
    case GLSLstd450Tan: return std::tan(x);
    case GLSLstd450Asin: return std::asin(x);
    case GLSLstd450Acos: return std::acos(x);
    case GLSLstd450Atan: return std::atan(x);
    case GLSLstd450Atan2: return std::atan2(x, y);
    case GLSLstd450Sinh: return std::sinh(x);
    case GLSLstd450Cosh: return std::cosh(x);
    case GLSLstd450Tanh: return std::tanh(x);
    case GLSLstd450Asinh: return std::asinh(x);
    case GLSLstd450Acosh: return std::acosh(x);
    case GLSLstd450Atanh: return std::atanh(x);
    case GLSLstd450Pow: return std::pow(x, y);
    case GLSLstd450Exp: return std::exp(x);
    case GLSLstd450Log: return std::log(x);
    case GLSLstd450Exp2: return std::exp2(x);
    case GLSLstd450Log2: return std::log2(x);
    case GLSLstd450Sqrt: return std::sqrt(x);
    case GLSLstd450InverseSqrt: return 1 / std::sqrt(x);
    case GLSLstd450FAbs: return std::fabs(x);
    case GLSLstd450FSign: return x == 0 ? x : std::copysign(1.0, x);
    case GLSLstd450Floor: return std::floor(x);
    case GLSLstd450Ceil: return std::ceil(x);
    case GLSLstd450Trunc: return std::trunc(x);
    case GLSLstd450Round:
    case GLSLstd450RoundEven: return std::isinf(x) ? x : std::copysign(x - std::remainder(x, 1.0), x);
    case GLSLstd450Fract: return x - std::floor(x);
    case GLSLstd450FMin: return least_of(x, y);
    case GLSLstd450FMax: return greatest_of(x, y);
    case GLSLstd450FClamp: return least_of(greatest_of(x, y), z);
    case GLSLstd450NMin: return std::fmin(x, y);
    case GLSLstd450NMax: return std::fmax(x, y);
    case GLSLstd450NClamp: return std::fmin(std::fmax(x, y), z);
    case GLSLstd450FMix: return (x * (1 - z)) + (y * z);
    case GLSLstd450Step: return y < x ? 0 : 1;
    case GLSLstd450SmoothStep: {
      const double t = least_of(greatest_of((z - x) / (y - x), 0.0), 1.0);
      return t * t * (3 - (2 * t));
    }
    case GLSLstd450Fma: return std::fma(x, y, z);
    case GLSLstd450Ldexp: return std::ldexp(x, static_cast<int>(y));
    default: return std::nullopt;
  }
}

SPVDSL_INLINE Value fold_scalars(Module& module, GLSLstd450 op, TypeId type, Values arguments) {
  if (module.type_of(arguments[0]).of_floats()) {
    const auto real = [&](size_t i) { return real_argument(module, arguments, i); };
    const auto result = fold_reals(op, real(0), real(1), real(2));
    return result ? module.number(type, *result) : Value{};
  }
  const auto bits = [&](size_t i) { return integer_bits(module, arguments, i); };
  const auto result = fold_integers(op, bits(0), bits(1), bits(2));
  return result ? module.constant(type, *result) : Value{};
}

}  // namespace spvdsl::detail::ir
