// The IR's operations on cooperative matrices, as each ir::MatrixDialect spells them.
#pragma once

#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/spirv/emit/declarations.hpp"

namespace spvdsl::detail::spirv {

/// SPV_NV_cooperative_matrix has a bool in place of the layout, and puts it after the stride.
inline void state_column_major(Declarations& declared, ir::Value access, WordList& words, size_t layout_at) {
  const Id layout = words[layout_at];
  const WordList head{declared.id(ir::bool_type), declared.fresh()};
  if (const auto known = declared.module.known(ir::input(declared.module, access, ir::Role::layout))) {
    declared.globals.add(*known != 0 ? spv::OpConstantTrue : spv::OpConstantFalse, head);
  } else {
    const Id zero = declared.uint_constant(0);
    declared.globals.add(spv::OpSpecConstantOp, head, {uint32_t{spv::OpINotEqual}, layout, zero});
  }
  words[layout_at] = words[layout_at + 1];
  words[layout_at + 1] = head[1];
}

/// Gives the opcode to write for `op`, and changes the instruction's words to suit it.
inline spv::Op spell_in_dialect(Declarations& declared, ir::Value id, spv::Op op, WordList& words) {
  const ir::MatrixDialect dialect = declared.needs.matrix_dialect;
  if ((declared.module[id].marks & ir::mark_opaque) != 0) return op;
  if (op == spv::OpCooperativeMatrixTransposeNV &&
      (dialect == ir::MatrixDialect::maintenance1 || ir::takes_maintenance1(declared.module, id))) {
    declared.decorate(words[1], newer::DecorationMatrixTranspose);
    return spv::OpCooperativeMatrixConvertNV;
  }
  if (dialect != ir::MatrixDialect::without_uses) return op;
  switch (op) {
    case spv::OpCooperativeMatrixLoadKHR:
      state_column_major(declared, id, words, 3);
      return spv::OpCooperativeMatrixLoadNV;
    case spv::OpCooperativeMatrixStoreKHR:
      state_column_major(declared, id, words, 2);
      return spv::OpCooperativeMatrixStoreNV;
    case spv::OpCooperativeMatrixMulAddKHR:
      words = {words[0], words[1], words[2], words[3], words[4]};
      return spv::OpCooperativeMatrixMulAddNV;
    case spv::OpCooperativeMatrixLengthKHR: return spv::OpCooperativeMatrixLengthNV;
    case spv::OpCooperativeMatrixConvertNV: return spv::OpCopyObject;
    default: return op;
  }
}

}  // namespace spvdsl::detail::spirv
