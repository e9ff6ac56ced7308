// Without float controls 2, the decoration that stops a driver reassociating also stops it fusing, so we write the
// fused operation ourselves. A product with another use stays apart, so that all its uses see one value.
#pragma once

#include <vector>

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::spirv {

/// For each value, whether it is a product that is written as part of the sum that uses it.
inline std::vector<bool> find_fused_products(const ir::Module& module) {
  std::vector<uint32_t> uses(module.value_count());
  std::vector<ir::Value> sums;
  for (ir::FunctionId function{1}; function.index < module.function_count(); ++function.index) {
    module.walk(module[function].body, [&](ir::Value id) {
      for (const ir::Operand operand : module.operands(id)) {
        if (operand.is_value()) ++uses[operand.word];
      }
      if (module[id].op() == spv::OpFAdd || module[id].op() == spv::OpFSub) sums.push_back(id);
    });
  }
  std::vector<bool> is_fused(module.value_count());
  for (const ir::Value sum : sums) {
    const ir::Type type = module.type_of(sum);
    if (type.is_cooperative() || type.extent) continue;
    for (const ir::Operand term : module.operands(sum)) {
      const spv::Op op = module[term.value()].op();
      if (uses[term.word] != 1 || (op != spv::OpFMul && op != spv::OpVectorTimesScalar)) continue;
      is_fused[term.word] = true;
      break;
    }
  }
  return is_fused;
}

}  // namespace spvdsl::detail::spirv
