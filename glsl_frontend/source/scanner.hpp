// Finds where a token ends, and what kind it is.
#pragma once

#include <array>
#include <string_view>

#include "source/token.hpp"

namespace spvdsl::glsl::detail {

struct Scanned {
  TokenKind kind;
  uint64_t tail;  ///< Of an identifier: see tail_of().
  const char* end;
};

inline constexpr std::string_view spellings[] = {
    // clang-format off
    "the end of the file", "a name", "a number", "a string",
    "(", ")", "[", "]", "{", "}",
    ".", ",", ":", ";", "?",
    "+", "-", "*", "/", "%", "~", "!", "&", "|", "^",
    "<", ">", "<=", ">=", "==", "!=",
    "&&", "||", "^^", "<<", ">>", "++", "--",
    "=", "+=", "-=", "*=", "/=", "%=",
    "&=", "|=", "^=", "<<=", ">>=",
    "::", "...",
    "#", "##", "a stray character", "the end of the line", "a macro parameter", "the end of a macro",
    // clang-format on
};
static_assert(std::size(spellings) == static_cast<size_t>(TokenKind::macro_end) + 1);

/// What a character is alone, doubled, and before '='. TokenKind::end stands for no such token.
struct Punctuation {
  TokenKind alone = TokenKind::stray;
  TokenKind doubled = TokenKind::end;
  TokenKind with_equal = TokenKind::end;
};

inline constexpr auto punctuation = [] {
  std::array<Punctuation, 256> table{};
  for (auto index = static_cast<size_t>(TokenKind::left_paren); index <= static_cast<size_t>(TokenKind::hash_hash);
       ++index) {
    const std::string_view text = spellings[index];
    Punctuation& entry = table[static_cast<uint8_t>(text[0])];
    if (text.size() == 1) entry.alone = static_cast<TokenKind>(index);
    if (text.size() == 2) (text[1] == '=' ? entry.with_equal : entry.doubled) = static_cast<TokenKind>(index);
  }
  table['\n'].alone = TokenKind::newline;
  return table;
}();

constexpr std::array<bool, 256> set_of(std::string_view characters) {
  std::array<bool, 256> table{};
  for (const char c : characters) table[static_cast<uint8_t>(c)] = true;
  return table;
}

inline constexpr auto word_characters = set_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
/// It includes the zero byte, which may mark the end of the text.
inline constexpr auto may_begin_space = set_of({"\t\v\f\\/\0", 6});

inline bool is_word(char c) { return word_characters[static_cast<uint8_t>(c)]; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_splice(const char* at) { return at[0] == '\\' && at[1] == '\n'; }

inline const char* skip_splices(const char* at) {
  while (is_splice(at)) at += 2;
  return at;
}

inline const char* skip_digits(const char* at) {
  while (is_digit(*at)) ++at;
  return at;
}

// Narrower than C's preprocessing number, since 0x1e+1 is a sum and 1.0.xx a swizzle. Any suffix is taken along.
inline const char* scan_number(const char* at) {
  at = skip_digits(at);
  if (*at == '.') at = skip_digits(at + 1);
  if ((at[0] == 'e' || at[0] == 'E') && (at[1] == '+' || at[1] == '-')) at += 2;
  while (is_word(*at)) ++at;
  return at;
}

inline Scanned scan_string(const char* text) {
  const char* at = text + 1;
  while (*at != '"' && *at != '\n' && *at != '\0' && !is_splice(at)) at += at[0] == '\\' && at[1] != '\0' ? 2 : 1;
  return *at == '"' ? Scanned{TokenKind::string, 0, at + 1} : Scanned{TokenKind::stray, 0, at};
}

SPVDSL_HOT Scanned scan_punctuation(const char* at) {
  const Punctuation& entry = punctuation[static_cast<uint8_t>(at[0])];
  if (at[1] == '=' && entry.with_equal != TokenKind::end) return {entry.with_equal, 0, at + 2};
  if (at[1] == at[0]) {
    if (at[0] == '<' && at[2] == '=') return {TokenKind::shift_left_equal, 0, at + 3};
    if (at[0] == '>' && at[2] == '=') return {TokenKind::shift_right_equal, 0, at + 3};
    if (at[0] == '.' && at[2] == '.') return {TokenKind::ellipsis, 0, at + 3};
    if (entry.doubled != TokenKind::end) return {entry.doubled, 0, at + 2};
  }
  return {entry.alone, 0, at + 1};
}

SPVDSL_HOT Scanned scan_identifier(const char* at) {
  uint64_t tail = 0;
  do {
    tail = extend_tail(tail, *at++);
  } while (is_word(*at));
  return {TokenKind::identifier, tail, at};
}

/// The longest token at `at`, which is zero-terminated, has no splices and does not start with a space.
inline Scanned scan_token(const char* at) {
  if (is_digit(at[0]) || (at[0] == '.' && is_digit(at[1]))) return {TokenKind::number, 0, scan_number(at)};
  if (is_word(*at)) return scan_identifier(at);
  return *at == '"' ? scan_string(at) : scan_punctuation(at);
}

/// What a character begins, for the lexer's short way.
enum class Start : uint8_t { other, space, newline, identifier, number, lone_punctuation, punctuation };

inline constexpr auto starts = [] {
  std::array<Start, 256> table{};
  const auto set = [&](std::string_view characters, Start start) {
    for (const char c : characters) table[static_cast<uint8_t>(c)] = start;
  };
  for (size_t c = 0; c < table.size(); ++c) table[c] = word_characters[c] ? Start::identifier : Start::other;
  set("0123456789", Start::number);
  set(" \t", Start::space);
  set("\n", Start::newline);
  set("()[]{},;?~", Start::lone_punctuation);
  set(".:+-*/%!&|^<>=", Start::punctuation);
  return table;
}();

}  // namespace spvdsl::glsl::detail
