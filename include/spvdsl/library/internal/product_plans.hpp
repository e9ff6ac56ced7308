// Which plans suit a product on a device, with the default first.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "spvdsl/library/internal/native_shape.hpp"
#include "spvdsl/library/internal/products.hpp"
#include "spvdsl/library/matrix.hpp"

namespace spvdsl::detail::library {

/// A product as its kernels see it. One with few columns is turned into its transpose, so that only `m` is ever small.
struct Problem {
  uint32_t batches, m, n, k;
  bool is_turned;
  /// Whether the right factor's neighbours in memory are along the depth.
  bool b_is_along_depth;
  bool has_blocks, is_integer;
  /// The type in which cooperative matrices may hold both factors, if there is one.
  std::optional<Component> factor;
};

/// A list that needs no allocation.
class Plans {
 public:
  void add(const MatmulPlan& plan) {
    if (count_ < plans_.size() && std::ranges::find(all(), plan) == all().end()) plans_[count_++] = plan;
  }
  std::span<const MatmulPlan> all() const { return {plans_.data(), count_}; }

 private:
  std::array<MatmulPlan, 24> plans_;
  size_t count_ = 0;
};

/// The rows and columns of the result that one workgroup makes.
inline std::array<uint32_t, 2> group_tile(const MatmulPlan& plan) {
  using enum MatmulPlan::Method;
  switch (plan.method) {
    case registers: return {plan.rows, plan.columns * plan.invocations};
    case dots: return {plan.rows, plan.columns};
    case cooperative:
      return {cooperating_side * plan.rows * plan.native.m, cooperating_side * plan.columns * plan.native.n};
    default: return {plan.invocations / 16 * plan.rows, 16 * plan.columns};
  }
}

/// Whether a plan's workgroups are enough to keep a large GPU busy.
inline bool fills_device(const Problem& problem, const MatmulPlan& plan) {
  const auto [rows, columns] = group_tile(plan);
  return uint64_t{divide_up(problem.m, rows)} * divide_up(problem.n, columns) * problem.batches >= 128;
}

inline void add_register_plans(Plans& plans, const Problem& problem, uint32_t invocations, uint32_t most_rows) {
  const uint32_t rows = (std::min)(std::bit_ceil((std::max)(problem.m, 1U)), most_rows);
  // A whole block at a step loads each byte once. With many rows the loads matter less than the size of the code.
  const uint32_t depth = problem.has_blocks && rows <= 4 ? 32 : 8;
  const uint32_t columns = problem.b_is_along_depth ? (rows <= 4 ? 1 : 2) : 4;
  for (const uint32_t each : {columns, 1U, 2U, 4U}) {
    plans.add({MatmulPlan::Method::registers, rows, each, depth, invocations});
  }
  if (rows > 4) plans.add({MatmulPlan::Method::registers, rows / 2, 4, depth, invocations});
}

inline void add_dot_plans(Plans& plans, const Problem& problem) {
  const uint32_t rows = (std::min)(std::bit_ceil((std::max)(problem.m, 1U)), 4U), depth = problem.has_blocks ? 16 : 8;
  for (const uint32_t invocations : {64U, 128U}) {
    for (const uint32_t columns : {2U, 4U}) plans.add({MatmulPlan::Method::dots, rows, columns, depth, invocations});
  }
}

inline void add_tile_plans(Plans& plans, const Problem& problem, const Device& device) {
  const bool packs = problem.is_integer && device.info().accelerated_integer_dot;
  const uint32_t invocations = device.info().limits.workgroup_invocations >= 256 ? 256 : 128;
  const auto plan = [&](bool packed, uint32_t rows, uint32_t columns) -> MatmulPlan {
    using enum MatmulPlan::Method;
    return {packed ? packed_tiles : tiles, rows, columns, packed ? 32U : 16U, invocations};
  };
  // With bytes, the largest tile spills on Adreno.
  if (!problem.is_integer && fills_device(problem, plan(packs, 8, 8))) plans.add(plan(packs, 8, 8));
  for (const auto& [rows, columns] : {std::array{4U, 8U}, {4U, 4U}, {8U, 8U}}) plans.add(plan(packs, rows, columns));
  if (problem.is_integer) plans.add(plan(!packs, 4, 4));
}

inline void add_cooperative_plans(Plans& plans, const Problem& problem, const Device& device) {
  if (!problem.factor) return;
  const auto largest =
      native_shape(device, *problem.factor, problem.is_integer ? Component::int32 : Component::float32);
  if (!largest) return;
  const uint32_t depth = (std::max)(largest->k, 32U), line_bytes = depth * (problem.is_integer ? 1 : 2) + 16;
  const auto add = [&](uint32_t rows, uint32_t columns, bool only_if_busy) {
    const MatmulPlan plan{MatmulPlan::Method::cooperative, rows, columns, depth, 0, *largest};
    const auto [tile_rows, tile_columns] = group_tile(plan);
    const uint32_t bytes = (tile_rows + tile_columns) * line_bytes + 16 * largest->m * largest->n;
    if (bytes <= device.info().limits.shared_bytes && (!only_if_busy || fills_device(problem, plan))) plans.add(plan);
  };
  add(2, 4, true);
  add(2, 2, false);
  add(2, 4, false);
}

inline Plans plans_for(const Device& device, const Problem& problem) {
  Plans plans;
  if (is_cpu(device)) {
    add_register_plans(plans, problem, cpu_width(device), 16);
  } else if (problem.m <= 8) {
    if (problem.b_is_along_depth) add_dot_plans(plans, problem);
    add_register_plans(plans, problem, 64, 4);
  } else {
    add_cooperative_plans(plans, problem, device);
    add_tile_plans(plans, problem, device);
  }
  return plans;
}

}  // namespace spvdsl::detail::library
