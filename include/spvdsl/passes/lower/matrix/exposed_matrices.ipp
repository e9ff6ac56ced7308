#include "spvdsl/passes/lower/matrix/exposed_matrices.hpp"

#include <algorithm>
#include <vector>

#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/optimize/expand.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE bool involves_matrices(const ir::Module& module, ir::TypeId type) {
  if (!type) return false;
  const ir::Type whole = module[type];
  if (whole.kind == ir::Kind::pointer) return !whole.is_address() && involves_matrices(module, whole.element);
  if ((whole.contents & ir::holds_cooperative) == 0) return false;
  if (whole.kind != ir::Kind::structure)
    return whole.kind == ir::Kind::coop_matrix || involves_matrices(module, whole.element);
  return std::ranges::any_of(module.declaration(type).members,
                             [&](const ir::Member& member) { return involves_matrices(module, member.type); });
}

template <class Visit>
void walk_program(const ir::Module& module, Visit&& visit) {
  for (const ir::FunctionId function : module.reachable_functions()) module.walk(module[function].body, visit);
}

inline std::vector<ir::Value> calls_that_pass_matrices(const ir::Module& module) {
  std::vector<ir::Value> calls;
  walk_program(module, [&](ir::Value id) {
    if (ir::operation_of(module, id).op() != spv::OpFunctionCall) return;
    bool passes = involves_matrices(module, module.type_id(id));
    for (const ir::Operand each : ir::operands_from(module, id, ir::Role::arguments))
      passes = passes || involves_matrices(module, module.type_id(each.value()));
    if (passes) calls.push_back(id);
  });
  return calls;
}

/// The loops whose counters choose among matrices.
inline std::vector<ir::Value> loops_over_matrices(const ir::Module& module) {
  std::vector<ir::Value> loops, sources;
  walk_program(module, [&](ir::Value id) {
    const spv::Op op = ir::operation_of(module, id).op();
    if (op == spv::OpLoopMerge) loops.push_back(id);
    if (op == spv::OpAccessChain && involves_matrices(module, module.type_id(id)))
      sources.push_back(ir::input(module, id, ir::Role::index));
  });
  std::vector<bool> leads_to_index(module.value_count());
  while (!sources.empty()) {
    const ir::Value id = sources.back();
    sources.pop_back();
    if (leads_to_index[id.index]) continue;
    leads_to_index[id.index] = true;
    if (!ir::operation_of(module, id).is_pure()) continue;
    for (const ir::Operand each : module.operands(id)) {
      if (each.is_value()) sources.push_back(each.value());
    }
  }
  std::erase_if(loops, [&](ir::Value loop) {
    const auto counter = ir::counter_of(module, loop);
    return !counter || !leads_to_index[counter->value.index] ||
           (ir::operand(module, loop, ir::Role::control).word & spv::LoopControlDontUnrollMask) != 0;
  });
  return loops;
}

inline bool can_precede_its_branch(const ir::Module& module, ir::Value id) {
  const spv::Op op = ir::operation_of(module, id).op();
  if (involves_matrices(module, module.type_id(id))) return false;
  if (op == spv::OpLoad) {
    // An index that the branch guards may be out of range without it.
    ir::Value pointer = ir::input(module, id, ir::Role::pointer);
    while (module[pointer].op() == spv::OpAccessChain && module.known(ir::input(module, pointer, ir::Role::index)))
      pointer = ir::input(module, pointer, ir::Role::pointer);
    return ir::is_repeatable(module, id) && module[pointer].op() == spv::OpVariable;
  }
  return op == spv::OpAccessChain || ir::is_harmless(module, id);
}

inline bool only_loads_matrices(const ir::Module& module, ir::RegionId arm) {
  bool loads = false, does_more = false;
  module.for_each(arm, [&](ir::Value id) {
    const bool is_load = ir::operation_of(module, id).op() == spv::OpCooperativeMatrixLoadKHR;
    loads = loads || is_load;
    does_more = does_more || !(is_load || ir::is_yield(module, id) || can_precede_its_branch(module, id));
  });
  return loads && !does_more;
}

inline void hoist_operands_of_loads(ir::Module& module, ir::RegionId region) {
  for (ir::Value before, id; (id = module.following(region, before)); before = id) {
    for (const ir::RegionId inner : module.regions_of(id)) {
      if (!inner) continue;
      hoist_operands_of_loads(module, inner);
      if (module[id].op() != spv::OpSelectionMerge || !only_loads_matrices(module, inner)) continue;
      module.keep_if(inner, [&](ir::Value each) {
        if (ir::is_yield(module, each) || module[each].op() == spv::OpCooperativeMatrixLoadKHR) return true;
        module.insert(region, std::exchange(before, each), each);
        return false;
      });
    }
  }
}

SPVDSL_INLINE void expose_matrices(ir::Module& module) {
  // An inner loop's bounds may become constants only when the loop around it has been unrolled.
  constexpr unsigned most_rounds = 4;
  constexpr uint32_t most_instructions = 8192;
  inline_calls(module, calls_that_pass_matrices(module));
  for (unsigned round = 0;; ++round) {
    promote_variables(module);
    number_values(module);
    if (round == most_rounds || unroll_loops(module, loops_over_matrices(module), most_instructions) == 0) break;
    number_values(module);
  }
  remove_dead_code(module);
  for (const ir::FunctionId function : module.reachable_functions())
    hoist_operands_of_loads(module, module[function].body);
}

}  // namespace spvdsl::detail::passes
