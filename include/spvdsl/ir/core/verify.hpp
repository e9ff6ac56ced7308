#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::ir {

/// Between promotion and value numbering, an operand may be a constant that is not allowed, in code that cannot run.
enum class ConstantOperands : uint8_t { checked, unchecked };

/// Refuses a module that breaks the rules at the head of instruction.hpp, or an instruction's row in the table of
/// operations. That is always a fault of a front end or a pass, never of a user's program.
SPVDSL_INLINE void verify(const Module& module, ConstantOperands constants = ConstantOperands::checked);

/// Whether the environment has SPVDSL_VERIFY.
SPVDSL_INLINE bool is_verification_asked();
/// Verifies if it has. Called on what a front end and a rewriter give.
SPVDSL_INLINE void verify_if_asked(const Module& module);

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/core/verify.ipp"
#endif
