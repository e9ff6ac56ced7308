// Every value starts with no range at all, and sweeps over the program let the ranges grow until none changes. Values
// that loops and calls feed back are widened, so that this ends soon. Two more sweeps then take back what widening
// overshot: a sweep from ranges that hold gives ranges that hold.
#include "spvdsl/analysis/ranges.hpp"

#include <algorithm>

#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::analysis {

inline uint32_t tracked_components(const ir::Type& type) {
  if (!type.of_integers() && !type.of_bools()) return 0;
  return type.is_scalar() ? 1 : type.is_vector() && !type.is_long_vector() ? type.length : 0;
}

inline unsigned bits_in(const ir::Type& type) { return type.of_bools() ? 1 : type.bits; }

SPVDSL_INLINE Ranges::Ranges(const ir::Module& module)
    : module_(module), conditions_(module), sources_(module), functions_(module.reachable_functions()) {
  std::reverse(functions_.begin(), functions_.end());
  starts_.push_back(0);
  for (ir::Value id; id.index < module.value_count(); ++id.index) {
    const ir::Type type = module.type_of(id);
    intervals_.resize(intervals_.size() + tracked_components(type), Interval(bits_in(type)));
    starts_.push_back(static_cast<uint32_t>(intervals_.size()));
  }
  for (ir::Value id{1}; id.index < module.value_count(); ++id.index) {
    if (module.is_static(id)) update(id, Step::narrow);
  }
  constexpr unsigned exact_sweeps = 3, most_sweeps = 24;
  for (unsigned done = 0; sweep(done < exact_sweeps ? Step::join : done < most_sweeps ? Step::widen : Step::give_up);)
    ++done;
  if (sweep(Step::narrow)) sweep(Step::narrow);
}

SPVDSL_INLINE bool Ranges::sweep(Step step) {
  bool changed = false;
  for (const ir::FunctionId id : functions_) {
    const ir::Function function = module_[id];
    for (uint32_t i = 0; i < function.parameter_count; ++i) changed |= update(function.parameter(i), step);
    module_.walk(function.body, [&](ir::Value each) { changed |= update(each, step); });
  }
  return changed;
}

SPVDSL_INLINE bool Ranges::update(ir::Value value, Step step) {
  bool changed = false;
  for (uint32_t i = starts_[value.index]; i < starts_[value.index + 1]; ++i) {
    const Interval before = intervals_[i];
    Interval after = evaluate(value, i - starts_[value.index]);
    if (sources_.has_sources(value)) {
      switch (step) {
        case Step::join: after = before.join(after); break;
        case Step::widen: after = before.widen(after); break;
        case Step::give_up: after = Interval::all(before.bits()); break;
        case Step::narrow: after = before.meet(after); break;
      }
    }
    changed = changed || after != before;
    intervals_[i] = after;
  }
  return changed;
}

SPVDSL_INLINE Interval Ranges::of(ir::Value value, uint32_t component) const {
  const uint32_t first = starts_[value.index], count = starts_[value.index + 1] - first;
  // A scalar that meets a vector serves for each component.
  if (count == 1) return intervals_[first];
  return component < count ? intervals_[first + component] : Interval::all(bits_in(module_.type_of(value)));
}

SPVDSL_INLINE Interval Ranges::given(Facts facts, ir::Value value, uint32_t component, unsigned depth) const {
  Interval range = of(value, component);
  if (module_.is_constant(value)) return range;
  conditions_.for_each_about(value, facts, [&](const Relation& fact) {
    const Interval other = !fact.right  ? Interval::exactly(1, 0)
                           : depth == 0 ? given(facts, fact.right, 0, 1)
                                        : of(fact.right);
    range = range.where(fact.order, fact.is_signed, other);
  });
  return range;
}

