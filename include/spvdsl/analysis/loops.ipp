#include "spvdsl/analysis/loops.hpp"

#include <algorithm>

#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::analysis {

SPVDSL_INLINE Loops::Loops(const ir::Module& module)
    : module_(module),
      numbers_(module.value_count()),
      around_(module.value_count()),
      changes_at_depth_(module.value_count()),
      break_depths_(module.region_count()) {
  for (const ir::FunctionId function : module.reachable_functions()) visit(module[function].body, {});
}

SPVDSL_INLINE void Loops::add_exit(ir::Value exit) {
  const bool has_target = ir::is_exit_or_test(module_, exit);
  if (has_target ? ir::kind_of_exit(module_, exit) != ir::exit_break : module_[exit].op() == spv::OpUnreachable) return;
  const uint32_t outermost = has_target ? break_depths_[ir::target_of(module_, exit).index] : 1;
  for (ir::Value loop = around(exit); loop && (*this)[loop].depth >= outermost; loop = around(loop))
    loops_[numbers_[loop.index]].exits.push_back(exit);
}

SPVDSL_INLINE void Loops::visit(ir::RegionId region, ir::Value loop) {
  const uint32_t depth = loop ? (*this)[loop].depth : 0;
  module_.for_each(region, [&](ir::Value id) {
    const ir::Operation& operation = ir::operation_of(module_, id);
    around_[id.index] = loop;
    uint32_t& changes = changes_at_depth_[id.index] = ir::is_repeatable(module_, id) ? 0 : depth;
    for (const ir::Operand operand : module_.operands(id)) {
      if (operand.is_value()) changes = (std::max)(changes, changes_at_depth_[operand.word]);
    }
    if (operation.has(ir::ends_region) || operation.op() == spv::OpBranchConditional) add_exit(id);

    const bool is_loop = operation.op() == spv::OpLoopMerge;
    if (is_loop) {
      numbers_[id.index] = static_cast<uint32_t>(loops_.size());
      loops_.push_back({id, loop, depth + 1, {}, ir::counter_of(module_, id), ir::trip_count(module_, id)});
    }
    for (const ir::RegionId inner : module_.regions_of(id)) {
      if (!inner) continue;
      break_depths_[inner.index] = depth + 1;
      visit(inner, is_loop ? id : loop);
    }
  });
}

SPVDSL_INLINE bool Loops::contains(ir::Value loop, ir::Value instruction) const {
  ir::Value inner = around(instruction);
  while (inner && inner != loop) inner = around(inner);
  return inner == loop;
}

}  // namespace spvdsl::detail::analysis
