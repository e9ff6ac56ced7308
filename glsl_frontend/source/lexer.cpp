#include "source/lexer.hpp"

#include <algorithm>
#include <cstring>

namespace spvdsl::glsl::detail {

std::string_view spelling(TokenKind kind) { return spellings[static_cast<size_t>(kind)]; }

void Lexer::read(Token& token) {
  const char* at = at_;
  while (*at == ' ') ++at;
  token.after_space = at != at_;
  if (may_begin_space[static_cast<uint8_t>(*at)]) {
    at_ = at;
    token.after_space |= skip_space();
    at = at_;
    if (at == end_) {
      token = {.location = location()};
      return;
    }
  }
  const Scanned scanned = scan_token(at);
  token.kind = scanned.kind;
  token.location = location_of(at);
  if (is_splice(scanned.end) && scanned.kind != TokenKind::newline) {
    at_ = at;
    return read_spliced(token);
  }
  at_ = scanned.end;
  if (!has_name(scanned.kind)) return;
  const std::string_view text(at, static_cast<size_t>(scanned.end - at));
  token.name = names_->intern(text, scanned.kind == TokenKind::identifier ? scanned.tail : tail_of(text));
}

// Reads a token that a backslash splits over lines. It scans a copy without the splices, and makes the copy longer
// until the token ends well inside it.
void Lexer::read_spliced(Token& token) {
  constexpr size_t longest_lookahead = 3;
  std::string joined;
  const char* from = at_;
  size_t length = 0;
  for (size_t window = 16; length + longest_lookahead >= window / 2 || joined.empty(); window *= 2) {
    while (joined.size() < window && (from = skip_splices(from)) != end_) joined += *from++;
    const Scanned scanned = scan_token(joined.c_str());
    token.kind = scanned.kind;
    length = static_cast<size_t>(scanned.end - joined.c_str());
  }
  if (has_name(token.kind)) token.name = names_->intern_copy(std::string_view(joined).substr(0, length));
  for (; length > 0; --length) at_ = skip_splices(at_) + 1;
}

bool Lexer::skip_space() {
  bool skipped = false;
  for (;;) {
    const char c = *at_;
    if (c == ' ' || c == '\t' || c == '\v' || c == '\f') {
      ++at_;
      skipped = true;
    } else if (is_splice(at_)) {
      at_ += 2;
    } else if (c == '/' && skip_comment()) {
      skipped = true;
    } else {
      return skipped;
    }
  }
}

bool Lexer::skip_comment() {
  const char* const second = skip_splices(at_ + 1);
  const auto find = [&](const char* from, char c) {
    const void* found = std::memchr(from, c, static_cast<size_t>(end_ - from));
    return found != nullptr ? static_cast<const char*>(found) : end_;
  };
  if (*second == '/') {
    at_ = find(second, '\n');
    for (; at_ != end_ && at_[-1] == '\\'; at_ = find(at_ + 1, '\n')) {
      diagnostics_->warning(
          location_of(at_ - 1), "this comment ends in a backslash, {}",
          *continues_comments_ ? "so the next line is part of it" : "which continues it only from GLSL 4.20 on");
      if (!*continues_comments_) break;
    }
    return true;
  }
  if (*second != '*') return false;
  for (const char* star = find(second + 1, '*'); star != end_; star = find(star + 1, '*')) {
    if (const char* after = skip_splices(star + 1); *after == '/') {
      at_ = after + 1;
      return true;
    }
  }
  diagnostics_->error(location(), "this comment is never closed");
  at_ = end_;
  return true;
}

void Lexer::skip_line(std::string* text) {
  while (at_ != end_ && *at_ != '\n') {
    if (is_splice(at_)) {
      at_ += 2;
    } else if (*at_ == '/' && skip_comment()) {
      if (text != nullptr) *text += ' ';
    } else {
      const char* const next = *at_ == '"' ? scan_string(at_).end : at_ + 1;
      if (text != nullptr) text->append(at_, next);
      at_ = next;
    }
  }
  if (at_ != end_) ++at_;
}

std::string Lexer::rest_of_line() {
  std::string text;
  skip_space();
  skip_line(&text);
  text.erase(text.find_last_not_of(" \t") + 1);
  return text;
}

bool Lexer::skip_to_directive() {
  for (; at_ != end_; skip_line()) {
    skip_space();
    if (*at_ == '#') {
      ++at_;
      return true;
    }
  }
  return false;
}

std::string_view Lexer::header_name() {
  skip_space();
  if (*at_ != '"' && *at_ != '<') return {};
  const char closer = *at_ == '"' ? '"' : '>';
  const char* const last = std::find_if(at_ + 1, end_, [&](char c) { return c == closer || c == '\n' || c == '\0'; });
  if (*last != closer) return {};
  const std::string_view name(at_, static_cast<size_t>(last + 1 - at_));
  at_ = last + 1;
  return name;
}

}  // namespace spvdsl::glsl::detail
