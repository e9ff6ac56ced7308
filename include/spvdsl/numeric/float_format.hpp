// Every floating-point format that a kernel can hold, one row each, and bit-exact conversion between them and double.
// The conversions use integers only, so the host's rounding mode and its handling of subnormals do not affect them.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "spvdsl/feature.hpp"

namespace spvdsl {

enum class FloatFormat : uint8_t { float16, float32, float64, bfloat16, e4m3, e5m2, e2m1, e2m3, e3m2, e8m0, mxint8 };

namespace detail {

/// What kernels can do with a format. Only `ieee` has arithmetic, and only constants convert to `microscaling`.
enum class FloatKind : uint8_t { ieee, bfloat, fp8, microscaling };

/// How a code gives a value.
enum class FloatCoding : uint8_t {
  sign_magnitude,   // As in IEEE 754.
  exponent_only,    // A byte that gives a power of two. There is no sign, no zero and no subnormal.
  twos_complement,  // A signed byte that counts steps of the least subnormal.
};

/// A format's fields. The codes are magnitudes: they leave the sign out.
struct FloatLayout {
  unsigned bits;
  unsigned mantissa_bits;
  int bias;
  uint64_t largest;   // The largest finite value.
  uint64_t infinity;  // 0 if there is none.
  uint64_t nan;       // The NaN that we produce; 0 if there is none.
  FloatCoding coding = FloatCoding::sign_magnitude;
};

/// Stands for a SPIR-V or Vulkan enumerant that a format does not have.
inline constexpr uint32_t no_enumerant = 0x7fffffff;

/// Texts are arrays, since a table of pointers would have to be relocated when a program starts. Enumerants are
/// numbers, since this layer has no Vulkan headers and some are newer than the oldest SPIRV-Headers that we accept.
struct FloatRow {
  FloatFormat format;
  char cpp_name[12];
  char short_name[8];
  FloatKind kind;
  FloatLayout layout;
  struct {
    char scalar[16];            // The IR's text form uses this name too.
    char prefix[10];            // What comes before "vec".
    char suffix[10];            // Of a literal; empty if the format has no literals.
    char extension[24];         // Empty for the IEEE formats, which have several each.
    char tensor_extension[28];  // What a tensor of them needs besides.
  } glsl;
  /// The rest is what the type itself needs. float16 needs a capability only for arithmetic, so it has none here.
  struct {
    uint32_t encoding = no_enumerant;
    uint32_t capability = no_enumerant;
  } spirv;
  /// Read it only for the formats that are not IEEE's.
  Feature feature;
  struct {
    uint32_t component_type = no_enumerant;  // VkComponentTypeKHR, which is also our Component.
    uint32_t tensor_format = 0;              // VkFormat.
  } vulkan;
};

// clang-format off
inline constexpr FloatRow float_rows[] = {
    {FloatFormat::float16, "half", "f16", FloatKind::ieee, {16, 10, 15, 0x7bff, 0x7c00, 0x7e00},
     {"float16_t", "f16", "hf", "", ""}, {}, {}, {0, 76}},
    {FloatFormat::float32, "float", "f32", FloatKind::ieee, {32, 23, 127, 0x7f7fffff, 0x7f800000, 0x7fc00000},
     {"float", "", "f", "", ""}, {}, {}, {1, 100}},
    {FloatFormat::float64, "double", "f64", FloatKind::ieee,
     {64, 52, 1023, 0x7fefffffffffffff, 0x7ff0000000000000, 0x7ff8000000000000},
     {"double", "d", "lf", "", ""}, {no_enumerant, 10}, {}, {2, 112}},
    {FloatFormat::bfloat16, "bfloat16", "bf16", FloatKind::bfloat, {16, 7, 127, 0x7f7f, 0x7f80, 0x7fc0},
     {"bfloat16_t", "bf16", "", "GL_EXT_bfloat16", "GL_ARM_tensors_bfloat16"},
     {0, 5116}, Feature::bfloat16, {1000141000, 1000460001}},
    {FloatFormat::e4m3, "e4m3", "e4m3", FloatKind::fp8, {8, 3, 7, 0x7e, 0, 0x7f},
     {"floate4m3_t", "fe4m3", "", "GL_EXT_float_e4m3", "GL_ARM_tensors_float_e4m3"},
     {4214, 4212}, Feature::float8, {1000491002, 1000460002}},
    {FloatFormat::e5m2, "e5m2", "e5m2", FloatKind::fp8, {8, 2, 15, 0x7b, 0x7c, 0x7e},
     {"floate5m2_t", "fe5m2", "", "GL_EXT_float_e5m2", "GL_ARM_tensors_float_e5m2"},
     {4215, 4212}, Feature::float8, {1000491003, 1000460003}},
    {FloatFormat::e2m1, "e2m1", "e2m1", FloatKind::microscaling, {4, 1, 1, 0x7, 0, 0},
     {"floate2m1_t", "fe2m1", "fe2m1", "GL_EXT_float_e2m1", ""}, {4225, 4229}, Feature::float4, {}},
    {FloatFormat::e2m3, "e2m3", "e2m3", FloatKind::microscaling, {6, 3, 1, 0x1f, 0, 0},
     {"floate2m3_t", "fe2m3", "fe2m3", "GL_EXT_float_e2m3", ""}, {4223, 4228}, Feature::float6, {}},
    {FloatFormat::e3m2, "e3m2", "e3m2", FloatKind::microscaling, {6, 2, 3, 0x1f, 0, 0},
     {"floate3m2_t", "fe3m2", "fe3m2", "GL_EXT_float_e3m2", ""}, {4224, 4228}, Feature::float6, {}},
    {FloatFormat::e8m0, "e8m0", "e8m0", FloatKind::microscaling, {8, 0, 127, 0xfe, 0, 0xff, FloatCoding::exponent_only},
     {"floatue8m0_t", "fue8m0", "fue8m0", "GL_EXT_float_ue8m0", ""}, {4226, 4230}, Feature::float8_e8m0, {}},
    {FloatFormat::mxint8, "mxint8", "mxint8", FloatKind::microscaling, {8, 7, 0, 0x7f, 0, 0, FloatCoding::twos_complement},
     {"floatmxint8_t", "fmxint8", "fmxint8", "GL_EXT_float_mxint8", ""}, {4227, 4231}, Feature::mxint8, {}},
};
// clang-format on

constexpr const FloatRow& row_of(FloatFormat format) { return float_rows[static_cast<unsigned>(format)]; }
constexpr FloatLayout layout_of(FloatFormat format) { return row_of(format).layout; }
/// The feature that a small float needs. It means nothing for the IEEE formats.
constexpr Feature feature_of(FloatFormat format) { return row_of(format).feature; }

static_assert(
    [] {
      for (const FloatRow& row : float_rows) {
        if (&row_of(row.format) != &row) return false;
      }
      return true;
    }(),
    "the rows must be in the order of FloatFormat");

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

constexpr uint64_t to_exponent_only(const FloatLayout& layout, uint64_t bits, bool saturate) {
  if ((bits & ~sign) > infinity) return layout.nan;
  if (bits == 0 || bits >= sign) return saturate ? 0 : layout.nan;
  const uint64_t counting_zero = nearest_code(layout, bits, -layout.bias);
  const uint64_t code = counting_zero == 0 ? 0 : counting_zero - 1;
  if (code <= layout.largest) return code;
  return saturate ? layout.largest : layout.nan;
}

}  // namespace binary64

/// The least subnormal is two to this power.
constexpr int least_exponent_of(const FloatLayout& layout) {
  return 1 - layout.bias - static_cast<int>(layout.mantissa_bits);
}

/// A double that rounds to `format` as the number itself would. The nearest double may lie exactly between two values
/// of the format when the number does not. So if the double loses any bits, its lowest bit is set.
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

}  // namespace detail

