// Records the markers from which a finished trace gets its derivatives.
#pragma once

#include <tuple>

#include "spvdsl/dsl/internal/jump_fence.hpp"
#include "spvdsl/dsl/memory.hpp"

namespace spvdsl {
template <class Values, class Derivative>
struct Dual;
}  // namespace spvdsl

namespace spvdsl::detail::dsl {

enum class Sweep : uint8_t { forward, reverse, learn };

/// Code that is being differentiated. It starts when this is made, and nothing may jump out of it.
class DerivativeScope {
 public:
  SPVDSL_INLINE DerivativeScope(Sweep sweep, CallSite at);

  /// A copy of `x`, with respect to which derivatives are taken. It has a tangent in forward mode.
  SPVDSL_INLINE Handle input(const Handle& x, const Arg* tangent = nullptr);
  /// The output has an adjoint in reverse mode. Gives its tangent, or the adjoint of each input.
  SPVDSL_INLINE ir::SmallList<Handle> end(const Handle& output, const Arg* adjoint = nullptr);

 private:
  Sweep sweep_;
  CallSite at_;
  ir::SmallList<Handle> inputs_;
  JumpFence fence_;
};

/// The three spans of a Learned.
SPVDSL_INLINE void declare_learned(const Handle& values, const Handle& gradient, const Handle& loss_scale);

SPVDSL_INLINE Handle detached(const Arg& x);
SPVDSL_INLINE Handle with_surrogate(const Arg& value, const Arg& surrogate);
/// What a user's rule gets for an argument, and for that argument's tangent.
SPVDSL_INLINE Handle rule_input(const Handle& x);
SPVDSL_INLINE Handle rule_tangent(const Handle& x);
/// Takes a function's value, what its rule gave, and its arguments. Gives that value, with that derivative.
SPVDSL_INLINE Handle rule_result(std::initializer_list<Handle> given);

/// For a call that cannot take its caller's line: the trace keeps the latest that it has.
inline constexpr CallSite latest_line{nullptr, 0};

template <class R>
constexpr void require_traced_result() {
  static_assert(Traced<R>, "spvdsl: the function to differentiate must return one traced value");
}

template <class R>
constexpr void require_loss() {
  require_traced_result<R>();
  static_assert(!Traced<R> || is_float<HeldBy<R>>,
                "spvdsl: a gradient is that of one Half, Float or Double; for more, use value_and_adjoint");
}

/// `seed` gives the output's adjoint from the output.
template <class F, class Seed, class... T>
auto sweep_back(const F& f, const Seed& seed, const Var<T>&... arguments) {
  DerivativeScope scope(Sweep::reverse, latest_line);
  const std::array<Handle, sizeof...(T)> inputs{scope.input(handle_of(arguments))...};
  return [&]<size_t... I>(std::index_sequence<I...>) {
    using Result = decltype(f(arguments...));
    require_traced_result<std::remove_cvref_t<Result>>();
    const Var<HeldBy<Result>> value = f(Var<T>(copy(Arg::traced(inputs[I], latest_line)))...);
    const Var<HeldBy<Result>> adjoint = seed(value);
    const Arg given = Arg::traced(handle_of(adjoint), latest_line);
    const ir::SmallList<Handle> gradients = scope.end(handle_of(value), &given);
    return std::tuple<Var<HeldBy<Result>>, Var<T>...>(value, Var<T>(gradients[I])...);
  }(std::index_sequence_for<T...>{});
}

template <class T>
T forward_input(DerivativeScope&, const T& constant) {
  return constant;
}
template <class Values, class Tangent>
auto forward_input(DerivativeScope& scope, const Dual<Values, Tangent>& dual) {
  using T = HeldBy<Values>;
  const Arg tangent = operand<T>(dual.derivative, latest_line);
  return Var<T>(scope.input(handle_of(dual.values), &tangent));
}

}  // namespace spvdsl::detail::dsl
