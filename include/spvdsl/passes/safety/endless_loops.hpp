// Finds loops that can never end once they have begun. Only a C++ trace asks, since GLSL must accept them.
#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// Refuses a loop whose condition nothing in it can change, unless that is false from the start or the loop has another
/// way out. The module has no phis.
SPVDSL_INLINE void refuse_endless_loops(ir::Module& module);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/safety/endless_loops.ipp"
#endif
