// What the readers of unchecked SPIR-V share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "spvdsl/error.hpp"
#include "spvdsl/numeric/float_format.hpp"

namespace spvdsl::detail::spirv {

[[noreturn]] inline void malformed(const std::string& why) { throw Error("malformed SPIR-V: " + why); }

/// What the operands of OpTypeFloat stand for.
inline FloatFormat float_format(uint32_t width, std::optional<uint32_t> encoding) {
  if (!encoding) return width == 16 ? FloatFormat::float16 : width == 64 ? FloatFormat::float64 : FloatFormat::float32;
  for (const FloatRow& row : float_rows) {
    if (row.kind != FloatKind::ieee && row.spirv.encoding == *encoding) return row.format;
  }
  malformed("unknown floating-point encoding " + std::to_string(*encoding));
}

}  // namespace spvdsl::detail::spirv
