// Finds the random programs whose results depend on the way that they are run, and shrinks them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "random/ways.hpp"

namespace spvdsl::test::random {

struct Disagreement {
  /// In words that do not depend on the program.
  std::string kind;
  std::string details;
  /// One, unless it takes several in one shader.
  std::vector<Program> programs;
};

/// Each in as few of the programs as it takes. Empty if all the ways give the same results.
std::vector<Disagreement> disagreements(std::span<const Way> ways, Batch programs);

/// The same, less every statement and block that it does not need.
Disagreement reduced(std::span<const Way> ways, Disagreement found);

}  // namespace spvdsl::test::random
