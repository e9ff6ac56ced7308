// Branches and loops that run on the device. Bodies are lambdas, which run while the kernel is traced.
#pragma once

#include <initializer_list>

#include "spvdsl/dsl/internal/callback.hpp"
#include "spvdsl/dsl/internal/promotion.hpp"

namespace spvdsl {

enum class Unroll { automatic, always, never };

struct LoopOptions {
  /// A hint to the driver. A C++ loop unrolls for certain.
  Unroll unroll = Unroll::automatic;
};

namespace detail::dsl {

struct Body {
  Callback<void()> run;
  bool captures_nothing;
};

template <class F, class... P>
void run_body(F& body, P&&... arguments) {
  static_assert(std::is_void_v<decltype(body(static_cast<P&&>(arguments)...))>,
                "spvdsl: a body cannot return a value; return_(value) leaves a Function, select() chooses a value");
  body(static_cast<P&&>(arguments)...);
}

template <class F>
inline constexpr bool captures_nothing = std::is_empty_v<std::remove_reference_t<F>>;

using Condition = Operand<bool>;

/// Where a chain of links stands: what was recorded after this point belongs to the next link.
struct Link {
  /// Its `lvalue` is the scope in which the chain stands.
  Handle origin;
  ir::Value statement;
  /// The last else branch, or the switch's cases.
  ir::RegionId rest;
  uint32_t first_location;
  uint32_t depth;
};

struct CaseLabel : Arg {
  template <class U>
  CaseLabel(const U& value, CallSite at = CallSite::current()) : Arg(make(value, at)) {}

 private:
  template <class U>
  static Arg make(const U& value, CallSite at) {
    static_assert(is_integer<U> || std::is_enum_v<U>, "spvdsl: a case label is a host integer");
    if constexpr (std::is_enum_v<U>) {
      return Offset(static_cast<std::underlying_type_t<U>>(value), at);
    } else {
      return Offset(value, at);
    }
  }
};

enum class Jump { break_loop, continue_loop, leave_function };

SPVDSL_INLINE Link record_if(const Arg& condition, Body body);
SPVDSL_INLINE Link record_else_if(const Link& previous, const Arg& condition, Body body);
SPVDSL_INLINE void record_else(const Link& previous, Body body, CallSite at);
SPVDSL_INLINE Link record_switch(const Arg& selector);
SPVDSL_INLINE Link record_case(const Link& previous, std::initializer_list<CaseLabel> labels, bool is_default,
                               Body body, CallSite at);
SPVDSL_INLINE void record_while(Callback<Handle()> condition, Callback<void()> body, LoopOptions options, CallSite at);
SPVDSL_INLINE void record_for(const Arg& begin, const Arg& end, const Arg& step, Callback<void(const Handle&)> body,
                              bool captures_nothing, LoopOptions options);
/// `condition` and `result` may be null.
SPVDSL_INLINE void record_jump(Jump jump, const Arg* condition, const Arg* result, CallSite at);
SPVDSL_INLINE Handle record_select(const Arg& condition, const Arg& a, const Arg& b);
SPVDSL_INLINE Handle record_lazy_select(const Arg& condition, Callback<Handle()> a, Callback<Handle()> b);

class IfChain {
 public:
  explicit IfChain(const Link& link) : link_(link) {}
  IfChain(const IfChain&) = delete;

  /// The condition is evaluated only when no earlier branch was taken.
  template <class F>
  IfChain else_if(const Condition& condition, F&& body) && {
    return IfChain(record_else_if(link_, condition, {[&] { run_body(body); }, captures_nothing<F>}));
  }
  template <class F>
  void else_(F&& body, CallSite at = CallSite::current()) && {
    record_else(link_, {[&] { run_body(body); }, captures_nothing<F>}, at);
  }

 private:
  Link link_;
};

class SwitchChain {
 public:
  explicit SwitchChain(const Link& link) : link_(link) {}
  SwitchChain(const SwitchChain&) = delete;

