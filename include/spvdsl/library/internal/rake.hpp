// Folds the values of a workgroup in the order of their invocations, through shared memory. A few invocations each fold
// a run of neighbours, and then all fold the runs' totals. The operator need not commute, nor have an identity.
#pragma once

#include <functional>

#include "spvdsl/library/internal/call_given.hpp"
#include "spvdsl/library/internal/divide_up.hpp"
#include "spvdsl/library/order.hpp"

namespace spvdsl::detail::library {

inline UInt invocation_count() {
  const UVec3 size = workgroup_size();
  return size.x * size.y * size.z;
}

template <class T, class Order>
Var<bool> precedes(const Indexed<T>& a, const Indexed<T>& b, const Order& order) {
  return a.index != no_index && (b.index == no_index || call_given(order, a.value, b.value) ||
                                 (a.index < b.index && !order(b.value, a.value)));
}

/// A shared array of traced values.
template <class V>
class Slots;

template <class T>
class Slots<Var<T>> {
 public:
  explicit Slots(uint32_t size) : values_(size) {}
  Var<T> get(const UInt& i) const { return values_[i]; }
  void set(const UInt& i, const Var<T>& value) const { values_[i] = value; }

 private:
  Shared<T> values_;
};

template <class T>
class Slots<Indexed<T>> {
 public:
  explicit Slots(uint32_t size) : values_(size), indices_(size) {}
  Indexed<T> get(const UInt& i) const { return {values_[i], indices_[i]}; }
  void set(const UInt& i, const Indexed<T>& found) const {
    values_[i] = found.value;
    indices_[i] = found.index;
  }

 private:
  Shared<T> values_;
  Shared<uint32_t> indices_;
};

template <class V>
struct Raked {
  /// The fold of the earlier invocations' values. It means nothing in the first invocation.
  V before;
  V total;
};

enum class Wanted : uint8_t { total, before_and_total };

/// Only the first `count` invocations have values, and there is at least one. After the second barrier an invocation
/// reads no slot but its own, so the next pass of a loop needs no third.
template <class V, class Op>
Raked<V> rake(const V& value, const UInt& count, const Op& op, Wanted wanted) {
  // An odd length spreads the runs' starts over the banks of shared memory.
  const uint32_t run = 15, capacity = max_workgroup_invocations(), most_runs = divide_up(capacity, run);
  const bool scans = wanted == Wanted::before_and_total;
  const Slots<V> slots(capacity), totals(most_runs);
  const UInt own = (min)(local_invocation_index(), capacity - 1), filled = (min)(count, capacity);
  const UInt runs = divide_up(filled, run);

  slots.set(own, value);
  workgroup_barrier();
  if_(own < runs, [&] {
    V sum = slots.get(own * run);
    for_(own * run + 1, (min)(own * run + run, filled), [&](const UInt& i) {
      const V next = slots.get(i);
      if (scans) slots.set(i, sum);
      sum = V(call_given(op, sum, next));
    });
    totals.set(own, sum);
  });
  workgroup_barrier();

  V total = totals.get(0), before = total;
  for_(1, runs, [&](const UInt& i) {
    if (scans) if_(i == own / run, [&] { before = total; });
    total = V(op(total, totals.get(i)));
  });
  if (scans) {
    if_(own % run != 0 && own < filled, [&] {
      if_(own < run, [&] { before = slots.get(own); }).else_([&] { before = V(op(before, slots.get(own))); });
    });
  }
  return {before, total};
}

/// For operators that subgroups have, where the order does not matter.
template <class T, class InSubgroup, class Op>
Var<T> fold_by_subgroups(const Var<T>& value, const InSubgroup& in_subgroup, const Op& op) {
  const uint32_t capacity = max_workgroup_invocations();
  const Shared<T> parts(capacity);
  Var<T> total = in_subgroup(value);
  if_(num_subgroups() > 1, [&] {
    if_(subgroup_elect(), [&] { parts[(min)(subgroup_id(), capacity - 1)] = total; });
    workgroup_barrier();
    total = parts[0];
    for_(1, (min)(num_subgroups(), capacity), [&](const UInt& i) { total = op(total, parts[i]); });
    workgroup_barrier();
  });
  return total;
}

}  // namespace spvdsl::detail::library
