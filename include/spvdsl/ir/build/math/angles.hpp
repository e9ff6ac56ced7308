// Trigonometric functions of doubles and their inverses, as recorded code. Each reduces its argument to a short range,
// and sums a Taylor series there.
#pragma once

#include <array>
#include <numbers>

#include "spvdsl/ir/build/builtins.hpp"
#include "spvdsl/ir/build/math/extra_precision.hpp"

namespace spvdsl::detail::ir::math {

/// Their sum is pi / 2 to 152 bits. The first three have 33 bits each.
inline constexpr double quarter_turn[] = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69, 0x1.b839a252049c1p-104};

/// The bits of 2 / pi, of which the first 64 stand before the point.
inline constexpr uint32_t quarters_in_a_radian[] = {
    0,          0,          0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041,
    0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e,
    0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b,
    0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d,
    0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046};

/// An angle, as an int of quarter turns and a remainder of at most half of one. No double but zero has a remainder
/// below 2^-62, so working to 2^-130 leaves it all its bits.
template <class E>
struct Turns {
  E quarters;
  Sum<E> remainder;
};

/// Below 2^20, the products with the first three parts of the quarter turn are exact.
template <class E>
Turns<E> turns_of_small(E size) {
  const E whole = extended(GLSLstd450RoundEven, size * (2 / std::numbers::pi));
  Sum<E> remainder{size - (whole * quarter_turn[0]), whole * -quarter_turn[3]};
  for (const int part : {1, 2}) remainder = accumulate(remainder, whole * -quarter_turn[part]);
  return {whole.to(int_type), remainder};
}

/// The 192 bits of 2 / pi that matter at this exponent, the lowest word first. Higher ones give whole turns.
template <class E>
std::array<E, 6> bits_that_matter(E size) {
  SmallList<Value> words;
  for (const uint32_t word : quarters_in_a_radian) words.push_back(size.module().u32(word));
  const auto count = static_cast<uint32_t>(words.size());
  const E table = size.with(size.builder().construct(size.module().array(uint_type, count), words));
  const E first_bit = exponent_field(size).to(uint_type) - 1013;
  const E first_word = extended(GLSLstd450UMin, first_bit >> 5, count - 7);
  const E shift = first_bit & 31;
  std::array<E, 6> window;
  E higher = table[first_word.id()];
  for (uint32_t i = 0; i < 6; ++i) {
    const E lower = table[(first_word + (i + 1)).id()];
    const E upper_part = higher << shift;
    window[5 - i] = upper_part | ((lower >> 1) >> (shift ^ 31));
    higher = lower;
  }
  return window;
}

/// Multiplies the significand by those bits in integers, which gives quarter turns with 190 bits after the point.
template <class E>
Turns<E> turns_of_large(E size) {
  const std::array<E, 6> window = bits_that_matter(size);
  const E words = words_of(size).to(uint_type);
  const E significand[] = {words[0U], (words[1U] & 0xfffff) | 0x100000};
  std::array<E, 6> product;
  product.fill(words.like(0));
  for (size_t row = 0; row < 2; ++row) {
    E carry = words.like(0);
    for (size_t i = row; i < 6; ++i) {
      const std::array<Value, 2> factors{significand[row], window[i - row]};
      const auto [high, low] = call(size.builder(), find_builtin("umulExtended"), factors).out;
      const E partial = product[i] + size.with(low);
      product[i] = partial + carry;
      const E carried = size.with(high) + (partial < size.with(low)).to(uint_type);
      carry = carried + (product[i] < partial).to(uint_type);
    }
  }
  // Read as signed, the fraction is the distance to the nearest quarter.
  const E leading = (product[5] << 2).as(int_type) >> 2;
  Sum<E> fraction{leading.to(size.type_id()) * 0x1p-30, size.like(0)};
  double weight = 0x1p-62;
  for (size_t i = 4; i > 0; --i, weight *= 0x1p-32)
    fraction = accumulate(fraction, product[i].to(size.type_id()) * weight);
  const Sum<E> quarter{size.like(0x1.921fb5p+0), size.like(0x1.110b4611a6263p-26)};
  return {((product[5] + (1U << 29)) >> 30).as(int_type), multiply(split(fraction), quarter)};
}

/// The sine and cosine of the remainder of a magnitude.
template <class E>
struct Direction {
  E quarters, sine, cosine;
};

