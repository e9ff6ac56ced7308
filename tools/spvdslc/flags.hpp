// What the two command lines share: a table of flags, read against the arguments and printed as help.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "spvdsl/error.hpp"
#include "tools/common/parsing.hpp"

namespace spvdsl::tool {

template <class State>
struct Flag {
  std::string_view name;
  /// What the help calls its value. Empty if it takes none.
  std::string_view value;
  std::string_view help;
  void (*apply)(State& state, std::string_view value);
};

[[noreturn]] inline void refuse_argument(std::string_view what, std::string_view value, std::string_view cure) {
  throw Error(std::string(what) + " '" + std::string(value) + "': " + std::string(cure));
}

/// Removes the first of `rest`, which is the value of `flag`.
inline std::string_view take_value(std::string_view flag, std::span<const char* const>& rest) {
  if (rest.empty()) refuse_argument("option", flag, "a value must follow");
  const std::string_view value = rest.front();
  rest = rest.subspan(1);
  return value;
}

inline std::optional<uint32_t> minor_version(std::string_view text, std::string_view prefix, uint32_t newest) {
  const auto minor = text.starts_with(prefix) ? parse<uint32_t>(text.substr(prefix.size())) : std::nullopt;
  return minor && *minor <= newest ? minor : std::nullopt;
}

inline std::string help_line(std::string usage, std::string_view help) {
  constexpr size_t help_column = 26;
  usage.insert(0, "  ");
  usage.resize(std::max(help_column, usage.size() + 1), ' ');
  return usage.append(help) += '\n';
}

}  // namespace spvdsl::tool
