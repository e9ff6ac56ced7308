// Everything is dead until an effect is found to need it, so a cycle of phis or of stores that only feeds itself goes
// too. An instruction needs its operands and the if around it, a phi needs the values passed to it, and a local
// variable needs the stores to it.

#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"

namespace spvdsl::detail::passes {

class DeadCodeRemoval {
 public:
  explicit DeadCodeRemoval(ir::Module& module) : module_(module), finder_(module), states_(module.value_count()) {
    links_.reserve(128);
    links_.push_back({});
  }

  void run(ir::RegionId body) {
    edges_.clear();
    survey(body, {});
    while (const ir::Value id = waiting_) {
      waiting_ = states_[id.index].next_waiting;
      keep_what_is_needed_by(id);
    }
    drop_unneeded_operands();
    sweep(body);
  }

 private:
  struct State {
    /// The if that must stay for it to stay.
    ir::Value branch;
    /// Its latest entry in `links_`.
    uint32_t needs = 0;
    ir::Value next_waiting;
    bool is_needed = false;
  };
  /// A list of what a value needs besides its operands.
  struct Link {
    ir::Value needed;
    uint32_t previous = 0;
  };

  void keep(ir::Value id) {
    State& state = states_[id.index];
    if (!std::exchange(state.is_needed, true)) state.next_waiting = std::exchange(waiting_, id);
  }

  void add_need(ir::Value of, ir::Value needed) {
    links_.push_back({needed, std::exchange(states_[of.index].needs, static_cast<uint32_t>(links_.size()))});
  }

  bool reads_volatile(ir::Value id) const {
    for (const ir::Operand each : module_.operand_list(id)) {
      if (each.is_value() && (module_.type_of(each.value()).access & ir::access_volatile) != 0) return true;
      if (each.kind == ir::Operand::Kind::texel_access && (each.word & ir::access_volatile) != 0) return true;
    }
    return false;
  }

  void survey(ir::RegionId region, ir::Value branch) {
    // A phi belongs to the construct that it follows.
    ir::Value owner_of_phis = branch;
    module_.for_each(region, [&](ir::Value id) {
      const ir::Operation& row = ir::operation_of(module_, id);
      states_[id.index].branch = row.op() == spv::OpPhi ? owner_of_phis : branch;
      if (row.group == ir::Group::control) {
        owner_of_phis = row.op() == spv::OpSelectionMerge ? id : branch;
        return survey_control(id, owner_of_phis);
      }
      if (row.op() == spv::OpStore) {
        const ir::Value root = ir::root_of(module_, ir::input(module_, id, ir::Role::pointer));
        if (module_[root].op() == spv::OpVariable && module_[root].phase == ir::Phase::run_time)
          return add_need(root, id);
      }
      if (row.has(ir::any_effect) || (row.has(ir::reads_memory) && reads_volatile(id))) keep(id);
    });
  }

  void survey_control(ir::Value id, ir::Value branch) {
    finder_.each_edge(id, [&](ir::Edge edge) {
      edges_.push_back(edge);
      ir::for_each_passed(module_, edge,
                          [&](ir::Value phi, ir::Value incoming, ir::Value) { add_need(phi, incoming); });
    });
    if (id != branch && !ir::is_yield(module_, id)) keep(id);
    for (const ir::RegionId inner : module_.regions_of(id)) {
      if (inner) survey(inner, branch);
    }
  }

  void keep_what_is_needed_by(ir::Value id) {
    const State state = states_[id.index];
    if (state.branch) keep(state.branch);
    for (uint32_t link = state.needs; link != 0; link = links_[link].previous) keep(links_[link].needed);
    const bool passes_values =
        !module_.type_id(id) && (ir::is_construct(module_, id) || ir::is_exit_or_test(module_, id));
    // What such an instruction needs for itself, it lists first.
    for (const ir::Operand each : module_.operand_list(id)) {
      if (each.is_value()) {
        keep(each.value());
      } else if (passes_values) {
        return;
      }
    }
  }

  /// The edges of one switch follow each other.
  void drop_unneeded_operands() {
    for (size_t i = 0; i < edges_.size();) {
      const ir::Value source = edges_[i].source;
      const uint32_t first = edges_[i].position;
      uint32_t size = first;
      for (; i < edges_.size() && edges_[i].source == source; ++i) {
        ir::for_each_passed(module_, edges_[i], [&](ir::Value phi, ir::Value incoming, ir::Value) {
          if (states_[phi.index].is_needed) module_.set_operand(source, size++, incoming);
        });
      }
      module_.edit(source).operands.size = size;
      if (size != first) states_[source.index].is_needed = true;
    }
  }

  void sweep(ir::RegionId region) {
    for (ir::Value after; const ir::Value id = module_.following(region, after);) {
      if (!states_[id.index].is_needed) {
        module_.remove_following(region, after);
        continue;
      }
      after = id;
      if (module_.type_id(id)) continue;
      const auto [first, second] = module_.regions_of(id);
      if (first) sweep(first);
      if (second) sweep(second);
    }
  }

  ir::Module& module_;
  ir::EdgeFinder finder_;
  ir::Pool<State> states_;
  ir::Pool<Link> links_;
  ir::Pool<ir::Edge> edges_;
  /// The first of the needed values whose own needs are still to be kept.
  ir::Value waiting_;
};

SPVDSL_INLINE void remove_dead_code(ir::Module& module) {
  DeadCodeRemoval removal(module);
  for (uint32_t i = 1; i < module.function_count(); ++i) removal.run(module[ir::FunctionId{i}].body);
}

}  // namespace spvdsl::detail::passes
