// An access that a counted loop makes in every pass, at an index that rises by a constant, needs one check before the
// loop. If that fails, the loop's watch keeps it from running.
#pragma once

#include <algorithm>
#include <set>

#include "spvdsl/analysis/launch/terms.hpp"
#include "spvdsl/analysis/loops.hpp"
#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/ir/ops/orderings.hpp"
#include "spvdsl/passes/safety/checks/access_demands.hpp"

namespace spvdsl::detail::passes {

class Hoisting {
 public:
  /// The pass's source must be promoted.
  Hoisting(Rewriter& pass, AccessDemands& demands) : pass_(pass), in_(pass.in), demands_(demands) {}

  bool is_hoisted(Value check) const { return hoisted_.contains(check.index); }

  /// Gives whether it hoisted any. Records the tests at the pass's cursor, which stands before the loop. Calls `take`
  /// with each demand, at the place of its access.
  template <class IsChecked, class Take>
  bool hoist_from(Value loop, IsChecked&& is_checked, Take&& take) {
    const analysis::Loop& facts = loops_[loop];
    // Its own test, and the watch.
    if (!facts.counter || facts.exits.size() != 2 || facts.exits[0] != facts.counter->test) return false;
    const ir::Counter& counter = *facts.counter;
    const std::optional<ir::Ordering> order = ir::ordering_of(counter.compare);
    const int64_t step = in_.known(counter.step).value_or(0);
    if (!order || !order->is_upward || counter.subtracts || step <= 0 || step > longest_stride) return false;
    loop_ = &facts;
    bool has_any = false;

    const auto hoist = [&](Value check, Value index, Value bound) {
      if (!is_checked(check) || is_hoisted(check)) return true;
      const std::optional<Demand> demand = demand_for(check, index, bound, *order);
      if (!demand) return false;
      take(*demand);
      hoisted_.insert(check.index);
      return has_any = true;
    };
    for (Value id = in_[facts.exits[1]].next; id && !may_skip_what_follows(id); id = in_[id].next) {
      if (pass_.op_of(id) != spv::OpAccessChain) continue;
      Value index = ir::input(in_, id, Role::index);
      if (ir::is_bounds_note(in_, index)) {
        // A note from before the loop may serve other accesses too.
        if (!loops_.contains(loop, index) ||
            !hoist(index, ir::input(in_, index, Role::index), ir::input(in_, index, Role::length)))
          continue;
        index = ir::input(in_, index, Role::position);
      }
      hoist(id, index, ir::input(in_, id, Role::pointer));
    }
    return has_any;
  }

 private:
  /// Far shorter than any gap between the longest array and the end of its index's type, so no step jumps that gap.
  static constexpr int64_t longest_stride = 1 << 16;

  bool may_skip_what_follows(Value id) const {
    const auto is_continue = [&](Value each) {
      return in_[each].op() == spv::OpBranch && ir::kind_of_exit(in_, each) == ir::exit_continue &&
             ir::target_of(in_, each) == in_.regions_of(loop_->instruction)[0];
    };
    bool found = is_continue(id);
    for (const ir::RegionId inner : in_.regions_of(id)) {
      if (inner) in_.walk(inner, [&](Value each) { found |= is_continue(each); });
    }
    return found;
  }

  /// Whether it is the same in every pass, and can be worked out with no access that needs a check.
  bool can_compute_early(Value value, unsigned depth = 0) const {
    constexpr unsigned deepest = 8;
    if (!loops_.contains(loop_->instruction, value)) return true;
    if (depth > deepest || !loops_.is_invariant(loop_->instruction, value)) return false;
    if (pass_.op_of(value) == spv::OpVectorExtractDynamic) return false;
    if (pass_.op_of(value) == spv::OpAccessChain &&
        in_[in_.type_of(ir::input(in_, value, Role::pointer)).element].kind != ir::Kind::structure &&
        (!in_.known(ir::input(in_, value, Role::index)) || in_.type_of(value).storage != spv::StorageClassInput)) {
      return false;
    }
    for (const ir::Operand each : in_.operands(value)) {
      if (each.is_value() && !can_compute_early(each.value(), depth + 1)) return false;
    }
    return true;
  }

