#include <vector>

#include "spvdsl/ir/ops/opcodes.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"

namespace spvdsl::detail::passes {

class VariablePromotion {
 public:
  explicit VariablePromotion(ir::Module& module) : module_(module), states_(module.value_count()) {}

  void run(ir::RegionId body) {
    module_.walk(body, [&](ir::Value id) { survey(id); });
    rewrite(body);
  }

 private:
  struct VariableState {
    /// For a pointer into a variable that has an initial value: that variable.
    ir::Value variable;
    /// For a variable: it is written, passed on or indexed at run time.
    bool stays = false;
    ir::Value replacement;
  };

  bool has_literal_index(ir::Value chain) const {
    const ir::OperandView operands = module_.operands(chain);
    const ir::Type whole = module_[module_.type_of(operands.value(0)).element];
    return module_.known(operands.value(1)) && whole.length != 0;
  }

  void survey(ir::Value id) {
    const ir::Instruction instruction = module_[id];
    const spv::Op op = (instruction.marks & ir::mark_opaque) != 0 ? spv::OpNop : instruction.op();
    if (op == spv::OpVariable && instruction.operands.size == 1) {
      states_[id.index].variable = id;
      states_[id.index].stays = instruction.marks != 0 || module_.details(id).decorations;
    }
    if (op == spv::OpLoad && instruction.marks == 0) return;
    for (const ir::Operand operand : module_.operands(id)) {
      const ir::Value variable = operand.is_value() ? states_[operand.word].variable : ir::Value{};
      if (!variable) continue;
      if (op == spv::OpAccessChain && has_literal_index(id)) {
        states_[id.index].variable = variable;
      } else {
        states_[variable.index].stays = true;
      }
    }
  }

  bool is_promoted(ir::Value pointer) const {
    const ir::Value variable = states_[pointer.index].variable;
    return variable && !states_[variable.index].stays;
  }

  /// Says whether the instruction is still needed. A promoted pointer stands from here on for what it pointed to.
  bool rewrite(ir::Value id) {
    const spv::Op op = module_[id].op();
    const ir::OperandView operands = module_.operands(id);
    const bool vanishes =
        (op == spv::OpVariable && is_promoted(id)) || (op == spv::OpLoad && is_promoted(operands.value(0)));
    for (uint32_t i = 0; i < operands.size(); ++i) {
      const ir::Value replacement = operands[i].is_value() ? states_[operands[i].word].replacement : ir::Value{};
      if (replacement) module_.set_operand(id, i, replacement);
    }
    if (vanishes) {
      states_[id.index].replacement = operands.value(0);
    } else if (op == spv::OpAccessChain && is_promoted(id)) {
      module_.set_operand(id, 1, ir::literal(static_cast<uint32_t>(module_.bits_of(operands.value(1)))));
      module_.edit(id).code = spv::OpCompositeExtract;
      module_.edit(id).type = module_.type_of(id).element;
    }
    return !vanishes;
  }

  void rewrite(ir::RegionId region) {
    module_.keep_if(region, [&](ir::Value id) {
      const bool needed = rewrite(id);
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) rewrite(inner);
      }
      return needed;
    });
  }

  ir::Module& module_;
  std::vector<VariableState> states_;
};

SPVDSL_INLINE void promote_variables(ir::Module& module) {
  VariablePromotion promotion(module);
  for (uint32_t i = 1; i < module.function_count(); ++i) promotion.run(module[ir::FunctionId{i}].body);
}

}  // namespace spvdsl::detail::passes
