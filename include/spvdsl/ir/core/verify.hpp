#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::ir {

/// Refuses a module that breaks the rules at the head of instruction.hpp, or an instruction's row in the table of
/// operations. That is always a fault of a front end or a pass, never of a user's program.
SPVDSL_INLINE void verify(const Module& module);

/// The same, if the environment has SPVDSL_VERIFY. Called on what a front end, a rewriter and the last pass give.
SPVDSL_INLINE void verify_if_asked(const Module& module);

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/core/verify.ipp"
#endif