  template <class F>
  SwitchChain case_(std::initializer_list<CaseLabel> labels, F&& body, CallSite at = CallSite::current()) && {
    return SwitchChain(record_case(link_, labels, false, {[&] { run_body(body); }, captures_nothing<F>}, at));
  }
  template <class F>
  SwitchChain case_(const CaseLabel& label, F&& body) && {
    return static_cast<SwitchChain&&>(*this).case_({label}, body, label.at);
  }
  template <class F>
  void default_(F&& body, CallSite at = CallSite::current()) && {
    record_case(link_, {}, true, {[&] { run_body(body); }, captures_nothing<F>}, at);
  }

 private:
  Link link_;
};

template <class Signature>
struct OnlyParameter {
  using Type = int32_t;
};
template <class R, class P>
struct OnlyParameter<R(P)> {
  using Type = HeldBy<P>;
};

/// A loop's index has the type of its traced bounds; failing that, of the body's parameter; failing that, Int.
template <class F, class... Bounds>
auto index_type() {
  if constexpr (AnyTraced<Bounds...>) {
    return static_cast<typename Common<Bounds...>::Type*>(nullptr);
  } else if constexpr (requires { &F::operator(); }) {
    return static_cast<typename OnlyParameter<typename CallSignature<F>::Type>::Type*>(nullptr);
  } else {
    return static_cast<int32_t*>(nullptr);
  }
}

/// What an arm of select() gives: itself, or its result if it is a lambda.
template <class Arm>
struct ArmValue {
  using Type = Arm;
};
template <class Arm>
  requires std::is_invocable_v<const Arm&>
struct ArmValue<Arm> {
  using Type = std::remove_cvref_t<std::invoke_result_t<const Arm&>>;
};

template <class Arms, class Arm>
Handle evaluate_arm(const Arm& arm, CallSite at) {
  if constexpr (std::is_invocable_v<const Arm&>) {
    return copy(Arms::take(arm(), at));
  } else {
    return copy(Arms::take(arm, at));
  }
}

/// A value to return: it takes the result type of the Function being traced.
template <class U>
Arg returned(const U& value, CallSite at) {
  return operand<std::conditional_t<std::is_enum_v<U>, int64_t, HeldBy<U>>>(value, at);
}

}  // namespace detail::dsl

/// if_(c, f).else_if(c, f).else_(f)
template <class F>
detail::dsl::IfChain if_(const detail::dsl::Condition& condition, F&& body) {
  using namespace detail::dsl;
  return IfChain(record_if(condition, {[&] { run_body(body); }, captures_nothing<F>}));
}

/// switch_(x).case_(0, f).case_({1, 2}, f).default_(f). Cases do not fall through.
template <class T>
[[nodiscard]] detail::dsl::SwitchChain switch_(const Var<T>& selector,
                                               detail::dsl::CallSite at = detail::dsl::CallSite::current()) {
  using namespace detail::dsl;
  static_assert(is_integer<T>, "spvdsl: switch_ needs an integer");
  return SwitchChain(record_switch(Arg::traced(handle_of(selector), at)));
}

/// Reads its bounds once, excludes `end`, and hands the body a copy of the index. A negative step counts down.
template <class Begin, class End, detail::dsl::ValueLike Step, class F>
void for_(const Begin& begin, const End& end, const Step& step, F&& body, LoopOptions options = {},
          detail::dsl::CallSite at = detail::dsl::CallSite::current()) {
  using namespace detail::dsl;
  using T = std::remove_pointer_t<decltype(index_type<std::remove_cvref_t<F>, Begin, End, Step>())>;
  static_assert(is_integer<T>, "spvdsl: for_ counts with integers");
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
    record_for(first, Bounds::template take<T>(end, at), stride, pass, captures_nothing<F>, options);
  }
}

template <class Begin, class End, class F>
  requires(!detail::dsl::ValueLike<std::remove_cvref_t<F>>)
void for_(const Begin& begin, const End& end, F&& body, LoopOptions options = {},
          detail::dsl::CallSite at = detail::dsl::CallSite::current()) {
  for_(begin, end, 1, body, options, at);
}

