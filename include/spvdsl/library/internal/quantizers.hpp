// How each block format chooses its scale and its codes.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "spvdsl/library/internal/decode.hpp"

namespace spvdsl::detail::library {

/// The rules of each format, written once for float and for Float.
template <class Block>
struct Quantizer {
  static_assert(sizeof(Block*) == 0, "spvdsl: quantize makes q4_0, q8_0 and mxfp4");
};

/// Zero for a scale so small that its inverse would overflow. As a half, such a scale is zero anyway.
template <class Real>
Real inverse_of(const Real& scale) {
  using std::abs;
  return ternary(abs(scale) > 0x1p-126F, 1.0F / scale, 0.0F);
}

// `peak` is the block's first value of the largest magnitude. A code is a whole number from 0 up, as a Real.

template <>
struct Quantizer<q4_0> {
  static constexpr float largest = 65504.0F * 8;
  static constexpr uint32_t bits = 4;
  template <class Real>
  static Real scale(const Real& peak) {
    return peak * -0.125F;
  }
  template <class Real>
  static Real code(const Real& x, const Real& scale) {
    using std::floor;
    const Real rounded = floor(x * inverse_of(scale) + 8.5F);
    return ternary(rounded > 15.0F, 15.0F, rounded);
  }
};

template <>
struct Quantizer<q8_0> {
  static constexpr float largest = 65504.0F * 127;
  static constexpr uint32_t bits = 8;
  template <class Real>
  static Real scale(const Real& peak) {
    using std::abs;
    return abs(peak) / 127.0F;
  }
  template <class Real>
  static Real code(const Real& x, const Real& scale) {
    using std::round;
    const Real rounded = round(x * inverse_of(scale));
    return ternary(rounded < 0.0F, rounded + 256.0F, rounded);
  }
};

/// Its scale is the exponent's byte.
template <>
struct Quantizer<mxfp4> {
  static constexpr float largest = (std::numeric_limits<float>::max)();
  static constexpr uint32_t bits = 4;
  static float scale(float peak) { return (std::max)(std::floor(std::log2(std::abs(peak))) + 125, 0.0F); }
  static Float scale(const Float& peak) { return to_float((max)(bitcast<uint32_t>(abs(peak)) >> 23, 2) - 2); }
  static float doubled(float x, float exponent) { return std::ldexp(std::abs(x), 128 - static_cast<int>(exponent)); }
  static Float doubled(const Float& x, const Float& exponent) { return ldexp(abs(x), 127 - Int(exponent)) * 2; }
  template <class Real>
  static Real code(const Real& x, const Real& exponent) {
    const Real size = doubled(x, exponent);
    Real nearest = 0.0F;
    for (const float midpoint : {0.5F, 1.5F, 2.5F, 3.5F, 5.0F, 7.0F, 10.0F})
      nearest += ternary(size > midpoint, 1.0F, 0.0F);
    return nearest + ternary(x < 0.0F && size > 0.5F, 8.0F, 0.0F);
  }
};

/// Where the code of value i starts among a block's codes.
constexpr uint32_t bit_of_code(uint32_t i, uint32_t bits) { return bits == 8 ? i * 8 : i % 16 * 8 + i / 16 * 4; }

}  // namespace spvdsl::detail::library
