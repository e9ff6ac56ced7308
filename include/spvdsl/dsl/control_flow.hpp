// Branches and loops that run on the device. Bodies are lambdas, which run while the kernel is traced.
#pragma once

#include "spvdsl/dsl/internal/control_flow.hpp"

namespace spvdsl {

/// What to ask of the driver: nothing, GLSL's [[unroll]], or [[dont_unroll]].
enum class Unroll { automatic, always, never };

/// The last argument of for_ and while_.
struct LoopOptions {
  /// The driver may ignore it. To unroll for certain, write a C++ loop.
  Unroll unroll = Unroll::automatic;
};

/// Runs the body if the condition is true. Chain the other branches in the same statement:
///   if_(c, f).else_if(d, g).else_(h)
/// An `else_if` evaluates its condition only if no earlier branch was taken.
template <class F>
detail::dsl::IfChain if_(const detail::dsl::Condition& condition, F&& body) {
  using namespace detail::dsl;
  return IfChain(record_if(condition, {[&] { run_body(body); }, closure_of(body)}));
}

/// Runs the case whose label equals the selector, as in `switch_(x).case_(0, f).case_({1, 2}, g).default_(h)`. Labels
/// are host integers, and cases do not fall through.
template <class T>
[[nodiscard]] detail::dsl::SwitchChain switch_(const Var<T>& selector, SPVDSL_AT) {
  using namespace detail::dsl;
  static_assert(is_integer<Native<T>>, "spvdsl: switch_ needs an integer");
  return SwitchChain(record_switch(Arg::traced(handle_of(selector), at)));
}

/// Counts from `begin` up to but not including `end`, or down if the step is negative. The bounds are read once. The
/// body may take a copy of the index, which never wraps: a step past the edge of its type ends the loop.
template <class Begin, class End, detail::dsl::ValueLike Step, class F>
void for_(const Begin& begin, const End& end, const Step& step, F&& body, LoopOptions options = {}, SPVDSL_AT);

/// The same with a step of 1.
template <class Begin, class End, class F>
  requires(!detail::dsl::ValueLike<std::remove_cvref_t<F>>)
void for_(const Begin& begin, const End& end, F&& body, LoopOptions options = {}, SPVDSL_AT) {
  for_(begin, end, 1, body, options, at);
}

/// The condition is a lambda, tested before each pass. Throws if nothing in the loop can change it or leave the loop.
template <class C, class F>
void while_(C&& condition, F&& body, LoopOptions options = {}, SPVDSL_AT) {
  using namespace detail::dsl;
  static_assert(std::is_invocable_v<C&>, "spvdsl: the condition of while_ is a lambda: [&] { return i < n; }");
  if constexpr (std::is_invocable_v<C&>) {
    record_while({[&] { return copy(operand<bool>(condition(), at)); }, closure_of(condition)},
                 {[&] { run_body(body); }, closure_of(body)}, options, at);
  }
}

/// Leaves the innermost traced loop, from inside a switch_ too.
inline void break_(SPVDSL_AT) { record_jump(detail::dsl::Jump::break_loop, nullptr, nullptr, at); }
/// Goes on to the next pass of the innermost traced loop.
inline void continue_(SPVDSL_AT) { record_jump(detail::dsl::Jump::continue_loop, nullptr, nullptr, at); }
/// Leaves the kernel or the enclosing Function, not merely an inlined C++ function.
inline void return_(SPVDSL_AT) { record_jump(detail::dsl::Jump::leave_function, nullptr, nullptr, at); }
/// Leaves the enclosing Function with this result.
template <detail::dsl::Constituent U>
void return_(const U& value, SPVDSL_AT) {
  const auto result = detail::dsl::returned(value, at);
  record_jump(detail::dsl::Jump::leave_function, nullptr, &result, at);
}

/// break_(), if the condition is true.
inline void break_if(const detail::dsl::Condition& condition) {
  record_jump(detail::dsl::Jump::break_loop, &condition, nullptr, condition.at);
}
/// continue_(), if the condition is true.
inline void continue_if(const detail::dsl::Condition& condition) {
  record_jump(detail::dsl::Jump::continue_loop, &condition, nullptr, condition.at);
}
/// return_(), if the condition is true.
inline void return_if(const detail::dsl::Condition& condition) {
  record_jump(detail::dsl::Jump::leave_function, &condition, nullptr, condition.at);
}
/// return_(value), if the condition is true. The value is treated as an arm of select() is.
template <class U>
void return_if(const detail::dsl::Condition& condition, U&& value) {
  record_return_if(condition, detail::dsl::returned(value, condition.at), std::is_lvalue_reference_v<U>);
}

/// `condition ? a : b`, by component if the condition is a vector. An arm reads its elements only when it is
/// chosen, so `select(i < n, 2 * x[i], 0)` is safe. Its effects happen either way, unless it is given as a lambda.
template <detail::dsl::ValueLike C, class A, class B>
auto select(const C& condition, A&& a, B&& b, SPVDSL_AT);

/// For a function that runs on the host too: select() if anything is traced, and otherwise C++'s `?:`.
template <detail::dsl::ValueLike C, class A, class B>
auto ternary(const C& condition, A&& a, B&& b, SPVDSL_AT);

}  // namespace spvdsl

#include "spvdsl/dsl/internal/control_flow_definitions.hpp"

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/control_flow.ipp"
#endif
