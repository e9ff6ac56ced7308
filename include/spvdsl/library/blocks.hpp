// ggml's formats for quantised weights. Each struct has the bytes of ggml's block, so a GGUF file's data can be
// uploaded as it is. Bytes are grouped into the widest words that a block's alignment allows, to load in fewer steps.
#pragma once

#include <array>

#include "spvdsl/spvdsl.hpp"

namespace spvdsl {

/// Value i is scale * (code - 8). Byte i holds the codes of values i and i + 16, the first in its low bits.
struct q4_0 {
  half scale;
  std::array<uint16_t, 8> codes;
};
SPVDSL_STRUCT(q4_0, scale, codes);

/// Value i is scale * (byte i, signed).
struct q8_0 {
  half scale;
  std::array<uint16_t, 16> codes;
};
SPVDSL_STRUCT(q8_0, scale, codes);

/// Eight parts of 32 values. A value is scale * factor * code - offset_scale * offset, where `parts` packs a 6-bit
/// factor and offset for each part. Two parts share 32 bytes of codes, the first in the low bits.
struct q4_k {
  half scale, offset_scale;
  std::array<uint32_t, 3> parts;
  std::array<uint32_t, 32> codes;
};
SPVDSL_STRUCT(q4_k, scale, offset_scale, parts, codes);

/// Value i is scale * factors[i / 16] * (code - 32). A code has four bits in `low` and two in `high`.
struct q6_k {
  std::array<uint16_t, 64> low;
  std::array<uint16_t, 32> high;
  std::array<int8_t, 16> factors;
  half scale;
};
SPVDSL_STRUCT(q6_k, low, high, factors, scale);

/// Value i is 2^(exponent - 127) times an e2m1. The codes are arranged as in q4_0.
struct mxfp4 {
  uint8_t exponent;
  std::array<uint8_t, 16> codes;
};
SPVDSL_STRUCT(mxfp4, exponent, codes);

/// The values in one T: 32 or 256 in a block, and 1 in anything else.
template <class T>
inline constexpr uint32_t block_size = 1;
template <>
inline constexpr uint32_t block_size<q4_0> = 32;
template <>
inline constexpr uint32_t block_size<q8_0> = 32;
template <>
inline constexpr uint32_t block_size<q4_k> = 256;
template <>
inline constexpr uint32_t block_size<q6_k> = 256;
template <>
inline constexpr uint32_t block_size<mxfp4> = 32;

/// One of the five formats above.
template <class T>
concept BlockFormat = block_size<std::remove_const_t<T>> > 1;

}  // namespace spvdsl
