// Subgroups for a target that cannot promise full ones: each run of `size` invocations of the workgroup stands for one.
// The built-ins follow from the invocation's index, a barrier of the subgroup becomes one of the workgroup, and a
// shuffle goes through shared memory. So those two must be reached by the whole workgroup, and are refused elsewhere.
#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// Whether the code reads a subgroup's built-ins, or has an operation or a barrier of subgroup scope.
SPVDSL_INLINE bool observes_subgroups(const ir::Module& module);

/// The workgroup's size must be a constant, and a multiple of `size`.
SPVDSL_INLINE ir::Module emulate_subgroups(const ir::Module& module, uint32_t size);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/emulated_subgroups.ipp"
#endif
