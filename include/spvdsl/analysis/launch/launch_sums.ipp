// Intervals forget how terms depend on each other. Under `start + x < k`, they bound `row * k + start + x` too loosely.
// So a sum is also written as multiples of gaps that premises bound, here `k - (start + x)`, plus what is left.
#include "spvdsl/analysis/launch/launch_bounds.hpp"

namespace spvdsl::detail::analysis {

SPVDSL_INLINE Formula::Node LaunchBounds::regrouped(Term term, Given given) {
  const Node direct = of(term, given);
  const unsigned bits = terms_.bits_of(term);
  if (bits == 1 || formula_.is_fixed(direct) || steps_left_ == 0) return direct;
  const auto [entry, is_new] = regrouped_.try_emplace({term.value.index, term.component, given}, direct);
  Node& node = entry->second;
  if (!is_new) return formula_.add(Op::meet, node, direct);
  const Sum sum = terms_.sum_of(term);
  if (sum.has_cancelled) node = formula_.add(Op::meet, node, total(sum, bits, given));
  if (const std::optional<Node> other = by_shortcuts(sum, bits, given, 0)) node = formula_.add(Op::meet, node, *other);
  return node;
}

SPVDSL_INLINE Formula::Node LaunchBounds::total(const Sum& sum, unsigned bits, Given given) {
  Node node = number(bits, 0);
  for (const auto& [term, factor] : sum.parts) {
    const Node part = formula_.add(Op::times, of(term, given), number(bits, static_cast<uint64_t>(factor)));
    node = formula_.add(Op::plus, node, part);
  }
  return formula_.add(Op::plus, node, number(bits, sum.constant));
}

SPVDSL_INLINE LaunchBounds::Shortcut LaunchBounds::gap_of(Premise premise) const {
  if (premise.order == Order::greater || premise.order == Order::greater_equal)
    premise = {premise.right, premise.left, mirrored(premise.order), premise.is_signed};
  Sum gap = terms_.sum_of(premise.right);
  gap.add(terms_.sum_of(premise.left), UINT64_MAX);
  return {std::move(gap), premise};
}

/// Each shares a term with the sum, and so has its width.
SPVDSL_INLINE std::vector<LaunchBounds::Shortcut> LaunchBounds::shortcuts_for(const Sum& sum, Given given) {
  const auto [gaps, is_new] = gaps_.try_emplace(given);
  for (const Premise& each : premises_[is_new ? given : 0]) {
    if (each.order != Order::equal && each.order != Order::not_equal) gaps->second.push_back(gap_of(each));
  }
  std::vector<Shortcut> found;
  for (const Shortcut& each : gaps->second) {
    if (std::ranges::any_of(each.sum.parts, [&](const Sum::Part& part) { return sum.factor_of(part.term) != 0; }))
      found.push_back(each);
  }
  for (const Sum::Part& part : sum.parts) {
    const Term term = part.term;
    if (terms_.op_of(term) == spv::OpBitwiseAnd) {
      const Term masked = terms_.operand(term, ir::Role::x);
      Sum rest = terms_.sum_of(masked);
      rest.add(term, UINT64_MAX);
      found.push_back({std::move(rest), {masked, terms_.operand(term, ir::Role::y)}, true});
    }
    if (terms_.op_of(term) != spv::OpExtInst) continue;
    const uint32_t which = ir::operand(module_, term.value, ir::Role::instruction).word;
    if (which != GLSLstd450UMin && which != GLSLstd450SMin) continue;
    for (const uint32_t i : {0U, 1U})
      found.push_back(gap_of({term, terms_.argument(term, i), Order::less_equal, which == GLSLstd450SMin}));
  }
  return found;
}

SPVDSL_INLINE Formula::Node LaunchBounds::bounds_of(const Shortcut& shortcut, Given given) {
  const Premise& from = shortcut.from;
  const Node left = of(from.left, given), right = of(from.right, given);
  if (!shortcut.is_masked) return formula_.add(Op::gap, left, right, from.is_signed, from.order);
  return formula_.add(Op::bit_and, left,
                      formula_.add(Op::bit_xor, right, number(terms_.bits_of(from.left), UINT64_MAX)));
}

/// Nothing if no shortcut says more than the terms do by themselves.
SPVDSL_INLINE std::optional<Formula::Node> LaunchBounds::by_shortcuts(const Sum& sum, unsigned bits, Given given,
                                                                      unsigned taken) {
  constexpr unsigned most_in_a_row = 3;
  std::optional<Node> best;
  if (taken == most_in_a_row) return best;
  for (const Shortcut& shortcut : shortcuts_for(sum, given)) {
    // Taking one away must remove a term that varies. That gains something if it removes two, or one that the premise
    // does not name by itself, or if a later shortcut gains.
    const auto removes = [&](const Sum::Part& part) {
      const int64_t factor = sum.factor_of(part.term);
      return factor != 0 && factor != INT64_MIN && factor % part.factor == 0 &&
             !formula_.is_fixed(of(part.term, given));
    };
    const auto pivot = std::ranges::find_if(shortcut.sum.parts, removes);
    if (pivot == shortcut.sum.parts.end() || steps_left_ == 0) continue;
    --steps_left_;
    const auto times = static_cast<uint64_t>(sum.factor_of(pivot->term) / pivot->factor);
    Sum rest = sum;
    rest.add(shortcut.sum, 0 - times);
    const auto is_reduced = [&](const Sum::Part& part) {
      const int64_t before = sum.factor_of(part.term), after = rest.factor_of(part.term);
      return before != 0 && (before > 0 ? after < before : after > before) && !formula_.is_fixed(of(part.term, given));
    };
    const bool is_named = pivot->term == shortcut.from.left || pivot->term == shortcut.from.right;
    const bool gains = std::ranges::count_if(shortcut.sum.parts, is_reduced) > 1 || (taken == 0 && !is_named);
    // A gap has the bound that matters on one side only. Going on from the other would undo this step.
    std::optional<Node> others =
        gains || static_cast<int64_t>(times) < 0 ? by_shortcuts(rest, bits, given, taken + 1) : std::nullopt;
    if (gains) {
      const Node plain = total(rest, bits, given);
      others = others ? formula_.add(Op::meet, plain, *others) : plain;
    }
    if (!others) continue;
    const Node node =
        formula_.add(Op::plus, formula_.add(Op::times, bounds_of(shortcut, given), number(bits, times)), *others);
    best = best ? formula_.add(Op::meet, *best, node) : node;
  }
  return best;
}

}  // namespace spvdsl::detail::analysis
