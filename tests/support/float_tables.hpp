// The reference conversions in tests/numeric/tables.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spvdsl/numeric/float_format.hpp"

namespace spvdsl::test {

struct DecodeRow {
  uint32_t code;
  float value;
};

struct EncodeRow {
  float value;
  std::optional<uint32_t> code;  // empty: any NaN
};

/// Every code of a format of at most 8 bits that has a specified value.
std::vector<DecodeRow> decode_table(FloatFormat format);
/// The inputs with a specified result, for bfloat16 or a format of at most 8 bits.
std::vector<EncodeRow> encode_table(FloatFormat format, bool saturate);

}  // namespace spvdsl::test
