#include "source/literals.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "source/names.hpp"

namespace spvdsl::glsl::detail {

namespace {

struct Suffix {
  std::string_view text;
  NumberKind kind;
  int bits = 0;
};

constexpr Suffix integer_suffixes[] = {{"", NumberKind::int32, 32},  {"u", NumberKind::uint32, 32},
                                       {"s", NumberKind::int16, 16}, {"us", NumberKind::uint16, 16},
                                       {"l", NumberKind::int64, 64}, {"ul", NumberKind::uint64, 64}};

bool is_suffix(std::string_view text, std::string_view suffix) {
  return std::ranges::equal(text, suffix, {}, lower_case);
}

const Suffix* find_integer_suffix(std::string_view text) {
  for (const Suffix& suffix : integer_suffixes) {
    if (is_suffix(text, suffix.text)) return &suffix;
  }
  return nullptr;
}

std::optional<FloatFormat> find_float_suffix(std::string_view text) {
  if (text.empty()) return FloatFormat::float32;
  for (const auto& row : spvdsl::detail::float_rows) {
    if (is_suffix(text, row.glsl.suffix)) return row.format;
  }
  return std::nullopt;
}

/// A number above zero, as 0.DIGITS times ten to the `exponent`. The digits neither start nor end with 0.
struct Decimal {
  int64_t exponent = 0;
  std::string digits;

  /// Any suffix is ignored.
  explicit Decimal(std::string_view text) {
    text = text.substr(0, text.find_first_not_of("0123456789.eE+-"));
    const size_t e = std::min(text.find_first_of("eE"), text.size());
    for (const char c : text.substr(e)) {
      if (c >= '0' && c <= '9') exponent = std::min<int64_t>(exponent * 10 + (c - '0'), int64_t{1} << 40);
    }
    if (text.find('-') != std::string_view::npos) exponent = -exponent;
    digits = text.substr(0, e);
    const size_t point = std::min(digits.find('.'), digits.size());
    digits.erase(point, 1);
    const size_t zeros = std::min(digits.find_first_not_of('0'), digits.size());
    exponent += static_cast<int64_t>(point) - static_cast<int64_t>(zeros);
    digits.erase(0, zeros);
    digits.erase(digits.find_last_not_of('0') + 1);
  }

