// What check_gradient takes and gives.
#pragma once

#include <cstdint>
#include <string>

#include "spvdsl/runtime/options.hpp"

namespace spvdsl {

struct GradientCheckOptions {
  /// How many numbers of each buffer are moved. Each takes at least two launches.
  uint32_t samples = 16;
  /// The error that is allowed, as a part of the buffer's largest gradient. The kernel's rounding is allowed besides.
  double tolerance = 0.01;
  /// It chooses the samples, and the weights of the outputs.
  uint32_t seed = 1;
  RunOptions run{};
};

struct GradientCheck {
  /// How many numbers were compared.
  uint32_t compared = 0;
  /// A line for each that disagrees. Empty if none does.
  std::string failures{};

  explicit operator bool() const { return compared != 0 && failures.empty(); }
};

}  // namespace spvdsl
