// The tokens of the text form. A line's end is one, and comments and blank lines are skipped.
#pragma once

#include <charconv>
#include <string>
#include <string_view>

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::ir::text {

/// Keeps the module's current place on the line of the next token.
class Scanner {
 public:
  Scanner(std::string_view source, Module& module) : rest_(source), module_(module) {
    module_.place = {module_.add_text("IR"), 1, 0};
    advance();
    if (next_ == "\n") end_line();
  }

  /// Empty at the end of the text.
  std::string_view peek() const { return next_; }
  bool at_line_end() const { return next_.empty() || next_ == "\n"; }

  std::string_view take() {
    if (next_ == "\n") ++module_.place.line;
    const std::string_view taken = next_;
    advance();
    return taken;
  }

  bool accept(std::string_view token) { return next_ == token && !take().empty(); }

  void expect(std::string_view token) {
    if (!accept(token)) refuse_next("'" + std::string(token) + "'");
  }

  void end_line() {
    if (!at_line_end()) refuse_next("the end of the line");
    while (accept("\n")) continue;
  }

  /// A word that starts with this sign.
  std::string_view label(char sign) {
    if (!next_.starts_with(sign)) refuse_next(std::string("a label that starts with ") + sign);
    return take();
  }

  /// The next word as an integer, without its first `prefix` and last `suffix` characters. A negative one wraps.
  uint64_t integer(size_t prefix = 0, size_t suffix = 0) {
    std::string_view digits =
        next_.size() > prefix + suffix ? next_.substr(prefix, next_.size() - prefix - suffix) : "";
    const bool is_negative = digits.starts_with('-');
    digits.remove_prefix(is_negative ? 1 : 0);
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (error != std::errc() || end != digits.data() + digits.size()) refuse_next("an integer");
    take();
    return is_negative ? 0 - number : number;
  }

  uint32_t word(size_t prefix = 0) {
    const uint64_t number = integer(prefix);
    if (number >> 32U != 0) module_.refuse("a number does not fit in 32 bits");
    return static_cast<uint32_t>(number);
  }

  std::string quoted() {
    if (!next_.starts_with('"')) refuse_next("text in quotes");
    const std::string_view token = take();
    std::string plain;
    for (size_t i = 1; i + 1 < token.size(); ++i) {
      const bool is_escaped = token[i] == '\\';
      i += is_escaped ? 1 : 0;
      plain += is_escaped && token[i] == 'n' ? '\n' : token[i];
    }
    return plain;
  }

  [[noreturn]] void refuse_next(const std::string& wanted) const {
    module_.refuse("expected " + wanted + ", not " +
                   (at_line_end() ? "the end of the line" : "'" + std::string(next_) + "'"));
  }

 private:
  size_t quoted_length() const {
    for (size_t i = 1; i < rest_.size() && rest_[i] != '\n'; i += rest_[i] == '\\' ? 2 : 1) {
      if (rest_[i] == '"') return i + 1;
    }
    module_.refuse("a quote is not closed");
  }

  void advance() {
    const auto skip_to = [&](size_t position) { rest_.remove_prefix((std::min)(position, rest_.size())); };
    skip_to(rest_.find_first_not_of(" \t\r"));
    if (rest_.starts_with(';')) skip_to(rest_.find('\n'));
    const size_t word_length = rest_.find_first_of(" \t\r\n;\"<>()[]{},:=");
    next_ = rest_.substr(0, rest_.starts_with('"') ? quoted_length() : (std::max<size_t>)(word_length, 1));
    rest_.remove_prefix(next_.size());
  }

  std::string_view rest_, next_;
  Module& module_;
};

}  // namespace spvdsl::detail::ir::text
