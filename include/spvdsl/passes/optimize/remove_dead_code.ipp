// One sweep backwards: a value's uses all follow it, so it is known to be needed by the time it is reached. A store may
// precede, in a loop, the load that sees it, so which variables are read is settled first.
#include <vector>

#include "spvdsl/ir/ops/opcodes.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"

namespace spvdsl::detail::passes {

inline bool only_reads(const ir::Module& module, ir::Value id) {
  const spv::Op op = module[id].op();
  if ((module[id].marks & ir::mark_opaque) != 0) return false;
  if (op == spv::OpLoad) return (module.type_of(module.operands(id).value(0)).access & ir::access_volatile) == 0;
  if (op == spv::OpExtInst) return module.operands(id)[0] == ir::glsl_std_450;
  return ir::is_computation(op) || ir::is_integer_dot(op) || op == spv::OpAccessChain || op == spv::OpVariable ||
         op == spv::OpArrayLength || op == spv::OpExpectKHR || op == newer::OpBitcastExtract ||
         ir::within(op, spv::OpSampledImage, spv::OpImageRead) ||
         ir::within(op, spv::OpImage, spv::OpImageQuerySamples) || op == spv::OpCooperativeMatrixLoadKHR ||
         op == spv::OpCooperativeMatrixMulAddKHR || op == spv::OpCooperativeMatrixConvertNV ||
         op == spv::OpCooperativeMatrixTransposeNV || op == spv::OpCooperativeVectorMatrixMulNV ||
         op == spv::OpCooperativeVectorMatrixMulAddNV || op == spv::OpCooperativeVectorLoadNV ||
         op == spv::OpTensorReadARM || op == spv::OpTensorQuerySizeARM ||
         ir::within(op, spv::OpCreateTensorLayoutNV, spv::OpTensorViewSetStrideNV);
}

class DeadCodeRemoval {
 public:
  explicit DeadCodeRemoval(ir::Module& module)
      : module_(module), used_(module.value_count()), read_(module.value_count()) {}

  void run(ir::RegionId body) {
    module_.walk(body, [&](ir::Value id) { note_reads(id); });
    sweep(body);
  }

 private:
  void note_reads(ir::Value id) {
    const spv::Op op = module_[id].op();
    const bool first_is_not_read = op == spv::OpStore || op == spv::OpAccessChain;
    for (const ir::Operand operand : module_.operands(id).from(first_is_not_read ? 1 : 0)) {
      if (operand.is_value()) read_[ir::root_of(module_, operand.value()).index] = 1;
    }
  }

  bool is_needed(ir::Value id) const {
    const spv::Op op = module_[id].op();
    if (op == spv::OpStore) {
      const ir::Value root = ir::root_of(module_, module_.operands(id).value(0));
      const bool is_local = module_[root].op() == spv::OpVariable && module_[root].phase == ir::Phase::run_time;
      return !is_local || read_[root.index] != 0;
    }
    if (op == spv::OpSelectionMerge) {
      const auto [then, otherwise] = module_.regions_of(id);
      return module_[then].first || module_[otherwise].first;
    }
    return used_[id.index] != 0 || !only_reads(module_, id);
  }

  void sweep(ir::RegionId region) {
    const size_t start = stack_.size();
    module_.for_each(region, [&](ir::Value id) { stack_.push_back(id); });
    module_.edit(region) = {};
    while (stack_.size() > start) {
      const ir::Value id = stack_.back();
      stack_.pop_back();
      const auto [first, second] = module_.regions_of(id);
      if (second) sweep(second);
      if (first) sweep(first);
      if (!is_needed(id)) continue;
      for (const ir::Operand operand : module_.operands(id)) {
        if (operand.is_value()) used_[operand.word] = 1;
      }
      module_.insert(region, {}, id);
    }
  }

  ir::Module& module_;
  std::vector<uint8_t> used_, read_;
  std::vector<ir::Value> stack_;
};

SPVDSL_INLINE void remove_dead_code(ir::Module& module) {
  DeadCodeRemoval removal(module);
  for (uint32_t i = 1; i < module.function_count(); ++i) removal.run(module[ir::FunctionId{i}].body);
}

}  // namespace spvdsl::detail::passes
