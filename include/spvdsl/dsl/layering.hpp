#pragma once

#include <cstdint>

namespace spvdsl {

/// How a kernel sees the layers of an image: as its only one, as an array, as a cube's six faces, or as several cubes.
enum class Layering : uint8_t { none, array, cube, cube_array };

}  // namespace spvdsl
