// Runs a module that records its own values, and holds them against what the analyses claim.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spvdsl/analysis/interval.hpp"
#include "spvdsl/analysis/uniformity.hpp"
#include "spvdsl/runtime/device.hpp"

namespace spvdsl::test::random {

/// What the analyses say of one component of a value, or of the control flow at an instruction.
struct Claim {
  detail::ir::Value value;
  uint32_t component = 0;
  /// If not, only the claim on control flow counts.
  bool has_number = false;
  detail::analysis::Interval range;
  detail::analysis::Across agreement{}, control{};
};

/// Leaves out the values of which they claim nothing.
std::vector<Claim> claims_about(const detail::ir::Module& module);

struct Observation {
  /// One line for each claim that the device contradicted.
  std::vector<std::string> contradictions;
  /// How many claims the device tested: by computing the value, and by two invocations that had to agree on it.
  size_t ranges_tested = 0, agreements_tested = 0;
};

/// The module has a workgroup of fixed size, measured along x and y. Each buffer that it declares is filled from
/// `seed`.
Observation observe(const Device& device, const detail::ir::Module& module, const std::vector<Claim>& claims,
                    uint32_t groups, uint64_t seed);

}  // namespace spvdsl::test::random
