#include "spvdsl/passes/rewrite/pruning.hpp"

namespace spvdsl::detail::passes {

/// The case that a selector chooses; none if it chooses none.
inline ir::Value case_for(const ir::Module& module, ir::RegionId cases, int64_t selector) {
  ir::Value fallback;
  for (ir::Value each = module[cases].first; each; each = module[each].next) {
    if (ir::is_default_case(module, each)) fallback = each;
    for (const ir::Operand label : ir::operands_from(module, each, ir::Role::labels)) {
      if (module.known(label.value()) == selector) return each;
    }
  }
  return fallback;
}

SPVDSL_INLINE LiveCases live_cases(const ir::Module& module, ir::Value switch_id, int64_t selector) {
  const ir::RegionId cases = module.regions_of(switch_id)[0];
  const ir::Value result = ir::first_result(module, switch_id);
  const auto phi_at = [&](ir::Value label) {
    return label ? ir::first_parameter(module, module.regions_of(label)[0]) : result;
  };
  const auto breaks = [&](ir::Value id) {
    return module[id].op() == spv::OpBranch && ir::target_of(module, id) == cases;
  };
  const ir::Value chosen = case_for(module, cases, selector);
  LiveCases live;
  ir::for_each_entry(module, switch_id, [&](ir::Edge edge) {
    if (edge.first_phi == phi_at(chosen)) live.entry = edge;
  });
  for (ir::Value each = chosen; each; each = module[each].next) {
    const ir::RegionId body = module.regions_of(each)[0];
    const ir::Value last = module[body].last;
    module.walk(body, [&](ir::Value id) { live.needs_switch = live.needs_switch || (breaks(id) && id != last); });
    if (!ir::flows_on(module, body)) {
      live.cases.push_back({body, ir::edge_from(module, breaks(last) ? last : ir::Value{}, result)});
      break;
    }
    live.cases.push_back({body, ir::edge_from(module, ir::yield_of(module, body), phi_at(module[each].next))});
  }
  return live;
}

SPVDSL_INLINE void hoist_variables(ir::Module& module, ir::RegionId from, ir::Cursor& at) {
  for (ir::Value after; const ir::Value id = module.following(from, after);) {
    if (module[id].op() == spv::OpVariable && module.operands(id).empty()) {
      module.remove_following(from, after);
      module.insert(at.region, at.after, id);
      at.after = id;
      continue;
    }
    for (const ir::RegionId inner : module.regions_of(id)) {
      if (inner) hoist_variables(module, inner, at);
    }
    after = id;
  }
}

/// The edge is now the only way to its phis. Without a source, nothing reaches them.
inline void dissolve_phis(ir::Module& module, ir::Edge edge) {
  for (ir::Value phi = edge.first_phi; phi; phi = ir::next_phi(module, phi)) {
    module.details(phi).name = {};
    if (edge.source) {
      module.change(phi, spv::OpCopyObject, {module.operands(edge.source)[edge.position++]});
    } else {
      module.change(phi, spv::OpUndef, {});
    }
  }
}

/// Lets a region run on into the phis of the edge that ends it.
inline void dissolve_end(ir::Module& module, ir::RegionId region, ir::Edge onward) {
  dissolve_phis(module, onward);
  if (onward.source) module.keep_if(region, [&](ir::Value id) { return id != onward.source; });
}

/// Puts `live` in place of the construct, which holds only dead code by now.
inline void replace_construct(ir::Module& module, ir::Cursor at, ir::RegionId live) {
  const ir::Value construct = module.following(at.region, at.after);
  module.remove_following(at.region, at.after);
  for (const ir::RegionId dead : module.regions_of(construct)) {
    if (dead && dead != live) hoist_variables(module, dead, at);
  }
  module.insert_all(at.region, at.after, live);
}

SPVDSL_INLINE void prune_branch(ir::Module& module, ir::Cursor at, bool condition) {
  const ir::Value id = module.following(at.region, at.after);
  const ir::RegionId arm = module.regions_of(id)[condition ? 0 : 1];
  dissolve_end(module, arm, ir::edge_from(module, ir::yield_of(module, arm), ir::first_result(module, id)));
  replace_construct(module, at, arm);
}

SPVDSL_INLINE bool prune_switch(ir::Module& module, ir::Cursor at, int64_t selector) {
  const ir::Value id = module.following(at.region, at.after);
  const LiveCases live = live_cases(module, id, selector);
  const ir::RegionId joined = module.add_region();
  dissolve_phis(module, live.entry);
  for (const LiveCases::Case& each : live.cases) {
    if (!live.needs_switch || &each != &live.cases.back()) dissolve_end(module, each.body, each.onward);
    module.splice(each.body, {}, joined);
  }
  if (!live.needs_switch) {
    replace_construct(module, at, joined);
    return true;
  }
  if (const ir::Value yield = ir::yield_of(module, joined))
    module.set_operand(yield, ir::position_of(spv::OpBranch, ir::Role::target), joined);
  const ir::RegionId cases = module.regions_of(id)[0];
  ir::Cursor head{joined, {}};
  hoist_variables(module, cases, head);
  module.edit(cases) = {};
  module.insert(cases, {}, module.add(spv::OpLabel, {}, {joined, ir::literal(1)}));
  module.edit(id).operands.size = ir::first_passed(module, id);
  return false;
}

SPVDSL_INLINE void prune_loop(ir::Module& module, ir::Cursor at, ir::Value test) {
  const ir::Value id = module.following(at.region, at.after);
  const auto [body, continuing] = module.regions_of(id);
  dissolve_phis(module, ir::edge_from(module, id, ir::first_parameter(module, body)));
  module.splice(body, test, continuing);
  dissolve_end(module, body, ir::edge_from(module, test, ir::first_result(module, id)));
  replace_construct(module, at, body);
}

SPVDSL_INLINE void prune_unreachable(ir::Module& module, ir::Cursor at) {
  const ir::RegionId dead = module.add_region();
  module.splice(at.region, module.following(at.region, at.after), dead);
  hoist_variables(module, dead, at);
}

}  // namespace spvdsl::detail::passes
