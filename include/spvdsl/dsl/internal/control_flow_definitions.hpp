// The bodies of for_ and select. Only control_flow.hpp includes this, after their declarations.
#pragma once

#include "spvdsl/dsl/control_flow.hpp"

namespace spvdsl {

template <class Begin, class End, detail::dsl::ValueLike Step, class F>
void for_(const Begin& begin, const End& end, const Step& step, F&& body, LoopOptions options,
          detail::dsl::CallSite at) {
  using namespace detail::dsl;
  using T = std::remove_pointer_t<decltype(index_type<std::remove_cvref_t<F>, Begin, End, Step>())>;
  static_assert(is_integer<T>, "spvdsl: for_ counts with integers");
  static_assert(!(is_signed_narrow_result<Step> && std::is_unsigned_v<T> && AnyTraced<Begin, End>),
                "spvdsl: this step may be negative, and the index is unsigned; convert the step or the bounds");
  using Bounds = Common<Begin, End, Step>;
  using Counter = typename Bounds::template Result<T>;
  constexpr bool takes_index = std::is_invocable_v<F&, Counter>;
  constexpr bool fits = takes_index || std::is_invocable_v<F&>;
  static_assert(fits, "spvdsl: the body of for_ takes the index, in the type of the bounds, or nothing");
  if constexpr (is_integer<T> && fits) {
    const auto pass = [&]([[maybe_unused]] const Handle& i) {
      if constexpr (takes_index) {
        run_body(body, Counter(i));
      } else {
        run_body(body);
      }
    };
    const Arg stride = Traced<Step> ? Bounds::template take<T>(step, at) : Offset(step, at);
    const Arg first = Bounds::template take<T>(begin, at);
    record_for(first, Bounds::template take<T>(end, at), stride, pass, closure_of(body), options);
  }
}

template <detail::dsl::ValueLike C, class GivenA, class GivenB>
auto select(const C& condition, GivenA&& a, GivenB&& b, detail::dsl::CallSite at) {
  using namespace detail::dsl;
  using A = std::remove_cvref_t<GivenA>;
  using B = std::remove_cvref_t<GivenB>;
  constexpr bool a_has_name = std::is_lvalue_reference_v<GivenA>, b_has_name = std::is_lvalue_reference_v<GivenB>;
  using Mask = HeldBy<C>;
  using ValueA = typename ArmValue<A>::Type;
  using ValueB = typename ArmValue<B>::Type;
  using Arms = Common<ValueA, ValueB>;
  using Result = typename Arms::template Result<typename Arms::Type>;
  static_assert(has_bools<Mask>, "spvdsl: the condition of select is a Bool or a vector of them");
  static_assert(AnyTraced<ValueA, ValueB> || std::is_same_v<ValueA, ValueB>,
                "spvdsl: two host arms of select must have one type");
  if constexpr (kind_of<Mask> == TypeKind::vector) {
    using Plain = WithScalar<Mask, ScalarOf<typename Arms::Type>>;
    using T = std::conditional_t<kind_of<typename Arms::Type> == TypeKind::coop_vector, typename Arms::Type, Plain>;
    static_assert(extents_agree(Traits<T>::length, Traits<Mask>::length), "spvdsl: the operands' shapes disagree");
    static_assert(ValueLike<A> || !std::is_invocable_v<const A&>, "spvdsl: a vector condition needs both arms' values");
    const Arg first = Arms::template take<T>(a, at);
    return typename Arms::template Result<T>(
        record_select(operand<Mask>(condition, at), first, a_has_name, Arms::template take<T>(b, at), b_has_name));
  } else if constexpr (std::is_invocable_v<const A&> || std::is_invocable_v<const B&>) {
    return Result(record_lazy_select(operand<bool>(condition, at), type_info<typename Arms::Type>,
                                     producer_of<GivenA>(a, [&] { return evaluate_arm<Arms>(a, at); }),
                                     producer_of<GivenB>(b, [&] { return evaluate_arm<Arms>(b, at); })));
  } else {
    const Arg first = Arms::take(a, at);
    return Result(record_select(operand<bool>(condition, at), first, a_has_name, Arms::take(b, at), b_has_name));
  }
}

template <detail::dsl::ValueLike C, class A, class B>
auto ternary(const C& condition, A&& a, B&& b, detail::dsl::CallSite at) {
  using namespace detail::dsl;
  using ValueA = typename ArmValue<std::remove_cvref_t<A>>::Type;
  using ValueB = typename ArmValue<std::remove_cvref_t<B>>::Type;
  if constexpr (AnyTraced<C, ValueA, ValueB>) {
    return spvdsl::select(condition, std::forward<A>(a), std::forward<B>(b), at);
  } else {
    using Result = HostArms<ValueA, ValueB>;
    return condition ? host_arm<Result>(a) : host_arm<Result>(b);
  }
}

}  // namespace spvdsl
