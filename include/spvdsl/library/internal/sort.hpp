// Records the passes of a sort.
#pragma once

#include "spvdsl/library/internal/radix.hpp"
#include "spvdsl/library/internal/scan.hpp"
#include "spvdsl/library/sort_options.hpp"

namespace spvdsl::detail::library {

inline RadixForm radix_form(const Device& device, KeyKind kind, bool is_descending) {
  const Target& target = device.target();
  const bool has_ballots = target.features.has(Feature::subgroup_ballot) && target.full_subgroups;
  // Each invocation's counters take 1 KiB of shared memory. Tiles of 80 keep the parts out of each other's cache sets.
  if (is_cpu(device) || !has_ballots || target.subgroup_size == 0) return {kind, is_descending, 0, 8, 80};
  const DeviceLimits& limits = device.info().limits;
  const uint32_t subgroups = std::bit_floor(std::clamp(limits.workgroup_invocations / target.subgroup_size, 1U, 4U));
  // Beside the counters, the longer tile does not fit in 16 KiB.
  const uint32_t tile = (std::min)(subgroups * target.subgroup_size * 16, limits.shared_bytes > 20'000 ? 2048U : 1024U);
  return {kind, is_descending, subgroups, target.subgroup_size, tile};
}

/// Values are moved as the widest words that fill them, so that any plain type will do.
template <class T, class Word = std::conditional_t<sizeof(T) % 4 == 0, uint32_t,
                                                   std::conditional_t<sizeof(T) % 2 == 0, uint16_t, uint8_t>>>
using Moved = std::conditional_t<sizeof(T) == sizeof(Word), Word, std::array<Word, sizeof(T) / sizeof(Word)>>;

/// Records one pass, by the bits of `mask` above `shift`.
template <class Count, class Key, class... Value>
void record_pass(Stream& stream, const RadixForm& form, const Count& count, uint32_t shift, uint32_t mask,
                 Buffer<uint32_t>& table, std::pair<Buffer<Key>, Buffer<Key>>& keys,
                 std::pair<Buffer<Value>, Buffer<Value>>&... values) {
  const auto make_counter = [](const RadixForm& shape) {
    return Kernel(shape.options(), [&](typename Count::Parameter n, UInt by, UInt bits, Span<const Key> from,
                                       Span<uint32_t> counts) {
      const auto digit_of = [&](const UInt& i) { return bits_from(shape, from[i], by) & bits; };
      (shape.subgroups != 0 ? count_by_workgroup : count_by_invocation)(shape, Count::read(n), digit_of, counts);
    });
  };
  const auto make_mover = [](const RadixForm& shape) {
    return Kernel(shape.options(), [&](typename Count::Parameter n, UInt by, UInt bits, Span<const uint32_t> places,
                                       Span<const Key> from, Span<Key> to, Span<const Value>... from_values,
                                       Span<Value>... to_values) {
      const auto digit_of = [&](const UInt& i) { return bits_from(shape, from[i], by) & bits; };
      const auto move = [&](const UInt& i, const UInt& place) {
        to[place] = from[i];
        ((to_values[place] = from_values[i]), ...);
      };
      (shape.subgroups != 0 ? move_by_workgroup : move_by_invocation)(shape, Count::read(n), digit_of, places, move);
    });
  };
  const Groups grid(table.size() / radix / (form.subgroups != 0 ? 1 : form.width));
  stream.run(kernel_for(make_counter, form), unchecked("sort: count"), grid, count.argument(), shift, mask, keys.first,
             table);
  const uint32_t zero = 0;
  run_scan(stream, "sort: scan", table, table, &zero, std::plus());
  stream.run(kernel_for(make_mover, form), unchecked("sort: move"), grid, count.argument(), shift, mask, table,
             keys.first, keys.second, values.first..., values.second...);
  std::swap(keys.first, keys.second);
  (std::swap(values.first, values.second), ...);
}

template <class Keys, class... Value>
void run_sort(Stream& stream, const char* name, const SortOptions& options, Keys& given, Buffer<Value>&... values) {
  using Key = ElementOf<Keys>;
  using Words = std::conditional_t<sizeof(Key) == 8, uvec2, uint32_t>;
  static_assert(std::is_arithmetic_v<Key> && (sizeof(Key) == 4 || sizeof(Key) == 8),
                "spvdsl: a key is an integer or a float of 32 or 64 bits");
  static_assert(Output<decltype(buffer_of(given))>, "spvdsl: keys are sorted in place, so they cannot be const");
  const Call call(name);
  auto keys = buffer_of(given);
  const uint32_t key_bits = 8 * sizeof(Key), bits = options.bits != 0 ? options.bits : key_bits;
  if (bits > key_bits) call.refuse("the keys have " + std::to_string(key_bits) + " bits, not " + std::to_string(bits));
  if (bits < key_bits && !std::is_unsigned_v<Key>) call.refuse("only unsigned keys can be sorted by fewer bits");
  (call.require_size("the buffer of values", values, keys.size()), ...);
  (call.require_apart(keys, values), ...);
  call.require_device(stream, keys, values...);

  Scratch scratch(stream);
  const uint32_t most = call.count(keys);
  const KeyKind kind = std::is_floating_point_v<Key> ? KeyKind::floating
                       : std::is_signed_v<Key>       ? KeyKind::signed_integer
                                                     : KeyKind::unsigned_integer;
  const RadixForm form = radix_form(stream.device(), kind, options.descending);
  const uint32_t parts = form.subgroups != 0 ? std::clamp(divide_up(most, form.tile), 1U, 1024U)
                                             : std::clamp(most / (form.width * 4096), 1U, 32U) * form.width;
  Buffer<uint32_t> table = scratch.take<uint32_t>(parts * radix);
  std::pair key_buffers{keys.template as<Words>(), scratch.take<Words>(most)};
  std::tuple<std::pair<Buffer<Moved<Value>>, Buffer<Moved<Value>>>...> value_buffers{
      std::pair{values.template as<Moved<Value>>(), scratch.take<Moved<Value>>(most)}...};
  const auto count = count_of(call, stream, scratch, given);

  // An even number of passes ends in the buffers that it started from.
  const uint32_t passes = 2 * divide_up(bits, 2 * digit_bits);
  for (uint32_t pass = 0; pass < passes; ++pass) {
    const uint32_t shift = bits * pass / passes, mask = (1U << (bits * (pass + 1) / passes - shift)) - 1;
    std::apply([&](auto&... moved) { record_pass(stream, form, count, shift, mask, table, key_buffers, moved...); },
               value_buffers);
  }
}

}  // namespace spvdsl::detail::library
