#pragma once

#include <cstdint>

namespace spvdsl {

/// How far a driver may depart from a kernel's floating-point arithmetic as it is written.
enum class FloatRules : uint8_t {
  /// A multiply and an add may fuse. Nothing is reassociated, and NaN, infinity and -0 are kept.
  standard,
  /// The same, but each operation rounds by itself.
  unfused,
  /// GLSL's rules: the driver may treat floats as real numbers, and assume that there is no NaN or infinity.
  fast,
};

}  // namespace spvdsl