template <class E>
Direction<E> direction_of(E x) {
  const E size = magnitude(x);
  const Turns<E> quick = turns_of_small(extended(GLSLstd450NMin, size, 0x1p20));
  const auto variable = [&](E initial) { return x.with(x.builder().variable(initial.type_id(), initial)); };
  const Turns<E> kept{variable(quick.quarters), {variable(quick.remainder.high), variable(quick.remainder.low)}};
  when(size > 0x1p20, [&] {
    const Turns<E> large = turns_of_large(size);
    kept.quarters.store(large.quarters);
    kept.remainder.high.store(large.remainder.high);
    kept.remainder.low.store(large.remainder.low);
  });
  const Sum<E> remainder{kept.remainder.high.load(), kept.remainder.low.load()};
  const E r = remainder.high + remainder.low;
  const E lost = (remainder.high - r) + remainder.low;

  const E z = r * r;
  const E odd_terms = polynomial(z, 8, [](int i) { return (i % 2 == 0 ? -1 : 1) / factorial((2 * i) + 3); });
  const E even_terms = polynomial(z, 7, [](int i) { return (i % 2 == 0 ? 1 : -1) / factorial((2 * i) + 4); });
  const E halved = z * 0.5;
  const E of_lost = lost - (lost * halved);
  const E sine = r + (of_lost + (r * z * odd_terms));
  const E higher_terms = z * z * even_terms;
  const E cosine = x.like(1) - (halved - (higher_terms - (r * lost)));
  return {kept.quarters.load(), sine, cosine};
}

template <class E>
E unless_infinite(E x, E result) {
  return choose(is_infinite(x) | is_nan(x), x.like(not_a_number), result);
}

/// The sine of the angle that lies `ahead` quarter turns on.
template <class E>
E sine_of(Direction<E> direction, int ahead) {
  const E quarters = direction.quarters + ahead;
  const E size = choose(equal(quarters & 1, 0), direction.sine, direction.cosine);
  return negated_if(equal(quarters & 2, 2), size);
}

template <class E>
E sin(E x) {
  const E of_magnitude = sine_of(direction_of(x), 0);
  return or_itself(x, unless_infinite(x, negated_if(has_sign(x), of_magnitude)));
}

template <class E>
E cos(E x) {
  return unless_infinite(x, sine_of(direction_of(x), 1));
}

template <class E>
E tan(E x) {
  const Direction<E> direction = direction_of(x);
  const E sine = sine_of(direction, 0);
  const E of_magnitude = quotient(sine, sine_of(direction, 1));
  return or_itself(x, unless_infinite(x, negated_if(has_sign(x), of_magnitude)));
}

/// Zero and infinity get exponents beyond all others, and so need no cases of their own.
template <class E>
Scientific<E> parts_with_limits(E x) {
  const Scientific<E> parts = parts_of(x);
  const E beyond = choose(is_zero(x), parts.exponent.like(-5000), parts.exponent.like(5000));
  return {parts.significand, choose(is_zero(x) | is_infinite(x), beyond, parts.exponent)};
}

template <class E>
E atan(E y, E x) {
  const Scientific<E> rise = parts_with_limits(y), run = parts_with_limits(x);
  const E gap = choose(is_zero(y), rise.exponent.like(-5000), rise.exponent - run.exponent);
  const E is_steep = (gap > 0) | (equal(gap, 0) & (rise.significand > run.significand));
  const E lesser = choose(is_steep, run.significand, rise.significand);
  const E ratio = quotient(lesser, choose(is_steep, rise.significand, run.significand));
  const E slope = scaled(ratio, choose(is_steep, -gap, gap));

  // Past tan(pi / 8), the angle is measured from the diagonal.
  const E is_diagonal = slope > std::numbers::sqrt2 - 1;
  const E below_one = slope - 1;
  const E t = choose(is_diagonal, quotient(below_one, slope + 1), slope);
  const E z = t * t;
  const E series = polynomial(z, 20, [](int i) { return (i % 2 == 0 ? -1.0 : 1.0) / ((2 * i) + 3); });
  const E offset = negated_if(~equal(is_steep, has_sign(x)), or_itself(t, t + (t * z * series)));
  E quarters = choose(is_diagonal, x.like(0.5), choose(is_steep, x.like(1), x.like(0)));
  quarters = choose(has_sign(x), x.like(2) - quarters, quarters);
  const E rest = offset + (quarters * quarter_turn[1]);
  const E angle = choose(equal(quarters, 0), offset, rest + (quarters * quarter_turn[0]));
  return choose(is_nan(x) | is_nan(y), x.like(not_a_number), negated_if(has_sign(y), angle));
}

template <class E>
E atan(E x) {
  return atan(x, x.like(1));
}

/// The cosine of an angle with this sine; NaN if there is none.
template <class E>
E other_side(E x) {
  const E below_one = x.like(1) - x;
  return choose(magnitude(x) > 1, x.like(not_a_number), extended(GLSLstd450Sqrt, below_one * (x + 1)));
}

template <class E>
E asin(E x) {
  return atan(x, other_side(x));
}

template <class E>
E acos(E x) {
  return atan(other_side(x), x);
}

template <class E>
E radians(E x) {
  return x * (std::numbers::pi / 180);
}

template <class E>
E degrees(E x) {
  return x * (180 / std::numbers::pi);
}

}  // namespace spvdsl::detail::ir::math
