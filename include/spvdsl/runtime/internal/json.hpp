// As much JSON as the tuning file and a profile need, so that the runtime depends on no library for it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spvdsl::detail::runtime {

struct Json {
  /// A literal is true, false or null.
  enum class Kind { literal, number, string, array, object };

  Kind kind = Kind::literal;
  /// A string's contents. A number or a literal keeps its spelling, so it is written back as it was read.
  std::string text = "null";
  /// An array's elements, or an object's members in the order of their keys.
  std::vector<Json> parts{};
  /// Of an object's member.
  std::string key{};

  /// Throws an Error that says what is wrong and where. An object may not have a key twice.
  static Json parse(std::string_view text);
  /// JSON holds only UTF-8, so any other bytes become U+FFFD.
  static Json string(std::string_view text);
  static Json number(double value);
  static Json object() { return {Kind::object}; }

  /// Null unless this is an object with that member.
  const Json* find(std::string_view name) const;
  /// An object's member, which is set to `initial` if it is missing.
  Json& member(const std::string& name, Json initial);
  void set(const std::string& name, Json value);
  double as_number() const;
  /// With each part on a line of its own.
  std::string dump(size_t indent = 0) const;
};

}  // namespace spvdsl::detail::runtime