/// The condition is a lambda, tested before each pass.
template <class C, class F>
void while_(C&& condition, F&& body, LoopOptions options = {},
            detail::dsl::CallSite at = detail::dsl::CallSite::current()) {
  using namespace detail::dsl;
  static_assert(std::is_invocable_v<C&>, "spvdsl: the condition of while_ is a lambda: [&] { return i < n; }");
  if constexpr (std::is_invocable_v<C&>) {
    record_while([&] { return copy(operand<bool>(condition(), at)); }, [&] { run_body(body); }, options, at);
  }
}

/// Leaves the innermost traced loop, from inside a switch_ too.
inline void break_(detail::dsl::CallSite at = detail::dsl::CallSite::current()) {
  record_jump(detail::dsl::Jump::break_loop, nullptr, nullptr, at);
}
inline void continue_(detail::dsl::CallSite at = detail::dsl::CallSite::current()) {
  record_jump(detail::dsl::Jump::continue_loop, nullptr, nullptr, at);
}
/// Leaves the kernel or the enclosing Function, not merely an inlined C++ function.
inline void return_(detail::dsl::CallSite at = detail::dsl::CallSite::current()) {
  record_jump(detail::dsl::Jump::leave_function, nullptr, nullptr, at);
}
template <detail::dsl::Constituent U>
void return_(const U& value, detail::dsl::CallSite at = detail::dsl::CallSite::current()) {
  const detail::dsl::Arg result = detail::dsl::returned(value, at);
  record_jump(detail::dsl::Jump::leave_function, nullptr, &result, at);
}

inline void break_if(const detail::dsl::Condition& condition) {
  record_jump(detail::dsl::Jump::break_loop, &condition, nullptr, condition.at);
}
inline void continue_if(const detail::dsl::Condition& condition) {
  record_jump(detail::dsl::Jump::continue_loop, &condition, nullptr, condition.at);
}
inline void return_if(const detail::dsl::Condition& condition) {
  record_jump(detail::dsl::Jump::leave_function, &condition, nullptr, condition.at);
}
template <class U>
void return_if(const detail::dsl::Condition& condition, const U& value) {
  const detail::dsl::Arg result = detail::dsl::returned(value, condition.at);
  record_jump(detail::dsl::Jump::leave_function, &condition, &result, condition.at);
}

/// `condition ? a : b`, by component if the condition is a vector. An arm given as a lambda is evaluated only when it
/// is chosen.
template <detail::dsl::ValueLike C, class A, class B>
auto select(const C& condition, const A& a, const B& b, detail::dsl::CallSite at = detail::dsl::CallSite::current()) {
  using namespace detail::dsl;
  using Mask = HeldBy<C>;
  using ValueA = typename ArmValue<A>::Type;
  using ValueB = typename ArmValue<B>::Type;
  using Arms = Common<ValueA, ValueB>;
  using Result = typename Arms::template Result<typename Arms::Type>;
  static_assert(has_bools<Mask>, "spvdsl: the condition of select is a Bool or a vector of them");
  static_assert(AnyTraced<ValueA, ValueB> || std::is_same_v<ValueA, ValueB>,
                "spvdsl: two host arms of select must have one type");
  if constexpr (kind_of<Mask> == TypeKind::vector) {
    using T = WithScalar<Mask, ScalarOf<typename Arms::Type>>;
    static_assert(ValueLike<A> || !std::is_invocable_v<const A&>, "spvdsl: a vector condition needs both arms' values");
    const Arg first = Arms::template take<T>(a, at);
    return typename Arms::template Result<T>(
        record_select(operand<Mask>(condition, at), first, Arms::template take<T>(b, at)));
  } else if constexpr (std::is_invocable_v<const A&> || std::is_invocable_v<const B&>) {
    return Result(record_lazy_select(
        operand<bool>(condition, at), [&] { return evaluate_arm<Arms>(a, at); },
        [&] { return evaluate_arm<Arms>(b, at); }));
  } else {
    const Arg first = Arms::take(a, at);
    return Result(record_select(operand<bool>(condition, at), first, Arms::take(b, at)));
  }
}

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/control_flow.ipp"
#endif
