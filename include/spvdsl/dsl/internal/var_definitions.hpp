// The bodies of Var's constructors and assignments, its form for adapted types, and its operators with host vectors.
// Only var.hpp includes this, after their declarations.
#pragma once

#include "spvdsl/dsl/var.hpp"

namespace spvdsl {

template <class T>
inline Var<T>::Var(detail::dsl::CallSite at) : Base(detail::dsl::zero(detail::dsl::type_info<T>, {}, at)) {
  static_assert(!detail::dsl::Dynamic<T>, "spvdsl: a type with dynamic extents needs a Shape");
}

template <class T>
inline Var<T>::Var(const Shape& shape)
  requires detail::dsl::Dynamic<T>
    : Base(detail::dsl::zero(detail::dsl::type_info<T>, shape.args(), shape.extents[0].at)) {}

template <class T>
inline Var<T>::Var(const Shape& shape, const detail::dsl::Operand<detail::dsl::ScalarOf<T>>& fill)
  requires detail::dsl::Dynamic<T>
    : Base(detail::dsl::fill(detail::dsl::type_info<T>, shape.args(), fill)) {}

template <class T>
inline Var<T>::Var(const Var& other, detail::dsl::CallSite at)
    : Base(detail::dsl::copy(detail::dsl::Arg::traced(handle_of(other), at))) {}

template <class T>
template <detail::dsl::Fills<T> U>
inline Var<T>::Var(const U& value, detail::dsl::CallSite at)
    : Base(detail::dsl::fill(detail::dsl::type_info<T>, {}, detail::dsl::operand<T>(value, at))) {}

template <class T>
template <detail::dsl::ConvertedTo<T> U>
inline Var<T>::Var(const Var<U>& other, detail::dsl::CallSite at)
    : Base(detail::dsl::conversion<T, U>(detail::dsl::Arg::traced(handle_of(other), at))) {
  using namespace detail::dsl;
  require_conversion<T, U>();
  static_assert(!Dynamic<T> || kind_of<U> != TypeKind::scalar, "spvdsl: a type with dynamic extents needs a Shape");
}

template <class T>
template <detail::dsl::SameShape<T> Wide>
inline Var<T>::Var(const detail::dsl::Promoted<detail::dsl::ScalarOf<T>, Wide>& other, detail::dsl::CallSite at)
    : Base(detail::dsl::operand<T>(other, at).handle) {}

template <class T>
template <detail::dsl::SoleMember<T> A>
inline Var<T>::Var(A a, detail::dsl::CallSite at) : Base(detail::dsl::from_components<T>(at, a)) {}

template <class T>
template <class A, class B>
  requires detail::dsl::MadeOf<T, A, B>
inline Var<T>::Var(A a, B b, detail::dsl::CallSite at) : Base(detail::dsl::from_components<T>(at, a, b)) {}

template <class T>
template <class A, class B, class C>
  requires detail::dsl::MadeOf<T, A, B, C>
inline Var<T>::Var(A a, B b, C c, detail::dsl::CallSite at) : Base(detail::dsl::from_components<T>(at, a, b, c)) {}

template <class T>
template <class A, class B, class C, class D>
  requires detail::dsl::MadeOf<T, A, B, C, D>
inline Var<T>::Var(A a, B b, C c, D d, detail::dsl::CallSite at)
    : Base(detail::dsl::from_components<T>(at, a, b, c, d)) {}

template <class T>
template <class... Many>
  requires(sizeof...(Many) > 4 && detail::dsl::MadeOf<T, Many...>)
inline Var<T>::Var(Many... many) : Base(detail::dsl::from_components<T>(detail::dsl::last_call_site(), many...)) {}

template <class T>
inline Var<T>& Var<T>::operator=(Var other) & {
  using namespace detail::dsl;
  assign(handle_of(*this), Arg::traced(handle_of(other), last_call_site()));
  return *this;
}

template <class T>
template <detail::dsl::TracedOther<T> U>
inline Var<T>& Var<T>::operator=(U other) & {
  using namespace detail::dsl;
  static_assert(kind_of<T> != TypeKind::matrix || kind_of<HeldBy<U>> != TypeKind::scalar,
                "spvdsl: a scalar cannot be assigned to a matrix; Mat4(s) is a diagonal one");
  assign(handle_of(*this), detail::dsl::operand<T>(other, last_call_site()));
  return *this;
}

template <class T>
template <detail::dsl::HostNumber U>
  requires detail::dsl::Dynamic<T>
inline Var<T>& Var<T>::operator=(U value) & {
  using namespace detail::dsl;
  assign(handle_of(*this), detail::dsl::operand<T>(value, last_call_site()));
  return *this;
}

template <detail::dsl::Adapted T>
class Var<T> : public Var<detail::dsl::Native<T>> {
  using Base = Var<detail::dsl::Native<T>>;

 public:
  using Base::Base;
  Var(SPVDSL_AT) : Base(at) {}
  Var(const Base& other, SPVDSL_AT) : Base(other, at) {}
  Var(const Var& other, SPVDSL_AT) : Base(other, at) {}

  Var& operator=(Var other) & {
    Base::operator=(other);
    return *this;
  }
  template <class U>
  Var& operator=(U other) & {
    Base::operator=(other);
    return *this;
  }
};

#define SPVDSL_WITH_HOST_OPERAND(symbol, Constraint)                                  \
  template <class Host, class T>                                                      \
    requires Constraint                                                               \
  auto operator symbol(const Host& a, const Var<T>& b) {                              \
    return Var<detail::dsl::Native<Host>>(a, detail::dsl::last_call_site()) symbol b; \
  }                                                                                   \
  template <class Host, class T>                                                      \
    requires Constraint                                                               \
  auto operator symbol(const Var<T>& a, const Host& b) {                              \
    return a symbol Var<detail::dsl::Native<Host>>(b, detail::dsl::last_call_site()); \
  }
SPVDSL_WITH_HOST_OPERAND(+, (detail::dsl::Broadens<Host, T>))
SPVDSL_WITH_HOST_OPERAND(-, (detail::dsl::Broadens<Host, T>))
SPVDSL_WITH_HOST_OPERAND(*, (detail::dsl::Broadens<Host, T> || detail::dsl::Multiplies<Host, T>))
SPVDSL_WITH_HOST_OPERAND(/, (detail::dsl::Broadens<Host, T>))
#undef SPVDSL_WITH_HOST_OPERAND

template <class Host, class T>
  requires detail::dsl::Multiplies<Host, T> && (detail::dsl::kind_of<Host> == detail::dsl::TypeKind::matrix)
void operator*=(Var<T>& a, const Host& b) {
  a *= Var<detail::dsl::Native<Host>>(b, detail::dsl::last_call_site());
}

}  // namespace spvdsl
