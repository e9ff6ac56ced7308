// Without float controls 2, the decoration that stops a driver reassociating also stops it fusing, so we write the
// fused operation ourselves. A product with another use stays apart, so that all its uses see one value.
#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::spirv {

/// For each value, whether it is a product that is written as part of the sum that uses it. Empty if none is.
inline ir::Pool<uint8_t> find_fused_products(const ir::Module& module) {
  // Each use shifts in a one, so the count cannot wrap.
  ir::Pool<uint8_t> uses(module.value_count());
  ir::SmallList<ir::Value, 16> sums;
  for (ir::FunctionId function{1}; function.index < module.function_count(); ++function.index) {
    module.walk(module[function].body, [&, counts = uses.data()](ir::Value id) {
      const ir::Instruction instruction = module[id];
      for (const ir::Operand operand : module.operand_list(id)) {
        if (operand.is_value()) counts[operand.word] = static_cast<uint8_t>(counts[operand.word] << 1U | 1U);
      }
      if (instruction.op() == spv::OpFAdd || instruction.op() == spv::OpFSub) sums.push_back(id);
    });
  }
  ir::Pool<uint8_t> is_fused;
  for (const ir::Value sum : sums) {
    const ir::Type type = module.type_of(sum);
    if (type.is_cooperative() || type.extent) continue;
    for (const ir::Operand term : module.operands(sum)) {
      const spv::Op op = module[term.value()].op();
      if (uses[term.word] != 1 || (op != spv::OpFMul && op != spv::OpVectorTimesScalar)) continue;
      is_fused.resize(module.value_count());
      is_fused[term.word] = 1;
      break;
    }
  }
  return is_fused;
}

}  // namespace spvdsl::detail::spirv
