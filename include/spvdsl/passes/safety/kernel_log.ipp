#include "spvdsl/passes/safety/kernel_log.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdio>
#include <optional>
#include <tuple>

namespace spvdsl::detail {
namespace logging {

using Field = KernelLog::Field;
using Record = std::span<const uint32_t>;

struct Conversion {
  /// The percent sign, flags, width and precision.
  std::string options;
  char letter;
  size_t length;
};

/// conversion: '%' flags width ('.' precision)? ('v' count)? 'l'* letter. The value's own type gives count and size.
inline std::optional<Conversion> conversion_at(std::string_view text) {
  size_t end = 1;
  const auto skip = [&](std::string_view any_of, size_t most) {
    const size_t start = end;
    while (end < text.size() && end - start < most && any_of.find(text[end]) != std::string_view::npos) ++end;
    return end != start;
  };
  constexpr std::string_view digits = "0123456789";
  skip("-+ #0", 5);
  skip(digits, 3);
  if (skip(".", 1)) skip(digits, 3);
  const std::string options(text.substr(0, end));
  if (skip("v", 1)) skip(digits, 1);
  skip("l", 2);
  if (!skip("diouxXpaAeEfFgG", 1)) return std::nullopt;
  return Conversion{options, text[end - 1], end};
}

template <class Number>
std::string printed(const std::string& conversion, Number number) {
  std::array<char, 2048> text{};  // Enough for any double at a precision of 999.
  std::snprintf(text.data(), text.size(), conversion.c_str(), number);
  return text.data();
}

template <class Real>
std::string text_of_real(const Conversion& how, Real number) {
  const bool is_for_reals = std::string_view("aAeEfFgG").find(how.letter) != std::string_view::npos;
  if (is_for_reals && (how.letter != 'g' || how.options != "%")) return printed(how.options + how.letter, number);
  std::array<char, 32> shortest{};
  return {shortest.data(), std::to_chars(shortest.data(), shortest.data() + shortest.size(), number).ptr};
}

inline std::string text_of_scalar(const Conversion& how, const Field& field, Record words) {
  const bool is_wide = field.words_each == 2;
  const uint64_t bits = is_wide ? uint64_t{words[1]} << 32U | words[0] : words[0];
  const auto whole = static_cast<unsigned long long>(bits);
  if (how.letter == 'p') return printed("0x%llx", whole);
  if (how.letter == 'x' || how.letter == 'X' || how.letter == 'o')
    return printed(how.options + "ll" + how.letter, whole);
  if (field.kind == Field::Kind::real) {
    return is_wide ? text_of_real(how, std::bit_cast<double>(bits)) : text_of_real(how, std::bit_cast<float>(words[0]));
  }
  if (field.kind == Field::Kind::uint) return printed(how.options + "llu", whole);
  return printed(how.options + "lld", is_wide ? static_cast<long long>(bits) : static_cast<int32_t>(words[0]));
}

/// What is no conversion, or has no value left for it, stays as it is.
inline std::string text_of(const KernelLog::Site& site, Record record) {
  std::string text;
  Record values = record.subspan(KernelLog::record_start);
  auto field = site.fields.begin();
  for (std::string_view rest = site.format; !rest.empty();) {
    const auto how = rest[0] == '%' && field != site.fields.end() ? conversion_at(rest) : std::nullopt;
    if (!how) {
      text += rest[0];
      rest.remove_prefix(rest.starts_with("%%") ? 2 : 1);
      continue;
    }
    for (uint32_t i = 0; i < field->components; ++i) {
      text += (i == 0 ? "" : ", ") + text_of_scalar(*how, *field, values);
      values = values.subspan(field->words_each);
    }
    ++field;
    rest.remove_prefix(how->length);
  }
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

/// See KernelLog::list_mark. Every value of such a site is one word.
inline std::string whole_message(const KernelLog::Site& site, Record record) {
  std::vector<std::string_view> parts;
  for (std::string_view rest = site.format; !rest.empty(); rest.remove_prefix(parts.back().size() + 1)) {
    parts.push_back(rest.substr(1, rest.find(KernelLog::list_mark, 1) - 1));
  }
  std::string text;
  Record values = record.subspan(KernelLog::record_start);
  for (size_t at = 0; at < parts[0].size(); ++at) {
    if (parts[0][at] != '%' || values.empty()) {
      text += parts[0][at];
      continue;
    }
    const bool is_listed = parts[0].substr(++at).starts_with('s') && values[0] < parts.size() - 1;
    text += is_listed ? std::string(parts[values[0] + 1]) : std::to_string(values[0]);
    values = values.subspan(1);
  }
  return text;
}

/// A kernel that writes out of bounds can reach the log, so nothing in it is trusted.
inline Record record_at(const KernelLog& log, Record words) {
  if (words[0] >= log.sites.size() || log.sites[words[0]].record_words > words.size()) {
    throw KernelFault("the kernel's log was overwritten; a checked launch finds writes that are out of bounds");
  }
  return words.first(log.sites[words[0]].record_words);
}

inline std::vector<Record> printed_records(const KernelLog& log, Record words) {
  if (!log.has_prints) return {};
  Record rest = words.subspan(KernelLog::prints_start);
  rest = rest.first(std::min<size_t>(words[KernelLog::words_printed], rest.size()));
  std::vector<Record> records;
  for (; !rest.empty() && rest[0] != KernelLog::end_of_records; rest = rest.subspan(records.back().size())) {
    records.push_back(record_at(log, rest));
  }
  const auto rank = [](Record record) { return std::tuple(record[3], record[2], record[1], record.data()); };
  std::sort(records.begin(), records.end(), [&](Record a, Record b) { return rank(a) < rank(b); });
  return records;
}

}  // namespace logging

SPVDSL_INLINE void KernelLog::read(std::span<const uint32_t> words,
                                   const std::function<void(std::string_view)>& print) const {
  const auto put = [&](const std::string& line) {
    if (print) return print(line);
    std::puts(line.c_str());
  };
  for (const logging::Record record : logging::printed_records(*this, words)) {
    put(logging::text_of(sites[record[0]], record));
  }
  if (words[lines_dropped] != 0) put("(" + std::to_string(words[lines_dropped]) + " more lines did not fit the log)");
  if (words[failures] == 0) return;
  const logging::Record record = logging::record_at(*this, words.subspan(counter_count));
  const Site& site = sites[record[0]];
  if (site.format.starts_with(list_mark)) throw KernelFault(logging::whole_message(site, record));
  throw KernelFault(site.place + ": " + logging::text_of(site, record) + ", in invocation (" +
                    std::to_string(record[1]) + ", " + std::to_string(record[2]) + ", " + std::to_string(record[3]) +
                    ")" + (words[failures] > 1 ? "; " + std::to_string(words[failures]) + " failures in all" : ""));
}

}  // namespace spvdsl::detail
