#pragma once

#include <cstdint>
#include <string_view>

#include "source/names.hpp"

namespace spvdsl::glsl::detail {

/// A byte of some source file, or a token of some macro expansion. Sources turns it into a file, line and column.
enum class Location : uint32_t { none };

enum class TokenKind : uint8_t {
  end,
  identifier,  // keywords too
  number,      // see read_number()
  string,      // spelt with its quotes; see read_string()
  // clang-format off
  left_paren, right_paren, left_bracket, right_bracket, left_brace, right_brace,
  dot, comma, colon, semicolon, question,
  plus, minus, star, slash, percent, tilde, bang, amp, pipe, caret,
  less, greater, less_equal, greater_equal, equal_equal, bang_equal,
  amp_amp, pipe_pipe, caret_caret, shift_left, shift_right, plus_plus, minus_minus,
  equal, plus_equal, minus_equal, star_equal, slash_equal, percent_equal,
  amp_equal, pipe_equal, caret_equal, shift_left_equal, shift_right_equal,
  colon_colon, ellipsis,
  // The rest never leave the preprocessor.
  hash, hash_hash, stray, newline, parameter, macro_end,
  // clang-format on
};

struct Token {
  TokenKind kind = TokenKind::end;
  bool after_space = false;
  bool painted = false;    ///< Met inside its own macro's expansion, and so never expanded.
  Name name = Name::none;  ///< The spelling of an identifier, number or string.
  Location location = Location::none;
};

/// "+=" for plus_equal; for kinds without a fixed spelling, a description such as "a name".
std::string_view spelling(TokenKind kind);

inline std::string_view spelling(const Token& token, const Names& names) {
  return token.name != Name::none ? names.text(token.name) : spelling(token.kind);
}

}  // namespace spvdsl::glsl::detail
