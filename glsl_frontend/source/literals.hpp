#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "spvdsl/numeric/float_format.hpp"

namespace spvdsl::glsl::detail {

/// Chosen by the suffix: none, u, s, us, l, ul; none or f, hf, lf, fe2m1, fe2m3, fe3m2, fue8m0, fmxint8.
enum class NumberKind : uint8_t {
  int32,
  uint32,
  int16,
  uint16,
  int64,
  uint64,
  float32,
  float16,
  float64,
  e2m1,
  e2m3,
  e3m2,
  ue8m0,
  mxint8
};

struct Number {
  NumberKind kind = NumberKind::int32;
  bool has_suffix = false;
  uint64_t bits = 0;            ///< An integer's bit pattern, not sign-extended. It fits the kind's width.
  double real = 0;              ///< A float's value as the nearest double; infinite when it is too large for one.
  const char* fault = nullptr;  ///< Why the spelling is no literal, to follow "'spelling' ".

  bool is_float() const { return kind >= NumberKind::float32; }
};

/// The value of a TokenKind::number. Whether its suffix is enabled is the caller's concern.
Number read_number(std::string_view spelling);

/// A double that rounds to `format` as the float literal's digits do. The nearest double, `real`, may not: it can fall
/// exactly between two values of the format where the digits are a little to one side.
double for_rounding_to(FloatFormat format, double real, std::string_view spelling);

/// The contents of a TokenKind::string, with escapes replaced. Empty if one of them has no meaning.
std::optional<std::string> read_string(std::string_view spelling);

}  // namespace spvdsl::glsl::detail
