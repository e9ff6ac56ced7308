// Recorded code that rounds on bit patterns, where a driver has no say. A value on its way through float to a narrower
// format is first rounded to odd: what float cannot hold stays as one low bit, so the second rounding gives what a
// single one would.
#pragma once

#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

namespace binary32 {
inline constexpr uint32_t mantissa_bits = 23;
inline constexpr int bias = 127;
inline constexpr uint32_t leading_one = 1U << mantissa_bits;
inline constexpr uint32_t infinity = 0x7f800000;
inline constexpr uint32_t nan = 0x7fc00000;
inline constexpr uint32_t magnitude = 0x7fffffff;
}  // namespace binary32

inline Expr shift_to_nearest_even(Expr bits, Expr count) {
  const Expr below_half = (bits.like(1).shaped_as(count) << (count - 1)) - 1;
  return (bits + below_half + ((bits >> count) & 1)) >> count;
}

/// The nearest values of a narrower format, ties to even, as floats. What is beyond the largest becomes infinity.
inline Expr nearest_in(FloatFormat format, Expr real) {
  using namespace binary32;
  const FloatLayout layout = layout_of(format);
  const auto bits_of_code = [&](uint64_t code) {
    return static_cast<uint32_t>(encode_float(FloatFormat::float32, decode_float(format, code)));
  };
  const Expr bits = real.as(ir::uint_type);
  const Expr size = bits & magnitude;
  const uint32_t dropped = mantissa_bits - layout.mantissa_bits;
  Expr rounded = shift_to_nearest_even(size, size.like(dropped)) << dropped;
  if (layout.bias != bias) {
    const double step = decode_float(format, 1);
    const Expr subnormal = extended(GLSLstd450RoundEven, size.as(ir::float_type) * (1 / step)) * step;
    const Expr is_subnormal = size < bits_of_code(1U << layout.mantissa_bits);
    rounded = choose(is_subnormal, subnormal.as(ir::uint_type), rounded);
    rounded = choose(rounded > bits_of_code(layout.largest), size.like(infinity), rounded);
  }
  rounded = rounded | (bits & ~magnitude);
  return choose(size > infinity, bits, rounded).as(ir::float_type);
}

/// One double as a float, rounded to odd. It works on bits, since a conversion might flush a result that is subnormal.
inline Expr odd_float_of_double(Expr x) {
  using namespace binary32;
  constexpr uint32_t rebias = binary64::bias - bias, top_exponent = 0x7ff;
  ir::Builder& b = x.builder();
  const Expr words = x.with(b.bitcast(x, b.module.vector(ir::uint_type, 2)));
  const Expr low = words[0U];
  const Expr high = words[1U];
  const Expr exponent = (high >> 20) & top_exponent;
  const Expr upper = (high & 0xfffff) << 3;
  const Expr kept = upper | (low >> 29);
  const Expr mantissa = kept | extended(GLSLstd450UMin, low << 3, 1);
  const Expr count = extended(GLSLstd450UClamp, exponent.like(rebias + 1) - exponent, 1, 31);
  const Expr significand = mantissa | extended(GLSLstd450UMin, exponent << mantissa_bits, leading_one);
  const Expr lost = extended(GLSLstd450UMin, significand << (count.like(32) - count), 1);
  const Expr subnormal = (significand >> count) | lost;
  const Expr normal = ((exponent - rebias) << mantissa_bits) | mantissa;
  Expr bits = choose(exponent <= rebias, subnormal, normal);
  bits = choose(exponent > rebias + (2 * bias), bits.like(infinity - 1), bits);
  const Expr special = choose(equal(mantissa, 0), bits.like(infinity), bits.like(binary32::nan));
  bits = choose(equal(exponent, top_exponent), special, bits);
  return (bits | (high & ~magnitude)).as(ir::float_type);
}

/// The same for a scalar or a vector of any length.
inline Expr odd_floats_of_doubles(Expr x) {
  ir::Builder& b = x.builder();
  const ir::Type type = x.type();
  if (type.is_scalar()) return odd_float_of_double(x);
  if (!type.is_long_vector()) return gather(b, type.length, [&](uint32_t i) { return odd_float_of_double(x[i]); });
  const Expr source = spill(x);
  const Expr result = local(b, b.module.with_scalar(x.type_id(), ir::float_type));
  repeat(x.with(b.module.length_of(x.type_id())).to(ir::uint_type), !type.extent && type.length <= 16, [&](Expr i) {
    const Expr narrowed = odd_float_of_double(source[i].load());
    result[i].store(narrowed);
  });
  return result.load();
}

/// Integers as floats, rounded to odd at 12 bits or more.
inline Expr odd_floats_of_integers(Expr x) {
  const ir::Type from = x.type();
  for (unsigned dropped = 12; dropped + 12 < from.bits; dropped += 12) {
    const int64_t large = int64_t{1} << (dropped + 12);
    const int64_t low = (int64_t{1} << dropped) - 1;
    const Expr is_large = from.is_signed ? (x >= large) | (x < -large) : x >= large;
    x = choose(is_large, (x | ((x & low) + low)) & ~low, x);
  }
  return x.to(ir::float_type);
}

/// Converts numbers to floats in such a way that rounding those to `format` equals rounding the numbers directly.
inline Expr float_for_narrowing(Expr x, FloatFormat format) {
  if (x.type().of_floats() && x.type().bits == 64) return odd_floats_of_doubles(x);
  // Only bfloat16 and e8m0 reach as far as the integers that a float cannot hold. In the others they overflow anyway.
  const bool reaches_far = layout_of(format).bias == binary32::bias;
  return x.type().of_integers() && reaches_far ? odd_floats_of_integers(x) : x.to(ir::float_type);
}

}  // namespace spvdsl::detail::passes
