// What a Learned is made of.
#pragma once

#include "spvdsl/dsl/internal/bundle.hpp"
#include "spvdsl/spvdsl.hpp"

namespace spvdsl {

template <class T>
class Learned;

namespace detail::library {

template <class T>
constexpr bool is_learnable() {
  using S = dsl::ScalarOf<T>;
  static_assert(dsl::is_one_of<S, float, half> && dsl::is_one_of<T, S, vec<S, 2>, vec<S, 3>, vec<S, 4>>,
                "spvdsl: what is learned is float or half, or a vec of 2 to 4 of those");
  return true;
}

template <class T>
using GradientOf = typename dsl::Traits<T>::template With<float>;

}  // namespace detail::library

template <class T>
struct detail::ParameterTraits<Learned<T>> {
  using Parts = std::tuple<Span<const T>, Span<library::GradientOf<T>>, Span<const float>>;
};

}  // namespace spvdsl
