// Subgroups for a target that cannot promise full ones: each run of `size` invocations of the workgroup stands for one.
// The built-ins follow from the invocation's index, operations go through shared memory, and a barrier of the subgroup
// becomes one of the workgroup. So the whole workgroup must reach those, and they are refused elsewhere.
#pragma once

#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::passes {

inline bool has_full_subgroups(const Target& target) {
  return target.full_subgroups && target.features.has(Feature::subgroup_basic);
}

/// Whether the code reads a subgroup's built-ins, or has an operation or a barrier of subgroup scope.
SPVDSL_INLINE bool observes_subgroups(const ir::Module& module);

/// The workgroup's size must be a constant, and a multiple of `size`.
SPVDSL_INLINE ir::Module emulate_subgroups(const ir::Module& module, uint32_t size);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/emulated_subgroups.ipp"
#endif
