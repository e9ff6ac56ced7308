// Rules on the values of constant operands, and on sizes. The builder applies them to each instruction that has any,
// and the specialiser again, since a specialisation constant cannot be judged until it has its value.
#pragma once

#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::ir {

/// Refuses an instruction if what is known of its operands breaks its row's rule. It must be well typed.
SPVDSL_INLINE void check_operands(const Module& module, Value instruction);

/// Whether a tensor has the dimension that this static integer names. One that is not known yet is taken to exist.
inline bool has_dimension(const Module& module, TypeId tensor, Value dimension) {
  return static_cast<uint64_t>(module.known(dimension).value_or(0)) < module[tensor].length;
}

/// Null if a workgroup of this size suits the module's execution modes. A side that is not known is taken to suit.
SPVDSL_INLINE const char* fault_in_workgroup(const Module& module);

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/ops/operand_rules.ipp"
#endif
