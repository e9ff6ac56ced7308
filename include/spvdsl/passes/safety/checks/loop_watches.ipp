#include "spvdsl/passes/safety/checks/loop_watches.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "spvdsl/analysis/loops.hpp"
#include "spvdsl/analysis/sources.hpp"
#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

class LoopWatcher {
 public:
  // Promotion keeps the numbers of the instructions that stay, so the copy's loops name the module's.
  LoopWatcher(ir::Module& module, bool subgroups_are_emulated)
      : module_(module), subgroups_are_emulated_(subgroups_are_emulated), seen_(promoted(module)) {}

  LoopWatches run() {
    const ir::Place place = module_.place;
    for (const ir::FunctionId function : module_.reachable_functions()) find_entrances(module_[function].body);
    for (const analysis::Loop& loop : loops_.all()) watch(loop);
    module_.place = place;
    return watches_;
  }

 private:
  static ir::Module promoted(ir::Module module) {
    promote_variables(module);
    return module;
  }

  void find_entrances(ir::RegionId region) {
    Value previous;
    module_.for_each(region, [&](Value id) {
      if (module_[id].op() == spv::OpLoopMerge) entrances_[id.index] = {region, previous};
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) find_entrances(inner);
      }
      previous = id;
    });
  }

  /// Whether it passes on the results of a loop that a watch may end.
  bool may_be_cut_short(Value source) const {
    if (!ir::is_exit_or_test(seen_, source) || ir::kind_of_exit(seen_, source) != ir::exit_break) return false;
    return loops_.around(source) && !loops_[loops_.around(source)].trip_count;
  }

  /// Whether memory may decide the value. A phi that picks among values counts, since memory may make the choice.
  bool depends_on_memory(Value start) const {
    std::vector<Value> waiting{start};
    std::set<uint32_t> met{start.index};
    const auto meet = [&](Value each) {
      if (met.insert(each.index).second) waiting.push_back(each);
    };
    while (!waiting.empty()) {
      const Value id = waiting.back();
      waiting.pop_back();
      if (seen_[id].phase != ir::Phase::run_time) continue;
      if (sources_.has_sources(id)) {
        const ir::List<analysis::Source> ways = sources_.of(id);
        const bool picks = ways.size() > 1 && seen_[id].op() != spv::OpFunctionParameter &&
                           seen_[ways[0].passed_by].op() != spv::OpLoopMerge;
        for (const analysis::Source& way : ways) {
          if ((picks && way.value != ways[0].value) || may_be_cut_short(way.passed_by)) return true;
          meet(way.value);
        }
        continue;
      }
      if (!ir::is_repeatable(seen_, id) && !ir::is_bounds_note(seen_, id)) return true;
      for (const ir::Operand each : seen_.operands(id)) {
        if (each.is_value()) meet(each.value());
      }
    }
    return false;
  }

  bool ends_by_itself(const analysis::Loop& loop) const {
    const auto is_own_count = [&](Value exit) {
      if (seen_[exit].op() != spv::OpBranchConditional) return false;
      const Value condition = ir::input(seen_, exit, Role::condition);
      return !loops_.is_invariant(loop.instruction, condition) && !depends_on_memory(condition);
    };
    return std::ranges::any_of(loop.exits, is_own_count);
  }

  /// Through calls too, each function once.
  template <class Visit>
  void for_each_within(Value loop, Visit&& visit) const {
    const auto [body, continuing] = module_.regions_of(loop);
    std::vector<ir::RegionId> regions{body, continuing};
    for (size_t done = 0; done < regions.size(); ++done) {
      const ir::RegionId region = regions[done];
      module_.for_each(region, [&](Value id) {
        visit(region, id);
        for (const ir::Operand each : module_.operands(id)) {
          const bool is_own = each.kind == ir::Operand::Kind::region && !ir::is_exit_or_test(module_, id);
          if (!is_own && each.kind != ir::Operand::Kind::function) continue;
          const ir::RegionId inner = is_own ? each.region() : module_[each.function()].body;
          if (!is_own && std::ranges::count(regions, inner) != 0) continue;
          regions.push_back(inner);
        }
      });
    }
  }

  /// Whether the whole workgroup must run it together.
  bool joins_workgroup(Value id) const {
    const auto is_workgroup = [&](Value scope) { return module_.known(scope) == spv::ScopeWorkgroup; };
    const ir::Operation& row = ir::operation_of(module_, id);
    if (row.group == Group::barrier) {
      return row.takes(Role::execution_scope) && row.op() != spv::OpControlBarrierArriveINTEL &&
             is_workgroup(ir::input(module_, id, Role::execution_scope));
    }
    const auto is_shared_matrix = [&](Value each) {
      return module_.type_of(each).kind == ir::Kind::coop_matrix &&
             is_workgroup(module_.shape_of(module_.type_id(each)).scope);
    };
    return row.has(ir::convergent) &&
           (is_shared_matrix(id) ||
            (row.takes(Role::matrix) && is_shared_matrix(ir::input(module_, id, Role::matrix))));
  }

  bool joins_subgroup(Value id) const {
    const ir::Operation& row = ir::operation_of(module_, id);
    return row.has(ir::convergent) && row.op() != spv::OpFunctionCall && !joins_workgroup(id);
  }

  bool reads_from_others(Value id) const {
    const ir::Operation& row = ir::operation_of(module_, id);
    if (row.group == Group::atomic) return row.has(ir::reads_memory);
    constexpr unsigned is_shared_out = ir::access_any_coherent | ir::access_volatile | ir::access_non_private;
    return row.op() == spv::OpLoad &&
           (module_.type_of(ir::input(module_, id, Role::pointer)).access & is_shared_out) != 0;
  }

  Value call(Watch kind, Value loop) {
    if (!watches_.function) {
      watches_.function = module_.add_function("watch", ir::bool_type, {ir::uint_type, ir::uint_type});
      b_.inside(module_[watches_.function].body, [&] { b_.return_(module_.boolean(true)); });
    }
    return b_.call(watches_.function, {module_.u32(static_cast<uint32_t>(kind)), module_.u32(loop.index)});
  }

  /// After the loop's first test, which analyses read its counter from, unless a pass can go round that.
  Value place_for_test(ir::RegionId body) const {
    Value last_phi, test;
    bool continues = false;
    module_.walk(body, [&](Value id) {
      if (test || !ir::is_exit_or_test(module_, id) || ir::target_of(module_, id) != body) return;
      if (module_[id].op() == spv::OpBranchConditional) test = id;
      continues |= ir::kind_of_exit(module_, id) == ir::exit_continue;
    });
    for (const Value phi : ir::parameters_of(module_, body)) last_phi = phi;
    return test && !continues ? test : last_phi;
  }

  void watch(const analysis::Loop& loop) {
    if (loop.trip_count) return;
    const Value id = loop.instruction;
    const ir::RegionId body = module_.regions_of(id)[0];
    std::vector<ir::Cursor> barriers;
    bool waits = false, prints = false, continues = false, exchanges = false;
    for_each_within(id, [&](ir::RegionId region, Value each) {
      if (joins_workgroup(each)) barriers.push_back({region, each});
      waits |= !loop.counter && reads_from_others(each);
      prints |= ir::is_print(module_, each);
      exchanges |= joins_subgroup(each);
      continues |= module_[each].op() == spv::OpBranch && ir::kind_of_exit(module_, each) == ir::exit_continue;
    });
    if (exchanges && subgroups_are_emulated_) return;
    // What a loop prints before its fault may be what explains it.
    const bool may_hoist = loop.counter && loop.exits.size() == 1 && barriers.empty() && !prints;
    // A loop that counts by a step of its own will end, so only the cheapest watch is worth its cost.
    const bool will_end = loop.counter && !depends_on_memory(loop.counter->step);
    const bool may_spin = !ends_by_itself(loop) && (!will_end || barriers.empty());
    if (!may_hoist && !may_spin) return;
    watches_.waits_for_others |= waits;

    module_.place = module_.details(id).place;
    b_.cursor = entrances_.at(id.index);
    if (may_hoist) call(Watch::entrance, id);
    b_.cursor = {body, place_for_test(body)};
    ir::SmallList<Value> results;
    for (const Value phi : ir::results_of(module_, id))
      results.push_back(b_.emit(spv::OpUndef, module_.type_id(phi), {}));
    const Watch alone = waits ? Watch::all_faults : may_spin ? Watch::own_faults : Watch::hoisted_faults;
    b_.leave_unless(call(barriers.empty() ? alone : Watch::agreement, id), body, results);
    for (const ir::Cursor after : barriers) {
      b_.cursor = after;
      if (agreeing_.insert(after.after.index).second)
        call(waits ? Watch::agree_on_all_faults : Watch::agree_on_own_faults, id);
      if (after.region == body && !continues) break;  // Every pass gets here.
    }
  }

  ir::Module& module_;
  bool subgroups_are_emulated_;
  ir::Builder b_{module_};
  const ir::Module seen_;
  const analysis::Loops loops_{seen_};
  const analysis::Sources sources_{seen_};
  std::map<uint32_t, ir::Cursor> entrances_;
  std::set<uint32_t> agreeing_;
  LoopWatches watches_;
};

SPVDSL_INLINE LoopWatches watch_loops(ir::Module& module, bool subgroups_are_emulated) {
  return ir::has_instruction(module, spv::OpLoopMerge) ? LoopWatcher(module, subgroups_are_emulated).run()
                                                       : LoopWatches{};
}

}  // namespace spvdsl::detail::passes
