#include "spvdsl/analysis/interval.hpp"

#include <algorithm>
#include <bit>

namespace spvdsl::detail::analysis {

constexpr uint64_t saturating_sum(uint64_t a, uint64_t b) { return a > UINT64_MAX - b ? UINT64_MAX : a + b; }
constexpr uint64_t saturating_product(uint64_t a, uint64_t b) {
  return b != 0 && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}
constexpr uint64_t low_ones(unsigned count) { return count == 0 ? 0 : UINT64_MAX >> (64U - count); }
constexpr uint64_t filled_below(uint64_t value) { return low_ones(static_cast<unsigned>(std::bit_width(value))); }

SPVDSL_INLINE Order mirrored(Order order) {
  using enum Order;
  constexpr Order results[] = {equal, not_equal, greater, greater_equal, less, less_equal};
  return results[static_cast<unsigned>(order)];
}

SPVDSL_INLINE Order negated(Order order) {
  using enum Order;
  constexpr Order results[] = {not_equal, equal, greater_equal, greater, less_equal, less};
  return results[static_cast<unsigned>(order)];
}

SPVDSL_INLINE Interval Interval::starting_at(unsigned bits, uint64_t first, uint64_t span) {
  Interval made(bits);
  made.is_empty_ = false;
  made.span_ = (std::min)(span, made.mask());
  made.first_ = made.is_all() ? 0 : first & made.mask();
  if (span == 0) made.zeros_ = static_cast<uint8_t>((std::min<unsigned>)(bits, std::countr_zero(made.first_)));
  return made;
}

SPVDSL_INLINE Interval Interval::between(unsigned bits, uint64_t first, uint64_t last) {
  return starting_at(bits, first, (last - first) & low_ones(bits));
}

SPVDSL_INLINE Interval Interval::aligned(unsigned zeros) const {
  zeros = (std::min<unsigned>)(zeros, bits_);
  if (is_empty_ || zeros <= zeros_) return *this;
  const uint64_t to_multiple = (0 - first_) & low_ones(zeros);
  if (to_multiple > span_) return Interval(bits_);
  Interval made = starting_at(bits_, first_ + to_multiple, (span_ - to_multiple) & ~low_ones(zeros));
  made.zeros_ = (std::max)(made.zeros_, static_cast<uint8_t>(zeros));
  return made;
}

SPVDSL_INLINE bool Interval::contains(uint64_t value) const {
  return !is_empty_ && reaches(value) && (value & low_ones(zeros_)) == 0;
}

SPVDSL_INLINE bool Interval::covers(const Interval& other) const {
  return is_all() || (reaches(other.first_) && other.span_ <= span_ - ((other.first_ - first_) & mask()));
}

SPVDSL_INLINE Interval Interval::join(const Interval& other) const {
  if (is_empty_ || other.is_empty_) return is_empty_ ? other : *this;
  Interval best = all(bits_);
  for (const uint64_t from : {first_, other.first_}) {
    for (const uint64_t to : {last(), other.last()}) {
      const Interval candidate = between(bits_, from, to);
      if (candidate.span_ < best.span_ && candidate.covers(*this) && candidate.covers(other)) best = candidate;
    }
  }
  return best.aligned((std::min)(zeros_, other.zeros_));
}

SPVDSL_INLINE Interval Interval::meet(const Interval& other) const {
  if (is_empty_ || other.is_empty_) return Interval(bits_);
  const bool has_their_first = reaches(other.first_), has_our_first = other.reaches(first_);
  Interval both(bits_);
  // Two runs can overlap at both ends. The shorter then holds both pieces.
  if (covers(other) || other.covers(*this) || (has_their_first && has_our_first)) {
    both = span_ <= other.span_ ? *this : other;
  } else if (has_their_first) {
    both = between(bits_, other.first_, last());
  } else if (has_our_first) {
    both = between(bits_, first_, other.last());
  }
  return both.aligned((std::max)(zeros_, other.zeros_));
}

SPVDSL_INLINE Interval Interval::widen(const Interval& other) const {
  const Interval both = join(other);
  if (is_empty_ || both.is_all()) return both;
  // The limits are zero and the sign bit, which lie half of all values apart.
  const uint64_t below = both.first_ == first_ ? 0 : both.first_ & (sign_bit() - 1);
  const uint64_t above = both.last() == last() ? 0 : ~both.last() & (sign_bit() - 1);
  return starting_at(bits_, both.first_ - below, saturating_sum(both.span_, below + above)).aligned(both.zeros_);
}

SPVDSL_INLINE Interval Interval::where(Order order, bool is_signed, const Interval& other) const {
  if (is_empty_ || other.is_empty_) return Interval(bits_);
  if (order == Order::equal) return meet(other);
  if (order == Order::not_equal)
    return other.is_exact() ? meet(between(bits_, other.first_ + 1, other.first_ - 1)) : *this;
  const uint64_t bottom = origin(is_signed), top = bottom ^ mask();
  const uint64_t gap = order == Order::less || order == Order::greater ? 1 : 0;
  if (order == Order::less || order == Order::less_equal) {
    const uint64_t limit = other.greatest(bottom);
    return gap != 0 && limit == bottom ? Interval(bits_) : meet(between(bits_, bottom, limit - gap));
  }
  const uint64_t limit = other.least(bottom);
  return gap != 0 && limit == top ? Interval(bits_) : meet(between(bits_, limit + gap, top));
}

SPVDSL_INLINE Interval Interval::plus(const Interval& other) const {
  return starting_at(bits_, first_ + other.first_, saturating_sum(span_, other.span_))
      .aligned((std::min)(zeros_, other.zeros_));
}

SPVDSL_INLINE Interval Interval::negative() const { return starting_at(bits_, 0 - last(), span_).aligned(zeros_); }

// (a + x)(b + y) = ab + ay + bx + xy, where a and b are the first values, read as signed, and x and y run from zero.
SPVDSL_INLINE Interval Interval::times(const Interval& other) const {
  uint64_t first = first_ * other.first_, span = saturating_product(span_, other.span_);
  const auto add_term = [&](int64_t factor, uint64_t steps) {
    const auto pattern = static_cast<uint64_t>(factor);
    if (factor < 0) first += pattern * steps;
    span = saturating_sum(span, saturating_product(factor < 0 ? 0 - pattern : pattern, steps));
  };
  add_term(as_signed(first_), other.span_);
  add_term(as_signed(other.first_), span_);
  return starting_at(bits_, first, span).aligned(zeros_ + other.zeros_);
}

SPVDSL_INLINE Interval Interval::divided_by(const Interval& other, bool is_signed) const {
  if (is_signed ? other.signed_min() <= 0 : other.unsigned_min() == 0) return all(bits_);
  if (other.is_exact() && std::has_single_bit(other.first_) && (!is_signed || signed_min() >= 0))
    return shifted_right(exactly(bits_, other.zeros_), false);
  if (!is_signed) return between(bits_, unsigned_min() / other.unsigned_max(), unsigned_max() / other.unsigned_min());
  const int64_t low = signed_min() / (signed_min() < 0 ? other.signed_min() : other.signed_max());
  const int64_t high = signed_max() / (signed_max() < 0 ? other.signed_max() : other.signed_min());
  return between(bits_, static_cast<uint64_t>(low), static_cast<uint64_t>(high));
}

// Vulkan leaves a remainder undefined if either operand is negative.
SPVDSL_INLINE Interval Interval::remainder(const Interval& other, bool is_signed) const {
  if (other.unsigned_min() == 0 || (is_signed && (signed_min() < 0 || other.signed_min() < 0))) return all(bits_);
  if (unsigned_max() < other.unsigned_min()) return *this;
  if (is_exact() && other.is_exact()) return exactly(bits_, first_ % other.first_);
  return between(bits_, 0, (std::min)(unsigned_max(), other.unsigned_max() - 1))
      .aligned((std::min)(zeros_, other.zeros_));
}

SPVDSL_INLINE Interval Interval::shifted_left(const Interval& count) const {
  if (count.unsigned_max() >= bits_) return all(bits_);
  Interval result(bits_);
  for (uint64_t by = count.unsigned_min(); by <= count.unsigned_max(); ++by)
    result = result.join(times(exactly(bits_, uint64_t{1} << by)));
  return result;
}

SPVDSL_INLINE Interval Interval::shifted_right(const Interval& count, bool is_signed) const {
  const uint64_t fewest = count.unsigned_min(), most = count.unsigned_max();
  if (most >= bits_) return all(bits_);
  const unsigned zeros = zeros_ > most ? zeros_ - static_cast<unsigned>(most) : 0;
  if (!is_signed) return between(bits_, unsigned_min() >> most, unsigned_max() >> fewest).aligned(zeros);
  const int64_t low = signed_min() >> (signed_min() < 0 ? fewest : most);
  const int64_t high = signed_max() >> (signed_max() < 0 ? most : fewest);
  return between(bits_, static_cast<uint64_t>(low), static_cast<uint64_t>(high)).aligned(zeros);
}

SPVDSL_INLINE Interval Interval::bit_and(const Interval& other) const {
  if (is_exact() && other.is_exact()) return exactly(bits_, first_ & other.first_);
  return between(bits_, 0, (std::min)(unsigned_max(), other.unsigned_max())).aligned((std::max)(zeros_, other.zeros_));
}

SPVDSL_INLINE Interval Interval::bit_or(const Interval& other) const {
  if (is_exact() && other.is_exact()) return exactly(bits_, first_ | other.first_);
  const uint64_t high = (std::min)(filled_below(unsigned_max() | other.unsigned_max()),
                                   saturating_sum(unsigned_max(), other.unsigned_max()));
  return between(bits_, (std::max)(unsigned_min(), other.unsigned_min()), high)
      .aligned((std::min)(zeros_, other.zeros_));
}

SPVDSL_INLINE Interval Interval::bit_xor(const Interval& other) const {
  if (is_exact() && other.is_exact()) return exactly(bits_, first_ ^ other.first_);
  return between(bits_, 0, bit_or(other).unsigned_max()).aligned((std::min)(zeros_, other.zeros_));
}

SPVDSL_INLINE Interval Interval::resized(unsigned bits, bool is_signed) const {
  if (bits <= bits_) return starting_at(bits, first_, span_).aligned(zeros_);
  const Interval wide = is_signed
                            ? between(bits, static_cast<uint64_t>(signed_min()), static_cast<uint64_t>(signed_max()))
                            : between(bits, unsigned_min(), unsigned_max());
  return wide.aligned(zeros_);
}

SPVDSL_INLINE Interval Interval::smaller(const Interval& other, bool is_signed) const {
  const uint64_t bottom = origin(is_signed);
  const auto lesser = [&](uint64_t a, uint64_t b) { return (a ^ bottom) < (b ^ bottom) ? a : b; };
  return between(bits_, lesser(least(bottom), other.least(bottom)), lesser(greatest(bottom), other.greatest(bottom)))
      .aligned((std::min)(zeros_, other.zeros_));
}

// Complementing reverses both orders.
SPVDSL_INLINE Interval Interval::larger(const Interval& other, bool is_signed) const {
  return complement().smaller(other.complement(), is_signed).complement().aligned((std::min)(zeros_, other.zeros_));
}

}  // namespace spvdsl::detail::analysis
