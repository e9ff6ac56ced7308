// Exponentials, logarithms, powers and hyperbolic functions, as recorded code. expm1 and log1p take floats and doubles,
// and the rest doubles. None calls the device's exp or log, whose bounds are far too loose near 0 and 1.
//
// Each takes a power of two out of its argument, and sums a Taylor series of what is left.
#pragma once

#include <numbers>

#include "spvdsl/ir/build/math/extra_precision.hpp"

namespace spvdsl::detail::ir::math {

/// The high part is short enough that its product with any exponent is exact.
template <class E>
Sum<E> log_of_two(E like) {
  if (is_double(like)) return {like.like(0x1.62e42f8p-1), like.like(0x1.be8e7bcd5e4f2p-27)};
  return {like.like(0x1.62ep-1), like.like(0x1.0bfbe8p-15)};
}

/// An exponential, as 2^exponent * (1 + linear + rest). `linear` is exact, and at most log(2) / 2 in size.
template <class E>
struct Growth {
  E exponent, linear, rest;
};

template <class E>
Growth<E> growth_of_remainder(E whole, Sum<E> remainder) {
  const E r = remainder.high + remainder.low;
  const E series = polynomial(r, is_double(r) ? 12 : 6, [](int i) { return 1 / factorial(i + 2); });
  return {whole.to(int_type), remainder.high, remainder.low + (r * r * series)};
}

template <class E>
Growth<E> growth_of(E x, E low) {
  const Sum<E> ln2 = log_of_two(x);
  const E whole = extended(GLSLstd450RoundEven, x * std::numbers::log2e);
  const E high = x - (whole * ln2.high);
  return growth_of_remainder(whole, Sum<E>{high, low - (whole * ln2.low)});
}

/// The exponential, times 2^shift.
template <class E>
E value_of(Growth<E> growth, int shift = 0) {
  const E leading = growth.linear + 1;
  const E lost = growth.linear - (leading - 1);
  return scaled(leading + (lost + growth.rest), growth.exponent + shift);
}

/// Beyond this, the exponential of a double is zero or infinite.
inline constexpr double exponential_reach = 760;

template <class E>
E exp(E x, int shift = 0) {
  const E bounded = extended(GLSLstd450NClamp, x, -exponential_reach, exponential_reach);
  return choose(is_nan(x), x, value_of(growth_of(bounded, x.like(0)), shift));
}

template <class E>
E exp2(E x) {
  const E bounded = extended(GLSLstd450NClamp, x, -1100, 1100);
  const E whole = extended(GLSLstd450RoundEven, bounded);
  return choose(is_nan(x), x, value_of(growth_of_remainder(whole, multiply(split(bounded - whole), log_of_two(x)))));
}

template <class E>
E expm1(E x) {
  const E bounded = is_double(x) ? extended(GLSLstd450NClamp, x, -40, 710) : extended(GLSLstd450NClamp, x, -18, 89);
  const Growth<E> growth = growth_of(bounded, x.like(0));
  // It works on half the result, since the whole power of two may overflow where the result does not.
  const E scale = power_of_two(x, growth.exponent - 1);
  const E leading = (scale - 0.5) + (scale * growth.linear);
  return or_itself(x, (leading + (scale * growth.rest)) * 2);
}

/// A number, as 2^exponent * (1 + excess), where 1 + excess lies between the roots of a half and of two.
template <class E>
struct NearOne {
  E exponent, excess;
};

template <class E>
NearOne<E> near_one(Scientific<E> x) {
  const E is_large = x.significand > std::numbers::sqrt2;
  const E exponent = choose(is_large, x.exponent + 1, x.exponent).to(x.significand.type_id());
  return {exponent, choose(is_large, x.significand * 0.5, x.significand) - 1};
}

/// With s = f / (2 + f), log(1 + f) is 2s + 2s^3/3 + 2s^5/5..., and 2s is f - s f. So the first term is exact, and the
/// error of the division counts for little. `correction` is a small addend.
template <class E>
E logarithm_of(NearOne<E> x, E correction) {
  const Sum<E> ln2 = log_of_two(correction);
  const E f = x.excess;
  const E s = f / (f + 2);
  const E square = s * s;
  const E series = square * polynomial(square, is_double(f) ? 10 : 4, [](int i) { return 2.0 / ((2 * i) + 3); });
  const E minor_terms = correction + (x.exponent * ln2.low);
  const E rest = f + (minor_terms - (s * (f - series)));
  return rest + (x.exponent * ln2.high);
}

/// The same series to about 64 bits, which pow needs: it multiplies the logarithm's error by up to 745.
template <class E>
Sum<E> precise_logarithm_of(NearOne<E> x) {
  const E f = x.excess;
  const E guess = leading_26_bits(f / (f + 2));
  const Sum<E> parts = split(f);
  const E rest = (f - (guess * 2)) - (guess * parts.high);
  const Sum<E> s{guess, (rest - (guess * parts.low)) / (f + 2)};
  const Sum<E> square = multiply(s, s);
  const E z = square.high + square.low;
  const E series = z * polynomial(z, 11, [](int i) { return 2.0 / ((2 * i) + 5); });
  const Sum<E> factor = add(Sum<E>{f.like(0x1.555555p-1), f.like(0x1.5555555555555p-27)}, Sum<E>{series, f.like(0)});
  const Sum<E> higher_terms = multiply(multiply(square, s), factor);
  const Sum<E> of_excess = add(Sum<E>{s.high * 2, s.low * 2}, higher_terms);
  const Sum<E> ln2 = log_of_two(f);
  return add(Sum<E>{x.exponent * ln2.high, x.exponent * ln2.low}, of_excess);
}

/// Gives a logarithm its values outside the positive finite numbers.
template <class E>
E as_logarithm(E x, E result) {
  result = choose(is_infinite(x) | is_nan(x), x, result);
  return choose(is_zero(x), x.like(-infinity), choose(has_sign(x), x.like(not_a_number), result));
}

template <class E>
E log(E x) {
  return as_logarithm(x, logarithm_of(near_one(parts_of(x)), x.like(0)));
}

template <class E>
E log2(E x) {
  const Sum<E> log2e{x.like(0x1.715476p+0), x.like(0x1.4ae0bf85ddf44p-26)};
  const Sum<E> result = multiply(precise_logarithm_of(near_one(parts_of(x))), log2e);
  return as_logarithm(x, result.high + result.low);
}

template <class E>
E log1p(E x) {
  const E sum = x + 1;
  NearOne<E> parts = near_one(parts_of_normal(sum));
  // Near zero, x is the excess. Elsewhere, what the sum lost moves the result by the logarithm's slope.
  const E is_near_zero = equal(parts.exponent, 0);
  const E is_huge = sum > 0x1p60;
  parts.excess = choose(is_near_zero, x, parts.excess);
  const E correction = choose(is_near_zero | is_huge, x.like(0), (x - (sum - 1)) / sum);
  return or_itself(x, as_logarithm(sum, logarithm_of(parts, correction)));
}

template <class E>
E pow(E x, E y) {
  // Only 1 has a logarithm below 2^-54, so a larger power makes no difference.
  const E bounded = extended(GLSLstd450NClamp, y, -0x1p70, 0x1p70);
  const Sum<E> logarithm = precise_logarithm_of(near_one(parts_of(x)));
  const Sum<E> product = multiply(logarithm, split(bounded));
  const E high = extended(GLSLstd450NClamp, product.high, -exponential_reach, exponential_reach);
  E result = value_of(growth_of(high, extended(GLSLstd450NClamp, product.low, -0x1p-10, 0x1p-10)));
  const E limit = choose(equal(is_zero(x), has_sign(y)), x.like(infinity), x.like(0));
  result = choose(is_zero(x) | is_infinite(x), limit, result);

  // Adding the base rounds a smaller number to a whole one, and puts its units in the lowest bit.
  const E size = magnitude(bounded);
  const E base = choose(size < counting_base(y), counting_base(y), y.like(0));
  const E counted = size + base;
  const E is_whole = (size >= 1) & equal(counted - base, size);
  const E is_odd = is_whole & (size < 0x1p53) & equal(words_of(counted)[0U] & 1, 1);
  result = negated_if(is_odd & has_sign(x), result);
  const E is_complex = has_sign(x) & ~is_whole & ~is_zero(x) & ~is_infinite(x);
  result = choose(is_complex | is_nan(x) | is_nan(y), x.like(not_a_number), result);
  return choose(is_zero(y) | (equal(x, 1) & ~is_nan(x)), x.like(1), result);
}

template <class E>
E sinh(E x) {
  const E size = magnitude(x);
  const E grown = expm1(extended(GLSLstd450NMin, size, 20));
  const E near_zero = (grown + quotient(grown, grown + 1)) * 0.5;
  return or_itself(x, negated_if(has_sign(x), choose(size < 20, near_zero, exp(size, -1))));
}

template <class E>
E cosh(E x) {
  const E rising = exp(magnitude(x), -1);
  return choose(is_nan(x), x, rising + (x.like(0.25) / extended(GLSLstd450NMin, rising, 0x1p60)));
}

template <class E>
E tanh(E x) {
  const E grown = expm1(extended(GLSLstd450NMin, magnitude(x), 20) * 2);
  return or_itself(x, negated_if(has_sign(x), quotient(grown, grown + 2)));
}

/// log1p(excess), or log(2 size) where the square in `excess` might overflow.
template <class E>
E inverse_hyperbolic(E size, E excess) {
  const E is_huge = size > 0x1p60;
  const E result = log1p(choose(is_huge, size, excess));
  return choose(is_huge, result + std::numbers::ln2, result);
}

template <class E>
E asinh(E x) {
  const E size = magnitude(x);
  const E square = size * size;
  const E excess = size + (square / (extended(GLSLstd450Sqrt, square + 1) + 1));
  return or_itself(x, negated_if(has_sign(x), inverse_hyperbolic(size, excess)));
}

template <class E>
E acosh(E x) {
  const E above_one = x - 1;
  const E result = inverse_hyperbolic(x, above_one + extended(GLSLstd450Sqrt, above_one * (x + 1)));
  return choose((x < 1) | is_nan(x), x.like(not_a_number), result);
}

template <class E>
E atanh(E x) {
  const E size = magnitude(x);
  const E inside = log1p(quotient(size * 2, x.like(1) - size)) * 0.5;
  const E result = choose(size < 1, inside, choose(size > 1, x.like(not_a_number), x.like(infinity)));
  return or_itself(x, negated_if(has_sign(x), result));
}

}  // namespace spvdsl::detail::ir::math
