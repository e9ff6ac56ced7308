// The body of add_sat. Only integer_dot.hpp includes this, after its declaration.
#pragma once

#include "spvdsl/dsl/integer_dot.hpp"

namespace spvdsl {

template <class A, class B>
  requires detail::dsl::AnyTraced<std::remove_cvref_t<A>, std::remove_cvref_t<B>>
auto add_sat(A&& a, B&& b, detail::dsl::CallSite at) {
  using namespace detail::dsl;
  constexpr bool a_is_product = std::is_same_v<A, DotProduct<HeldBy<A>>>;
  if constexpr (is_promoted<std::remove_cvref_t<A>> || is_promoted<std::remove_cvref_t<B>>) {
    static_assert(sizeof(A) == 0,
                  "spvdsl: add_sat() cannot tell which type to saturate in; convert the promoted operand");
  } else if constexpr (!a_is_product && std::is_same_v<B, DotProduct<HeldBy<B>>>) {
    return add_sat(static_cast<B&&>(b), a, at);
  } else if constexpr (a_is_product && Traced<std::remove_cvref_t<B>>) {
    using T = HeldBy<B>;
    static_assert(is_integer<T> && std::is_signed_v<T> == std::is_signed_v<HeldBy<A>> && sizeof(T) >= sizeof(HeldBy<A>),
                  "spvdsl: the accumulator has the dot product's signedness, and at least its width");
    return Var<T>(add_saturating(Arg::traced(handle_of(a), at), operand<T>(b, at), true));
  } else {
    using T = CommonType<std::remove_cvref_t<A>, std::remove_cvref_t<B>>;
    static_assert(has_integers<T> && is_scalar_or_vector<T>, "spvdsl: add_sat() takes integers");
    return Var<T>(add_saturating(operand<T>(a, at), operand<T>(b, at), a_is_product));
  }
}

}  // namespace spvdsl
