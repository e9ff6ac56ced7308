// The functions that GLSL.std.450 lacks, altogether or for doubles. Each that a kernel uses becomes one function of
// scalars in its module.
#pragma once

#include "spvdsl/dsl/internal/builtin_call.hpp"
#include "spvdsl/ir/build/math/angles.hpp"
#include "spvdsl/ir/build/math/error_function.hpp"
#include "spvdsl/ir/build/math/named_function.hpp"

namespace spvdsl::detail::dsl {

/// Calls it on each component. Halves go through floats.
SPVDSL_INLINE Handle call_math(std::string_view name, ir::math::Body body, std::initializer_list<Arg> arguments,
                               CallSite at);

template <class T>
inline constexpr bool has_real_components = has_floats<T> && kind_of<T> != TypeKind::matrix;
template <class T>
inline constexpr bool has_double_components = has_real_components<T> && std::is_same_v<ScalarOf<T>, double>;

}  // namespace spvdsl::detail::dsl

#define SPVDSL_MATH_BODY(name, ...) [](const auto* given) { return detail::ir::math::name(__VA_ARGS__); }

#define SPVDSL_OWN_MATH(name)                                                             \
  template <class T>                                                                      \
  Var<T> name(const Var<T>& x, SPVDSL_AT) {                                               \
    using namespace detail::dsl;                                                          \
    static_assert(has_real_components<T>, "spvdsl: " #name "() does not take this type"); \
    return call_math(#name, SPVDSL_MATH_BODY(name, given[0]), {operand<T>(x, at)}, at);   \
  }

// These two are the device's built-in for halves and floats, and ours for doubles.
#define SPVDSL_MATH_1(name)                                                                            \
  template <class T>                                                                                   \
  Var<T> name(const Var<T>& x, SPVDSL_AT) {                                                            \
    if constexpr (detail::dsl::has_double_components<T>) {                                             \
      return call_math(#name, SPVDSL_MATH_BODY(name, given[0]), {detail::dsl::operand<T>(x, at)}, at); \
    } else {                                                                                           \
      SPVDSL_ROWS(name, #name, 1);                                                                     \
      return call_builtin(rows, 1, {operand<T>(x, at)}, at).value;                                     \
    }                                                                                                  \
  }

#define SPVDSL_MATH_2(name, own_name)                                                                       \
  template <class A, class B>                                                                               \
    requires(detail::dsl::AnyTraced<A, B> && detail::dsl::Constituent<B>)                                   \
  auto name(const A& a, const B& b, SPVDSL_AT) {                                                            \
    using T = detail::dsl::CommonType<A, B>;                                                                \
    const detail::dsl::Arg first = detail::dsl::operand<T>(a, at), second = detail::dsl::operand<T>(b, at); \
    if constexpr (detail::dsl::has_double_components<T>) {                                                  \
      return Var<T>(call_math(own_name, SPVDSL_MATH_BODY(name, given[0], given[1]), {first, second}, at));  \
    } else {                                                                                                \
      SPVDSL_ROWS(name, #name, 2);                                                                          \
      return Var<T>(call_builtin(rows, 2, {first, second}, at).value);                                      \
    }                                                                                                       \
  }

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/own_math.ipp"
#endif
