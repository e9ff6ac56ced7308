// What stands behind if_, switch_, the loops, the jumps and select.
#pragma once

#include <initializer_list>

#include "spvdsl/dsl/internal/callback.hpp"
#include "spvdsl/dsl/internal/closure.hpp"
#include "spvdsl/dsl/internal/promotion.hpp"

namespace spvdsl {
struct LoopOptions;
}  // namespace spvdsl

namespace spvdsl::detail::dsl {

struct Body {
  Callback<void()> run;
  Closure closure;
};

/// An arm of select(), or the condition of while_.
struct Producer {
  Callback<Handle()> run;
  Closure closure{};
  bool is_lambda = true;
  /// It was given as a C++ lvalue.
  bool has_name = false;
};

template <class F, class... P>
void run_body(F& body, P&&... arguments) {
  static_assert(std::is_void_v<decltype(body(static_cast<P&&>(arguments)...))>,
                "spvdsl: a body cannot return a value; return_(value) leaves a Function, select() chooses a value");
  body(static_cast<P&&>(arguments)...);
}

using Condition = Operand<bool>;

/// The state of an if_ or switch_ chain between two of its calls. Whatever is recorded after this point is an argument
/// of the next call, and belongs in that call's branch.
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

/// Whether only a value of this type can tell its extents.
constexpr bool is_open_type(const TypeInfo& type) {
  return type.kind == TypeKind::opaque || type.count == dynamic || type.rows == dynamic;
}

enum class Jump { break_loop, continue_loop, leave_function };

SPVDSL_INLINE Link record_if(const Arg& condition, Body body);
SPVDSL_INLINE Link record_else_if(const Link& previous, const Arg& condition, Body body);
SPVDSL_INLINE void record_else(const Link& previous, Body body, CallSite at);
SPVDSL_INLINE Link record_switch(const Arg& selector);
SPVDSL_INLINE Link record_case(const Link& previous, std::initializer_list<CaseLabel> labels, bool is_default,
                               Body body, CallSite at);
SPVDSL_INLINE void record_while(Producer condition, Body body, LoopOptions options, CallSite at);
SPVDSL_INLINE void record_for(const Arg& begin, const Arg& end, const Arg& step, Callback<void(const Handle&)> body,
                              Closure closure, LoopOptions options);
/// `condition` and `result` may be null.
SPVDSL_INLINE void record_jump(Jump jump, const Arg* condition, const Arg* result, CallSite at);
SPVDSL_INLINE void record_return_if(const Arg& condition, const Arg& result, bool has_name);
SPVDSL_INLINE Handle record_select(const Arg& condition, const Arg& a, bool a_has_name, const Arg& b, bool b_has_name);
SPVDSL_INLINE Handle record_lazy_select(const Arg& condition, const TypeInfo& result_type, Producer a, Producer b);

class IfChain {
 public:
  explicit IfChain(const Link& link) : link_(link) {}
  IfChain(const IfChain&) = delete;

  /// The condition is evaluated only when no earlier branch was taken.
  template <class F>
  IfChain else_if(const Condition& condition, F&& body) && {
    return IfChain(record_else_if(link_, condition, {[&] { run_body(body); }, closure_of(body)}));
  }
  template <class F>
  void else_(F&& body, CallSite at = CallSite::current()) && {
    record_else(link_, {[&] { run_body(body); }, closure_of(body)}, at);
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
    return SwitchChain(record_case(link_, labels, false, {[&] { run_body(body); }, closure_of(body)}, at));
  }
  template <class F>
  SwitchChain case_(const CaseLabel& label, F&& body) && {
    return static_cast<SwitchChain&&>(*this).case_({label}, body, label.at);
  }
  template <class F>
  void default_(F&& body, CallSite at = CallSite::current()) && {
    record_case(link_, {}, true, {[&] { run_body(body); }, closure_of(body)}, at);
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

template <class Step>
inline constexpr bool is_signed_narrow_result = false;
template <class Source>
inline constexpr bool is_signed_narrow_result<Promoted<Source, int32_t>> = sizeof(Source) < 4;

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

/// An arm of a ternary() in which nothing is traced.
template <class Result, class Arm>
Result host_arm(const Arm& arm) {
  if constexpr (std::is_invocable_v<const Arm&>) {
    return static_cast<Result>(arm());
  } else {
    return static_cast<Result>(arm);
  }
}

/// Two numbers have the type that `?:` gives them. Otherwise a number takes the other arm's type.
template <class A, class B>
using HostArms = typename std::conditional_t<std::is_arithmetic_v<A> && std::is_arithmetic_v<B>, std::common_type<A, B>,
                                             std::conditional<std::is_arithmetic_v<A>, B, A>>::type;

/// `Given` is the type that select() deduced for the arm.
template <class Given, class Evaluate>
Producer producer_of(const std::remove_reference_t<Given>& arm, const Evaluate& evaluate) {
  constexpr bool is_lambda = std::is_invocable_v<decltype(arm)>;
  return {evaluate, is_lambda ? closure_of(arm) : Closure{}, is_lambda, std::is_lvalue_reference_v<Given>};
}

/// A value to return: it takes the result type of the Function being traced. A promoted integer names, as its `type`,
/// the scalar that it may convert back to.
template <class U>
Arg returned(const U& value, CallSite at) {
  Arg result = operand<std::conditional_t<std::is_enum_v<U> && HostNumber<U>, int64_t, HeldBy<U>>>(value, at);
  if constexpr (is_promoted<U>) result.type = &type_info<typename U::SpvdslSource>;
  return result;
}

}  // namespace spvdsl::detail::dsl
