#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "spvdsl/numeric/float_format.hpp"

namespace spvdsl::glsl::detail {

/// An integer's suffix chooses among the first six: none, u, s, us, l, ul.
enum class NumberKind : uint8_t { int32, uint32, int16, uint16, int64, uint64, floating };

struct Number {
  NumberKind kind = NumberKind::int32;
  FloatFormat format = FloatFormat::float32;  ///< Of a float, by its suffix.
  bool has_suffix = false;
  uint64_t bits = 0;            ///< An integer's bit pattern, not sign-extended. It fits the kind's width.
  double real = 0;              ///< A float's value as the nearest double; infinite when it is too large for one.
  const char* fault = nullptr;  ///< Why the spelling is no literal, to follow "'spelling' ".

  bool is_float() const { return kind == NumberKind::floating; }
};

/// The value of a TokenKind::number. Whether its suffix is enabled is the caller's concern.
Number read_number(std::string_view spelling);

/// A double that rounds to `format` as the float literal's digits do. The nearest double, `real`, may not: it can fall
/// exactly between two values of the format where the digits are a little to one side.
double for_rounding_to(FloatFormat format, double real, std::string_view spelling);

/// The contents of a TokenKind::string, with escapes replaced. Empty if one of them has no meaning.
std::optional<std::string> read_string(std::string_view spelling);

}  // namespace spvdsl::glsl::detail
