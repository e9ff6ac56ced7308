// Bit-exact conversion between double and every floating-point format that a kernel can hold. It uses integers only,
// so the host's rounding mode and its handling of subnormals have no say.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

namespace spvdsl {
enum class FloatFormat : uint8_t { float16, float32, float64, bfloat16, e4m3, e5m2, e2m1, e2m3, e3m2, e8m0, mxint8 };
}

namespace spvdsl::detail {

/// A format's fields. The codes are magnitudes: they leave the sign out.
struct FloatLayout {
  unsigned bits;
  unsigned mantissa_bits;
  int bias;
  uint64_t largest;   // the largest finite value
  uint64_t infinity;  // 0 if there is none
  uint64_t nan;       // the NaN that we produce; 0 if there is none
};

constexpr FloatLayout layout_of(FloatFormat format) {
  switch (format) {
    case FloatFormat::float16: return {16, 10, 15, 0x7bff, 0x7c00, 0x7e00};
    case FloatFormat::float32: return {32, 23, 127, 0x7f7fffff, 0x7f800000, 0x7fc00000};
    case FloatFormat::float64: return {64, 52, 1023, 0x7fefffffffffffff, 0x7ff0000000000000, 0x7ff8000000000000};
    case FloatFormat::bfloat16: return {16, 7, 127, 0x7f7f, 0x7f80, 0x7fc0};
    case FloatFormat::e4m3: return {8, 3, 7, 0x7e, 0, 0x7f};
    case FloatFormat::e5m2: return {8, 2, 15, 0x7b, 0x7c, 0x7e};
    case FloatFormat::e2m1: return {4, 1, 1, 0x7, 0, 0};
    case FloatFormat::e2m3: return {6, 3, 1, 0x1f, 0, 0};
    case FloatFormat::e3m2: return {6, 2, 3, 0x1f, 0, 0};
    case FloatFormat::e8m0: return {8, 0, 127, 0xfe, 0, 0xff};  // no sign, no zero and no subnormals
    case FloatFormat::mxint8: break;
  }
  return {8, 7, 0, 0x7f, 0, 0};  // as if all were subnormal, but in two's complement
}

constexpr unsigned bits_of(FloatFormat format) { return layout_of(format).bits; }

namespace binary64 {

inline constexpr int mantissa_bits = 52;
inline constexpr int bias = 1023;
inline constexpr uint64_t sign = uint64_t{1} << 63;
inline constexpr uint64_t leading_one = uint64_t{1} << mantissa_bits;
inline constexpr uint64_t infinity = layout_of(FloatFormat::float64).infinity;

/// The code of the magnitude nearest to a double's, ties to even. Past the largest value, codes simply go on.
constexpr uint64_t nearest_code(const FloatLayout& layout, uint64_t magnitude, int least_exponent) {
  const int exponent = static_cast<int>(magnitude >> mantissa_bits) - bias;
  const int kept_exponent = exponent > least_exponent ? exponent : least_exponent;
  const int dropped = mantissa_bits - static_cast<int>(layout.mantissa_bits) + kept_exponent - exponent;
  if (dropped > mantissa_bits + 1) return 0;
  const uint64_t significand = (magnitude & (leading_one - 1)) | leading_one;
  const uint64_t below_half = (uint64_t{1} << (dropped - 1)) - 1;
  const uint64_t rounded = (significand + below_half + ((significand >> dropped) & 1)) >> dropped;
  // The leading one, and a carry out of the mantissa, each add one to the exponent field.
  return (static_cast<uint64_t>(kept_exponent - least_exponent) << layout.mantissa_bits) + rounded;
}

constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + bias) << mantissa_bits);
}

constexpr uint64_t to_e8m0(uint64_t bits, bool saturate) {
  constexpr FloatLayout layout = layout_of(FloatFormat::e8m0);
  if ((bits & ~sign) > infinity) return layout.nan;
  if (bits == 0 || bits >= sign) return saturate ? 0 : layout.nan;
  const uint64_t counting_zero = nearest_code(layout, bits, -layout.bias);
  const uint64_t code = counting_zero == 0 ? 0 : counting_zero - 1;
  if (code <= layout.largest) return code;
  return saturate ? layout.largest : layout.nan;
}

}  // namespace binary64

