// Recorded code that converts between floats and the codes of the small formats.
//
// Conversions pass through float32, which holds every value of every small format. They work on bit patterns, because
// drivers may flush subnormals and assume that there are no NaNs. They round to nearest even, as
// numeric/float_format.hpp does on the host.
#pragma once

#include "spvdsl/passes/lower/numeric/rounding.hpp"

namespace spvdsl::detail::passes {

/// `code` is a uint, or a vector of them. Gives floats.
inline Expr decode_bits(FloatFormat format, Expr code) {
  using namespace binary32;
  if (format == FloatFormat::bfloat16) return (code << 16).as(ir::float_type);
  const FloatLayout layout = layout_of(format);
  if (layout.coding == FloatCoding::twos_complement) {
    return ((code << 24).as(ir::int_type) >> 24).to(ir::float_type) * decode_float(format, 1);
  }
  if (layout.coding == FloatCoding::exponent_only) {
    const Expr power = choose(equal(code, 0), code.like(leading_one / 2), code << mantissa_bits);
    return choose(equal(code, 0xff), code.like(binary32::nan), power).as(ir::float_type);
  }
  const Expr size = code & ((1U << (layout.bits - 1)) - 1);
  const Expr normal =
      (size << (mantissa_bits - layout.mantissa_bits)) + (static_cast<uint32_t>(bias - layout.bias) << mantissa_bits);
  const Expr subnormal = (size.to(ir::float_type) * decode_float(format, 1)).as(ir::uint_type);
  Expr bits = choose(size < (1U << layout.mantissa_bits), subnormal, normal);
  if (layout.nan != 0) bits = choose(size > layout.largest, code.like(binary32::nan), bits);
  if (layout.infinity != 0) bits = choose(equal(size, layout.infinity), code.like(infinity), bits);
  return (bits | ((code >> (layout.bits - 1)) << 31)).as(ir::float_type);
}

/// To e8m0, from the bits of floats. Ties round up, and its least value is a subnormal float.
inline Expr encode_exponent(const FloatLayout& layout, Expr bits, bool saturate) {
  using namespace binary32;
  Expr code = choose(bits < 3 * leading_one / 4, bits.like(0), (bits + (leading_one / 2)) >> mantissa_bits);
  if (saturate) code = extended(GLSLstd450UMin, code, layout.largest);
  code = choose(bits.as(ir::int_type) <= 0, bits.like(saturate ? 0 : layout.nan), code);
  return choose((bits & magnitude) > infinity, bits.like(layout.nan), code);
}

/// From floats. Gives uints.
inline Expr encode_bits(FloatFormat format, Expr real, bool saturate) {
  using namespace binary32;
  const FloatLayout layout = layout_of(format);
  const Expr bits = real.as(ir::uint_type);
  if (layout.coding == FloatCoding::exponent_only) return encode_exponent(layout, bits, saturate);
  const Expr size = bits & magnitude;
  const uint32_t dropped = mantissa_bits - layout.mantissa_bits;
  const auto rebias = static_cast<uint32_t>(bias - layout.bias);
  Expr code = shift_to_nearest_even(size - (rebias << mantissa_bits), size.like(dropped));
  if (rebias != 0) {
    const Expr exponent = size >> mantissa_bits;
    const Expr count = extended(GLSLstd450UClamp, size.like(dropped + rebias + 1) - exponent, 1, 31);
    const Expr subnormal = shift_to_nearest_even((size & (leading_one - 1)) | leading_one, count);
    code = choose(exponent <= rebias, subnormal, code);
  }
  const uint64_t beyond = layout.infinity != 0 ? layout.infinity : layout.nan;
  code = extended(GLSLstd450UMin, code, saturate || beyond == 0 ? layout.largest : beyond);
  if (layout.nan != 0) code = choose(size > infinity, size.like(layout.nan), code);
  const Expr sign = bits >> 31;
  const bool is_complement = layout.coding == FloatCoding::twos_complement;
  code = is_complement ? choose(sign > 0, code.like(0) - code, code) & 0xff : code | (sign << (layout.bits - 1));
  return layout.nan != 0 ? code : choose(size > infinity, size.like(0), code);
}

/// Converts scalars or a plain vector of any numbers. No device has an instruction for that.
inline Expr to_microscaling(Expr x, FloatFormat format, bool saturate) {
  const TypeId scalar = x.module().floating(format);
  if (x.module().is_constant(x) && !x.type().extent && !saturate) return x.to(scalar);
  const Expr code = encode_bits(format, float_for_narrowing(x, format), saturate);
  if (bits_of(format) < 8) return x.with(x.builder().bitcast_extract(code, code.like(0), scalar));
  return code.to(x.module().integer(8, false)).as(scalar);
}

}  // namespace spvdsl::detail::passes
