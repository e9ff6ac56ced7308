// Splits one file into tokens. Comments become spaces and spliced lines are joined; newlines are tokens.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "source/diagnostics.hpp"
#include "source/scanner.hpp"
#include "source/sources.hpp"
#include "source/token.hpp"

namespace spvdsl::glsl::detail {

constexpr bool has_name(TokenKind kind) {
  return kind == TokenKind::identifier || kind == TokenKind::number || kind == TokenKind::string ||
         kind == TokenKind::stray;
}

class Lexer {
 public:
  /// `continues_comments` follows the version and extensions: whether a backslash joins the next line to a // comment.
  Lexer(Sources::File& file, Names& names, Diagnostics& diagnostics, const bool& continues_comments)
      : file_(&file),
        names_(&names),
        diagnostics_(&diagnostics),
        continues_comments_(&continues_comments),
        at_(file.text.data()),
        end_(at_ + file.text.size()) {}

  /// Fills a fresh token in place, since copying one just after writing its bytes stalls the processor.
  void read(Token& token);
  Token next() {
    Token token;
    read(token);
    return token;
  }
  /// The short way, for most of a file: fills `out` with identifiers, numbers and punctuation, and drops newlines. It
  /// stops before anything else, and before a token for which `is_macro` holds. Gives the end of what it filled.
  template <class IsMacro>
  Token* read_plain(std::span<Token> out, bool& at_line_start, IsMacro is_macro);
  /// Moves past the next newline. What came before it, less comments, is appended to `text` if there is one.
  void skip_line(std::string* text = nullptr);
  /// As skip_line(), trimmed.
  std::string rest_of_line();
  /// From the start of a line, moves just past the '#' of the next directive. False at the end of the file.
  bool skip_to_directive();
  /// Reads `"name"` or `<name>`, delimiters included. Empty, with nothing read, when neither is next.
  std::string_view header_name();

  Sources::File& file() const { return *file_; }
  Location location() const { return location_of(at_); }

 private:
  Location location_of(const char* at) const {
    return Location{static_cast<uint32_t>(file_->start) + static_cast<uint32_t>(at - file_->text.data())};
  }
  bool skip_space();
  bool skip_comment();
  void read_spliced(Token& token);

  Sources::File* file_;
  Names* names_;
  Diagnostics* diagnostics_;
  const bool* continues_comments_;
  const char* at_;
  const char* end_;
};

template <class IsMacro>
Token* Lexer::read_plain(std::span<Token> out, bool& at_line_start, IsMacro is_macro) {
  Token* token = out.data();
  Token* const last = token + out.size();
  const char* const text = file_->text.data();
  const auto first_location = static_cast<uint32_t>(file_->start);
  // What lies before `done` has been read. `line_start` is the same place if a line starts there.
  const char* done = at_;
  const char* line_start = at_line_start ? done : nullptr;
  for (const char* at = done; token != last;) {
    const Start start = starts[static_cast<uint8_t>(*at)];
    if (start == Start::space) {
      ++at;
      continue;
    }
    Token made{.after_space = at != done || at == line_start,
               .location = Location{first_location + static_cast<uint32_t>(at - text)}};
    if (start == Start::identifier) {
      const Scanned scanned = scan_identifier(at);
      if (*scanned.end == '\\') break;
      made.kind = TokenKind::identifier;
      made.name = names_->intern({at, scanned.end}, scanned.tail);
      if (is_macro(made)) break;
      at = scanned.end;
    } else if (start == Start::lone_punctuation) {
      made.kind = punctuation[static_cast<uint8_t>(*at++)].alone;
    } else if (start == Start::punctuation) {
      const Scanned scanned = scan_punctuation(at);
      const bool begins_more = at[0] == '/' ? at[1] == '/' || at[1] == '*' : at[0] == '.' && is_digit(at[1]);
      if (begins_more || *scanned.end == '\\') break;
      made.kind = scanned.kind;
      at = scanned.end;
    } else if (start == Start::newline) {
      line_start = done = ++at;
      continue;
    } else {
      const char* const end = start == Start::number ? scan_number(at) : nullptr;
      if (end == nullptr || *end == '\\') break;
      made.kind = TokenKind::number;
      made.name = names_->intern({at, end});
      if (is_macro(made)) break;
      at = end;
    }
    *token++ = made;
    done = at;
  }
  at_ = done;
  at_line_start = done == line_start;
  return token;
}

}  // namespace spvdsl::glsl::detail
