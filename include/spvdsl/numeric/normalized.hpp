// Fractions that are stored as 8- or 16-bit integers, as colours and normals are.
#pragma once

#include <cstdint>
#include <type_traits>

namespace spvdsl {

/// Use it by the names below. The largest integer stands for 1. It is an aggregate: `unorm8{255}` gives the bits.
template <class Bits>
struct normalized_integer {
  static constexpr Bits one = static_cast<Bits>((1U << (8 * sizeof(Bits) - (std::is_signed_v<Bits> ? 1 : 0))) - 1);
  static constexpr float lowest = std::is_signed_v<Bits> ? -1 : 0;

  /// A fraction is clamped, scaled in float and rounded to nearest, ties to even. NaN gives 0.
  static constexpr normalized_integer nearest(float value) {
    const double clamped = value >= 1 ? 1 : value > lowest ? value : value <= lowest ? lowest : 0;
    // The product is exact in double, so no compiler can fuse its rounding away.
    const auto scaled = static_cast<float>((clamped < 0 ? -clamped : clamped) * one);
    int whole = static_cast<int>(scaled);
    const float rest = scaled - static_cast<float>(whole);
    if (rest > 0.5F || (rest == 0.5F && whole % 2 == 1)) ++whole;
    return {static_cast<Bits>(clamped < 0 ? -whole : whole)};
  }

  constexpr explicit operator float() const {
    const float value = static_cast<float>(bits) / one;
    return value < lowest ? lowest : value;
  }
  constexpr explicit operator double() const { return static_cast<float>(*this); }
  friend constexpr bool operator==(normalized_integer, normalized_integer) = default;

  Bits bits = 0;
};

/// From 0 to 1.
using unorm8 = normalized_integer<uint8_t>;
using unorm16 = normalized_integer<uint16_t>;
/// From -1 to 1. The two lowest integers both stand for -1.
using snorm8 = normalized_integer<int8_t>;
using snorm16 = normalized_integer<int16_t>;

}  // namespace spvdsl
