// Ends and reports the loops without a counter that would repeat one pass for ever: nothing changes their exits, or
// only a value that moves by a step of 0.
//
//   before:  while (t < end) { ...; t += step; }
//   after:   stuck = false;
//            for (;; stuck = step == 0) { if (stuck) { report; break; } if (!(t < end)) break; ...; t += step; }
#pragma once

#include <map>
#include <optional>

#include "spvdsl/analysis/loop_exits.hpp"
#include "spvdsl/analysis/loops.hpp"
#include "spvdsl/analysis/ranges.hpp"
#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::detail::passes {

inline constexpr const char* zero_step_message = "the step of this loop is 0, so it would never end";

/// Unlike a failed assertion, this also ends the loops that may be waiting for the stuck one's work.
inline void report_stuck_loop(ir::Builder& b, const char* message) {
  ir::print(b, ir::own::OpFailure, message, {});
  b.module.edit(b.cursor.after).marks |= ir::mark_check;
}

/// The module's variables have been promoted.
class StuckLoops {
 public:
  explicit StuckLoops(ir::Module& module) : module_(module), b_(module) {}

  /// Says whether it changed anything.
  bool run() {
    const analysis::Loops loops(module_);
    for (const analysis::Loop& loop : loops.all()) {
      if (!loop.counter && can_repeat(loop)) examine(loop.instruction);
    }
    if (steps_.empty()) return false;
    for (const ir::FunctionId function : module_.reachable_functions()) visit(module_[function].body);
    return true;
  }

 private:
  using Expr = ir::Expr;
  using Value = ir::Value;

  /// The number that must not be 0, and the addition that takes it. Both are none if any second pass is stuck.
  struct Step {
    Value size, addition;
  };

  /// False for `do { ... } while (false)`.
  bool can_repeat(const analysis::Loop& loop) const {
    return std::ranges::none_of(loop.exits, [&](Value exit) {
      return module_[exit].op() == spv::OpBranchConditional &&
             module_.known(ir::input(module_, exit, ir::Role::condition)) == 0;
    });
  }

  /// What each pass adds to a carried number or takes from it, if that may be 0; otherwise none.
  Value doubtful_step(Value carried, Value next) {
    const spv::Op op = ir::operation_of(module_, next).op();
    const bool adds = op == spv::OpIAdd || op == spv::OpFAdd;
    if ((!adds && op != spv::OpISub && op != spv::OpFSub) || !module_.type_of(next).is_scalar()) return {};
    const Value x = ir::input(module_, next, ir::Role::x), y = ir::input(module_, next, ir::Role::y);
    const Value step = x == carried ? y : adds && y == carried ? x : Value{};
    if (!step) return {};
    if (module_.is_constant(step)) return module_.bits_of(step) == 0 ? step : Value{};
    if (module_.type_of(step).of_floats()) return step;
    if (!ranges_) ranges_.emplace(module_);
    return ranges_->at(next, step).contains(0) ? step : Value{};
  }

  void examine(Value loop) {
    if (!exits_) exits_.emplace(module_);
    exits_->look_at(loop);
    const auto [body, continuing] = module_.regions_of(loop);
    if (!ir::flows_on(module_, body) && !exits_->has_continue()) return;
    if (!exits_->may_change()) {
      steps_[loop.index] = {};
      return;
    }
    const Value yield = ir::yield_of(module_, continuing);
    if (!yield) return;
    uint32_t position = 0;
    for (const Value carried : ir::parameters_of(module_, body)) {
      const Value next = exits_->sole_source(ir::passed_by(module_, yield).value(position++));
      const Value step = doubtful_step(carried, next);
      if (step && !exits_->may_change(carried) && !exits_->value_may_change(step)) steps_[loop.index] = {step, next};
    }
  }

  void visit(ir::RegionId region) {
    Value after;
    for (Value id = module_[region].first; id; after = id, id = module_[id].next) {
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) visit(inner);
      }
      if (const auto found = steps_.find(id.index); found != steps_.end()) check({region, after}, id, found->second);
    }
  }

  void check(ir::Cursor before, Value loop, Step step) {
    const ir::RegionId body = module_.regions_of(loop)[0], continuing = module_.regions_of(loop)[1];
    module_.place = module_.details(loop).place;
    b_.cursor = before;
    const Expr is_stuck(b_, b_.variable(ir::bool_type, module_.boolean(false)));

    b_.cursor = {body};
    for (const Value carried : ir::parameters_of(module_, body)) b_.cursor.after = carried;
    when(is_stuck.load(), [&] {
      report_stuck_loop(
          b_, step.size ? zero_step_message : "nothing in this loop changes its condition, so it would never end");
      ir::SmallList<Value> results;
      for (const Value each : ir::results_of(module_, loop)) results.push_back(b_.zero(module_.type_id(each)));
      b_.leave(body, results);
    });
    if (!step.size) return is_stuck.store(module_.boolean(true));
    for (const ir::RegionId region : {body, continuing}) {
      module_.for_each(region, [&](Value id) {
        if (id == step.addition) b_.cursor = {region, id};
      });
    }
    if (b_.cursor.after == step.addition) is_stuck.store(equal(Expr(b_, step.size), 0));
  }

  ir::Module& module_;
  ir::Builder b_;
  std::optional<analysis::LoopExits> exits_;
  std::optional<analysis::Ranges> ranges_;
  /// For each loop that needs a check.
  std::map<uint32_t, Step> steps_;
};

}  // namespace spvdsl::detail::passes
