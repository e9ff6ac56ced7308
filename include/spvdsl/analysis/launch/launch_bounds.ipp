#include "spvdsl/analysis/launch/launch_bounds.hpp"

#include <bit>

#include "spvdsl/ir/ops/orderings.hpp"

namespace spvdsl::detail::analysis {

SPVDSL_INLINE Formula::Node LaunchBounds::truth_at(ir::Value instruction, ir::Value condition) {
  if (!ranges_.at(instruction, condition).contains(0)) return number(1, 1);
  return of(terms_.of(condition), premises_.with(0, ranges_.conditions().before(instruction)));
}

SPVDSL_INLINE Formula::Node LaunchBounds::is_unreached(ir::Value instruction) {
  const Given given = premises_.with(0, ranges_.conditions().before(instruction));
  Node any_fails = number(1, 0);
  for (const Premise& each : premises_[given]) {
    // Each is judged alone: under the others, it would be taken for granted.
    const Node left = of(each.left, 0), right = each.right.value ? of(each.right, 0) : number(1, 0);
    const Node fails = formula_.add({Op::compared, {left, right}, each.is_signed, negated(each.order), false, 1});
    if (formula_.known(fails) == nullptr || !formula_.known(fails)->contains(0))
      any_fails = formula_.add(Op::either, any_fails, fails);
  }
  return any_fails;
}

SPVDSL_INLINE Formula::Node LaunchBounds::of(Term term, Given given) {
  constexpr unsigned deepest = 96;
  if (const std::optional<int64_t> known = terms_.known(term))
    return number(terms_.bits_of(term), static_cast<uint64_t>(*known));
  const auto [entry, is_new] = nodes_.try_emplace({term.value.index, term.component, given});
  Node& node = entry->second;
  if (!is_new) return node;
  // Premises can lead back to this term, and then find what is known so far.
  node = in_any_launch(term);
  if (depth_ >= deepest || steps_left_ == 0) return node;
  --steps_left_;
  ++depth_;
  node = defined(term, given);
  if (!formula_.is_fixed(node)) node = narrowed(term, node, given);
  --depth_;
  return node;
}

SPVDSL_INLINE Formula::Node LaunchBounds::narrowed(Term term, Node node, Given given) {
  for (const Premise& each : premises_[given]) {
    if (each.left == term) {
      const Node right = each.right.value ? regrouped(each.right, given) : number(1, 0);
      node = formula_.add(Op::where, node, right, each.is_signed, each.order);
    } else if (each.right == term) {
      node = formula_.add(Op::where, node, regrouped(each.left, given), each.is_signed, mirrored(each.order));
    }
  }
  return keeps_doubling(term) ? formula_.add({Op::power_of_two, {node}}) : node;
}

SPVDSL_INLINE Formula::Node LaunchBounds::built_in(Term term) {
  const uint32_t which = built_in_of(term);
  if (which != spv::BuiltInNumWorkgroups && which != spv::BuiltInWorkgroupId && which != spv::BuiltInGlobalInvocationId)
    return in_any_launch(term);
  const Node groups = formula_.input({LaunchInput::Kind::group_count, 32, term.component});
  if (which == spv::BuiltInNumWorkgroups) return groups;
  const Node group = formula_.add(Op::where, formula_.constant(Interval::all(32)), groups, false, Order::less);
  if (which == spv::BuiltInWorkgroupId) return group;
  const ir::Value size = module_.header.workgroup_size[term.component];
  const std::optional<int64_t> width = size ? module_.known(size) : 1;
  if (!width || module_.header.subgroups != 0) return in_any_launch(term);
  const auto count = static_cast<uint64_t>(*width);
  return formula_.add(Op::plus, formula_.add(Op::times, group, number(32, count)),
                      formula_.constant(Interval::between(32, 0, count - 1)));
}

SPVDSL_INLINE Formula::Node LaunchBounds::defined(Term term, Given given) {
  using ir::Role;
  const unsigned bits = terms_.bits_of(term);
  const spv::Op op = terms_.op_of(term);
  const auto whole = [&](Role role) { return regrouped(terms_.operand(term, role), given); };
  const auto addend = [&](Role role) { return of(terms_.operand(term, role), given); };
  const auto negative = [&](Node x) { return formula_.add(Op::times, x, number(bits, UINT64_MAX)); };
  const auto inverse = [&](Node x) { return formula_.add(Op::plus, negative(x), number(bits, UINT64_MAX)); };
  const auto binary = [&](Op made, bool is_signed = false) {
    const Node x = whole(Role::x);
    return formula_.add(made, x, whole(Role::y), is_signed);
  };
  if (const std::optional<Relation> relation = relation_of(module_, term.value)) {
    if (module_.type_of(term.value).is_scalar() && ranges_.of(term.value).is_exact()) return in_any_launch(term);
    return formula_.add(
        {Op::compared, {whole(Role::x), whole(Role::y)}, relation->is_signed, relation->order, false, 1});
  }
  switch (op) {
    case spv::OpVariable: return built_in(term);
    case spv::OpLoad:
    case spv::OpCompositeExtract: return memory_.read(term, formula_).value_or(in_any_launch(term));
    case spv::OpArrayLength: return memory_.length(term.value, formula_).value_or(in_any_launch(term));
    case spv::OpPhi: return terms_.is_carried(term.value) ? carried(term, given) : merged(term, given);
    case spv::OpExtInst: return extended(term, given);
    case spv::OpSelect: {
      const Term condition = terms_.operand(term, Role::condition);
      const Node picks = of(condition, given);
      const auto arm = [&](Role role, bool truth) {
        const Interval* known = formula_.known(picks);
        if (known != nullptr && !known->contains(truth ? 1 : 0)) return formula_.constant(Interval(bits));
        return on_one_way(terms_.operand(term, role), premises_.with(kept_on_a_way(given), condition, truth));
      };
      return formula_.add({Op::select, {picks, arm(Role::if_true, true), arm(Role::if_false, false)}});
    }
    case spv::OpIAdd: return formula_.add({Op::plus, {addend(Role::x), addend(Role::y)}});
    case spv::OpISub: return formula_.add({Op::plus, {addend(Role::x), negative(addend(Role::y))}});
    case spv::OpSNegate: return negative(addend(Role::x));
    case spv::OpIMul: return binary(Op::times);
    case spv::OpUDiv:
    case spv::OpSDiv: return binary(Op::divided, op == spv::OpSDiv);
    case spv::OpUMod:
    case spv::OpSMod:
    case spv::OpSRem: return binary(Op::remainder, op != spv::OpUMod);
    case spv::OpShiftLeftLogical: return binary(Op::shifted_left);
    case spv::OpShiftRightLogical:
    case spv::OpShiftRightArithmetic: return binary(Op::shifted_right, op == spv::OpShiftRightArithmetic);
    case spv::OpLogicalAnd:
    case spv::OpBitwiseAnd: return binary(Op::bit_and);
    case spv::OpLogicalOr:
    case spv::OpBitwiseOr: return binary(Op::bit_or);
    case spv::OpLogicalNotEqual:
    case spv::OpBitwiseXor: return binary(Op::bit_xor);
    case spv::OpLogicalNot:
    case spv::OpNot: return inverse(whole(Role::x));
    case spv::OpUConvert:
    case spv::OpSConvert:
      return formula_.add(
          {Op::resized, {whole(Role::x)}, op == spv::OpSConvert, Order::equal, false, static_cast<uint8_t>(bits)});
    default: return in_any_launch(term);
  }
}

SPVDSL_INLINE Formula::Node LaunchBounds::extended(Term term, Given given) {
  const uint32_t which = ir::operand(module_, term.value, ir::Role::instruction).word;
  const bool is_signed = which == GLSLstd450SMin || which == GLSLstd450SMax || which == GLSLstd450SClamp;
  const auto argument = [&](uint32_t i) { return regrouped(terms_.argument(term, i), given); };
  const unsigned bits = terms_.bits_of(term);
  switch (which) {
    case GLSLstd450UMin:
    case GLSLstd450SMin: return formula_.add({Op::smaller, {argument(0), argument(1)}, is_signed});
    case GLSLstd450UMax:
    case GLSLstd450SMax: return formula_.add({Op::larger, {argument(0), argument(1)}, is_signed});
    case GLSLstd450UClamp:
    case GLSLstd450SClamp: {
      const Node low = argument(1), high = argument(2);
      const Node clamped =
          formula_.add(Op::smaller, formula_.add(Op::larger, argument(0), low, is_signed), high, is_signed);
      // A clamp is undefined if its bounds cross.
      const Node is_defined = formula_.add({Op::compared, {low, high}, is_signed, Order::less_equal, false, 1});
      return formula_.add({Op::select, {is_defined, clamped, formula_.constant(Interval::all(bits))}});
    }
    case GLSLstd450SAbs: {
      const Node x = argument(0), zero = number(bits, 0);
      const Node negatives = formula_.add(Op::where, x, zero, true, Order::less);
      return formula_.add(Op::join, formula_.add(Op::where, x, zero, true, Order::greater_equal),
                          formula_.add(Op::times, negatives, number(bits, UINT64_MAX)));
    }
    default: return in_any_launch(term);
  }
}

SPVDSL_INLINE Formula::Node LaunchBounds::on_one_way(Term term, Given given) {
  ++forks_;
  const Node node = regrouped(term, given);
  --forks_;
  return node;
}

SPVDSL_INLINE Formula::Node LaunchBounds::merged(Term phi, Given given) {
  constexpr size_t most_ways = 8;
  const ir::List<Source> sources = ranges_.sources().of(phi.value);
  if (sources.empty() || sources.size() > most_ways) return in_any_launch(phi);
  Node any = formula_.constant(Interval(terms_.bits_of(phi)));
  for (const Source& source : sources) {
    const Given there = premises_.with(kept_on_a_way(given), ranges_.conditions().passing(source.passed_by));
    any = formula_.add(Op::join, any, on_one_way(terms_.of(source.value, phi.component), there));
  }
  return formula_.add(Op::meet, any, in_any_launch(phi));
}

/// Nothing unless the loop counts, and its comparison is known to have held in this pass.
SPVDSL_INLINE std::optional<Formula::Node> LaunchBounds::counting(const Loop& loop, Op op, Given given) {
  if (!loop.counter) return std::nullopt;
  const ir::Counter& counter = *loop.counter;
  if (counter.test) {
    const Premise passed{terms_.of(ir::input(module_, counter.test, ir::Role::condition)), {}, Order::not_equal};
    if (std::ranges::count(premises_[given], passed) == 0) return std::nullopt;
  }
  const auto bound = [&](ir::Value value) { return regrouped(terms_.of(value), given); };
  Formula::Step step{
      op, {bound(counter.start), bound(counter.end), bound(counter.step)}, true, Order::equal, counter.may_wrap};
  if (counter.subtracts)
    step.operands[2] = formula_.add(Op::times, step.operands[2], number(terms_.bits_of({counter.value}), UINT64_MAX));
  if (const std::optional<ir::Ordering> ordering = ir::ordering_of(counter.compare)) {
    const Order upward = ordering->is_strict ? Order::less : Order::less_equal;
    step.order = ordering->is_upward ? upward : mirrored(upward);
    step.is_signed = ordering->is_signed;
  }
  return formula_.add(step);
}

SPVDSL_INLINE Formula::Node LaunchBounds::carried(Term phi, Given given) {
  const ir::List<Source> sources = ranges_.sources().of(phi.value);
  const Loop& loop = loops_[sources[0].passed_by];
  const Node anyway = in_any_launch(phi);
  const unsigned bits = terms_.bits_of(phi);
  if (loop.counter && loop.counter->value == phi.value)
    return formula_.add(Op::meet, counting(loop, Op::counter, given).value_or(anyway), anyway);
  if (sources.size() != 2) return anyway;
  const Term first = terms_.of(sources[0].value, phi.component), next = terms_.of(sources[1].value, phi.component);

  const spv::Op op = terms_.op_of(next);
  const bool is_signed = op == spv::OpSDiv || op == spv::OpShiftRightArithmetic;
  if ((is_signed || op == spv::OpUDiv || op == spv::OpShiftRightLogical) && terms_.operand(next, ir::Role::x) == phi) {
    const int64_t by = terms_.known(terms_.operand(next, ir::Role::y)).value_or(0);
    if (by <= 0 || by >= bits) return anyway;
    return formula_.add(Op::meet, formula_.add({Op::toward_zero, {regrouped(first, given)}, is_signed}), anyway);
  }

  // A value that moves by a fixed step beside the counter.
  Sum step = terms_.sum_of(next);
  step.add(phi, UINT64_MAX);
  const auto is_fixed = [&](const Sum::Part& part) { return loops_.is_invariant(loop.instruction, part.term.value); };
  if (!loop.counter || terms_.bits_of({loop.counter->value}) != bits || !std::ranges::all_of(step.parts, is_fixed))
    return anyway;
  const std::optional<Node> passes = counting(loop, Op::passes_done, given);
  if (!passes) return anyway;
  // The first pass has moved by nothing, even if no pass gets as far as the step.
  const Node moved =
      formula_.add(Op::join, formula_.add(Op::times, total(step, bits, given), *passes), number(bits, 0));
  return formula_.add(Op::meet, formula_.add(Op::plus, regrouped(first, given), moved), anyway);
}

/// Whether it is a carried value that starts as a power of two, and is multiplied by one in each pass.
SPVDSL_INLINE bool LaunchBounds::keeps_doubling(Term term) const {
  const ir::List<Source> sources = ranges_.sources().of(term.value);
  if (!terms_.is_carried(term.value) || sources.size() != 2) return false;
  const auto is_power = [](int64_t number) { return number > 0 && std::has_single_bit(static_cast<uint64_t>(number)); };
  const Sum next = terms_.sum_of(terms_.of(sources[1].value, term.component));
  return is_power(terms_.known(terms_.of(sources[0].value, term.component)).value_or(0)) && next.constant == 0 &&
         next.parts.size() == 1 && is_power(next.factor_of(term));
}

}  // namespace spvdsl::detail::analysis
