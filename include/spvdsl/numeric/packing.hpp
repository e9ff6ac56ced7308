// Small floats as kernels find them in memory: side by side in 32-bit words, the first in the lowest bits.
// Six-bit values straddle words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <type_traits>
#include <vector>

#include "spvdsl/error.hpp"
#include "spvdsl/numeric/small_float.hpp"

namespace spvdsl {

/// Packs a range of small floats. Unused bits of the last word are zero.
template <class Range, class T = std::remove_cvref_t<decltype(*std::begin(std::declval<const Range&>()))>>
  requires detail::is_small_float<T>
std::vector<uint32_t> pack_words(const Range& values) {
  std::vector<uint32_t> words((std::size(values) * T::width + 31) / 32);
  size_t position = 0;
  for (const T value : values) {
    const uint64_t shifted = uint64_t{value.bits()} << (position % 32);
    words[position / 32] |= static_cast<uint32_t>(shifted);
    if (shifted >> 32 != 0) words[position / 32 + 1] |= static_cast<uint32_t>(shifted >> 32);
    position += T::width;
  }
  return words;
}

/// The first `count` values packed in `words`.
template <class T>
  requires detail::is_small_float<T>
std::vector<T> unpack_words(std::span<const uint32_t> words, size_t count) {
  if (count > words.size() * 32 / T::width) throw Error("unpack_words: the words hold fewer values than asked for");
  std::vector<T> values(count);
  for (size_t i = 0; i < count; ++i) {
    const size_t word = i * T::width / 32;
    const uint64_t next = word + 1 < words.size() ? words[word + 1] : 0;
    values[i] = T::from_bits((next << 32 | words[word]) >> (i * T::width % 32));
  }
  return values;
}

}  // namespace spvdsl
