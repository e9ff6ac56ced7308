// Makes a module's matrices plain values where it can, so that a product can see the load behind each factor.
#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// Whether a type is a cooperative matrix, holds one, or points to one that does.
SPVDSL_INLINE bool involves_matrices(const ir::Module& module, ir::TypeId type);

/// Inlines the calls that pass matrices, unrolls the loops that count through arrays of them, and promotes variables.
/// Where a branch only loads a matrix, the load's operands are computed before the branch.
SPVDSL_INLINE void expose_matrices(ir::Module& module);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/exposed_matrices.ipp"
#endif
