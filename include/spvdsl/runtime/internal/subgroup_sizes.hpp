// Chooses the subgroup size that a kernel is built for.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>
#include <string>

#include "spvdsl/ir/ops/families.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/choices.hpp"
#include "spvdsl/runtime/internal/describe.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::detail::runtime {

inline uint32_t chosen_subgroup_size(const PhysicalDevice& device, uint32_t asked) {
  if (asked == 0) return device.target.subgroup_size;
  const DeviceLimits& limits = device.info.limits;
  if (device.target.subgroup_size == 0) throw Error("the device does not let a kernel choose its subgroup size");
  if (asked < limits.min_subgroup_size || asked > limits.max_subgroup_size || !std::has_single_bit(asked)) {
    throw Error("the device has no subgroups of " + std::to_string(asked) + ": it has the powers of two from " +
                std::to_string(limits.min_subgroup_size) + " to " + std::to_string(limits.max_subgroup_size));
  }
  return asked;
}

/// The workgroup's width; 0 if it is an expression of specialisation constants, or is not given.
inline uint64_t workgroup_width(const ir::Module& module, const std::vector<SpecValue>& values) {
  const ir::Value width = module.header.workgroup_size[0];
  if (!width || module[width].op() != spv::OpSpecConstant) return width ? module.known(width).value_or(0) : 0;
  const auto given = std::ranges::find(values, ir::operand(module, width, ir::Role::spec_id).word, &SpecValue::id);
  return given != values.end() ? given->whole() : module.bits_of(module.default_of(width));
}

/// Matrices need whole subgroups, so a narrow workgroup gets smaller ones if the device has them.
inline uint32_t subgroup_size_filling(const PhysicalDevice& device, uint64_t width) {
  uint32_t size = device.target.subgroup_size;
  while (size > device.info.limits.min_subgroup_size && width % size != 0) size /= 2;
  return size;
}

inline uint32_t subgroup_size_for(const PhysicalDevice& device, const ir::Module& module, const RunOptions& options) {
  const uint32_t size = chosen_subgroup_size(device, options.subgroup_size);
  const auto is_matrix = [](const ir::Type& type) { return type.kind == ir::Kind::coop_matrix; };
  if (options.subgroup_size != 0 || module.header.subgroups != 0 || !ir::any_type(module, is_matrix)) return size;
  return subgroup_size_filling(device, workgroup_width(module, options.specialize));
}

/// Where the device's smallest subgroups are too wide for a kernel's matrices, narrower ones are emulated. A width that
/// would suit no device is a mistake, and is left to be refused.
inline void emulate_narrower_subgroups(Target& target, const ir::Module& module, const RunOptions& options) {
  constexpr uint64_t smallest_subgroup = 4;
  const uint64_t width = workgroup_width(module, options.specialize), size = target.subgroup_size;
  if (size == 0 || width % size == 0 || width % smallest_subgroup != 0) return;
  if (options.subgroup_size != 0 || options.full_subgroups || module.header.subgroups != 0) return;
  if (!passes::has_subgroup_matrices(module)) return;
  target.features = target.features - family::matrix;
  target.full_subgroups = false;
  target.subgroup_size = static_cast<uint32_t>(std::gcd(width, size));
}

inline uint32_t precompiled_subgroup_size(const PhysicalDevice& device, const Reflection& module, uint32_t asked,
                                          bool is_full) {
  const uint32_t stated = module.subgroup_size;
  if (stated == 0) {
    return asked == 0 && is_full ? subgroup_size_filling(device, module.entry_points[0].workgroup_size[0])
                                 : chosen_subgroup_size(device, asked);
  }
  const DeviceLimits& limits = device.info.limits;
  const bool is_offered =
      device.target.subgroup_size != 0 && stated >= limits.min_subgroup_size && stated <= limits.max_subgroup_size;
  if (!is_offered || (asked != 0 && asked != stated)) {
    throw Error(
        "this SPIR-V was compiled for a subgroup size of " + std::to_string(stated) + ", and " +
        (is_offered ? "cannot run at " + std::to_string(asked) : device.info.name + " cannot promise that size"));
  }
  return chosen_subgroup_size(device, stated);
}

}  // namespace spvdsl::detail::runtime
