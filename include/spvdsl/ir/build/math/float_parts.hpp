// Recorded code that takes a float or a double apart. It reads bits, since a device may flush subnormals in any
// arithmetic and in any comparison, and it reads them as 32-bit words, since a device may lack wider integers.
//
// In this folder E is always Expr, and a scalar. The functions are templates so that they cost a program no compile
// time until it uses them.
#pragma once

#include <cstdint>
#include <limits>

#include "spvdsl/ir/build/expr.hpp"

namespace spvdsl::detail::ir::math {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct Fields {
  int fraction_bits;
  /// Those of them that share a word with the exponent.
  int top_fraction_bits;
  int bias;

  constexpr int special_exponent() const { return (2 * bias) + 1; }
  constexpr int unit() const { return 1 << top_fraction_bits; }
};

template <class E>
bool is_double(E x) {
  return x.type().bits == 64;
}

template <class E>
Fields fields_of(E x) {
  return is_double(x) ? Fields{52, 20, 1023} : Fields{23, 23, 127};
}

/// Of a double.
template <class E>
E words_of(E x) {
  return x.with(x.builder().bitcast(x, x.module().vector(int_type, 2)));
}

template <class E>
E with_word(E x, uint32_t index, E word) {
  return x.with(x.builder().bitcast(x.builder().insert(words_of(x), index, word), x.type_id()));
}

/// The int that holds the sign and the exponent.
template <class E>
E top_word(E x) {
  return is_double(x) ? words_of(x)[1U] : x.as(int_type);
}

template <class E>
E with_top_word(E x, E word) {
  return is_double(x) ? with_word(x, 1, word) : word.as(float_type);
}

/// The top word without its sign. Its lowest bit is set if any bit below it is.
template <class E>
E size_word(E x) {
  const E size = top_word(x) & INT32_MAX;
  return is_double(x) ? choose(equal(words_of(x)[0U], 0), size, size | 1) : size;
}

template <class E>
E exponent_field(E x) {
  return (top_word(x) & INT32_MAX) >> fields_of(x).top_fraction_bits;
}

template <class E>
E is_zero(E x) {
  return equal(size_word(x), 0);
}

template <class E>
E is_infinite(E x) {
  return equal(size_word(x), fields_of(x).special_exponent() * fields_of(x).unit());
}

template <class E>
E is_nan(E x) {
  return size_word(x) > fields_of(x).special_exponent() * fields_of(x).unit();
}

/// It holds for -0 too.
template <class E>
E has_sign(E x) {
  return top_word(x) < 0;
}

template <class E>
E magnitude(E x) {
  return with_top_word(x, top_word(x) & INT32_MAX);
}

template <class E>
E negated_if(E condition, E x) {
  const E top = top_word(x);
  return with_top_word(x, choose(condition, top ^ INT32_MIN, top));
}

/// Completes a function whose slope at zero is 1. It gives a tiny argument or a NaN back as it is.
template <class E>
E or_itself(E x, E result) {
  const Fields fields = fields_of(x);
  const E is_tiny = exponent_field(x) < fields.bias - fields.fraction_bits - 2;
  return choose(is_tiny | is_nan(x), x, result);
}

/// `k` is an int within the exponents of normal numbers.
template <class E>
E power_of_two(E like, E k) {
  const Fields fields = fields_of(like);
  return with_top_word(like.like(0), (k + fields.bias) << fields.top_fraction_bits);
}

/// significand * 2^exponent, with a significand from 1 up to 2.
template <class E>
struct Scientific {
  E significand, exponent;
};

/// Of the magnitude of a normal number.
template <class E>
Scientific<E> parts_of_normal(E x) {
  const Fields fields = fields_of(x);
  const E significand = with_top_word(x, (top_word(x) & (fields.unit() - 1)) | (fields.bias * fields.unit()));
  return {significand, exponent_field(x) - fields.bias};
}

/// The power of two from which neighbouring numbers differ by 1. Above it, the fraction's bits count units.
template <class E>
E counting_base(E like) {
  return like.like(static_cast<double>(uint64_t{1} << fields_of(like).fraction_bits));
}

/// Of the magnitude of a finite number that is not zero.
template <class E>
Scientific<E> parts_of(E x) {
  const Fields fields = fields_of(x);
  const E base = counting_base(x);
  const E is_subnormal = equal(exponent_field(x), 0);
  const E steps = with_top_word(x, (top_word(x) & INT32_MAX) | top_word(base)) - base;
  const Scientific<E> parts = parts_of_normal(choose(is_subnormal, steps, x));
  const int least_exponent = 1 - fields.bias - fields.fraction_bits;
  return {parts.significand, choose(is_subnormal, parts.exponent + least_exponent, parts.exponent)};
}

/// x * 2^k for a positive normal x and an int k of up to 20 bits. The result may be subnormal, zero or infinite.
template <class E>
E scaled(E x, E k) {
  const Fields fields = fields_of(x);
  const E fraction = top_word(x) & (fields.unit() - 1);
  const auto with_exponent = [&](E field) { return with_top_word(x, fraction | (field << fields.top_fraction_bits)); };
  const E field = exponent_field(x) + k;
  // Adding the base rounds a count of the least subnormals to a whole number, which is then the result's bits.
  const E base = counting_base(x);
  const E counted = with_exponent(extended(GLSLstd450SClamp, field, -60, 0) + (fields.bias + fields.fraction_bits - 1));
  const E rounded = counted + base;
  const E subnormal = with_top_word(rounded, top_word(rounded) - top_word(base));
  return choose(field >= fields.special_exponent(), x.like(infinity),
                choose(field > 0, with_exponent(field), subnormal));
}

/// The sum of coefficient(i) * x^i for i below `count`.
template <class E, class Coefficient>
E polynomial(E x, int count, Coefficient coefficient) {
  E sum = x.like(coefficient(count - 1));
  for (int i = count - 2; i >= 0; --i) sum = (sum * x) + coefficient(i);
  return sum;
}

constexpr double factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }

}  // namespace spvdsl::detail::ir::math
