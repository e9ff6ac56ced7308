// Rules on the values of constant operands. The builder applies them to each instruction that it makes, and the
// specialiser again, since a specialisation constant cannot be judged until it has its value.
#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::ir {

/// Refuses an instruction if one of its known operands breaks a rule. Gives the instruction.
SPVDSL_INLINE Value checked_operands(const Module& module, Value instruction);

/// Null if a workgroup of this size suits the module's execution modes. A side that is not known is taken to suit.
SPVDSL_INLINE const char* fault_in_workgroup(const Module& module);

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/ops/operand_rules.ipp"
#endif
