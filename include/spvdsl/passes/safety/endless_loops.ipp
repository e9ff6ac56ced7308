#include "spvdsl/passes/safety/endless_loops.hpp"

#include "spvdsl/analysis/loop_exits.hpp"
#include "spvdsl/ir/fold/fold.hpp"
#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::detail::passes {

/// Folds a value of a loop's first pass.
class FirstPass {
 public:
  FirstPass(ir::Module& module, ir::Value loop) : module_(module), loop_(loop) {}

  /// None if it is no constant.
  ir::Value constant(ir::Value id) {
    constexpr unsigned most_steps = 256;
    if (module_.is_constant(id)) return id;
    if (++steps_ > most_steps) return {};
    if (module_[id].op() == spv::OpLoad) return contents(ir::input(module_, id, ir::Role::pointer));
    if (module_[id].phase != ir::Phase::run_time || !ir::operation_of(module_, id).is_pure()) return {};
    ir::SmallList<ir::Operand> operands = module_.operands(id).copy();
    for (ir::Operand& each : operands) {
      if (!each.is_value()) continue;
      each = constant(each.value());
      if (!each.value()) return {};
    }
    return ir::fold(module_, module_[id].op(), module_.type_id(id), operands);
  }

 private:
  ir::Value contents(ir::Value variable) {
    if (module_[variable].op() != spv::OpVariable || module_.operands(variable).empty()) return {};
    for (ir::Value id = variable; id.index < loop_.index; ++id.index) {
      if (!ir::operation_of(module_, id).has(ir::writes_memory)) continue;
      for (const ir::Operand each : module_.operand_list(id)) {
        if (each.is_value() && ir::root_of(module_, each.value()) == variable) return {};
      }
    }
    return constant(ir::input(module_, variable, ir::Role::initial));
  }

  ir::Module& module_;
  ir::Value loop_;
  unsigned steps_ = 0;
};

/// Whether the exits, though they never change, may be meant to end the first pass: as several do that cover all cases.
inline bool is_meant_to_end_at_once(ir::Module& module, ir::Value loop, const analysis::LoopExits& exits) {
  if (exits.all().size() > 2) return true;
  for (const ir::Value exit : exits.all()) {
    const bool is_test = module[exit].op() == spv::OpBranchConditional;
    const ir::Value decider = is_test ? exit : exits.around(exit);
    if (!decider) return true;
    const ir::Value first = FirstPass(module, loop).constant(ir::input(module, decider, ir::Role::condition));
    if (first && (!is_test || module.known(first) == 0)) return true;
  }
  return false;
}

SPVDSL_INLINE void refuse_endless_loops(ir::Module& module) {
  analysis::LoopExits exits(module);
  for (const ir::FunctionId function : module.reachable_functions()) {
    module.walk(module[function].body, [&](ir::Value id) {
      if (module[id].op() != spv::OpLoopMerge) return;
      exits.look_at(id);
      if (exits.may_change() || is_meant_to_end_at_once(module, id, exits)) return;
      module.refuse(
          "this loop cannot end: nothing in it changes its condition. Work the condition out inside its lambda, from "
          "what the body assigns; to wait for another invocation, read with an atomic or through coherent()",
          module.details(id).place);
    });
  }
}

}  // namespace spvdsl::detail::passes
