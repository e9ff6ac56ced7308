// The host types that an image can hold: a scalar, or a vec of 2 or 4.
#pragma once

#include <cstdint>

namespace spvdsl {

/// A fraction from 0 to 1, which a kernel reads from an image as a Float.
template <class Bits>
struct unorm {
  Bits bits = 0;
  friend constexpr bool operator==(unorm, unorm) = default;
};
/// 0 to 255 stand for 0 to 1.
using unorm8 = unorm<uint8_t>;
/// 0 to 65535 stand for 0 to 1.
using unorm16 = unorm<uint16_t>;

/// A channel of the texel vec<srgb8, 4>. Red, green and blue are coded by sRGB's curve, and a kernel sees them as
/// linear light. The fourth is alpha, which is a plain fraction.
struct srgb8 {
  uint8_t bits = 0;
  friend constexpr bool operator==(srgb8, srgb8) = default;
};

}  // namespace spvdsl
