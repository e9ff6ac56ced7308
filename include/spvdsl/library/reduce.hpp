// Combines the elements of a buffer into one, in the result's type. An operator must be associative, and need not
// commute. The same sizes on the same device give the same bits.
#pragma once

#include "spvdsl/library/internal/reduce.hpp"

namespace spvdsl {

/// Sets the one element of `result` to all of `in`, combined by `op(a, b)`. With no elements it is T{}.
template <detail::library::Input In, detail::library::Output Out, class Op = std::plus<>>
  requires(!std::is_convertible_v<Op, detail::library::ElementOf<Out>>)
void reduce(Stream& stream, const In& in, Out&& result, Op op = {}) {
  using namespace detail::library;
  run_reduce<ElementOf<Out>>(stream, "reduce", result, nullptr, op, std::identity(), in);
}
/// The same, with `initial` before the first element.
template <detail::library::Input In, detail::library::Output Out, class Op = std::plus<>>
void reduce(Stream& stream, const In& in, Out&& result, const detail::library::ElementOf<Out>& initial, Op op = {}) {
  detail::library::run_reduce(stream, "reduce", result, &initial, op, std::identity(), in);
}

/// Reduces `map(first[i], others[i]...)`.
template <detail::library::Output Out, class Op, class Map, detail::library::Input First, class... Others>
void transform_reduce(Stream& stream, Out&& result, Op op, Map map, const First& first,
                      const Buffer<Others>&... others) {
  using namespace detail::library;
  run_reduce<ElementOf<Out>>(stream, "transform_reduce", result, nullptr, op, map, first, others...);
}

}  // namespace spvdsl
