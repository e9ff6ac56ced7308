// Decodes one value of a block on the host.
#pragma once

#include <cmath>

#include "spvdsl/library/internal/decode.hpp"

namespace spvdsl::detail::library {

template <class Word, size_t N>
int field(const std::array<Word, N>& words, uint32_t byte, uint32_t shift, uint32_t bits) {
  return static_cast<int>(words[byte / sizeof(Word)] >> (byte % sizeof(Word) * 8 + shift) & ((1U << bits) - 1));
}

inline float value_of(const q4_0& block, uint32_t i) {
  return float{block.scale} * static_cast<float>(field(block.codes, i % 16, i / 16 * 4, 4) - 8);
}
inline float value_of(const q8_0& block, uint32_t i) {
  return float{block.scale} * static_cast<float>(static_cast<int8_t>(field(block.codes, i, 0, 8)));
}
inline float value_of(const q4_k& block, uint32_t i) {
  const uint32_t part = i / 32;
  const auto six_bits = [&](uint32_t byte, uint32_t shift) {
    if (part < 4) return static_cast<float>(field(block.parts, byte, 0, 6));
    return static_cast<float>(field(block.parts, part + 4, shift, 4) | field(block.parts, byte, 6, 2) << 4);
  };
  const auto code = static_cast<float>(field(block.codes, part / 2 * 32 + i % 32, part % 2 * 4, 4));
  return float{block.scale} * six_bits(part % 4, 0) * code - float{block.offset_scale} * six_bits(part % 4 + 4, 4);
}
inline float value_of(const q6_k& block, uint32_t i) {
  const int low = field(block.low, i / 128 * 64 + i % 64, i % 128 / 64 * 4, 4);
  const int high = field(block.high, i / 128 * 32 + i % 32, i % 128 / 32 * 2, 2);
  return float{block.scale} * static_cast<float>(block.factors[i / 16]) * static_cast<float>((low | high << 4) - 32);
}
inline float value_of(const mxfp4& block, uint32_t i) {
  const int code = field(block.codes, i % 16, i / 16 * 4, 4);
  const auto doubled = static_cast<float>(doubled_e2m1 >> (code % 8 * 4) & 15);
  return std::ldexp(code < 8 ? doubled : -doubled, block.exponent - 128);
}

}  // namespace spvdsl::detail::library
