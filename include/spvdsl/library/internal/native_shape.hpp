#pragma once

#include <bit>
#include <optional>

#include "spvdsl/library/matmul_plan.hpp"
#include "spvdsl/runtime.hpp"

namespace spvdsl::detail::library {

/// The subgroups in the workgroup of a kernel with cooperative matrices.
inline constexpr uint32_t cooperating_subgroups = 4;

/// The largest of the device's cooperative products of two factors of this type, if the library can use one.
inline std::optional<MatmulPlan::Native> native_shape(const Device& device, Component factor, Component sum) {
  const Target& target = device.target();
  if (!target.features.has(Feature::cooperative_matrix) || target.subgroup_size == 0) return {};
  if (cooperating_subgroups * target.subgroup_size > device.info().limits.workgroup_invocations) return {};
  std::optional<MatmulPlan::Native> largest;
  for (const MatrixSupport& each : target.matrices) {
    if (each.a != factor || each.b != factor || each.c != sum || each.result != sum) continue;
    if (each.saturating || each.workgroup_invocations != 0) continue;
    if (!std::has_single_bit(each.m * each.n * each.k) || each.m < 4 || each.n < 4) continue;
    if (!largest || each.m * each.n > largest->m * largest->n) largest = {each.m, each.n, each.k};
  }
  return largest;
}

}  // namespace spvdsl::detail::library
