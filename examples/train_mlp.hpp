// What train_mlp.cpp gives its network.
#pragma once

#include <numbers>

#include "network.hpp"

namespace example::mlp {

inline constexpr uint32_t side = 128;

/// Waves of four frequencies along each axis, so that the network can learn detail.
inline Features encode(const UInt& pixel) {
  Vec2 position = Vec2{Float(pixel % side), Float(pixel / side)} * (std::numbers::pi / side);
  Features waves;
  for (uint32_t i = 0; i < features; i += 2) {
    Float angle = position[i / 2 % 2] * (1 << (i / 4));
    waves[i] = Half(sin(angle));
    waves[i + 1] = Half(cos(angle));
  }
  return waves;
}

/// Each invocation adds the gradient of one pixel's error.
inline auto learner(const Network& network) {
  return Kernel({.workgroup = {32}}, [&](Learned<half> weights, Span<const vec3> target, Span<uint32_t> states) {
    const UInt pixel = next_pixel(states, side * side);
    backward([&] { return squared_error(network(weights, encode(pixel)), target[pixel]); });
  });
}

}  // namespace example::mlp
