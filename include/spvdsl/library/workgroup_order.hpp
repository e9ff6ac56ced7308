// Finding the best values in a workgroup of any size, and sorting them. Every invocation must make the call, which may
// stand in a loop. An order says whether its first argument comes before its second, as for std::sort.
#pragma once

#include "spvdsl/library/internal/rake.hpp"

namespace spvdsl {

/// The value that comes first in the order, with the index that was given beside it. The lowest index wins a tie.
template <class T, class Order = Ascending>
Indexed<T> workgroup_arg_min(const Var<T>& value, const UInt& index, const Order& order = {}) {
  using namespace detail::library;
  const auto earlier = [&](const Indexed<T>& a, const Indexed<T>& b) {
    Indexed<T> winner = a;
    if_(precedes(b, a, order), [&] { winner = b; });
    return winner;
  };
  return rake(Indexed<T>{value, index}, invocation_count(), earlier, Wanted::total).total;
}
/// The largest number. NaN wins only if there is nothing else.
template <class T>
Indexed<T> workgroup_arg_max(const Var<T>& value, const UInt& index) {
  return workgroup_arg_min(value, index, Descending());
}
/// The value that comes last in the order.
template <class T, class Order>
Indexed<T> workgroup_arg_max(const Var<T>& value, const UInt& index, const Order& order) {
  return workgroup_arg_min(value, index, [&](const Var<T>& a, const Var<T>& b) { return order(b, a); });
}

/// Arrays in shared memory, which every invocation may read.
template <class T>
struct TopK {
  Span<const T> values;
  Span<const uint32_t> indices;
};

/// The first `k` values of a span of any length in the order, by default the largest, and their indices. The lower
/// index wins a tie. Where the span has too few, the value is zero and the index is no_index.
template <class Element, class Order = Descending, class T = std::remove_const_t<Element>>
TopK<T> workgroup_top_k(const Span<Element>& all, uint32_t k, const Order& order = {}) {
  using namespace detail::library;
  const Shared<T> values(k);
  const Shared<uint32_t> indices(k);
  const UInt own = local_invocation_index(), count = invocation_count();
  const auto best_of = [&](const UInt& first, const UInt& step, const Indexed<T>* after) {
    Indexed<T> best{Var<T>(), no_index};
    for_(first, all.size(), step, [&](const UInt& i) {
      const Indexed<T> each{all[i], i};
      if (after != nullptr) continue_if(!precedes(*after, each, order));
      if_(precedes(each, best, order), [&] { best = each; });
    });
    return best;
  };

  // Each invocation offers the best of its share. When that wins, all of them search the share for its next best.
  Indexed<T> offer = best_of(own, count, nullptr);
  for_(0U, k, [&](const UInt& place) {
    const Indexed<T> winner = workgroup_arg_min(offer.value, offer.index, order);
    if_(own == 0, [&] {
      values[place] = winner.value;
      indices[place] = winner.index;
    });
    const UInt owner = winner.index % count;
    const Indexed<T> found = best_of(owner + own * count, count * count, &winner);
    const Indexed<T> next = workgroup_arg_min(found.value, found.index, order);
    if_(own == owner, [&] { offer = next; });
  });
  return {values, indices};
}

/// Sorts the first `count` elements of a shared array, with a barrier before and after. Equal ones may change places.
template <class T, class Order = Ascending>
void workgroup_sort(const Shared<T>& values, const UInt& count, const Order& order = {}) {
  // A bitonic network in which every comparison points the same way, so that those beyond the end can be left out.
  const UInt levels(find_msb((max)(count, 1) - 1) + 1);
  workgroup_barrier();
  for_(0, levels, [&](const UInt& level) {
    for_(0, level + 1, [&](const UInt& pass) {
      const UInt distance = UInt(1) << (level - pass);
      const UInt flipped = select(pass == 0, 2 * distance - 1, distance);
      for_(local_invocation_index(), UInt(1) << (levels - 1), detail::library::invocation_count(),
           [&](const UInt& pair) {
             const UInt low = 2 * pair - (pair & (distance - 1)), high = low ^ flipped;
             continue_if(high >= count);
             const Var<T> a = values[low], b = values[high];
             continue_if(!detail::library::call_given(order, b, a));
             values[low] = b;
             values[high] = a;
           });
      workgroup_barrier();
    });
  });
}

/// The invocations' values in order: the first invocation gets the first.
template <class T, class Order = Ascending>
Var<T> workgroup_sort(const Var<T>& value, const Order& order = {}) {
  const Shared<T> values(max_workgroup_invocations());
  values[local_invocation_index()] = value;
  workgroup_sort(values, detail::library::invocation_count(), order);
  return values[local_invocation_index()];
}

}  // namespace spvdsl
