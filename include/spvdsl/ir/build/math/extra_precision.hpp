// Recorded arithmetic on sums of two doubles, good to about 75 bits.
//
// Vulkan lets a driver fuse any multiply with an add, and lets fma round twice, so the rounding error of a product
// cannot be recovered. Here each product whose error would matter is exact, since its factors have 26 bits each.
#pragma once

#include "spvdsl/ir/build/math/float_parts.hpp"

namespace spvdsl::detail::ir::math {

/// Stands for high + low, where `low` is much the smaller.
template <class E>
struct Sum {
  E high, low;
};

template <class E>
E leading_26_bits(E x) {
  return with_word(x, 0, words_of(x)[0U] & -(1 << 27));
}

/// The results of split(), add() and multiply() have a high part of 26 bits, as the operands of the last two must.
template <class E>
Sum<E> split(E x) {
  const E high = leading_26_bits(x);
  return {high, x - high};
}

template <class E>
Sum<E> split(Sum<E> x) {
  const E high = leading_26_bits(x.high + x.low);
  return {high, (x.high - high) + x.low};
}

/// `a` is zero, or at least one and a half times as large as `b`.
template <class E>
Sum<E> add(Sum<E> a, Sum<E> b) {
  const E lows = a.low + b.low;
  const E high = leading_26_bits(a.high + b.high + lows);
  return {high, ((a.high - high) + b.high) + lows};
}

template <class E>
Sum<E> multiply(Sum<E> a, Sum<E> b) {
  const E cross = a.high * b.low;
  const E low = cross + (a.low * (b.high + b.low));
  return split(Sum<E>{a.high * b.high, low});
}

/// Knuth's two-sum: the high part takes the addend, and the low part what that addition loses.
template <class E>
Sum<E> accumulate(Sum<E> total, E addend) {
  const E high = total.high + addend;
  const E from_addend = high - total.high;
  const E lost_of_total = total.high - (high - from_addend);
  return {high, total.low + (lost_of_total + (addend - from_addend))};
}

/// Within little more than half a unit in the last place, even if the device's division is not. `b` is normal, and the
/// quotient finite.
template <class E>
E quotient(E a, E b) {
  const E guess = leading_26_bits(a / b);
  const Sum<E> divisor = split(b);
  const E rest = a - (guess * divisor.high);
  return guess + ((rest - (guess * divisor.low)) / b);
}

}  // namespace spvdsl::detail::ir::math
