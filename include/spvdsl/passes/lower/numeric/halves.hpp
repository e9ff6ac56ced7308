// Recorded code for halves that are held in floats. It works on bit patterns: packHalf2x16 may round either way, and
// both it and its inverse may flush subnormals. Each function takes scalars or vectors.
#pragma once

#include <bit>

#include "spvdsl/passes/lower/numeric/rounding.hpp"

namespace spvdsl::detail::passes {

namespace binary16 {
inline constexpr uint32_t spare_bits = 13;  // Of a float's mantissa.
inline constexpr uint32_t rebias = 127 - 15;
inline constexpr uint32_t least_normal = 0x400;
inline constexpr uint32_t quiet = 0x200;
inline constexpr uint32_t infinity = 0x7c00;
inline constexpr uint32_t sign = 0x8000;
inline constexpr double step = 0x1p-24;  // Between subnormals.
}  // namespace binary16

/// The float that the low 16 bits of a uint stand for. A NaN keeps its payload.
inline Expr half_of_bits(Expr bits) {
  using namespace binary16;
  const Expr size = bits & (sign - 1);
  const Expr moved = size << spare_bits;
  const Expr subnormal = (size.to(ir::float_type) * step).as(ir::uint_type);
  const Expr normal = choose(size < infinity, moved + (rebias << binary32::mantissa_bits), moved | binary32::infinity);
  return (choose(size < least_normal, subnormal, normal) | ((bits & sign) << 16)).as(ir::float_type);
}

/// The inverse, for a float that is a half's value or any NaN.
inline Expr bits_of_half(Expr real) {
  using namespace binary16;
  constexpr uint32_t least_normal_float = (rebias + 1) << binary32::mantissa_bits;
  const Expr bits = real.as(ir::uint_type);
  const Expr size = bits & binary32::magnitude;
  const Expr moved = size >> spare_bits;
  const Expr capped = extended(GLSLstd450UMin, size, least_normal_float).as(ir::float_type);
  const Expr subnormal = (capped * (1 / step)).to(ir::uint_type);
  // A NaN must stay one even if all its payload is in the bits that are dropped.
  const Expr special = (moved & (sign - 1)) | (extended(GLSLstd450UMin, size << (32 - spare_bits), 1) * quiet);
  const Expr normal = choose(size < binary32::infinity, moved - (rebias * least_normal), special);
  return choose(size < least_normal_float, subnormal, normal) | ((bits >> 16) & sign);
}

/// The bits of the half that is nearest to any float, with ties to even.
inline Expr bits_of_nearest_half(Expr real) {
  using namespace binary16;
  constexpr uint32_t least_normal_float = (rebias + 1) << binary32::mantissa_bits;
  const Expr bits = real.as(ir::uint_type);
  const Expr size = bits & binary32::magnitude;
  const Expr rounded = shift_to_nearest_even(size - (rebias << binary32::mantissa_bits), size.like(spare_bits));
  // Floats just above 0.5 are one step apart, so the addition rounds.
  const Expr subnormal = (size.as(ir::float_type) + 0.5).as(ir::uint_type) - std::bit_cast<uint32_t>(0.5F);
  const Expr number = choose(size < least_normal_float, subnormal, extended(GLSLstd450UMin, rounded, infinity));
  return choose(size > binary32::infinity, size.like(infinity | quiet), number) | ((bits >> 16) & sign);
}

/// Rounds floats, or a matrix of them, to the nearest halves.
inline Expr nearest_half(Expr real) {
  if (real.type().kind != ir::Kind::matrix) return nearest_in(FloatFormat::float16, real);
  ir::SmallList<Value> columns;
  for (uint32_t i = 0; i < real.type().length; ++i) columns.push_back(nearest_half(real[i]));
  return real.with(real.builder().construct(real.type_id(), columns));
}

/// `x * y + addend` of halves, as floats rounded to odd. The product is exact, and Knuth's two-sum gives what the
/// addition lost.
inline Expr odd_fma_of_halves(Expr x, Expr y, Expr addend) {
  ir::Builder& b = x.builder();
  const uint8_t outer_marks = std::exchange(b.marks, ir::mark_precise);
  const Expr product = x * y;
  const Expr sum = product + addend;
  const Expr from_addend = sum - product;
  const Expr of_product = product - (sum - from_addend);
  const Expr lost = (of_product + (addend - from_addend)).as(ir::uint_type);
  b.marks = outer_marks;
  const Expr bits = sum.as(ir::uint_type);
  const Expr is_finite = (bits & binary32::magnitude) < binary32::infinity;
  const Expr toward_zero = bits - ((bits ^ lost) >> 31);
  return choose(is_finite & ((lost & binary32::magnitude) > 0), toward_zero | 1, bits).as(ir::float_type);
}

}  // namespace spvdsl::detail::passes
