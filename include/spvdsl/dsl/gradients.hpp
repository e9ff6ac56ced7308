// Derivatives of traced code, inside a kernel. This header needs no Vulkan.
//
// The function is called once while tracing, and runs once on the device with all its effects. Its derivative is added
// when the trace ends, which is also when whatever has none is refused.
#pragma once

#include "spvdsl/dsl/internal/gradients.hpp"

namespace spvdsl {

/// Values with their derivative: a traced value with its tangent, or an argument of a launch with the Buffer or Tensor
/// for its own. It refers to what has a name, and holds what has none.
template <class Values, class Derivative>
struct Dual {
  Dual(Values&& primal, Derivative&& change)
      : values(std::forward<Values>(primal)), derivative(std::forward<Derivative>(change)) {}

  Values values;
  Derivative derivative;
};
template <class Values, class Derivative>
Dual(Values&&, Derivative&&) -> Dual<Values, Derivative>;

/// A tuple of `f(x...)`, which is one number, and its gradient with respect to each x. What `f` captures is constant.
template <class F, class... T>
auto value_and_gradient(const F& f, const Var<T>&... x) {
  using Result = std::remove_cvref_t<decltype(f(x...))>;
  detail::dsl::require_loss<Result>();
  return detail::dsl::sweep_back(f, [](const auto&) { return Var<detail::dsl::HeldBy<Result>>(1); }, x...);
}

/// The same for a result of any type: the gradients are those of the sum of its numbers, each times that of `weights`.
template <class F, class R, class... T>
auto value_and_adjoint(const F& f, const Var<R>& weights, const Var<T>&... x) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): copying a traced value records a load.
  const Var<R> before = weights;
  return detail::dsl::sweep_back(f, [&](const auto&) { return Var<R>(before); }, x...);
}

/// Forward mode. A tuple of `f(x...)` and how fast it changes, where each argument is a constant or a Dual of a value
/// and how fast that changes.
template <class F, class... Arguments>
auto value_and_tangent(const F& f, const Arguments&... arguments) {
  using namespace detail::dsl;
  DerivativeScope scope(Sweep::forward, latest_line);
  const auto call = [&](const auto&... inputs) {
    require_traced_result<std::remove_cvref_t<decltype(f(inputs...))>>();
    using Value = Var<HeldBy<decltype(f(inputs...))>>;
    const Value value = f(inputs...);
    return std::tuple<Value, Value>(value, Value(scope.end(handle_of(value))[0]));
  };
  // Braces fix the order in which the inputs are recorded.
  return std::apply(call, std::tuple<decltype(forward_input(scope, arguments))...>{forward_input(scope, arguments)...});
}

/// Gives `loss()`, and adds its gradient to that of each Learned which it reads. The invocations' gradients add up.
template <class F>
auto backward(const F& loss, SPVDSL_AT) {
  using namespace detail::dsl;
  static_assert(std::is_invocable_v<const F&>, "spvdsl: backward takes a lambda that returns the loss");
  if constexpr (std::is_invocable_v<const F&>) {
    require_loss<std::remove_cvref_t<decltype(loss())>>();
    DerivativeScope scope(Sweep::learn, at);
    const Var<HeldBy<decltype(loss())>> value = loss();
    scope.end(handle_of(value));
    return Var<HeldBy<decltype(loss())>>(value);
  }
}

/// `x`, as a constant.
template <class T>
Var<T> detach(const Var<T>& x, SPVDSL_AT) {
  return detail::dsl::detached(detail::dsl::Arg::traced(handle_of(x), at));
}

/// `value`, with the derivative of `surrogate`. `with_derivative_of(round(x), x)` lets a gradient through a rounding.
template <class T>
Var<T> with_derivative_of(const Var<T>& value, const std::type_identity_t<Var<T>>& surrogate, SPVDSL_AT) {
  using detail::dsl::Arg;
  return detail::dsl::with_surrogate(Arg::traced(handle_of(value), at), Arg::traced(handle_of(surrogate), at));
}

/// A function of traced values that computes `f(x...)`, and whose tangent is `rule(x..., dx...)`. The rule must be
/// linear in the dx, and then serves reverse mode too. `f` itself is not differentiated, so it must capture nothing
/// that has a derivative.
template <class F, class Rule>
auto custom_derivative(F f, Rule rule) {
  return [f = std::move(f), rule = std::move(rule)]<class... T>(const Var<T>&... x) {
    using namespace detail::dsl;
    static_assert(std::is_invocable_v<const Rule&, Var<T>..., Var<T>...>,
                  "spvdsl: a rule takes each of the function's arguments, and then the tangent of each");
    using Value = Var<HeldBy<decltype(f(x...))>>;
    const std::tuple<Var<T>...> inputs{Var<T>(rule_input(handle_of(x)))...};
    const std::tuple<Var<T>...> tangents{Var<T>(rule_tangent(handle_of(x)))...};
    const Value value = std::apply(f, inputs);
    const Value tangent = std::apply(rule, std::tuple_cat(inputs, tangents));
    return Value(rule_result({handle_of(value), handle_of(tangent), handle_of(x)...}));
  };
}

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/gradients.ipp"
#endif
