#include "spvdsl/analysis/launch/formula.hpp"

#include <algorithm>
#include <bit>

namespace spvdsl::detail::analysis {
namespace formulas {

using Op = Formula::Op;
using Step = Formula::Step;

/// The ends of an interval, renumbered from zero in the order of its reading.
struct Ranks {
  Ranks(const Interval& of, bool is_signed)
      : origin(is_signed ? uint64_t{1} << (of.bits() - 1) : 0),
        low(is_signed ? static_cast<uint64_t>(of.signed_min()) + origin : of.unsigned_min()),
        high(is_signed ? static_cast<uint64_t>(of.signed_max()) + origin : of.unsigned_max()) {}

  uint64_t origin, low, high;
};

inline Interval gap(const Interval& left, const Interval& right, const Step& step) {
  const Ranks from(left, step.is_signed), to(right, step.is_signed);
  const uint64_t least = step.order == Order::less ? 1 : 0;
  if (to.high < from.low || to.high - from.low < least) return Interval(left.bits());
  return Interval::between(left.bits(), least, to.high - from.low).meet(right.plus(left.negative()));
}

inline Interval counted(const Interval& start, const Interval& end, const Interval& by, Step step) {
  const unsigned bits = start.bits();
  if (step.order == Order::equal) step.order = by.signed_max() < 0 ? Order::greater : Order::less;
  if (step.order == Order::greater || step.order == Order::greater_equal) {
    // Complementing reverses both orders.
    step.order = mirrored(step.order);
    const Interval upward = counted(start.complement(), end.complement(), by.negative(), step);
    if (upward.is_empty() || step.op == Op::passes_done) return upward;
    const Interval most_passes = counted(start.complement(), end.complement(), by.negative(),
                                         {Op::passes_done, {}, step.is_signed, step.order, step.may_wrap});
    return upward.complement().meet(start.plus(by.times(most_passes)));
  }
  if (by.signed_min() < 0) return Interval::all(bits);
  const Ranks first(start, step.is_signed), bound(end, step.is_signed);
  const uint64_t strict = step.order == Order::less ? 1 : 0;
  if (bound.high < first.low || bound.high - first.low < strict) return Interval(bits);
  const uint64_t last = bound.high - strict, top = Interval::all(bits).unsigned_max();
  if (step.may_wrap && by.unsigned_max() > top - last) return Interval::all(bits);
  const Interval passes =
      by.contains(0) ? Interval::all(bits) : Interval::between(bits, 0, (last - first.low) / by.unsigned_min());
  if (step.op == Op::passes_done) return passes;
  return Interval::between(bits, first.low - first.origin, last - first.origin).meet(start.plus(by.times(passes)));
}

inline Interval compared(const Interval& x, const Interval& y, const Step& step) {
  const bool may_hold = !x.where(step.order, step.is_signed, y).is_empty();
  const bool may_fail = !x.where(negated(step.order), step.is_signed, y).is_empty();
  return may_hold == may_fail ? Interval::all(1) : Interval::exactly(1, may_hold ? 1 : 0);
}

inline Interval toward_zero(const Interval& x, bool is_signed) {
  if (!is_signed) return Interval::between(x.bits(), 0, x.unsigned_max());
  return Interval::between(x.bits(), static_cast<uint64_t>((std::min<int64_t>)(x.signed_min(), 0)),
                           static_cast<uint64_t>((std::max<int64_t>)(x.signed_max(), 0)));
}

inline Interval computed(const Step& step, const Interval& x, const Interval& y, const Interval& z) {
  if (x.is_empty() || y.is_empty() || z.is_empty()) return Interval(step.bits != 0 ? step.bits : x.bits());
  switch (step.op) {
    case Op::meet: return x.meet(y);
    case Op::plus: return x.plus(y);
    case Op::times: return x.times(y);
    case Op::divided: return x.divided_by(y, step.is_signed);
    case Op::remainder: return x.remainder(y, step.is_signed);
    case Op::shifted_left: return x.shifted_left(y);
    case Op::shifted_right: return x.shifted_right(y, step.is_signed);
    case Op::bit_and: return x.bit_and(y);
    case Op::bit_or: return x.bit_or(y);
    case Op::bit_xor: return x.bit_xor(y);
    case Op::resized: return x.resized(step.bits, step.is_signed);
    case Op::smaller: return x.smaller(y, step.is_signed);
    case Op::larger: return x.larger(y, step.is_signed);
    case Op::where: return x.where(step.order, step.is_signed, y);
    case Op::compared: return compared(x, y, step);
    case Op::gap: return gap(x, y, step);
    case Op::toward_zero: return toward_zero(x, step.is_signed);
    case Op::power_of_two: return x.meet(Interval::between(x.bits(), 0, std::bit_floor(x.unsigned_max())));
    default: return counted(x, y, z, step);
  }
}

template <class ValueOf>
Interval evaluated(const Step& step, ValueOf&& value_of) {
  const auto operand = [&](size_t i) -> Interval { return value_of(step.operands[i]); };
  const Interval first = operand(0);
  switch (step.op) {
    case Op::join: return first.join(operand(1));
    case Op::select:
      if (first.is_exact()) return operand(first.contains(1) ? 1 : 2);
      return operand(1).join(operand(2));
    case Op::either: return !first.contains(0) || !operand(1).contains(0) ? Interval::exactly(1, 1) : Interval::all(1);
    case Op::counter:
    case Op::passes_done: {
      // The first pass runs even if no pass gets as far as the step.
      const Interval by = operand(2);
      return computed(step, first, operand(1), by.is_empty() ? Interval::exactly(by.bits(), 0) : by);
    }
    default: return computed(step, first, operand(1), operand(2));
  }
}

}  // namespace formulas

SPVDSL_INLINE Formula::Node Formula::constant(Interval value) {
  const auto [entry, is_new] = constants_.try_emplace(value);
  if (is_new) entry->second = append({{}, value, value.is_exact()});
  return entry->second;
}

SPVDSL_INLINE Formula::Node Formula::input(const LaunchInput& wanted) {
  const auto number = static_cast<uint32_t>(std::ranges::find(inputs_, wanted) - inputs_.begin());
  if (number == inputs_.size()) inputs_.push_back(wanted);
  const auto [entry, is_new] = steps_.try_emplace({Op::input, {number}});
  if (is_new) entry->second = append({entry->first, {}, true});
  return entry->second;
}

SPVDSL_INLINE std::optional<Formula::Node> Formula::simplified(const Step& step) {
  const Node a = step.operands[0], b = step.operands[1];
  const auto is = [&](Node node, uint64_t number) {
    return known(node) != nullptr && known(node)->is_exact() && known(node)->contains(number);
  };
  const auto is_anything = [&](Node node) { return known(node) != nullptr && known(node)->is_all(); };
  switch (step.op) {
    case Op::select: return is(a, 1) ? std::optional(b) : is(a, 0) ? std::optional(step.operands[2]) : std::nullopt;
    case Op::either: return is(a, 1) || is(b, 1) ? std::optional(constant(Interval::exactly(1, 1))) : std::nullopt;
    case Op::join:
      return a == b || is_anything(a) ? std::optional(a) : is_anything(b) ? std::optional(b) : std::nullopt;
    case Op::meet:
      return a == b || is_anything(b) ? std::optional(a) : is_anything(a) ? std::optional(b) : std::nullopt;
    case Op::plus:
      if (is(b, 0) || is_anything(a)) return a;
      return is(a, 0) || is_anything(b) ? std::optional(b) : std::nullopt;
    case Op::times: return is(b, 1) ? std::optional(a) : is(a, 1) ? std::optional(b) : std::nullopt;
    default: return std::nullopt;
  }
}

SPVDSL_INLINE Formula::Node Formula::add(const Step& step) {
  if (std::ranges::all_of(step.operands, [&](Node each) { return known(each) != nullptr; }))
    return constant(formulas::evaluated(step, [&](Node each) { return *known(each); }));
  if (const std::optional<Node> same = simplified(step)) return *same;
  const auto [entry, is_new] = steps_.try_emplace(step);
  if (!is_new) return entry->second;
  const bool is_arithmetic = step.op >= Op::plus && step.op <= Op::larger;
  const bool stays_fixed =
      is_arithmetic && std::ranges::all_of(step.operands, [&](Node each) { return is_fixed(each); });
  return entry->second = append({step, {}, stays_fixed});
}

SPVDSL_INLINE Formula Formula::reduced_to(std::span<Node> wanted) const {
  // A step comes after its operands.
  std::vector<uint8_t> is_needed(nodes_.size());
  for (const Node node : wanted) is_needed[node] = 1;
  for (size_t i = nodes_.size() - 1; i > 0; --i) {
    if (is_needed[i] == 0 || nodes_[i].step.op == Op::input) continue;
    for (const Node operand : nodes_[i].step.operands) is_needed[operand] = 1;
  }
  Formula reduced;
  std::vector<Node> moved(nodes_.size());
  for (size_t i = 1; i < nodes_.size(); ++i) {
    if (is_needed[i] == 0) continue;
    Entry entry = nodes_[i];
    if (entry.step.op == Op::input) {
      reduced.inputs_.push_back(inputs_[entry.step.operands[0]]);
      entry.step.operands[0] = static_cast<Node>(reduced.inputs_.size() - 1);
    } else {
      for (Node& operand : entry.step.operands) operand = moved[operand];
    }
    moved[i] = reduced.append(entry);
  }
  for (Node& node : wanted) node = moved[node];
  return reduced;
}

SPVDSL_INLINE Interval Formula::Evaluation::of(Node node) {
  const Entry& entry = formula_.nodes_[node];
  if (entry.step.op == Op::constant) return entry.value;
  if (entry.step.op == Op::input) return inputs_[entry.step.operands[0]];
  std::optional<Interval>& value = values_[node];
  if (!value) value = formulas::evaluated(entry.step, [&](Node operand) { return of(operand); });
  return *value;
}

}  // namespace spvdsl::detail::analysis
