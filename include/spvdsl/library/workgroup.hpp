// Reductions and scans over a workgroup of any size. Every invocation must make the call, which may stand in a loop.
// Invocations are in the order of local_invocation_index(). An operator must be associative, and need not commute.
#pragma once

#include "spvdsl/library/internal/rake.hpp"

namespace spvdsl {

/// All the invocations' values, combined by `op(a, b)`. Every invocation gets the result.
template <class T, class Op>
Var<T> workgroup_reduce(const Var<T>& value, const Op& op) {
  using namespace detail::library;
  return rake(value, invocation_count(), op, Wanted::total).total;
}

/// The same for numbers and vectors, by subgroup operations, which is faster.
template <class T>
Var<T> workgroup_add(const Var<T>& value) {
  return detail::library::fold_by_subgroups(value, [](const Var<T>& x) { return subgroup_add(x); }, std::plus());
}
template <class T>
Var<T> workgroup_min(const Var<T>& value) {
  return detail::library::fold_by_subgroups(value, [](const Var<T>& x) { return subgroup_min(x); }, Minimum());
}
template <class T>
Var<T> workgroup_max(const Var<T>& value) {
  return detail::library::fold_by_subgroups(value, [](const Var<T>& x) { return subgroup_max(x); }, Maximum());
}

/// The values up to and including this invocation's, combined.
template <class T, class Op>
Var<T> workgroup_inclusive_scan(const Var<T>& value, const Op& op) {
  using namespace detail::library;
  const Var<T> before = rake(value, invocation_count(), op, Wanted::before_and_total).before;
  Var<T> result = value;
  if_(local_invocation_index() > 0, [&] { result = Var<T>(op(before, value)); });
  return result;
}
template <class T>
Var<T> workgroup_inclusive_add(const Var<T>& value) {
  return workgroup_inclusive_scan(value, std::plus());
}

/// What an exclusive scan gives each invocation.
template <class T>
struct Scanned {
  Var<T> before;
  Var<T> total;
};

/// `initial` and the earlier invocations' values, combined; and the same with all the values.
template <class T, class Op>
Scanned<T> workgroup_exclusive_scan(const Var<T>& value, const std::type_identity_t<Var<T>>& initial, const Op& op) {
  using namespace detail::library;
  const Raked<Var<T>> raked = rake(value, invocation_count(), op, Wanted::before_and_total);
  Var<T> before = initial;
  if_(local_invocation_index() > 0, [&] { before = Var<T>(op(initial, raked.before)); });
  return {before, Var<T>(op(initial, raked.total))};
}
template <class T>
Scanned<T> workgroup_exclusive_add(const Var<T>& value) {
  return workgroup_exclusive_scan(value, Var<T>(), std::plus());
}

}  // namespace spvdsl
