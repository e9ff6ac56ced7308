// The Rewriter's walk over regions. Code that a constant rules out is never rewritten, so no pass can refuse it.
#include "spvdsl/passes/rewrite/pruning.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE bool Rewriter::has_ended() const {
  return b.cursor.after && ir::operation(out[b.cursor.after].op()).has(ir::ends_region);
}

SPVDSL_INLINE void Rewriter::copy_region(ir::RegionId old, Value end) {
  for (Value id = in[old].first; id != end && !has_ended(); id = in[id].next) {
    out.place = in.details(id).place;
    b.marks = in[id].marks & (ir::mark_precise | ir::mark_relaxed);
    switch (op_of(id)) {
      case spv::OpPhi: break;
      case spv::OpUndef: values_[id.index] = b.emit(spv::OpUndef, type(in.type_id(id)), {}); break;
      case spv::OpSelectionMerge: copy_branch(id); break;
      case spv::OpLoopMerge: copy_loop(id); break;
      case spv::OpSwitch: copy_switch(id); break;
      case spv::OpBranch:
      case spv::OpBranchConditional:
      case spv::OpReturn:
      case spv::OpReturnValue: copy_exit(id); break;
      default: {
        const Value made = rewrite(id);
        values_[id.index] = made;
      }
    }
  }
}

SPVDSL_INLINE void Rewriter::copy_into(ir::RegionId made, ir::RegionId old) {
  b.inside(regions_[old.index] = made, [&] {
    copy_phis(ir::first_parameter(in, old));
    copy_region(old);
  });
}

SPVDSL_INLINE ir::RegionId Rewriter::copy_body(ir::FunctionId old, ir::Values arguments) {
  const ir::Function callee = in[old];
  in.walk(callee.body, [&](Value id) { values_[id.index] = {}; });
  for (uint32_t i = 0; i < callee.parameter_count; ++i) values_[callee.parameter(i).index] = arguments[i];
  const ir::RegionId made = out.add_region();
  copy_into(made, callee.body);
  return made;
}

SPVDSL_INLINE void Rewriter::copy_phis(Value first) {
  for (Value phi = first; phi; phi = ir::next_phi(in, phi)) {
    out.place = in.details(phi).place;
    copy_details(phi, values_[phi.index] = b.phi(type(in.type_id(phi))));
  }
}

SPVDSL_INLINE void Rewriter::follow(ir::Edge old) {
  if (!old.source || has_ended()) return;
  ir::for_each_passed(in, old, [&](Value phi, Value incoming, Value) { values_[phi.index] = value(incoming); });
}

SPVDSL_INLINE void Rewriter::copy_exit(Value old) { b.emit(in[old].op(), {}, operands(in.operands(old))); }

SPVDSL_INLINE void Rewriter::copy_branch(Value old) {
  const Expr condition = operand(old, Role::condition);
  const auto [then, otherwise] = in.regions_of(old);
  if (const auto known = condition.known()) {
    const ir::RegionId arm = *known != 0 ? then : otherwise;
    const Value yield = ir::yield_of(in, arm);
    copy_region(arm, yield);
    return follow(ir::edge_from(in, yield, ir::first_result(in, old)));
  }
  const ir::Branch made = b.branch(condition, ir::operand(in, old, Role::control).word);
  out.edit(b.cursor.after).marks |= in[old].marks & ir::mark_check;
  copy_into(made.then, then);
  copy_into(made.otherwise, otherwise);
  copy_phis(ir::first_result(in, old));
}

SPVDSL_INLINE void Rewriter::copy_loop(Value old) {
  const auto [body, continuing] = in.regions_of(old);
  regions_[body.index] = out.add_region();
  regions_[continuing.index] = out.add_region();
  b.emit(spv::OpLoopMerge, {}, operands(in.operands(old)));
  copy_into(regions_[body.index], body);
  copy_into(regions_[continuing.index], continuing);
  copy_phis(ir::first_result(in, old));
}

SPVDSL_INLINE void Rewriter::copy_live_cases(Value old, int64_t selector) {
  const LiveCases live = live_cases(in, old, selector);
  const auto copy_cases = [&] {
    follow(live.entry);
    for (const LiveCases::Case& each : live.cases) {
      const bool keeps_exit = live.needs_switch && &each == &live.cases.back();
      regions_[each.body.index] = b.cursor.region;
      copy_region(each.body, keeps_exit ? Value{} : each.onward.source);
      if (!keeps_exit) follow(each.onward);
    }
  };
  if (!live.needs_switch) return copy_cases();
  const ir::RegionId cases = regions_[in.regions_of(old)[0].index] = b.switch_on(operand(old, Role::selector));
  b.inside(b.add_case(cases, {}, true), copy_cases);
  copy_phis(ir::first_result(in, old));
}

SPVDSL_INLINE void Rewriter::copy_switch(Value old) {
  if (const auto known = operand(old, Role::selector).known()) return copy_live_cases(old, *known);
  const ir::RegionId cases = in.regions_of(old)[0];
  const ir::RegionId made = regions_[cases.index] = out.add_region();
  b.emit(spv::OpSwitch, {}, operands(in.operands(old)));
  in.for_each(cases, [&](Value each) {
    const auto labels = values(ir::operands_from(in, each, Role::labels));
    copy_into(b.add_case(made, labels, ir::is_default_case(in, each)), in.regions_of(each)[0]);
  });
  copy_phis(ir::first_result(in, old));
}

}  // namespace spvdsl::detail::passes
