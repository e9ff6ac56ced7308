// Runs random programs as glslc compiles them, and as we do without -O, with it, and with calls inlined and loops
// unrolled; or natively and with their narrow and wide types lowered.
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

/// Runs programs that share one shader in several ways. Empty if all give the same results.
using Comparison = std::vector<Disagreement> (*)(const Device& device, std::span<const Program> programs);

std::vector<Disagreement> compare_compilers(const Device& device, std::span<const Program> programs);
/// Each run of this many seeds has its own choice of the types that are lowered.
inline constexpr uint64_t lowered_together = 16;
std::vector<Disagreement> compare_lowerings(const Device& device, std::span<const Program> programs);

/// What the comparison finds, each in as few of the programs as it takes.
std::vector<Disagreement> disagreements(Comparison compare, const Device& device, std::span<const Program> programs);

/// The same, less every statement and block that it does not need.
Disagreement reduced(Comparison compare, const Device& device, Disagreement found);

}  // namespace spvdsl::test::random