  /// 0 unless the index is a multiple of the counter plus what can be computed early.
  int64_t factor_of_counter(Value index) {
    sum_ = terms_.sum_of(terms_.of(index));
    const analysis::Term counter{loop_->counter->value};
    const auto fits = [&](const analysis::Sum::Part& part) {
      return part.term == counter || can_compute_early(part.term.value);
    };
    const int64_t factor = sum_.factor_of(counter);
    return std::ranges::all_of(sum_.parts, fits) && factor > 0 && factor <= longest_stride ? factor : 0;
  }

  /// A value that can be computed early, or the index that factor_of_counter() was last asked about.
  Expr at_start(Value value) {
    if (value == loop_->counter->value) return pass_.value(loop_->counter->start);
    if (!loops_.contains(loop_->instruction, value)) return pass_.value(value);
    if (!loops_.is_invariant(loop_->instruction, value)) return first_of_sum(pass_.type(in_.type_id(value)));
    ir::SmallList<ir::Operand> operands;
    for (const ir::Operand each : in_.operands(value))
      operands.push_back(each.is_value() ? ir::Operand(at_start(each.value()).id()) : each);
    return pass_.expr(pass_.b.emit(in_[value].op(), pass_.type(in_.type_id(value)), operands));
  }

  Expr first_of_sum(TypeId type) {
    Expr total = pass_.expr(pass_.out.constant(type, sum_.constant));
    for (const auto& [term, factor] : sum_.parts) {
      const Expr whole = at_start(term.value);
      const Expr loaded = whole.type().kind == ir::Kind::pointer ? whole.load() : whole;
      total = total + (component(loaded, term.component).to(type) * factor);
    }
    return total;
  }

  /// `bound` is a length, or a pointer to the array. Nothing if the check must stay in the loop.
  std::optional<Demand> demand_for(Value check, Value index, Value bound, ir::Ordering order) {
    if (pass_.op_of(index) == spv::OpBitcast && in_.type_of(ir::input(in_, index, Role::x)).kind == ir::Kind::integer)
      index = ir::input(in_, index, Role::x);
    const ir::Counter& counter = *loop_->counter;
    const int64_t stride = factor_of_counter(index) * in_.integer_of(counter.step);
    if (stride <= 0 || stride > longest_stride || !can_compute_early(bound) || !can_compute_early(counter.end))
      return std::nullopt;
    const Expr whole = at_start(bound);
    const Value length = whole.type().kind == ir::Kind::pointer ? demands_.length_at(whole) : whole.id();
    const unsigned bits = in_.type_of(index).bits;
    if (!length || bits != in_.type_of(counter.value).bits || pass_.out.type_of(length).bits != bits)
      return std::nullopt;
    pass_.out.place = in_.details(check).place;
    return all_passes_fit(at_start(index), static_cast<uint32_t>(stride), pass_.expr(length), order);
  }

  Demand all_passes_fit(Expr first_index, uint32_t stride, Expr length, ir::Ordering order) {
    const ir::Counter& counter = *loop_->counter;
    const TypeId type = unsigned_like(first_index),
                 as_compared = pass_.out.integer(first_index.type().bits, order.is_signed);
    const Expr start = pass_.value(counter.start).to(as_compared), end = at_start(counter.end).to(as_compared);
    const Expr is_empty = order.is_strict ? start >= end : start > end;
    const Expr step = pass_.value(counter.step).to(type);
    const Expr more_passes = (end.to(type) - start.to(type) - (order.is_strict ? 1 : 0)) / step;

    const Expr first = first_index.to(type), limit = length.to(type);
    const Expr starts_inside = first < limit;
    const Expr more_inside = (limit - 1 - first) / stride;
    Expr fits = starts_inside & (more_passes <= more_inside);
    if (counter.may_wrap) {
      // A counter that wraps goes on through all its values, and takes the index out of any array.
      const Expr last = start + (more_passes * step).to(as_compared);
      fits = fits & (last <= largest_integer(last, last.type().bits, order.is_signed) - step.to(as_compared));
    }
    const Expr first_bad = choose(starts_inside, first + ((more_inside + 1) * stride), first);
    return {is_empty | fits, index_complaint, first_bad.to(first_index.type_id()), limit};
  }

  Rewriter& pass_;
  const ir::Module& in_;
  AccessDemands& demands_;
  const analysis::Loops loops_{in_};
  const analysis::Terms terms_{in_};
  std::set<uint32_t> hoisted_;
  const analysis::Loop* loop_ = nullptr;
  analysis::Sum sum_;
};

}  // namespace spvdsl::detail::passes
