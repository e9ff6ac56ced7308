// Looks up what is known about an opcode, and finds an instruction's operands by name.
#pragma once

#include <array>

#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/ir/ops/operation_row.hpp"

namespace spvdsl::detail::ir {

namespace operations {
inline constexpr size_t opcode_limit = 6656;
/// The first row stands for every opcode that has none, and has every effect.
extern SPVDSL_INLINE const Operation table[];
extern SPVDSL_INLINE const std::array<uint16_t, opcode_limit> row_of_opcode;
}  // namespace operations

SPVDSL_INLINE List<Operation> all_operations();

inline const Operation& operation(spv::Op op) {
  return operations::table[static_cast<size_t>(op) < operations::opcode_limit ? operations::row_of_opcode[op] : 0];
}

/// Nothing is known of an instruction from a SPIR-V intrinsic, whatever its opcode.
inline const Operation& operation_of(const Module& module, Value id) {
  return (module[id].marks & mark_opaque) != 0 ? operations::table[0] : operation(module[id].op());
}

/// The result and arguments of an instruction of GLSL.std.450.
SPVDSL_INLINE OperandList extended_operands(GLSLstd450 instruction);

/// As SPIR-V spells it, "Op" included; "Unknown" for a number that is no opcode.
SPVDSL_INLINE std::string_view opcode_name(spv::Op op);

/// The operation must have this role.
SPVDSL_HOT uint32_t position_of(spv::Op op, Role role) {
  return fixed_position(role) != no_position ? fixed_position(role) : operation(op).position_of(role);
}

inline bool has_operand(const Module& module, Value id, Role role) {
  return operation_of(module, id).position_of(role) < module[id].operands.size;
}

/// These two need the operand to be there.
SPVDSL_HOT Operand operand(const Module& module, Value id, Role role) {
  return module.operands(id)[position_of(module[id].op(), role)];
}
SPVDSL_HOT Value input(const Module& module, Value id, Role role) { return operand(module, id, role).value(); }

/// The same for an instruction that is still to be made.
inline Operand operand_in(spv::Op op, Operands operands, Role role) { return operands[position_of(op, role)]; }

/// A literal that may be left out, which then counts as 0.
inline uint32_t flags_of(const Module& module, Value id) {
  return has_operand(module, id, Role::flags) ? operand(module, id, Role::flags).word : 0;
}

/// The operand in this role, and all that follow it.
inline OperandView operands_from(const Module& module, Value id, Role role) {
  return module.operands(id).from(position_of(module[id].op(), role));
}

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/ops/operation_table.ipp"
#endif
