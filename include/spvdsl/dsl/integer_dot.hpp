// Dot products of integer vectors. A result is signed if either operand is, and has 32 bits (64 for 64-bit operands).
#pragma once

#include "spvdsl/dsl/internal/builtin_call.hpp"

namespace spvdsl {
namespace detail::dsl {

/// `accumulator` may be null.
SPVDSL_INLINE Handle dot_integers(const Handle& a, const Handle& b, const Arg* accumulator, CallSite at);
/// Fused, if allowed and if `x` still holds what dot_integers gave it. The result has the addend's type.
SPVDSL_INLINE Handle add_saturating(const Arg& x, const Arg& addend, bool may_fuse);

template <class A, class B>
using DotResult =
    std::conditional_t<std::is_signed_v<A> || std::is_signed_v<B>, std::conditional_t<sizeof(A) == 8, int64_t, int32_t>,
                       std::conditional_t<sizeof(A) == 8, uint64_t, uint32_t>>;

template <class A, uint32_t N, class B, uint32_t M>
constexpr void require_dot() {
  static_assert(is_integer<B> && sizeof(A) == sizeof(B),
                "spvdsl: the operands of an integer dot product have one width");
  static_assert(extents_agree(N, M), "spvdsl: the operands' shapes disagree");
}

template <class A, class B>
constexpr void require_packed() {
  static_assert(is_one_of<A, int32_t, uint32_t> && is_one_of<B, int32_t, uint32_t>,
                "spvdsl: packed operands are Int or UInt, which gives the signedness of their bytes");
}

/// `dot(a, b)`. It is the product as a usable variable, and add_sat on it while it is a temporary is fused with it.
template <class T>
class DotProduct : public Var<T> {
 public:
  explicit DotProduct(const Handle& place) : Var<T>(place) {}
  using Var<T>::operator=;
};

}  // namespace detail::dsl

template <class A, uint32_t N, class B, uint32_t M>
  requires detail::dsl::is_integer<A>
auto dot(const Vec<A, N>& a, const Vec<B, M>& b, SPVDSL_AT) {
  using namespace detail::dsl;
  require_dot<A, N, B, M>();
  return DotProduct<DotResult<A, B>>(dot_integers(handle_of(a), handle_of(b), nullptr, at));
}

/// With a promoted operand, such as `bytes - 8`, the product is of 32-bit integers.
template <class A, class B>
  requires(detail::dsl::AnyPromoted<A, B> && detail::dsl::Traced<A> && detail::dsl::Traced<B>)
auto dot(const A& a, const B& b, SPVDSL_AT) {
  using namespace detail::dsl;
  using Operands = Common<A, B>;
  const Var<typename Operands::Type> first = Operands::take(a, at).handle;
  return dot(first, Var<typename Operands::Type>(Operands::take(b, at).handle), at);
}

/// Each operand holds four bytes, the first lowest.
template <class A, class B>
auto dot_packed4x8(const Var<A>& a, const Var<B>& b, SPVDSL_AT) {
  using namespace detail::dsl;
  require_packed<A, B>();
  return DotProduct<DotResult<A, B>>(dot_integers(handle_of(a), handle_of(b), nullptr, at));
}

/// Only the addition of the accumulator saturates. Overflow before that is undefined.
template <class A, uint32_t N, class B, uint32_t M>
auto dot_acc_sat(const Vec<A, N>& a, const Vec<B, M>& b,
                 const detail::dsl::Operand<detail::dsl::DotResult<A, B>>& accumulator) {
  using namespace detail::dsl;
  require_dot<A, N, B, M>();
  return Var<DotResult<A, B>>(dot_integers(handle_of(a), handle_of(b), &accumulator, accumulator.at));
}

template <class A, class B>
auto dot_packed4x8_acc_sat(const Var<A>& a, const Var<B>& b,
                           const detail::dsl::Operand<detail::dsl::DotResult<A, B>>& accumulator) {
  using namespace detail::dsl;
  require_packed<A, B>();
  return Var<DotResult<A, B>>(dot_integers(handle_of(a), handle_of(b), &accumulator, accumulator.at));
}

/// The sum of two integers, or the nearest value that the type holds. With a temporary dot product as one operand, it
/// is one instruction, in the other operand's type.
template <class A, class B>
  requires detail::dsl::AnyTraced<std::remove_cvref_t<A>, std::remove_cvref_t<B>>
auto add_sat(A&& a, B&& b, SPVDSL_AT) {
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

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/integer_dot.ipp"
#endif