inline bool implies(Order known, Order wanted) {
  if (known == Order::equal) return wanted == known || wanted == Order::less_equal || wanted == Order::greater_equal;
  if (known == Order::less) return wanted == known || wanted == Order::less_equal || wanted == Order::not_equal;
  if (known == Order::greater) return wanted == known || wanted == Order::greater_equal || wanted == Order::not_equal;
  return wanted == known;
}

SPVDSL_INLINE bool Ranges::follows(Facts facts, const Relation& relation, unsigned depth) const {
  const auto [left, right, order, is_signed] = relation;
  if (order == Order::greater || order == Order::greater_equal)
    return follows(facts, {right, left, mirrored(order), is_signed}, depth);
  if (left == right) return module_[left].op() != spv::OpUndef && implies(Order::equal, order);
  const Interval lefts = given(facts, left, 0);
  if (lefts.where(negated(order), is_signed, given(facts, right, 0)).is_empty()) return true;

  constexpr unsigned deepest = 2;
  const bool is_ordering = relation.order == Order::less || relation.order == Order::less_equal;
  bool found = false;
  conditions_.for_each_about(left, facts, [&](const Relation& fact) {
    if (found || !fact.right) return;
    const bool ignores_sign = fact.order == Order::equal || fact.order == Order::not_equal;
    const auto is_positive = [&](ir::Value value) { return given(facts, value, 0).signed_min() >= 0; };
    // Below a number, the two readings agree if the smaller is not negative (as signed) or the larger is not (else).
    const bool agrees =
        ignores_sign || fact.is_signed == relation.is_signed ||
        (implies(fact.order, Order::less_equal) && is_positive(fact.is_signed ? fact.left : fact.right));
    if (!agrees) return;
    if (fact.right == relation.right) {
      found = implies(fact.order, relation.order);
    } else if (is_ordering && depth < deepest && implies(fact.order, Order::less_equal)) {
      const Order rest = fact.order == Order::less ? Order::less_equal : relation.order;
      found = follows(facts, {fact.right, relation.right, rest, relation.is_signed}, depth + 1);
    }
  });
  return found || (is_ordering && depth < deepest && follows_from_definition(facts, relation, depth + 1));
}

/// For `less` and `less_equal`: a minimum is at most each of its operands, and a remainder is below its divisor.
SPVDSL_INLINE bool Ranges::follows_from_definition(Facts facts, const Relation& relation, unsigned depth) const {
  const ir::Value left = relation.left;
  if ((module_[left].marks & ir::mark_relaxed) != 0) return false;
  const auto bounds = [&](ir::Value bound, Order order) {
    return follows(facts, {bound, relation.right, order, relation.is_signed}, depth);
  };
  const auto input = [&](ir::Role role) { return ir::input(module_, left, role); };
  const spv::Op op = ir::operation_of(module_, left).op();
  if (op == spv::OpUMod && !relation.is_signed)
    return !given(facts, input(ir::Role::y), 0).contains(0) && bounds(input(ir::Role::y), Order::less_equal);
  if (op == spv::OpISub) {
    // Taking something away makes a number smaller, unless it wraps.
    const Interval from = given(facts, input(ir::Role::x), 0), taken = given(facts, input(ir::Role::y), 0);
    const bool stays_in_range = relation.is_signed ? from.signed_min() >= 0 && taken.signed_min() >= 0
                                                   : from.unsigned_min() >= taken.unsigned_max();
    return stays_in_range && bounds(input(ir::Role::x), taken.contains(0) ? relation.order : Order::less_equal);
  }
  const uint32_t minimum = relation.is_signed ? GLSLstd450SMin : GLSLstd450UMin;
  if (op != spv::OpExtInst || ir::operand(module_, left, ir::Role::instruction).word != minimum) return false;
  const ir::OperandView arguments = ir::operands_from(module_, left, ir::Role::arguments);
  return bounds(arguments.value(0), relation.order) || bounds(arguments.value(1), relation.order);
}

}  // namespace spvdsl::detail::analysis
