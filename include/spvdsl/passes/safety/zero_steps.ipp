// Most loops pay nothing in their passes: one that would be stuck starts past its end instead, and stays a counted
// loop. Those that have no first test, or that may yet be left in their first pass, are stopped after that pass.
#include "spvdsl/passes/safety/zero_steps.hpp"

#include <optional>
#include <utility>
#include <vector>

#include "spvdsl/analysis/loop_exits.hpp"
#include "spvdsl/analysis/loops.hpp"
#include "spvdsl/analysis/ranges.hpp"
#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/ir/ops/orderings.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/passes/safety/stuck_loops.hpp"

namespace spvdsl::detail::passes {

class StepChecks {
 public:
  explicit StepChecks(ir::Module& module) : module_(module), b_(module), loops_(module) {}

  /// Says whether it changed anything.
  bool run() {
    find_doubtful_loops();
    if (doubtful_.empty()) return false;
    for (const ir::FunctionId function : module_.reachable_functions()) visit(module_[function].body);
    return true;
  }

 private:
  using Expr = ir::Expr;
  using Value = ir::Value;

  struct Doubtful {
    Value loop;
    /// Another exit may end the first pass, and then nothing is wrong.
    bool may_leave_at_once;
  };

  bool continues_with(const analysis::Loop& loop, spv::Op op) const {
    bool found = false;
    module_.for_each(module_.regions_of(loop.instruction)[1], [&](Value id) { found |= module_[id].op() == op; });
    return found;
  }

  void find_doubtful_loops() {
    std::optional<analysis::Ranges> ranges;
    std::optional<analysis::LoopExits> exits;
    for (const analysis::Loop& loop : loops_.all()) {
      if (!loop.counter || module_.known(loop.counter->step).value_or(0) != 0) continue;
      if (!ranges) ranges.emplace(module_);
      if (!ranges->at(loop.instruction, loop.counter->step).contains(0)) continue;
      // A for_ has a note, and no use for a step of 0.
      const bool has_other_exits = loop.exits.size() > 1 && !continues_with(loop, ir::own::OpCounterNote);
      if (has_other_exits) {
        if (continues_with(loop, spv::OpBranchConditional)) continue;
        if (!exits) exits.emplace(module_);
        exits->look_at(loop.instruction);
        if (exits->may_change(loop.counter->value)) continue;
      }
      doubtful_.push_back({loop.instruction, has_other_exits});
    }
  }

  void visit(ir::RegionId region) {
    Value after;
    for (Value id = module_[region].first; id; after = id, id = module_[id].next) {
      for (const Doubtful& each : doubtful_) {
        if (each.loop != id) continue;
        b_.cursor = {region, after};
        check(each);
      }
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) visit(inner);
      }
    }
  }

  /// Computes at the cursor a value that is the same in every pass.
  Expr before(Value loop, Value fixed) {
    if (!loops_.contains(loop, fixed)) return {b_, fixed};
    ir::SmallList<ir::Operand> operands = module_.operands(fixed).copy();
    for (ir::Operand& each : operands) {
      if (each.is_value()) each = before(loop, each.value()).id();
    }
    const Value made = b_.emit(module_[fixed].op(), module_.type_id(fixed), operands);
    module_.details(made).place = module_.details(fixed).place;
    return {b_, made};
  }

  void report_if(Expr is_stuck) {
    when(is_stuck, [&] { report_stuck_loop(b_, zero_step_message); });
  }

  void check(const Doubtful& doubtful) {
    const Value loop = doubtful.loop;
    const ir::Counter& counter = *loops_[loop].counter;
    module_.place = module_.details(loop).place;
    const Expr start(b_, counter.start);
    const Expr end = before(loop, counter.end).as(start.type_id());
    const auto order = ir::ordering_of(counter.compare);
    const Expr enters(b_, b_.compute(order ? order->op : spv::OpINotEqual, ir::bool_type, {start.id(), end.id()}));
    const auto is_zero = [&] { return equal(before(loop, counter.step), 0); };
    // A step that the loop computes may index an array, so it is read only if there is a pass.
    const Expr is_stuck =
        loops_.contains(loop, counter.step) ? guarded(enters, enters.like(0), is_zero) : enters & is_zero();
    if (!doubtful.may_leave_at_once) report_if(is_stuck);
    if (!counter.test || doubtful.may_leave_at_once) return stop_after_first_pass(loop, is_stuck);

    const Expr past_end = !order || order->is_strict ? end : order->is_upward ? end + 1 : end - 1;
    const Value first = choose(is_stuck, past_end, start);
    uint32_t position = ir::first_passed(module_, loop);
    for (const Value carried : ir::parameters_of(module_, module_.regions_of(loop)[0])) {
      if (carried == counter.value) module_.set_operand(loop, position, first);
      ++position;
    }
  }

  void stop_after_first_pass(Value loop, Expr is_stuck) {
    const Expr goes_on = ~is_stuck;
    const auto [body, continuing] = module_.regions_of(loop);
    // The condition changes in place, since a vote for a barrier may use it too.
    Value last = module_[continuing].last;
    module_.for_each(continuing, [&](Value id) {
      if (module_[id].op() == spv::OpBranchConditional) last = ir::input(module_, id, ir::Role::condition);
    });
    b_.cursor = {continuing};
    while (module_.following(continuing, b_.cursor.after) != last)
      b_.cursor.after = module_.following(continuing, b_.cursor.after);
    if (!ir::is_yield(module_, last)) {
      const Value condition = b_.emit(module_[last].op(), ir::bool_type, module_.operands(last).copy());
      return module_.change(last, spv::OpLogicalAnd, {condition, goes_on.id()});
    }
    report_if(is_stuck);
    ir::SmallList<Value> results;
    for (const Value each : ir::results_of(module_, loop)) results.push_back(b_.zero(module_.type_id(each)));
    b_.leave_unless(goes_on, body, results);
  }

  ir::Module& module_;
  ir::Builder b_;
  const analysis::Loops loops_;
  std::vector<Doubtful> doubtful_;
};

SPVDSL_INLINE bool check_steps(ir::Module& module) {
  if (!ir::has_instruction(module, spv::OpLoopMerge)) return false;
  ir::Module promoted = module;
  promote_variables(promoted);
  const bool may_be_stuck = StuckLoops(promoted).run();
  if (!StepChecks(promoted).run() && !may_be_stuck) return false;
  module = std::move(promoted);
  return true;
}

}  // namespace spvdsl::detail::passes