/// The formats are numbered from 0 up to this.
inline constexpr unsigned float_format_count = sizeof(detail::float_rows) / sizeof(detail::FloatRow);

/// The width of one number on the device.
constexpr unsigned bits_of(FloatFormat format) { return detail::row_of(format).layout.bits; }
/// As the `spvdsl` tool spells it: "f16", "bf16", "e4m3".
constexpr const char* short_name_of(FloatFormat format) { return detail::row_of(format).short_name; }

/// The code nearest to `value`, ties to even. What is too large becomes infinity, else NaN, else the largest value,
/// as the format allows; with `saturate`, always the largest value. NaN becomes zero in a format that has no NaN.
/// In e8m0, zero and negative values are out of range too: they become NaN, or saturate to the least value.
constexpr uint64_t encode_float(FloatFormat format, double value, bool saturate = false) {
  using namespace detail;
  const FloatLayout& layout = row_of(format).layout;
  const auto bits = std::bit_cast<uint64_t>(value);
  if (layout.coding == FloatCoding::exponent_only) return binary64::to_exponent_only(layout, bits, saturate);

  const uint64_t magnitude = bits & ~binary64::sign;
  const uint64_t sign = (bits >> 63) << (layout.bits - 1);
  if (magnitude > binary64::infinity) return layout.nan == 0 ? 0 : sign | layout.nan;

  uint64_t code =
      format == FloatFormat::float64 ? magnitude : binary64::nearest_code(layout, magnitude, 1 - layout.bias);
  if (code > layout.largest) {
    const uint64_t beyond = layout.infinity != 0 ? layout.infinity : layout.nan;
    code = saturate || beyond == 0 ? layout.largest : beyond;
  }
  if (layout.coding == FloatCoding::twos_complement) return (sign != 0 ? 0 - code : code) & 0xff;
  return sign | code;
}

/// The exact value of the code in the low bits of `code`.
constexpr double decode_float(FloatFormat format, uint64_t code) {
  using namespace detail;
  const FloatLayout& layout = row_of(format).layout;
  if (format == FloatFormat::float64) return std::bit_cast<double>(code);
  if (layout.coding == FloatCoding::twos_complement)
    return static_cast<int8_t>(code) * binary64::power_of_two(least_exponent_of(layout));

  constexpr uint64_t nan = layout_of(FloatFormat::float64).nan;
  if (layout.coding == FloatCoding::exponent_only) {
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
  const int exponent = static_cast<int>(steps) + least_exponent_of(layout);
  return std::bit_cast<double>(sign | std::bit_cast<uint64_t>(significand * binary64::power_of_two(exponent)));
}

}  // namespace spvdsl
