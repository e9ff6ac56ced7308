// Splits one file into tokens. Comments become spaces and spliced lines are joined; newlines are tokens.
#pragma once

#include <string>
#include <string_view>

#include "source/diagnostics.hpp"
#include "source/sources.hpp"
#include "source/token.hpp"

namespace spvdsl::glsl::detail {

struct Scanned {
  TokenKind kind;
  uint32_t hash;  ///< Of an identifier.
  const char* end;
};

/// The longest token at `text`, which is zero-terminated, has no splices and does not start with a space.
Scanned scan_token(const char* text);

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

}  // namespace spvdsl::glsl::detail
