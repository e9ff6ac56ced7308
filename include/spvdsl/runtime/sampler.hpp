#pragma once

#include <cstdint>

namespace spvdsl {

/// How a kernel samples an image. Coordinates run from 0 to 1 across it.
struct Sampler {
  enum class Filter : uint8_t { nearest, linear };
  /// What lies outside: the edge, the image again, its mirror image, or zeros.
  enum class Edge : uint8_t { clamp, repeat, mirror, zero };

  Filter filter = Filter::nearest;
  Edge edge = Edge::clamp;
  /// At a level with a fraction: the nearer level, or a mix of the two.
  Filter between_levels = filter;
};

}  // namespace spvdsl