  friend bool operator<(const Decimal& a, const Decimal& b) {
    return a.exponent != b.exponent ? a.exponent < b.exponent : a.digits < b.digits;
  }
};

#ifdef __cpp_lib_to_chars
/// Gives the length of the number that the text starts with.
size_t read_real(std::string_view text, double& real) {
  const auto [stop, status] = std::from_chars(text.data(), text.data() + text.size(), real);
  if (status == std::errc::result_out_of_range) {
    // from_chars reports overflow and underflow alike.
    real = Decimal(text).exponent > 0 ? std::numeric_limits<double>::infinity() : 0.0;
  }
  return static_cast<size_t>(stop - text.data());
}
#else
/// The same for libc++ before 20, whose from_chars lacks doubles. strtod gets no point, as that depends on the locale.
size_t read_real(std::string_view text, double& real) {
  const auto skip_digits = [&](size_t from) {
    return std::min(text.find_first_not_of("0123456789", from), text.size());
  };
  const auto is_one_of = [&](size_t at, std::string_view any) {
    return at < text.size() && any.find(text[at]) != any.npos;
  };
  size_t length = skip_digits(0);
  if (is_one_of(length, ".")) length = skip_digits(length + 1);
  if (is_one_of(length, "eE")) {
    const size_t digits = length + (is_one_of(length + 1, "+-") ? 2 : 1);
    if (skip_digits(digits) != digits) length = skip_digits(digits);
  }
  const Decimal number(text.substr(0, length));
  const int64_t exponent = number.exponent - static_cast<int64_t>(number.digits.size());
  real = std::strtod(('0' + number.digits + 'e' + std::to_string(exponent)).c_str(), nullptr);
  return length;
}
#endif

Number read_float(std::string_view text) {
  Number number{.kind = NumberKind::floating};
  const size_t length = read_real(text, number.real);
  if (const std::optional<FloatFormat> format = find_float_suffix(text.substr(length))) {
    number.format = *format;
    number.has_suffix = length < text.size();
  } else {
    number.fault = lower_case(text[length]) == 'e' ? "has no digits in its exponent" : "has an unknown suffix";
  }
  return number;
}

Number read_integer(std::string_view text, int base) {
  Number number;
  const auto [stop, status] = std::from_chars(text.data(), text.data() + text.size(), number.bits, base);
  const std::string_view rest = text.substr(static_cast<size_t>(stop - text.data()));
  const Suffix* suffix = find_integer_suffix(rest);
  if (status == std::errc::invalid_argument) {
    number.fault = "has no digits";
  } else if (suffix == nullptr) {
    number.fault = rest[0] == '8' || rest[0] == '9' ? "starts with 0, so is octal, but has a digit above 7"
                   : find_float_suffix(rest)        ? "needs a decimal point or an exponent to be a float"
                                                    : "has an unknown suffix";
  } else {
    number.kind = suffix->kind;
    number.has_suffix = !rest.empty();
    if (status != std::errc() || (suffix->bits < 64 && number.bits >> suffix->bits != 0)) {
      number.fault = "is too large for its type";
    }
  }
  if (number.fault != nullptr) number.bits = 0;
  return number;
}

/// Reads the escape whose backslash is just before `at`, and returns where it ends; null if there is no such escape.
const char* read_escape(const char* at, const char* end, std::string& text) {
  constexpr std::string_view letters = R"(abfnrtv\'"?)";
  constexpr std::string_view meanings = "\a\b\f\n\r\t\v\\'\"?";
  const bool hex = *at == 'x';
  unsigned code = 0;
  const char* const digits = hex ? at + 1 : at;
  const auto [stop, status] =
      std::from_chars(digits, hex ? end : digits + std::min<std::ptrdiff_t>(end - digits, 3), code, hex ? 16 : 8);
  if (status == std::errc()) {
    text += static_cast<char>(code);
    return stop;
  }
  const size_t letter = letters.find(*at);
  if (letter == std::string_view::npos) return nullptr;
  text += meanings[letter];
  return at + 1;
}

}  // namespace

Number read_number(std::string_view spelling) {
  if (spelling.starts_with("0x") || spelling.starts_with("0X")) return read_integer(spelling.substr(2), 16);
  const auto after_digits = std::ranges::find_if(spelling, [](char c) { return c < '0' || c > '9'; });
  if (after_digits != spelling.end() && (*after_digits == '.' || lower_case(*after_digits) == 'e')) {
    return read_float(spelling);
  }
  return read_integer(spelling, spelling[0] == '0' ? 8 : 10);
}

double for_rounding_to(FloatFormat format, double real, std::string_view spelling) {
  // A value halfway between two floats has 25 significant bits at most.
  const bool may_be_halfway = std::countr_zero(std::bit_cast<uint64_t>(real)) >= 28 && real != 0 && !std::isinf(real);
  if (format == FloatFormat::float64 || !may_be_halfway) return real;
  const double below = std::nextafter(real, 0.0), above = std::nextafter(real, 2 * real);
  if (encode_float(format, below) == encode_float(format, above)) return real;

  constexpr int enough_digits = 200;  // to spell any such value exactly
  char text[enough_digits + 16];
  const char* const end = std::to_chars(text, std::end(text), real, std::chars_format::scientific, enough_digits).ptr;
  const Decimal halfway({text, static_cast<size_t>(end - text)}), written(spelling);
  return written < halfway ? below : halfway < written ? above : real;
}

std::optional<std::string> read_string(std::string_view spelling) {
  std::string text;
  const char* const end = &spelling.back();
  for (const char* at = spelling.data() + 1; at < end;) {
    if (*at == '\\') {
      at = read_escape(at + 1, end, text);
      if (at == nullptr) return std::nullopt;
    } else {
      text += *at++;
    }
  }
  return text;
}

}  // namespace spvdsl::glsl::detail
