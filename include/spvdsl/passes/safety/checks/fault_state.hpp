// What an invocation remembers of its first bad access. A check only selects into a few private variables, and the
// record is written to the log once, when the invocation ends.
#pragma once

#include <vector>

#include "spvdsl/passes/safety/checks/demand.hpp"
#include "spvdsl/passes/safety/checks/loop_watches.hpp"
#include "spvdsl/passes/safety/log_writer.hpp"

namespace spvdsl::detail::passes {

class FaultState {
 public:
  /// With `reports_at_once`, a fault does not wait for its invocation's end, which others may be keeping it from.
  FaultState(ir::Builder& b, LogWriter& log, bool reports_at_once)
      : b_(b), module_(b.module), log_(log), reports_at_once_(reports_at_once) {}

  void remember_unless(const Demand& demand) {
    if (demand.holds.known() == 1) return;
    const LogWriter::Entry entry = log_.describe_failure(demand.complaint, {demand.found, demand.limit});
    const Expr was_sound = is_sound().load();
    const Expr keeps = demand.holds | ~was_sound;
    for (size_t i = 0; i < entry.size(); ++i) {
      if (i == entry_.size()) entry_.push_back(variable(module_.u32(0)));
      entry_[i].store(choose(keeps, entry_[i].load(), keeps.with(entry[i])));
    }
    is_sound().store(both(was_sound, demand.holds));
    if (reports_at_once_) when(~demand.holds, [&] { report(); });
  }

  /// Call it before a failed assertion is logged. An earlier fault comes first, and a later one is its consequence.
  void yield_to_assertion() {
    report();
    is_reported().store(module_.boolean(true));
  }

  /// Call it after yield_to_assertion(), if that failure is a fault of its own.
  void end_watched_loops() { is_sound().store(module_.boolean(false)); }

  /// Gives whether the loop may go on.
  Expr watch(Watch kind) {
    if (kind == Watch::own_faults) return is_sound().load();
    if (kind == Watch::all_faults) {
      now_and_then(passes_alone_, [&] { is_sound_elsewhere().store(log_.has_no_failures()); });
      const Expr here = is_sound().load();
      return here & is_sound_elsewhere().load();
    }
    if (kind != Watch::agreement) now_and_then(passes_together_, [&] { agree(kind == Watch::agree_on_all_faults); });
    return all_go_on().load();
  }

  /// Gives the entry point that runs `kernel` and then reports.
  ir::FunctionId finish(ir::FunctionId kernel) {
    if (entry_.empty() && !reporter_) return kernel;
    const ir::FunctionId entry = module_.add_function("main", ir::void_type, {});
    b_.inside(module_[entry].body, [&] {
      b_.call(kernel, {});
      report();
    });
    if (entry_.empty()) return entry;
    b_.inside(module_[reporter_].body, [&] {
      const Expr has_failed = ~is_sound().load();
      when(has_failed & ~is_reported().load(), [&] {
        is_reported().store(module_.boolean(true));
        LogWriter::Entry words;
        for (const Expr each : entry_) words.push_back(each.load());
        log_.write(true, words);
      });
    });
    return entry;
  }

 private:
  Expr variable(Value initial) {
    return {b_, b_.global(module_.type_id(initial), spv::StorageClassPrivate, {}, 0, initial)};
  }
  Expr on_demand(Value& global, Value initial) { return {b_, global ? global : global = variable(initial)}; }
  Expr is_sound() { return on_demand(is_sound_, module_.boolean(true)); }
  Expr is_reported() { return on_demand(is_reported_, module_.boolean(false)); }
  Expr is_sound_elsewhere() { return on_demand(is_sound_elsewhere_, module_.boolean(true)); }
  Expr all_go_on() { return on_demand(all_go_on_, module_.boolean(true)); }

  void report() {
    if (!reporter_) reporter_ = module_.add_function("report_fault", ir::void_type, {});
    b_.call(reporter_, {});
  }

  /// The log may be in the host's memory, where an atomic is slow.
  template <class Body>
  void now_and_then(Value& counter, Body&& body) {
    constexpr uint32_t period = 256;
    const Expr passes = on_demand(counter, module_.u32(0));
    const Expr count = passes.load() + 1;
    passes.store(count);
    when(equal(count & (period - 1), 0), body);
  }

  /// A kernel may have filled its shared memory, so workgroups take turns with one word of the log. One that finds the
  /// word taken tries again next time.
  void agree(bool heeds_others) {
    const auto input = [&](spv::BuiltIn which) {
      return Expr(b_, b_.builtin_input(which, module_.vector(ir::uint_type, 3))).load();
    };
    const Expr id = input(spv::BuiltInWorkgroupId), count = input(spv::BuiltInNumWorkgroups);
    const Expr ours = (((id[2U] * count[1U]) + id[1U]) * count[0U]) + id[0U] + 1, nobody = ours.like(0);
    const Expr word = log_.counter(KernelLog::stopping_workgroup);
    const auto barrier = [&] {
      ir::plain_barrier(b_, spv::OpControlBarrier, spv::ScopeWorkgroup, spv::MemorySemanticsUniformMemoryMask);
    };
    const Expr here = is_sound().load();
    const Expr is_well = heeds_others ? here & log_.has_no_failures() : here;
    when(~is_well, [&] { ir::atomic(b_, spv::OpAtomicCompareExchange, {word, nobody, ours}); });
    barrier();
    const Expr stops = equal(word.with(ir::atomic(b_, spv::OpAtomicIAdd, {word, nobody})), ours);
    barrier();
    when(stops, [&] {
      ir::atomic(b_, spv::OpAtomicCompareExchange, {word, ours, nobody});
      all_go_on().store(module_.boolean(false));
    });
  }

  ir::Builder& b_;
  ir::Module& module_;
  LogWriter& log_;
  bool reports_at_once_;
  /// Private variables. These hold the words of the first fault.
  std::vector<Expr> entry_;
  Value is_sound_, is_reported_, is_sound_elsewhere_, all_go_on_, passes_alone_, passes_together_;
  ir::FunctionId reporter_;
};

}  // namespace spvdsl::detail::passes
