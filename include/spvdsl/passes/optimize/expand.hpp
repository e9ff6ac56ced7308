// Inlining and unrolling, in place, for a pass that needs to see across a call or tell a loop's passes apart. `-O` does
// neither, since drivers do both well. Each leaves copies, constants and variables for the passes in simplify.hpp.
#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// Puts its function's body in place of each of these calls, callees first, and gives how many it inlined. A function
/// that can end the invocation stays a call in a loop's continuing region, which SPIR-V lets nothing leave.
SPVDSL_INLINE uint32_t inline_calls(ir::Module& module, ir::Values calls);

/// Writes out each pass of each of these loops, inner ones first, and gives how many it unrolled. A loop stays unless
/// it has a trip_count and its passes come to at most `most_instructions`. So does one that both breaks and continues,
/// and one whose body cannot reach its step.
SPVDSL_INLINE uint32_t unroll_loops(ir::Module& module, ir::Values loops, uint32_t most_instructions);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/optimize/inline_calls.ipp"
#include "spvdsl/passes/optimize/unroll_loops.ipp"
#endif
