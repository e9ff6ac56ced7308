#include "parsing.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <string>
#include <type_traits>

namespace spvdsl::tool {

// The tools never leave the C locale.
template <class Real>
std::optional<Real> parse_real(std::string_view text) {
  if (text.empty() || text[0] == '+' || text.find_first_of("xX \t\n\v\f\r") != std::string_view::npos)
    return std::nullopt;
  const std::string whole(text);
  char* stop = nullptr;
  errno = 0;
  Real real{};
  if constexpr (std::is_same_v<Real, float>) {
    real = std::strtof(whole.c_str(), &stop);
  } else {
    real = std::strtod(whole.c_str(), &stop);
  }
  const bool is_out_of_range = errno == ERANGE && (real == 0 || std::isinf(real));
  return stop == whole.c_str() + whole.size() && !is_out_of_range ? std::optional(real) : std::nullopt;
}
template std::optional<float> parse_real(std::string_view text);
template std::optional<double> parse_real(std::string_view text);

std::optional<SpecValue> parse_value(uint32_t id, std::string_view text) {
  if (text == "true" || text == "false") return SpecValue(id, text == "true");
  if (const auto hex = text.starts_with("0x") ? parse<uint64_t>(text.substr(2), 16) : std::nullopt)
    return SpecValue(id, *hex);
  if (const auto whole = parse<uint64_t>(text)) return SpecValue(id, *whole);
  if (const auto negative = parse<int64_t>(text)) return SpecValue(id, *negative);
  if (const auto real = parse_real<double>(text)) return SpecValue(id, *real);
  return std::nullopt;
}

std::pair<std::string_view, std::string_view> name_and_value(std::string_view text) {
  const size_t equal = text.find('=');
  return {text.substr(0, equal), equal == std::string_view::npos ? "" : text.substr(equal + 1)};
}

std::string_view ending_of(std::string_view path) {
  const size_t mark = path.find_last_of("./\\");
  return mark != std::string_view::npos && path[mark] == '.' ? path.substr(mark + 1) : "";
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t from = 0; from <= text.size(); from += parts.back().size() + 1) {
    parts.push_back(text.substr(from, std::min(text.find(separator, from), text.size()) - from));
  }
  return parts;
}

}  // namespace spvdsl::tool
