// The ways in which matmul() can arrange its work.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace spvdsl {

/// One of the plans that matmul_plans() lists. Plans differ in speed, and in the order in which sums are rounded.
struct MatmulPlan {
  enum class Method : uint32_t {
    registers,     ///< each invocation sums a tile, straight from the buffers
    dots,          ///< a workgroup shares a few long sums
    tiles,         ///< each invocation sums a tile, from shared memory
    packed_tiles,  ///< the same with dot products of packed bytes
    cooperative,   ///< each subgroup sums a tile of the device's cooperative matrices
  };

  Method method = Method::registers;
  /// The tile that is summed together, in values or in cooperative matrices, and the depth of each step.
  uint32_t rows = 0, columns = 0, depth = 0;
  /// In a workgroup; 0 for a cooperative plan, which has four subgroups.
  uint32_t invocations = 0;
  /// The shape of the cooperative matrices.
  struct Native {
    uint32_t m = 0, n = 0, k = 0;
    friend bool operator==(const Native&, const Native&) = default;
  } native{};

  friend bool operator==(const MatmulPlan&, const MatmulPlan&) = default;
};

inline std::string to_string(const MatmulPlan& plan) {
  constexpr const char* methods[] = {"registers", "dots", "tiles", "packed tiles", "cooperative"};
  const auto sizes = [](uint32_t a, uint32_t b, uint32_t c) {
    return std::to_string(a) + 'x' + std::to_string(b) + 'x' + std::to_string(c);
  };
  return methods[static_cast<uint32_t>(plan.method)] + (' ' + sizes(plan.rows, plan.columns, plan.depth)) +
         (plan.invocations != 0 ? " by " + std::to_string(plan.invocations)
                                : " of " + sizes(plan.native.m, plan.native.n, plan.native.k));
}

/// What matmul() takes after its matrices.
struct MatmulOptions {
  /// Lets floats and decoded blocks be rounded to halves, so that they too can use a GPU's cooperative matrices. They
  /// must then be within a half's range. Sums are floats either way.
  bool round_to_half = false;
  /// By default, the first that matmul_plans() lists. Throws if it is not among them.
  std::optional<MatmulPlan> plan{};
};

}  // namespace spvdsl
