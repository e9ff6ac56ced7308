// The values that an integer may have: a run of consecutive bit patterns, which may wrap round from the largest to
// zero. SPIR-V's integers have no sign of their own, and such a run serves for the signed and the unsigned reading
// alike. Each operation gives an interval that holds every result. Where a result may be undefined, it holds every
// value.
#pragma once

#include <compare>
#include <cstdint>

#include "spvdsl/config.hpp"

namespace spvdsl::detail::analysis {

enum class Order : uint8_t { equal, not_equal, less, less_equal, greater, greater_equal };

/// The order with its two sides exchanged, and the order that holds where this one does not.
SPVDSL_INLINE Order mirrored(Order order);
SPVDSL_INLINE Order negated(Order order);

class Interval {
 public:
  /// Holds nothing, as for a value in code that never runs. A bool has one bit.
  explicit Interval(unsigned bits) : bits_(static_cast<uint8_t>(bits)) {}
  Interval() = default;
  static Interval all(unsigned bits) { return starting_at(bits, 0, UINT64_MAX); }
  static Interval exactly(unsigned bits, uint64_t value) { return starting_at(bits, value, 0); }
  /// Counts up from `first` to `last`, wrapping if it must. So both may be negative numbers.
  SPVDSL_INLINE static Interval between(unsigned bits, uint64_t first, uint64_t last);

  unsigned bits() const { return bits_; }
  bool is_empty() const { return is_empty_; }
  bool is_exact() const { return !is_empty_ && span_ == 0; }
  bool is_all() const { return span_ == mask(); }
  /// How many of the lowest bits are always zero.
  unsigned zeros() const { return zeros_; }
  SPVDSL_INLINE bool contains(uint64_t value) const;

  // These four need an interval that is not empty.
  uint64_t unsigned_min() const { return least(0); }
  uint64_t unsigned_max() const { return greatest(0); }
  int64_t signed_min() const { return as_signed(least(sign_bit())); }
  int64_t signed_max() const { return as_signed(greatest(sign_bit())); }

  /// What is in either, and what is in both.
  SPVDSL_INLINE Interval join(const Interval& other) const;
  SPVDSL_INLINE Interval meet(const Interval& other) const;
  /// Like join, but an end that moves goes on to the next limit of a type. So a loop's values settle in a few steps.
  SPVDSL_INLINE Interval widen(const Interval& other) const;
  /// The part that stands in this order to some value of `other`.
  SPVDSL_INLINE Interval where(Order order, bool is_signed, const Interval& other) const;

  // Arithmetic takes intervals that are not empty, and wraps as the device's does.
  SPVDSL_INLINE Interval plus(const Interval& other) const;
  SPVDSL_INLINE Interval negative() const;
  SPVDSL_INLINE Interval times(const Interval& other) const;
  SPVDSL_INLINE Interval divided_by(const Interval& other, bool is_signed) const;
  SPVDSL_INLINE Interval remainder(const Interval& other, bool is_signed) const;
  SPVDSL_INLINE Interval shifted_left(const Interval& count) const;
  SPVDSL_INLINE Interval shifted_right(const Interval& count, bool is_signed) const;
  SPVDSL_INLINE Interval bit_and(const Interval& other) const;
  SPVDSL_INLINE Interval bit_or(const Interval& other) const;
  SPVDSL_INLINE Interval bit_xor(const Interval& other) const;
  Interval complement() const { return negative().plus(exactly(bits_, UINT64_MAX)); }
  SPVDSL_INLINE Interval resized(unsigned bits, bool is_signed) const;
  SPVDSL_INLINE Interval smaller(const Interval& other, bool is_signed) const;
  SPVDSL_INLINE Interval larger(const Interval& other, bool is_signed) const;

  /// An order for sorting, with no meaning.
  friend auto operator<=>(const Interval&, const Interval&) = default;

 private:
  SPVDSL_INLINE static Interval starting_at(unsigned bits, uint64_t first, uint64_t span);
  /// Only the multiples of 2 to the power `zeros`.
  SPVDSL_INLINE Interval aligned(unsigned zeros) const;
  SPVDSL_INLINE bool covers(const Interval& other) const;

  uint64_t mask() const { return UINT64_MAX >> (64U - bits_); }
  uint64_t sign_bit() const { return uint64_t{1} << (bits_ - 1U); }
  uint64_t last() const { return (first_ + span_) & mask(); }
  bool reaches(uint64_t value) const { return ((value - first_) & mask()) <= span_; }
  int64_t as_signed(uint64_t value) const { return static_cast<int64_t>((value ^ sign_bit()) - sign_bit()); }

  // A reading is named by its smallest bit pattern, its origin: zero if unsigned, and the sign bit if signed.
  uint64_t origin(bool is_signed) const { return is_signed ? sign_bit() : 0; }
  bool wraps(uint64_t origin) const { return span_ > mask() - (first_ ^ origin); }
  uint64_t least(uint64_t origin) const { return wraps(origin) ? origin : first_; }
  uint64_t greatest(uint64_t origin) const { return wraps(origin) ? mask() ^ origin : last(); }

  uint64_t first_ = 0;
  /// How far the last value is beyond the first.
  uint64_t span_ = 0;
  uint8_t bits_ = 32;
  uint8_t zeros_ = 0;
  bool is_empty_ = true;
};

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/interval.ipp"
#endif
