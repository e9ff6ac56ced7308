// One pass of a radix sort. The keys are cut into contiguous parts. A first launch counts each part's digits into a
// table, by digit and then by part, so that an exclusive sum of the table says where each part's keys of each digit go.
// A second launch moves them there in their order.
#pragma once

#include "spvdsl/library/internal/tiles.hpp"

namespace spvdsl::detail::library {

inline constexpr uint32_t digit_bits = 8, radix = 1U << digit_bits;

enum class KeyKind : uint32_t { unsigned_integer, signed_integer, floating };

struct RadixForm {
  KeyKind kind;
  uint32_t is_descending;
  /// Without subgroups each invocation is a part, which suits a CPU. With them each workgroup is.
  uint32_t subgroups;
  /// The invocations in a subgroup, or else in the workgroup.
  uint32_t width;
  /// A part's size is a multiple of this. With subgroups it is a multiple of the workgroup's size, and each tile is
  /// sorted in shared memory first, so that neighbouring invocations write neighbouring keys.
  uint32_t tile;

  KernelOptions options() const {
    return subgroups != 0 ? KernelOptions{.subgroups = subgroups} : KernelOptions{.workgroup = {width}};
  }
};

/// Keys are read as words, so that 64-bit ones need nothing of the device. This gives words that order as unsigned
/// numbers do, in which -0 equals 0, and every NaN comes last.
inline UVec2 ordered(const RadixForm& form, UInt low, UInt high, uint32_t infinity) {
  const uint32_t sign = 0x80000000;
  UInt last;
  if (form.kind == KeyKind::signed_integer) high ^= sign;
  if (form.kind == KeyKind::floating) {
    const UInt magnitude = (high & ~sign) | (min)(low, 1);
    const UInt flip = select(high >= sign && magnitude != 0, ~0U, 0U);
    last = select(magnitude > infinity, ~0U, 0U);
    low ^= flip;
    high = (high | sign) ^ flip;
  }
  const UVec2 words(low, high);
  return (form.is_descending != 0 ? ~words : words) | last;
}
inline UInt bits_from(const RadixForm& form, const UInt& key, const UInt& shift) {
  return ordered(form, 0, key, 0x7f800000).y >> shift;
}
inline UInt bits_from(const RadixForm& form, const UVec2& key, const UInt& shift) {
  const UVec2 words = ordered(form, key.x, key.y, 0x7ff00000);
  return select(shift < 32, words.x >> (shift % 32) | words.y << 1 << (31 - shift % 32), words.y >> (shift % 32));
}

using DigitOf = std::function<UInt(const UInt& index)>;
using Move = std::function<void(const UInt& from, const UInt& to)>;

/// Calls `each(digit)` for this invocation's share of the digits.
template <class F>
void for_digits(const F& each) {
  for_(local_invocation_index(), radix, invocation_count(), each);
}

inline void count_by_invocation(const RadixForm& form, const UInt& count, const DigitOf& digit_of,
                                const Span<uint32_t>& table) {
  const UInt part = global_id().x, parts = group_count().x * form.width, own = local_invocation_index() * radix;
  const Range range = share_of(count, part, parts, form.tile);
  const Shared<uint32_t> counts(form.width * radix);
  for_(0U, radix, [&](const UInt& digit) { counts[own + digit] = 0; });
  for_(range.begin, range.end, [&](const UInt& i) { counts[own + digit_of(i)] += 1; });
  for_(0U, radix, [&](const UInt& digit) { table[digit * parts + part] = counts[own + digit]; });
}

inline void move_by_invocation(const RadixForm& form, const UInt& count, const DigitOf& digit_of,
                               const Span<const uint32_t>& table, const Move& move) {
  const UInt part = global_id().x, parts = group_count().x * form.width, own = local_invocation_index() * radix;
  const Range range = share_of(count, part, parts, form.tile);
  const Shared<uint32_t> places(form.width * radix);
  for_(0U, radix, [&](const UInt& digit) { places[own + digit] = table[digit * parts + part]; });
  for_(range.begin, range.end, [&](const UInt& i) {
    UInt& slot = places[own + digit_of(i)];
    const UInt place = slot;
    slot = place + 1;
    move(i, place);
  });
}

inline void count_by_workgroup(const RadixForm& form, const UInt& count, const DigitOf& digit_of,
                               const Span<uint32_t>& table) {
  const Range range = share_of(count, group_id().x, group_count().x, form.tile);
  const Shared<uint32_t> counts(radix);
  for_digits([&](const UInt& digit) { counts[digit] = 0; });
  workgroup_barrier();
  for_(range.begin + local_invocation_index(), range.end, invocation_count(),
       [&](const UInt& i) { atomic_add(counts[digit_of(i)], 1); });
  workgroup_barrier();
  for_digits([&](const UInt& digit) { table[digit * group_count().x + group_id().x] = counts[digit]; });
}

/// The invocations of the subgroup that have a key, and the same digit as this one.
inline UVec4 peers_of(const UInt& digit, const Var<bool>& has_key) {
  UVec4 peers = subgroup_ballot(has_key);
  for (uint32_t bit = 0; bit < digit_bits; ++bit) {
    const UInt is_set = digit >> bit & 1;
    peers &= subgroup_ballot(is_set != 0) ^ (is_set - 1);
  }
  return peers;
}

inline void move_by_workgroup(const RadixForm& form, const UInt& count, const DigitOf& digit_of,
                              const Span<const uint32_t>& table, const Move& move) {
  const uint32_t tile = form.tile, stretch = tile / form.subgroups, invocations = form.subgroups * form.width;
  const uint32_t own_digits = divide_up(radix, invocations);
  const Range range = share_of(count, group_id().x, group_count().x, tile);
  // `ranks` has a row for each subgroup. A key's place in the output is its rank in the tile plus its digit's shift.
  const Shared<uint32_t> ranks(form.subgroups * radix), places(radix), shifts(radix), sorted(tile);
  const UInt row = subgroup_id() * radix;
  const UInt first_digit = (min)(local_invocation_index() * own_digits, radix);
  const auto for_own_digits = [&](const auto& each) {
    for_(first_digit, (min)(first_digit + own_digits, radix), each);
  };
  for_own_digits([&](const UInt& digit) { places[digit] = table[digit * group_count().x + group_id().x]; });

  for_(range.begin, range.end, tile, [&](const UInt& start) {
    const UInt begin = (min)(start + subgroup_id() * stretch, range.end), end = (min)(begin + stretch, range.end);
    for_(local_invocation_index(), form.subgroups * radix, invocations, [&](const UInt& i) { ranks[i] = 0; });
    workgroup_barrier();
    for_(begin + subgroup_invocation_id(), end, form.width,
         [&](const UInt& i) { atomic_add(ranks[row + digit_of(i)], 1); });
    workgroup_barrier();

    UInt own_keys;
    for_own_digits([&](const UInt& digit) {
      for (uint32_t each = 0; each < form.subgroups; ++each) own_keys += ranks[each * radix + digit];
    });
    UInt rank = workgroup_exclusive_add(own_keys).before;
    for_own_digits([&](const UInt& digit) {
      shifts[digit] = places[digit] - rank;
      for (uint32_t each = 0; each < form.subgroups; ++each) {
        const UInt keys = ranks[each * radix + digit];
        ranks[each * radix + digit] = rank;
        rank += keys;
      }
      places[digit] = shifts[digit] + rank;
    });
    workgroup_barrier();

    for_(0U, stretch, form.width, [&](const UInt& offset) {
      const UInt i = begin + offset + subgroup_invocation_id(), digit = digit_of((min)(i, range.end - 1));
      const UVec4 peers = peers_of(digit, i < end);
      const UInt earlier = subgroup_ballot_exclusive_bit_count(peers), first_rank = ranks[row + digit];
      subgroup_barrier();
      if_(i < end, [&] {
        sorted[first_rank + earlier] = i;
        if_(earlier == 0, [&] { ranks[row + digit] = first_rank + subgroup_ballot_bit_count(peers); });
      });
      subgroup_barrier();
    });
    workgroup_barrier();
    for_(local_invocation_index(), (min)(range.end - start, tile), invocations, [&](const UInt& i) {
      const UInt from = sorted[i];
      move(from, shifts[digit_of(from)] + i);
    });
  });
}

}  // namespace spvdsl::detail::library
