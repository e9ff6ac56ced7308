// The trip count decides the counter's test, so the copies leave that out. Other exits need somewhere to go: a loop
// that runs once stands around all the passes for breaks, or around each pass for continues. An exit leaves only the
// innermost loop, so both at once cannot be had.
#include <optional>
#include <vector>

#include "spvdsl/passes/optimize/expand.hpp"
#include "spvdsl/passes/rewrite/cloning.hpp"
#include "spvdsl/passes/rewrite/pruning.hpp"

namespace spvdsl::detail::passes {

class LoopUnrolling {
 public:
  LoopUnrolling(ir::Module& module, ir::Values loops, uint32_t most_instructions)
      : module_(module), b_(module), cloner_(module), chosen_(module.value_count()), most_(most_instructions) {
    for (const Value loop : loops) chosen_[loop.index] = true;
  }

  uint32_t run() {
    const ir::Place place = module_.place;
    for (const ir::FunctionId function : module_.reachable_functions()) visit(module_[function].body);
    module_.place = place;
    return unrolled_;
  }

 private:
  using Value = ir::Value;

  struct Plan {
    Value loop;
    ir::RegionId body, continuing;
    uint64_t trips = 0;
    /// The counter's test, which ends the loop.
    Value test;
    bool tests_first = false, breaks = false, continues = false;
  };

  void visit(ir::RegionId region) {
    for (ir::Cursor at{region, {}}; const Value id = module_.following(region, at.after);) {
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) visit(inner);
      }
      const std::optional<Plan> plan = chosen_[id.index] ? plan_for(id) : std::nullopt;
      at.after = plan ? unroll(at, *plan) : id;
    }
  }

  std::optional<Plan> plan_for(Value loop) const {
    const auto trips = ir::trip_count(module_, loop);
    if (!trips) return std::nullopt;
    const auto [body, continuing] = module_.regions_of(loop);
    Plan plan{loop, body, continuing, *trips, ir::counter_of(module_, loop)->test};
    plan.tests_first = static_cast<bool>(plan.test);
    module_.for_each(continuing, [&](Value id) {
      if (!plan.tests_first && module_[id].op() == spv::OpBranchConditional) plan.test = id;
    });
    uint64_t size = 0;
    const auto survey = [&](Value id) {
      ++size;
      if (id == plan.test || !ir::is_exit_or_test(module_, id) || ir::target_of(module_, id) != plan.body) return;
      plan.breaks = plan.breaks || ir::kind_of_exit(module_, id) == ir::exit_break;
      plan.continues = plan.continues || ir::kind_of_exit(module_, id) == ir::exit_continue;
    };
    module_.walk(body, survey);
    module_.walk(continuing, survey);
    // A loop that tests last always makes a pass, so one with no trips stands under a branch that is never taken.
    const bool has_end = plan.tests_first || (plan.test && plan.trips != 0);
    const bool can_repeat = plan.continues ? !plan.breaks : ir::flows_on(module_, body);
    return has_end && can_repeat && plan.trips <= most_ / size ? std::optional(plan) : std::nullopt;
  }

  /// Gives the last instruction of what stands for the loop.
  Value unroll(ir::Cursor at, const Plan& plan) {
    module_.place = module_.details(plan.loop).place;
    hoist_variables(module_, plan.body, at);
    hoist_variables(module_, plan.continuing, at);
    module_.keep_if(plan.continuing, [&](Value id) { return module_[id].op() != ir::own::OpCounterNote; });
    const ir::RegionId whole = module_.add_region();
    b_.cursor = b_.end_of(whole);
    const ir::RegionId passes = plan.breaks ? b_.loop().body : whole;
    cloner_.bind(plan.body, passes);
    write_passes(plan, passes);

    const ir::SmallList<Value> results = passed_by(plan.test);
    const Value last = ir::last_of_construct(module_, plan.loop);
    if (plan.breaks) {
      b_.inside(passes, [&] { b_.leave(passes, results); });
    } else {
      const Value* result = results.begin();
      for (const Value phi : ir::results_of(module_, plan.loop)) module_.change(phi, spv::OpCopyObject, {*result++});
    }
    const Value end = module_[whole].last ? module_[whole].last : at.after;
    module_.remove_following(at.region, at.after);
    module_.insert_all(at.region, at.after, whole);
    ++unrolled_;
    return last != plan.loop ? last : end;
  }

  void write_passes(const Plan& plan, ir::RegionId into) {
    const Value head = first_code(plan.body);
    const Value back = ir::yield_of(module_, plan.continuing);
    for (uint64_t trip = 0; trip < plan.trips + (plan.tests_first ? 1 : 0); ++trip) {
      bind_parameters(plan.body, passed_by(trip == 0 ? plan.loop : back));
      if (plan.tests_first) cloner_.clone(into, head, plan.test);
      if (trip == plan.trips) return;
      write_rest_of_body(plan, into, plan.tests_first ? module_[plan.test].next : head);
      cloner_.clone(into, first_code(plan.continuing), plan.tests_first ? back : plan.test);
    }
  }

  void write_rest_of_body(const Plan& plan, ir::RegionId into, Value first) {
    const Value yield = ir::yield_of(module_, plan.body);
    if (!plan.continues) {
      cloner_.clone(into, first, yield);
      return bind_parameters(plan.continuing, passed_by(yield));
    }
    b_.cursor = b_.end_of(into);
    const ir::RegionId once = b_.loop().body;
    cloner_.bind(plan.body, once);
    cloner_.clone(once, first, yield);
    if (ir::flows_on(module_, plan.body)) b_.inside(once, [&] { b_.leave(once, passed_by(yield)); });
    module_.walk(once, [&](Value id) {
      if (module_[id].op() == spv::OpBranch && ir::target_of(module_, id) == once)
        module_.set_operand(id, ir::position_of(spv::OpBranch, ir::Role::exit), ir::literal(ir::exit_break));
    });
    for (const Value phi : ir::parameters_of(module_, plan.continuing)) cloner_.bind(phi, b_.phi(module_.type_id(phi)));
  }

  Value first_code(ir::RegionId region) const {
    Value id = module_[region].first;
    while (ir::is_phi(module_, id)) id = module_[id].next;
    return id;
  }

  /// In the latest copy. `source` may be none.
  ir::SmallList<Value> passed_by(Value source) const {
    ir::SmallList<Value> values;
    if (!source) return values;
    for (const ir::Operand each : ir::passed_by(module_, source)) values.push_back(cloner_.copy_of(each.value()));
    return values;
  }

  void bind_parameters(ir::RegionId region, ir::Values values) {
    const Value* value = values.begin();
    for (const Value phi : ir::parameters_of(module_, region)) cloner_.bind(phi, *value++);
  }

  ir::Module& module_;
  ir::Builder b_;
  Cloner cloner_;
  std::vector<bool> chosen_;
  uint32_t most_;
  uint32_t unrolled_ = 0;
};

SPVDSL_INLINE uint32_t unroll_loops(ir::Module& module, ir::Values loops, uint32_t most_instructions) {
  return LoopUnrolling(module, loops, most_instructions).run();
}

}  // namespace spvdsl::detail::passes
