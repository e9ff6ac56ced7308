// Passes that simplify a module in place. `-O` promotes, numbers and removes dead code, in this order.
#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// Turns local variables into values, with phis where their stores meet. Arrays and structs of up to 64 scalars,
/// vectors and matrices are taken apart if they are stored a part at a time. A variable stays if it is indexed at run
/// time, passed to anything but a load or a store, marked or decorated, or used outside its region. So does one that
/// would need a phi, and is larger than that or holds an address or an opaque type. It may leave unused phis.
SPVDSL_INLINE void promote_variables(ir::Module& module);

/// The same for just the variables that keep their initial value. That needs no phi, and so costs less.
SPVDSL_INLINE void promote_unchanged_variables(ir::Module& module);

/// Folds constants, and lets each repeatable instruction share the result of an equal one that is visible to it. Drops
/// the branches and cases that a constant rules out, and loops whose first test fails. Nothing is moved, and arithmetic
/// on specialisation constants stays where it is. Refuses an operand that has become a constant which is not allowed.
/// Says whether it dropped code that cannot run, whose types stay in the module until a Rewriter copies it.
SPVDSL_INLINE bool number_values(ir::Module& module);

/// Removes what no effect depends on: results, phis, variables with their stores, and branches. Loops, switches,
/// resources, shared memory, specialisation constants and opaque instructions stay.
SPVDSL_INLINE void remove_dead_code(ir::Module& module);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/optimize/number_values.ipp"
#include "spvdsl/passes/optimize/promote_variables.ipp"
#include "spvdsl/passes/optimize/remove_dead_code.ipp"
#endif
