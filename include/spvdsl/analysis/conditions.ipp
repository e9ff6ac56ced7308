#include "spvdsl/analysis/conditions.hpp"

#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/ir/ops/orderings.hpp"

namespace spvdsl::detail::analysis {

inline std::optional<Relation> relation_from(spv::Op comparison, ir::Value left, ir::Value right) {
  if (comparison == spv::OpIEqual) return Relation{left, right, Order::equal};
  if (comparison == spv::OpINotEqual) return Relation{left, right, Order::not_equal};
  const std::optional<ir::Ordering> ordering = ir::ordering_of(comparison);
  if (!ordering) return std::nullopt;
  const Order upward = ordering->is_strict ? Order::less : Order::less_equal;
  return Relation{left, right, ordering->is_upward ? upward : mirrored(upward), ordering->is_signed};
}

SPVDSL_INLINE std::optional<Relation> relation_of(const ir::Module& module, ir::Value comparison) {
  // Under relaxed precision a device may compare only the low 16 bits.
  if ((module[comparison].marks & ir::mark_relaxed) != 0 || !ir::has_operand(module, comparison, ir::Role::y))
    return std::nullopt;
  return relation_from(module[comparison].op(), ir::input(module, comparison, ir::Role::x),
                       ir::input(module, comparison, ir::Role::y));
}

SPVDSL_INLINE Conditions::Conditions(const ir::Module& module)
    : module_(module),
      before_(module.value_count()),
      if_true_(module.value_count()),
      if_false_(module.value_count()),
      is_named_(module.value_count()),
      continued_(module.region_count()) {
  for (const ir::FunctionId function : module.reachable_functions()) visit(module[function].body, {});
}

SPVDSL_INLINE Facts Conditions::with(Facts facts, Relation relation) {
  // Each use of an undefined value may see another number.
  if (module_[relation.left].op() == spv::OpUndef || module_[relation.right].op() == spv::OpUndef) return facts;
  is_named_[relation.left.index] = is_named_[relation.right.index] = 1;
  links_.push_back({relation, facts});
  return {static_cast<uint32_t>(links_.size() - 1)};
}

SPVDSL_INLINE Facts Conditions::assuming(Facts facts, ir::Value condition, bool truth, unsigned depth) {
  constexpr unsigned deepest = 8;
  if (depth > deepest || !module_.type_of(condition).is_scalar()) return facts;
  facts = with(facts, {condition, {}, truth ? Order::not_equal : Order::equal});
  if (std::optional<Relation> relation = relation_of(module_, condition)) {
    if (!truth) relation->order = negated(relation->order);
    return with(facts, *relation);
  }
  const spv::Op op = ir::operation_of(module_, condition).op();
  const auto input = [&](ir::Role role) { return ir::input(module_, condition, role); };
  if (op == spv::OpLogicalNot || op == spv::OpExpectKHR)
    return assuming(facts, input(ir::Role::x), truth == (op == spv::OpExpectKHR), depth + 1);
  if (op != (truth ? spv::OpLogicalAnd : spv::OpLogicalOr)) return facts;
  return assuming(assuming(facts, input(ir::Role::x), truth, depth + 1), input(ir::Role::y), truth, depth + 1);
}

/// A counter that cannot wrap stays on one side of its start. Its test may stand elsewhere than before the body.
SPVDSL_INLINE Facts Conditions::counting(Facts facts, ir::Value loop) {
  const std::optional<ir::Counter> counter = ir::counter_of(module_, loop);
  if (!counter || counter->may_wrap) return facts;
  const std::optional<Relation> goes_on = relation_from(counter->compare, counter->value, counter->end);
  if (!goes_on) return facts;
  const Order from_start = ir::ordering_of(counter->compare)->is_upward ? Order::greater_equal : Order::less_equal;
  facts = with(facts, {counter->value, counter->start, from_start, goes_on->is_signed});
  return counter->test ? facts : with(facts, *goes_on);
}

// Lists share their tails, and a link is newer than its tail. What both ways know is their longest common tail.
SPVDSL_INLINE Conditions::Way Conditions::either(Way a, Way b) const {
  if (!a || !b) return a ? a : b;
  while (*a != *b) {
    Facts& newer = a->index > b->index ? *a : *b;
    newer = links_[newer.index].earlier;
  }
  return a;
}

/// Gives what holds where control leaves the end of the region.
SPVDSL_INLINE Conditions::Way Conditions::visit(ir::RegionId region, Facts facts) {
  bool reaches_end = true;
  module_.for_each(region, [&](ir::Value id) {
    before_[id.index] = facts;
    const Way after = visit(id, facts);
    reaches_end = reaches_end && after.has_value();
    facts = after.value_or(facts);
  });
  return reaches_end ? Way(facts) : std::nullopt;
}

SPVDSL_INLINE Conditions::Way Conditions::visit(ir::Value instruction, Facts facts) {
  const ir::Operation& operation = ir::operation_of(module_, instruction);
  const auto given = [&](bool truth) {
    return assuming(facts, ir::input(module_, instruction, ir::Role::condition), truth);
  };
  const auto [first, second] = module_.regions_of(instruction);
  switch (operation.op()) {
    case spv::OpSelectionMerge: {
      const Way then = visit(first, given(true));
      return either(then, visit(second, given(false)));
    }
    case spv::OpLoopMerge: {
      const Way body = visit(first, counting(facts, instruction));
      visit(second, either(body, continued_[first.index]).value_or(facts));
      return facts;
    }
    case spv::OpSwitch:
      // A case may be entered from the switch, so what the case before it found out does not hold.
      module_.for_each(first, [&](ir::Value each) { visit(module_.regions_of(each)[0], facts); });
      return facts;
    case spv::OpBranchConditional: if_false_[instruction.index] = given(false); return given(true);
    case spv::OpBranch: {
      const ir::Exit exit = ir::kind_of_exit(module_, instruction);
      if (exit == ir::exit_yield) return facts;
      Way& continued = continued_[ir::target_of(module_, instruction).index];
      if (exit == ir::exit_continue) continued = either(continued, facts);
      return std::nullopt;
    }
    case spv::OpSelect:
      if_true_[instruction.index] = given(true);
      if_false_[instruction.index] = given(false);
      return facts;
    default: return operation.has(ir::ends_region) ? std::nullopt : Way(facts);
  }
}

}  // namespace spvdsl::detail::analysis
