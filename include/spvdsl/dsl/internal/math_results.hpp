// The result types of those functions in math.hpp that do not give their argument's type.
#pragma once

#include "spvdsl/dsl/internal/builtin_call.hpp"

namespace spvdsl::detail::dsl {

template <class T>
using Integers = WithScalar<T, int32_t>;
template <class T>
using SignedIntegers = WithScalar<T, std::make_signed_t<std::conditional_t<has_integers<T>, ScalarOf<T>, int>>>;

template <class T>
struct Modf {
  Var<T> fraction, whole;
};
template <class T>
struct Frexp {
  Var<T> significand;
  Var<Integers<T>> exponent;
};
template <class T>
struct Carried {
  Var<T> value, carry;
};
template <class T>
struct Extended {
  Var<T> high, low;
};

}  // namespace spvdsl::detail::dsl
