// Dot products of integer vectors. A result is signed if either operand is, and has 32 bits (64 for 64-bit operands).
#pragma once

#include "spvdsl/dsl/internal/integer_dot.hpp"

namespace spvdsl {

/// The sum of the products of the components, which have one width and may differ in sign.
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

/// The dot product of the four bytes in each Int or UInt, the first lowest. The bytes of an Int are signed.
template <class A, class B>
auto dot_packed4x8(const Var<A>& a, const Var<B>& b, SPVDSL_AT) {
  using namespace detail::dsl;
  require_packed<A, B>();
  return DotProduct<DotResult<A, B>>(dot_integers(handle_of(a), handle_of(b), nullptr, at));
}

/// `dot(a, b) + accumulator`. Only the addition of the accumulator saturates. Overflow before that is undefined.
template <class A, uint32_t N, class B, uint32_t M>
auto dot_acc_sat(const Vec<A, N>& a, const Vec<B, M>& b,
                 const detail::dsl::Operand<detail::dsl::DotResult<A, B>>& accumulator) {
  using namespace detail::dsl;
  require_dot<A, N, B, M>();
  return Var<DotResult<A, B>>(dot_integers(handle_of(a), handle_of(b), &accumulator, accumulator.at));
}

/// dot_acc_sat() of the four bytes in each operand.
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
auto add_sat(A&& a, B&& b, SPVDSL_AT);

}  // namespace spvdsl

#include "spvdsl/dsl/internal/integer_dot_definitions.hpp"

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/integer_dot.ipp"
#endif
