// Works round a fault of SwiftShader. A value that a loop reads before its first exit is read again for invocations
// that have left, and they get a zero in its place. An exit before the read, which is never taken, makes the driver
// keep each invocation's value as it leaves.
#pragma once

#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/ir/core/regions.hpp"

namespace spvdsl::detail::passes {

inline bool reads_before_leaving(const ir::Module& module, ir::Value loop) {
  if (ir::operation_of(module, loop).op() != spv::OpLoopMerge) return false;
  bool reads = false, leaves = false;
  for (const ir::RegionId region : module.regions_of(loop)) {
    module.walk(region, [&](ir::Value id) {
      const ir::Operation& row = ir::operation_of(module, id);
      leaves = leaves || (ir::is_exit_or_test(module, id) && ir::kind_of_exit(module, id) == ir::exit_break &&
                          ir::target_of(module, id) == module.regions_of(loop)[0]);
      const bool is_variable = row.op() == spv::OpLoad &&
                               module[ir::input(module, id, ir::Role::pointer)].op() == spv::OpVariable &&
                               module[ir::input(module, id, ir::Role::pointer)].phase == ir::Phase::run_time;
      reads = reads || (!leaves && module.type_id(id) && row.has(ir::reads_memory | ir::convergent) && !is_variable);
    });
  }
  return reads && leaves;
}

inline bool has_early_loads(const ir::Module& module) {
  bool found = false;
  for (const ir::FunctionId function : module.reachable_functions())
    module.walk(module[function].body, [&](ir::Value id) { found = found || reads_before_leaving(module, id); });
  return found;
}

inline void leave_before_loads(ir::Module& module) {
  ir::Builder b(module);
  for (const ir::FunctionId function : module.reachable_functions()) {
    module.walk(module[function].body, [&](ir::Value loop) {
      if (!reads_before_leaving(module, loop)) return;
      const ir::RegionId body = module.regions_of(loop)[0];
      const ir::Value carried = ir::first_parameter(module, body);
      module.place = module.details(loop).place;
      b.cursor = {body, carried ? ir::last_of_construct(module, carried) : carried};
      ir::SmallList<ir::Value> passed;
      for (const ir::Value phi : ir::results_of(module, loop)) passed.push_back(b.zero(module.type_id(phi)));
      const ir::Expr groups(b, b.builtin_input(spv::BuiltInNumWorkgroups, module.vector(ir::uint_type, 3)));
      b.leave_unless(groups[0U].load() > 0, body, passed);
    });
  }
}

}  // namespace spvdsl::detail::passes
