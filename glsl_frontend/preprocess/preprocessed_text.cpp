#include <algorithm>

#include "preprocess/preprocessor.hpp"
#include "source/lexer.hpp"

namespace spvdsl::glsl::detail {

namespace {

bool stands_alone(TokenKind kind) {
  return (kind >= TokenKind::left_paren && kind <= TokenKind::right_brace) || kind == TokenKind::comma ||
         kind == TokenKind::semicolon;
}

/// Whether two tokens with no space between them might be read as others.
bool may_merge(TokenKind left, TokenKind right) {
  if (stands_alone(left) || stands_alone(right)) return false;
  return has_name(left) == has_name(right) || left == TokenKind::number ||
         (left == TokenKind::dot && right == TokenKind::number);
}

class Writer {
 public:
  Writer(const Context& context, const Preprocessed& source)
      : context_(context), source_(source), file_(source.files.front()) {}

  std::string write() {
    text_ = "#version " + std::to_string(source_.version.number) + (source_.version.es ? " es\n" : "\n");
    line_ = 2;
    if (source_.files.size() > 1) {
      text_ += "#extension GL_GOOGLE_cpp_style_line_directive : enable\n";
      ++line_;
    }
    for (uint32_t index = 0; index < source_.tokens.size(); ++index) {
      write_directives("#extension", source_.extension_lines, next_extension_, index);
      write_directives("#pragma", source_.pragmas, next_pragma_, index);
      const Token& token = source_.tokens[index];
      if (token.kind == TokenKind::end) break;
      move_to(context_.sources.position(token.location));
      write_token(token);
    }
    end_line();
    return std::move(text_);
  }

 private:
  bool at_line_start() const { return text_.back() == '\n'; }

  void end_line() {
    if (at_line_start()) return;
    text_ += '\n';
    ++line_;
  }

  void move_to(const Position& place) {
    constexpr uint32_t most_blank_lines = 8;
    constexpr uint32_t deepest_indent = 80;
    if (place.file == file_ && place.line >= line_ && place.line - line_ <= most_blank_lines) {
      for (; line_ < place.line; ++line_) text_ += '\n';
    } else {
      renumber(place);
    }
    if (at_line_start()) text_.append(std::min(place.column - 1, deepest_indent), ' ');
  }

  void renumber(const Position& place) {
    end_line();
    text_ += "#line " + std::to_string(place.line - (line_names_its_own_line(source_.version) ? 1 : 0));
    if (place.file != file_) {
      text_ += " \"";
      for (const char c : context_.names.text(place.file)) {
        if (c == '"' || c == '\\' || c == '\n' || c == '\r') text_ += '\\';
        text_ += c == '\n' ? 'n' : c == '\r' ? 'r' : c;
      }
      text_ += '"';
    }
    text_ += '\n';
    file_ = place.file;
    line_ = place.line;
  }

  void write_token(const Token& token) {
    if (text_.back() != '\n' && text_.back() != ' ' && (token.after_space || may_merge(previous_, token.kind)))
      text_ += ' ';
    text_ += spelling(token, context_.names);
    previous_ = token.kind;
  }

  void write_directives(std::string_view keyword, const std::vector<Pragma>& lines, size_t& next, uint32_t token) {
    for (; next < lines.size() && lines[next].token == token; ++next) {
      Position place = context_.sources.position(lines[next].location);
      place.column = 1;
      end_line();
      move_to(place);
      text_.append(keyword) += ' ';
      for (const Token& word : lines[next].words) write_token(word);
      end_line();
    }
  }

  const Context& context_;
  const Preprocessed& source_;
  std::string text_;
  Name file_;
  uint32_t line_ = 1;  // that the text so far gives to its last line
  TokenKind previous_ = TokenKind::end;
  size_t next_extension_ = 0;
  size_t next_pragma_ = 0;
};

}  // namespace

std::string to_text(const Context& context, const Preprocessed& preprocessed) {
  return Writer(context, preprocessed).write();
}

}  // namespace spvdsl::glsl::detail
