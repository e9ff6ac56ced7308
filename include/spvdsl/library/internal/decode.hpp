// Decodes neighbouring values of a block in a kernel. `count` is a power of two up to 16, and divides `first`, so the
// values share their scales, and their codes lie in neighbouring bytes at one shift.
#pragma once

#include <vector>

#include "spvdsl/library/blocks.hpp"

namespace spvdsl::detail::library {

inline constexpr uint32_t longest_decoded_run = 16;
/// Twice the eight magnitudes of an e2m1, four bits each.
inline constexpr uint32_t doubled_e2m1 = 0xc8643210;

/// From each of `count` bytes, the `bits` bits at `shift`. Result is UInt, or Int to extend their sign.
template <class Result, class Word, size_t N>
std::vector<Result> fields(const Var<std::array<Word, N>>& words, const UInt& first_byte, uint32_t count,
                           const UInt& shift, int bits) {
  constexpr uint32_t bytes = sizeof(Word);
  std::vector<Result> found;
  for (uint32_t start = 0; start < count; start += bytes) {
    const UInt loaded(words[first_byte / bytes + start / bytes]);
    const Result word(loaded >> (count < bytes ? shift + first_byte % bytes * 8 : shift));
    for (uint32_t i = 0; i < (std::min)(count, bytes); ++i) found.push_back(bitfield_extract(word, 8 * i, bits));
  }
  return found;
}

/// Drivers convert signed integers at least as fast as unsigned ones.
inline Float to_float(const UInt& code) { return Float(Int(code)); }

inline std::vector<Float> decode_run(const Var<q4_0>& block, const UInt& first, uint32_t count) {
  const Float scale(block.scale);
  std::vector<Float> values;
  for (const UInt& code : fields<UInt>(block.codes, first % 16, count, first / 16 * 4, 4)) {
    values.push_back(scale * (to_float(code) - 8));
  }
  return values;
}

inline std::vector<Float> decode_run(const Var<q8_0>& block, const UInt& first, uint32_t count) {
  const Float scale(block.scale);
  std::vector<Float> values;
  for (const Int& code : fields<Int>(block.codes, first, count, 0, 8)) values.push_back(scale * Float(code));
  return values;
}

inline std::vector<Float> decode_run(const Var<q4_k>& block, const UInt& first, uint32_t count) {
  // The first four parts have six bits in each of two words. The others have four bits in the third word, and the two
  // that the first four leave spare.
  const UInt part = first / 32, shift = part % 4 * 8;
  const UInt factors = block.parts[0] >> shift, offsets = block.parts[1] >> shift, later = block.parts[2] >> shift;
  const UInt factor = select(part < 4, factors & 63, (later & 15) | (factors >> 2 & 48));
  const UInt offset = select(part < 4, offsets & 63, (later >> 4 & 15) | (offsets >> 2 & 48));
  const Float scale = Float(block.scale) * to_float(factor), base = Float(block.offset_scale) * to_float(offset);
  std::vector<Float> values;
  for (const UInt& code : fields<UInt>(block.codes, part / 2 * 32 + first % 32, count, part % 2 * 4, 4)) {
    values.push_back(scale * to_float(code) - base);
  }
  return values;
}

inline std::vector<Float> decode_run(const Var<q6_k>& block, const UInt& first, uint32_t count) {
  const UInt side = first / 128, within = first % 128;
  const auto low = fields<UInt>(block.low, side * 64 + within % 64, count, within / 64 * 4, 4);
  const auto high = fields<UInt>(block.high, side * 32 + within % 32, count, within / 32 * 2, 2);
  const Float scale = Float(block.scale) * Float(block.factors[first / 16]);
  std::vector<Float> values;
  for (uint32_t i = 0; i < count; ++i) values.push_back(scale * (to_float(low[i] | high[i] << 4) - 32));
  return values;
}

/// 2^(exponent - 128), which is subnormal for the first two.
inline Float halved_scale(const UInt& exponent) {
  return bitcast<float>(select(exponent < 2, (exponent + 1) << 21, (exponent - 1) << 23));
}

inline std::vector<Float> decode_run(const Var<mxfp4>& block, const UInt& first, uint32_t count) {
  const Float scale = halved_scale(UInt(block.exponent));
  std::vector<Float> values;
  for (const UInt& code : fields<UInt>(block.codes, first % 16, count, first / 16 * 4, 4)) {
    const Float magnitude = to_float(UInt(doubled_e2m1) >> (code % 8 * 4) & 15);
    values.push_back(scale * bitcast<float>(bitcast<uint32_t>(magnitude) | (code & 8) << 28));
  }
  return values;
}

/// Any power of two of values, up to the whole block.
template <class Block>
std::vector<Float> decode_values(const Var<Block>& block, const UInt& first, uint32_t count) {
  if (count <= longest_decoded_run) return decode_run(block, first, count);
  std::vector<Float> values;
  for (uint32_t start = 0; start < count; start += longest_decoded_run) {
    // Where the position is a constant, runs that share bytes load them once.
    const UInt at = count == block_size<Block> ? UInt(start) : first + start;
    for (const Float& value : decode_run(block, at, longest_decoded_run)) values.push_back(value);
  }
  return values;
}

/// One value as a T, or several as a vector.
template <class T, uint32_t N>
auto gathered(const std::vector<Float>& values) {
  if constexpr (N == 1) {
    return Var<T>(values[0]);
  } else {
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return Vec<T, N>(Var<T>(values[I])...);
    }(std::make_index_sequence<N>());
  }
}

}  // namespace spvdsl::detail::library
