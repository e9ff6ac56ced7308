// Runs random programs as glslc compiles them, and as we do without -O, with it, and with calls inlined and loops
// unrolled.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "random/program.hpp"
#include "spvdsl/runtime/device.hpp"

namespace spvdsl::test::random {

struct Disagreement {
  /// In words that do not depend on the program.
  std::string kind;
  std::string details;
  /// One, unless it takes several in one shader.
  std::vector<Program> programs;
};

/// Empty if all four ways give the same results. The programs share one shader.
std::vector<Disagreement> disagreements(const Device& device, std::span<const Program> programs);

/// The same, less every statement and block that it does not need.
Disagreement reduced(const Device& device, Disagreement found);

}  // namespace spvdsl::test::random
