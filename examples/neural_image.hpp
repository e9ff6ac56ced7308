// The hash grid of neural_image.cpp: Müller, Evans, Schied and Keller's multiresolution encoding, in two dimensions.
#pragma once

#include "network.hpp"

namespace example::hash_grid {

inline constexpr uint32_t side = 192, levels = features / 2, entries = 2048;

/// Each level has two features at each corner of its cells. The corners of the fine levels share entries.
inline Features encode(const Span<const vec2>& table, const UInt& pixel) {
  const Vec2 position = (Vec2{Float(pixel % side), Float(pixel / side)} + 0.5f) / side;
  Features encoded;
  for (uint32_t level = 0; level < levels; ++level) {
    const auto cells = static_cast<uint32_t>(12 * std::pow(side / 12, level / (levels - 1.0)));
    const bool fits = (cells + 1) * (cells + 1) <= entries;
    const Vec2 scaled = position * cells, within = fract(scaled);
    const UVec2 cell(scaled);
    const auto corner = [&](uint32_t right, uint32_t down) -> Vec2 {
      const UInt x = cell.x + right, y = cell.y + down;
      return table[level * entries + (fits ? y * (cells + 1) + x : x ^ (y * 2654435761U)) % entries];
    };
    const Vec2 top = mix(corner(0, 0), corner(1, 0), within.x), bottom = mix(corner(0, 1), corner(1, 1), within.x);
    const Vec2 blended = mix(top, bottom, within.y);
    encoded[2 * level] = Half(blended.x);
    encoded[2 * level + 1] = Half(blended.y);
  }
  return encoded;
}

inline Parameters<vec2> new_table(const Device& gpu) {
  return {gpu, random_floats(2 * levels * entries, 2, -1e-3f, 1e-3f)};
}

/// Each invocation adds the gradient of one pixel's error, to the network and to the corners that it read.
inline auto learner(const Network& network) {
  return Kernel({.workgroup = {64}},
                [&](Learned<vec2> table, Learned<half> weights, Span<const vec3> target, Span<uint32_t> states) {
                  const UInt pixel = next_pixel(states, side * side);
                  backward([&] { return squared_error(network(weights, encode(table, pixel)), target[pixel]); });
                });
}

}  // namespace example::hash_grid
