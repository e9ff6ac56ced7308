// Works round a limit of SwiftShader. It unrolls every loop that asks for it, gives each value of the result a place on
// its stack, and aborts the process when that passes 512 KiB. Lowered matrices and vectors soon get there.
#pragma once

#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::detail::passes {

inline bool asks_to_unroll(const ir::Module& module, ir::Value id) {
  return ir::operation_of(module, id).op() == spv::OpLoopMerge &&
         (ir::operand(module, id, ir::Role::control).word & spv::LoopControlUnrollMask) != 0;
}

inline bool has_loops_to_unroll(const ir::Module& module) {
  return ir::any_instruction(module, [&](ir::Value id) { return asks_to_unroll(module, id); });
}

inline void keep_loops_rolled(ir::Module& module) {
  for (ir::Value id{1}; id.index < module.value_count(); ++id.index) {
    if (!asks_to_unroll(module, id)) continue;
    const uint32_t control = ir::operand(module, id, ir::Role::control).word & ~uint32_t{spv::LoopControlUnrollMask};
    module.set_operand(id, ir::position_of(spv::OpLoopMerge, ir::Role::control), ir::literal(control));
  }
}

}  // namespace spvdsl::detail::passes
