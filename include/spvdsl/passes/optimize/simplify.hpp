// Passes that shrink a module in place.
#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// Turns each local variable that keeps its initial value, and is only read whole or at constant indices, into that
/// value.
SPVDSL_INLINE void promote_variables(ir::Module& module);

/// Removes unused results, variables that are never read, and empty branches. Loops, resources, shared memory,
/// specialisation constants and opaque instructions stay.
SPVDSL_INLINE void remove_dead_code(ir::Module& module);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/optimize/promote_variables.ipp"
#include "spvdsl/passes/optimize/remove_dead_code.ipp"
#endif
