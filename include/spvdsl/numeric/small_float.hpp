// Host values of the floating-point types narrower than float, with the same bits as on the device.
#pragma once

#include <cstdint>
#include <type_traits>

#include "spvdsl/numeric/float_format.hpp"

namespace spvdsl {

/// Use it by the names below. Narrowing is explicit and rounds to nearest, ties to even. Widening to float is exact
/// and implicit, so host arithmetic and comparisons happen in float. Types under 8 bits take a byte each on the host;
/// `pack_words` gives their form in a buffer.
template <FloatFormat Format>
class SmallFloat {
 public:
  static constexpr FloatFormat format = Format;
  static constexpr unsigned width = bits_of(Format);
  using Bits = std::conditional_t<(width > 8), uint16_t, uint8_t>;

  /// All bits clear: zero, or 2^-127 in e8m0.
  constexpr SmallFloat() = default;
  /// What is too large becomes infinity (half, bfloat16, e5m2), NaN (e4m3, e8m0) or the largest value (the others).
  constexpr explicit SmallFloat(double value) : bits_(static_cast<Bits>(encode_float(Format, value))) {}
  /// Rounds once, also where a double could not hold the number.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  constexpr explicit SmallFloat(Number value) : SmallFloat(detail::double_for(Format, value)) {}

  /// Takes the low `width` bits.
  static constexpr SmallFloat from_bits(uint64_t bits) {
    SmallFloat value;
    value.bits_ = static_cast<Bits>(bits & ((1U << width) - 1));
    return value;
  }
  /// The largest finite value.
  static constexpr SmallFloat largest() { return from_bits(detail::layout_of(Format).largest); }

  constexpr Bits bits() const { return bits_; }
  constexpr operator float() const { return static_cast<float>(decode_float(Format, bits_)); }

 private:
  Bits bits_ = 0;
};

using half = SmallFloat<FloatFormat::float16>;
using bfloat16 = SmallFloat<FloatFormat::bfloat16>;
using e4m3 = SmallFloat<FloatFormat::e4m3>;
using e5m2 = SmallFloat<FloatFormat::e5m2>;
using e2m1 = SmallFloat<FloatFormat::e2m1>;
using e2m3 = SmallFloat<FloatFormat::e2m3>;
using e3m2 = SmallFloat<FloatFormat::e3m2>;
using e8m0 = SmallFloat<FloatFormat::e8m0>;
using mxint8 = SmallFloat<FloatFormat::mxint8>;

namespace detail {
template <class T>
inline constexpr bool is_small_float = false;
template <FloatFormat Format>
inline constexpr bool is_small_float<SmallFloat<Format>> = true;
}  // namespace detail

/// Like `T(value)`, but what is too large, infinity included, becomes the largest value of its sign. NaN stays NaN.
template <class T>
  requires detail::is_small_float<T>
constexpr T saturate_cast(double value) {
  return T::from_bits(encode_float(T::format, value, true));
}
template <class T, class Number>
  requires detail::is_small_float<T> && std::is_arithmetic_v<Number>
constexpr T saturate_cast(Number value) {
  return saturate_cast<T>(detail::double_for(T::format, value));
}

}  // namespace spvdsl
