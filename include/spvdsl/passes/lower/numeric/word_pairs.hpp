// Recorded arithmetic on a 64-bit integer that is held in two uints. It wraps, and the caller says where a sign counts.
#pragma once

#include "spvdsl/passes/lower/numeric/rounding.hpp"

namespace spvdsl::detail::passes {

struct WordPair {
  Expr low, high;

  /// From a uvec2.
  static WordPair of(Expr words) { return {words[0U], words[1U]}; }
  /// From a narrower integer.
  static WordPair widening(Expr x, bool is_signed) {
    const Expr word = x.to(x.module().integer(x.type().bits, is_signed)).to(is_signed ? ir::int_type : ir::uint_type);
    const Expr low = word.to(ir::uint_type);
    return {low, is_signed ? (word >> 31).to(ir::uint_type) : low.like(0)};
  }

  Expr joined() const {
    return gather(low.builder(), 2, [&](uint32_t i) { return i == 0 ? low : high; });
  }
  WordPair like(uint64_t number) const { return {low.like(number), low.like(number >> 32U)}; }
  Expr is_negative() const { return high.as(ir::int_type) < 0; }
  Expr is_zero() const { return equal(low | high, 0); }
  /// Of a constant.
  std::optional<uint64_t> known() const {
    if (!low.known() || !high.known()) return std::nullopt;
    return static_cast<uint64_t>(*low.known()) | (static_cast<uint64_t>(*high.known()) << 32U);
  }
};

inline WordPair choose(Expr condition, WordPair x, WordPair y) {
  return {choose(condition, x.low, y.low), choose(condition, x.high, y.high)};
}

inline WordPair operator+(WordPair x, WordPair y) {
  const Expr low = x.low + y.low;
  const Expr carry = (low < x.low).to(ir::uint_type);
  return {low, x.high + y.high + carry};
}

inline WordPair operator-(WordPair x, WordPair y) {
  const Expr borrow = (x.low < y.low).to(ir::uint_type);
  return {x.low - y.low, x.high - y.high - borrow};
}

inline WordPair operator-(WordPair x) { return x.like(0) - x; }

inline WordPair operator*(WordPair x, WordPair y) {
  if (x.known() && y.known()) return x.like(*x.known() * *y.known());
  const TypeId both = x.low.module().structure({.members = {{ir::uint_type}, {ir::uint_type}}});
  const Expr lows = x.low.with(x.low.builder().emit(spv::OpUMulExtended, both, {x.low.id(), y.low.id()}));
  const Expr high = lows[1U] + (x.low * y.high);
  return {lows[0U], high + (x.high * y.low)};
}

inline Expr equal(WordPair x, WordPair y) {
  const Expr lows = equal(x.low, y.low);
  return lows & equal(x.high, y.high);
}

inline Expr is_less(WordPair x, WordPair y, bool is_signed) {
  const TypeId top = is_signed ? ir::int_type : ir::uint_type;
  const Expr left = x.high.as(top);
  const Expr by_high = left < y.high.as(top);
  const Expr by_low = x.low < y.low;
  return choose(equal(x.high, y.high), by_low, by_high);
}

inline WordPair magnitude_of(WordPair x) {
  const WordPair negated = -x;
  return choose(x.is_negative(), negated, x);
}

// A count is a uint below 64. No word is shifted by 32 or more, which would be undefined.
inline WordPair shifted_left(WordPair x, Expr count) {
  const Expr within = count & 31;
  const Expr low = x.low << within;
  const Expr crossing = (x.low >> 1) >> (within ^ 31);
  const WordPair under_32{low, (x.high << within) | crossing};
  return choose(count < 32, under_32, {low.like(0), low});
}

inline WordPair shifted_right(WordPair x, Expr count, bool is_signed) {
  const Expr within = count & 31;
  const Expr top = x.high.as(is_signed ? ir::int_type : ir::uint_type);
  const Expr high = (top >> within).as(ir::uint_type);
  const Expr crossing = (x.high << 1) << (within ^ 31);
  const WordPair under_32{(x.low >> within) | crossing, high};
  const WordPair from_32{high, is_signed ? (top >> 31).as(ir::uint_type) : high.like(0)};
  return choose(count < 32, under_32, from_32);
}

/// How many bits an unsigned number takes, as an int.
inline Expr bit_width_of(WordPair x) {
  const Expr is_small = equal(x.high, 0);
  const Expr top = extended(GLSLstd450FindUMsb, choose(is_small, x.low, x.high)).as(ir::int_type);
  return top + choose(is_small, top.like(1), top.like(33));
}

/// The body of a function that divides unsigned numbers. It returns a uvec4: the quotient, then the remainder.
inline void record_long_division(WordPair dividend, WordPair divisor) {
  ir::Builder& b = dividend.low.builder();
  const auto give = [&](Expr quotient, Expr remainder) {
    b.return_(b.construct(b.module.vector(ir::uint_type, 4), {quotient, remainder}));
  };
  const WordPair zero = dividend.like(0);
  when(equal(dividend.high | divisor.high, 0), [&] {
    const Expr quotient = dividend.low / divisor.low;
    const WordPair remainder{dividend.low - (quotient * divisor.low), zero.high};
    const Expr whole = WordPair{quotient, zero.high}.joined();
    give(whole, remainder.joined());
  });
  const Expr width = bit_width_of(dividend);
  const Expr gap = extended(GLSLstd450SClamp, width - bit_width_of(divisor), 0, 63).as(ir::uint_type);
  const Expr quotient = spill(zero.joined());
  const Expr remainder = spill(dividend.joined());
  repeat(gap + 1, false, [&](Expr step) {
    const WordPair rest = WordPair::of(remainder.load());
    const WordPair part = shifted_left(divisor, gap - step);
    const Expr fits = ~is_less(rest, part, false);
    remainder.store(choose(fits, rest - part, rest).joined());
    const WordPair doubled = shifted_left(WordPair::of(quotient.load()), gap.like(1));
    quotient.store(WordPair{doubled.low | fits.to(ir::uint_type), doubled.high}.joined());
  });
  const Expr whole = quotient.load();
  give(whole, remainder.load());
}

/// An unsigned number as a float. Its leading `digits` are kept, and the last of them is set if any was dropped: 26
/// leave the conversion to round as it would the whole, and 24 round to odd.
inline Expr float_of_pair(WordPair x, int digits) {
  const Expr dropped = extended(GLSLstd450SMax, bit_width_of(x) - digits, 0).as(ir::uint_type);
  const WordPair kept = shifted_right(x, dropped, false);
  const Expr is_inexact = ~equal(shifted_left(kept, dropped), x);
  const Expr scale = ((dropped + binary32::bias) << binary32::mantissa_bits).as(ir::float_type);
  return (kept.low | is_inexact.to(ir::uint_type)).as(ir::int_type).to(ir::float_type) * scale;
}

/// The whole part of a float or double that is not negative. Each step is exact.
inline WordPair pair_of_real(Expr real) {
  const Expr high = extended(GLSLstd450Trunc, real * 0x1p-32);
  return {(real - (high * 0x1p32)).to(ir::uint_type), high.to(ir::uint_type)};
}

}  // namespace spvdsl::detail::passes
