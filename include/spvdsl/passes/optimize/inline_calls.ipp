#include <vector>

#include "spvdsl/passes/optimize/expand.hpp"
#include "spvdsl/passes/rewrite/cloning.hpp"
#include "spvdsl/passes/rewrite/inlining.hpp"

namespace spvdsl::detail::passes {

class CallInlining {
 public:
  CallInlining(ir::Module& module, ir::Values calls) : module_(module), cloner_(module), chosen_(module.value_count()) {
    for (const Value call : calls) chosen_[call.index] = true;
  }

  uint32_t run() {
    const ir::Place place = module_.place;
    for (const ir::FunctionId function : module_.reachable_functions()) visit(module_[function].body, false);
    module_.place = place;
    return inlined_;
  }

 private:
  void visit(ir::RegionId region, bool is_in_step) {
    for (ir::Cursor at{region, {}}; const Value id = module_.following(region, at.after);) {
      if (chosen_[id.index] && !(is_in_step && ends_invocation(callee_of(id)))) {
        at.after = expand(at, id);
        continue;
      }
      const auto [first, second] = module_.regions_of(id);
      if (first) visit(first, is_in_step);
      if (second) visit(second, is_in_step || module_[id].op() == spv::OpLoopMerge);
      at.after = id;
    }
  }

  ir::Function callee_of(Value call) const { return module_[ir::operand(module_, call, Role::callee).function()]; }

  bool ends_invocation(const ir::Function& function) const {
    bool ends = false;
    module_.walk(function.body, [&](Value id) {
      const ir::Operation& row = ir::operation_of(module_, id);
      ends = ends || row.has(ir::ends_invocation) || row.op() == spv::OpUnreachable;
    });
    return ends;
  }

  /// Gives the last instruction of what stands for the call.
  Value expand(ir::Cursor at, Value call) {
    const ir::Function callee = callee_of(call);
    module_.place = module_.details(call).place;
    require_room_to_inline(module_, module_[callee.name]);
    const ir::OperandView arguments = ir::operands_from(module_, call, Role::arguments);
    for (uint32_t i = 0; i < callee.parameter_count; ++i) cloner_.bind(callee.parameter(i), arguments.value(i));
    const ir::RegionId body = module_.add_region();
    cloner_.clone(body, module_[callee.body].first);
    ir::Builder b(module_);
    b.cursor = at;
    ++inlined_;
    if (const Value result = inline_body(b, body, callee.result)) {
      module_.change(call, spv::OpCopyObject, {result});
      return call;
    }
    module_.remove_following(at.region, b.cursor.after);
    return b.cursor.after;
  }

  ir::Module& module_;
  Cloner cloner_;
  std::vector<bool> chosen_;
  uint32_t inlined_ = 0;
};

SPVDSL_INLINE uint32_t inline_calls(ir::Module& module, ir::Values calls) { return CallInlining(module, calls).run(); }

}  // namespace spvdsl::detail::passes
