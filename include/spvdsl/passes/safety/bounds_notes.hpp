// Bounds notes cannot be emitted, so a module that is not checked must lose them.
#pragma once

#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

inline void remove_bounds_notes(ir::Module& module) {
  for (Value id{1}; id.index < module.value_count(); ++id.index) {
    const ir::OperandView operands = module.operands(id);
    for (uint32_t i = 0; i < operands.size(); ++i) {
      if (!operands[i].is_value() || !ir::is_bounds_note(module, operands.value(i))) continue;
      module.set_operand(id, i, ir::operand(module, operands.value(i), Role::position));
    }
  }
  for (Value id{1}; id.index < module.value_count(); ++id.index) {
    if (ir::is_bounds_note(module, id)) module.edit(id).code = spv::OpCopyObject;  // unused, and so removed
  }
  remove_dead_code(module);
}

}  // namespace spvdsl::detail::passes
