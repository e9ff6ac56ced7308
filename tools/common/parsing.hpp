// Numbers, lists and NAME=VALUE, as they are typed on a command line.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "spvdsl/emit_options.hpp"

namespace spvdsl::tool {

/// Nothing unless all of the text is one integer of this type.
template <class Number, class... Base>
std::optional<Number> parse(std::string_view text, Base... base) {
  Number number{};
  const auto [stop, status] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return status == std::errc() && stop == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// The same for a float or a double, which libc++'s from_chars lacks before version 20.
template <class Real>
std::optional<Real> parse_real(std::string_view text);

/// An integer in decimal or 0x hexadecimal, a float, true or false.
std::optional<SpecValue> parse_value(uint32_t id, std::string_view text);

/// The two sides of the first '='. Without one, the value is empty.
std::pair<std::string_view, std::string_view> name_and_value(std::string_view text);

/// What follows the last dot of a path's last part. Empty if that part has no dot.
std::string_view ending_of(std::string_view path);

/// Empty parts are kept, so there is always at least one.
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace spvdsl::tool
