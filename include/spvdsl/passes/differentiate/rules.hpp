// Finds the rule for an instruction. Those that only move the parts of values are left to the two modes.
#pragma once

#include "spvdsl/passes/differentiate/geometry_rules.hpp"
#include "spvdsl/passes/differentiate/matrix_rules.hpp"
#include "spvdsl/passes/differentiate/subgroup_rules.hpp"
#include "spvdsl/passes/differentiate/vector_rules.hpp"

namespace spvdsl::detail::passes::gradients {

inline std::string describe(const ir::Module& module, Value id) {
  const ir::Operation& row = ir::operation_of(module, id);
  if (row.group == ir::Group::unknown) return "a SPIR-V intrinsic";
  if (row.group == ir::Group::image_access) return "an access to an image; keep the numbers in a buffer";
  if (row.group == ir::Group::atomic)
    return "an atomic other than an addition (" + std::string(ir::opcode_name(row.op())) + ")";
  if (row.op() == spv::OpFunctionCall) return "this call of '" + std::string(callee_name(module, id)) + "'";
  return std::string(ir::opcode_name(row.op())) + ", which has no derivative; detach its operands, or give it a rule";
}

/// Whether it builds a value from parts of others, or picks one, and does no more.
inline bool only_moves_parts(const ir::Module& module, Value id) {
  const ir::Operation& row = ir::operation_of(module, id);
  return row.op() == spv::OpSelect || (row.group == ir::Group::composite && row.op() != spv::OpTranspose &&
                                       row.op() != spv::OpCopyObject && row.op() != spv::OpCopyLogical);
}

inline void require_matching_elements(Work& work, Value id) {
  const spv::Op op = work.op_of(id);
  if (op != spv::OpCompositeExtract && op != spv::OpCompositeInsert) return;
  const Value whole = op == spv::OpCompositeInsert ? id : work.input(id, Role::composite);
  require_matching_elements(work.numbers, work.module, work.module.type_id(whole), id);
}

/// For any instruction that takes part, but for those that only move parts.
inline void apply_rule(Direction& direction, const Singularities& singularities, Value id) {
  const ir::Module& module = direction.work.module;
  const spv::Op op = direction.work.op_of(id);
  if (op == spv::OpCopyObject || op == spv::OpCopyLogical || op == spv::OpExpectKHR)
    return direction.link_unchanged(direction.work.input(id, Role::x), id);
  if (is_surrogate(callee_name(module, id)))
    return direction.link_unchanged(ir::operands_from(module, id, Role::arguments).value(1), id);
  const bool is_known = MathRules(direction, singularities, id).apply() ||
                        GeometryRules(direction, singularities, id).apply() || MemoryRules(direction, id).apply() ||
                        VectorRules(direction, id).apply() || MatrixRules(direction, id).apply() ||
                        SubgroupRules(direction, id).apply();
  if (!is_known) refuse(module, id, describe(module, id));
}

}  // namespace spvdsl::detail::passes::gradients
