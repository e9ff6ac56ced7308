// The host types that an image can hold: a scalar, a vec of 2 or 4, or a bgra.
#pragma once

#include <cstdint>

#include "spvdsl/numeric/normalized.hpp"

namespace spvdsl {

/// A channel of the texel vec<srgb8, 4>. Red, green and blue are coded by sRGB's curve, and a kernel sees them as
/// linear light. The fourth is alpha, which is a plain fraction.
struct srgb8 {
  uint8_t bits = 0;
  friend constexpr bool operator==(srgb8, srgb8) = default;
};

/// A texel of unorm8 or srgb8 with blue first in memory, as most swapchains have. A kernel still sees red first.
template <class Channel>
struct bgra {
  Channel b, g, r, a;
  friend constexpr bool operator==(const bgra&, const bgra&) = default;
};

}  // namespace spvdsl
