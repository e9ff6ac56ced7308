// Philox 4x32-10, from "Parallel random numbers: as easy as 1, 2, 3" by Salmon, Moraes, Dror and Shaw. It has no
// state: a number is a function of a key and a counter. The host and a kernel get the same bits.
#pragma once

#include "spvdsl/library/internal/philox.hpp"
#include "spvdsl/spvdsl.hpp"

namespace spvdsl {

/// 128 random bits.
inline UVec4 philox(const UVec4& counter, const UVec2& key) {
  const auto x = detail::library::philox_rounds<UInt>({counter.x, counter.y, counter.z, counter.w}, {key.x, key.y},
                                                      [](const UInt& a, uint32_t b) { return umul_extended(a, b); });
  return {x[0], x[1], x[2], x[3]};
}
inline uvec4 philox(const uvec4& counter, const uvec2& key) {
  const auto product = [](uint64_t a, uint32_t b) {
    return std::array{static_cast<uint32_t>(a * b >> 32), static_cast<uint32_t>(a * b)};
  };
  const auto x =
      detail::library::philox_rounds<uint32_t>({counter.x, counter.y, counter.z, counter.w}, {key.x, key.y}, product);
  return {x[0], x[1], x[2], x[3]};
}

/// A multiple of 2^-24 from 0 up to but not including 1. Each seed, index and draw gives an independent one.
inline Float random_uniform(const UInt& seed, const UInt& index, const UInt& draw = 0) {
  return Float(philox(UVec4(index, draw, 0, 0), UVec2(seed, 0)).x >> 8) * 0x1p-24F;
}
inline float random_uniform(uint32_t seed, uint32_t index, uint32_t draw = 0) {
  return static_cast<float>(philox(uvec4{index, draw, 0, 0}, uvec2{seed, 0}).x >> 8) * 0x1p-24F;
}

}  // namespace spvdsl