/// The code nearest to `value`, ties to even. What is too large becomes infinity, else NaN, else the largest value,
/// as the format allows; with `saturate`, always the largest value. NaN becomes zero in a format that has no NaN.
/// In e8m0, zero and negative values are out of range too: they become NaN, or saturate to the least value.
constexpr uint64_t encode_float(FloatFormat format, double value, bool saturate = false) {
  const FloatLayout layout = layout_of(format);
  const auto bits = std::bit_cast<uint64_t>(value);
  if (format == FloatFormat::e8m0) return binary64::to_e8m0(bits, saturate);

  const uint64_t magnitude = bits & ~binary64::sign;
  const uint64_t sign = (bits >> 63) << (layout.bits - 1);
  if (magnitude > binary64::infinity) return layout.nan == 0 ? 0 : sign | layout.nan;

  uint64_t code =
      format == FloatFormat::float64 ? magnitude : binary64::nearest_code(layout, magnitude, 1 - layout.bias);
  if (code > layout.largest) {
    const uint64_t beyond = layout.infinity != 0 ? layout.infinity : layout.nan;
    code = saturate || beyond == 0 ? layout.largest : beyond;
  }
  if (format == FloatFormat::mxint8) return (sign != 0 ? 0 - code : code) & 0xff;
  return sign | code;
}

/// A double that rounds to `format` as the number itself would. The nearest double may lie on a tie that the number
/// only came near, so what a double cannot hold is kept as one low bit.
template <class Number>
constexpr double double_for(FloatFormat format, Number number) {
  const auto nearest = static_cast<double>(number);
  if (format == FloatFormat::float64) return nearest;
  if constexpr (std::is_same_v<Number, long double>) {
    const auto bits = std::bit_cast<uint64_t>(nearest);
    if (nearest == number || (bits & 1U) != 0 || (bits & ~binary64::sign) >= binary64::infinity) return nearest;
    const bool fell_short = (bits >> 63U) != 0 ? number < nearest : number > nearest;
    return std::bit_cast<double>(fell_short ? bits + 1 : bits - 1);
  } else if constexpr (std::is_integral_v<Number> && sizeof(Number) == sizeof(uint64_t)) {
    constexpr Number low = 0x7ff;
    if (nearest > -0x1p53 && nearest < 0x1p53) return nearest;
    return static_cast<double>((number | ((number & low) + low)) & ~low);
  } else {
    return nearest;
  }
}

/// The exact value of the code in the low bits of `code`.
constexpr double decode_float(FloatFormat format, uint64_t code) {
  if (format == FloatFormat::float64) return std::bit_cast<double>(code);
  if (format == FloatFormat::mxint8) return static_cast<int8_t>(code) / 64.0;

  const FloatLayout layout = layout_of(format);
  constexpr uint64_t nan = layout_of(FloatFormat::float64).nan;
  if (format == FloatFormat::e8m0) {
    const auto field = static_cast<uint8_t>(code);
    return field == layout.nan ? std::bit_cast<double>(nan) : binary64::power_of_two(field - layout.bias);
  }

  const uint64_t sign = (code >> (layout.bits - 1)) << 63;
  const uint64_t magnitude = code & ((uint64_t{1} << (layout.bits - 1)) - 1);
  if (magnitude > layout.largest) {
    return std::bit_cast<double>(sign | (magnitude == layout.infinity ? binary64::infinity : nan));
  }
  const uint64_t field = magnitude >> layout.mantissa_bits;
  const uint64_t steps = field == 0 ? 0 : field - 1;  // subnormals share the least normal exponent
  const auto significand = static_cast<double>(magnitude - (steps << layout.mantissa_bits));
  const int exponent = static_cast<int>(steps) + 1 - layout.bias - static_cast<int>(layout.mantissa_bits);
  return std::bit_cast<double>(sign | std::bit_cast<uint64_t>(significand * binary64::power_of_two(exponent)));
}

}  // namespace spvdsl::detail
