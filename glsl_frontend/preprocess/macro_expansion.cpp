#include <algorithm>
#include <string>

#include "preprocess/macros.hpp"
#include "source/lexer.hpp"
#include "source/limits.hpp"

namespace spvdsl::glsl::detail {

namespace {

void append_escaped(std::string& out, std::string_view text) {
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
}

/// A parameter next to ## or after # stands for its argument as written.
bool takes_raw_argument(std::span<const Token> body, size_t at) {
  return (at > 0 && (body[at - 1].kind == TokenKind::hash_hash || body[at - 1].kind == TokenKind::hash)) ||
         (at + 1 < body.size() && body[at + 1].kind == TokenKind::hash_hash);
}

}  // namespace

void Macros::spend(size_t amount, Location at) {
  spent_ += amount;
  if (spent_ <= limits::expanded_tokens) return;
  context_.diagnostics.error(at, "macro expansion passes the limit of {} tokens", limits::expanded_tokens);
  throw limits::Abandoned{};
}

void Macros::push(std::span<const Token> tokens) {
  std::reverse_copy(tokens.begin(), tokens.end(), pending_.extend(tokens.size()));
}

void Macros::push_isolated(std::span<const Token> tokens) {
  pending_.push_back({});
  push(tokens);
}

bool Macros::expand_named(Token& token) {
  if (token.painted) return false;
  const Macro macro = macro_of(token.name);  // a copy, since a directive among the arguments may redefine it
  if (macro.kind != Kind::object && macro.kind != Kind::function) {
    replace_predefined(token, macro.kind);
    return false;
  }
  const size_t scratch_size = scratch_.size();
  const size_t first_actual = actuals_.size();
  if (macro.kind == Kind::function) {
    if (const Token next = read(); next.kind != TokenKind::left_paren) {
      pending_.push_back(next);
      return false;
    }
  }
  if (macro.kind == Kind::object || read_arguments(token, macro)) {
    if (macro.parameter_count > 0) expand_arguments(token, macro, first_actual);
    substitute(token, macro, first_actual);
  }
  scratch_.resize(scratch_size);
  actuals_.resize(first_actual);
  return true;
}

void Macros::replace_predefined(Token& token, Kind kind) {
  std::string text;
  token.kind = TokenKind::number;
  if (kind == Kind::overlong) {
    context_.diagnostics.error(token.location, "a name may have at most {} characters", limits::name_length);
    text = "0";
  } else if (kind == Kind::file) {
    const Sources::File::Renumbering* change = context_.sources.renumbering_at(token.location);
    text = std::to_string(change != nullptr ? change->source_number : 0);
  } else if (kind == Kind::line) {
    text = std::to_string(context_.sources.position(token.location).line);
  } else {
    text = std::to_string(kind == Kind::version ? version_.number : kind == Kind::vulkan ? 100 : 1);
  }
  token.name = context_.names.intern_copy(text);
}

bool Macros::read_arguments(const Token& name, const Macro& macro) {
  const size_t first_actual = actuals_.size();
  size_t begin = scratch_.size();
  for (size_t open = 1; open > 0;) {
    const Token token = read();
    spend(1, name.location);
    if (token.kind == TokenKind::end) {
      context_.diagnostics.error(name.location, "this call of macro '{}' has no closing ')'", name.name);
      pending_.push_back(token);
      return false;
    }
    if (token.kind == TokenKind::left_paren) ++open;
    if (token.kind == TokenKind::right_paren) --open;
    if (open == 0 || (open == 1 && token.kind == TokenKind::comma)) {
      actuals_.push_back({.raw = {begin, scratch_.size()}, .expanded = {}});
      begin = scratch_.size();
    } else {
      scratch_.push_back(token);
    }
  }
  size_t count = actuals_.size() - first_actual;
  if (count == 1 && macro.parameter_count == 0 && actuals_.back().raw.begin == actuals_.back().raw.end) count = 0;
  if (count == macro.parameter_count) return true;
  context_.diagnostics
      .error(name.location, "macro '{}' takes {} argument{}, not {}", name.name, macro.parameter_count,
             macro.parameter_count == 1 ? "" : "s", count)
      .note(context_.sources.macro_tokens()[macro.first_token].location, "it is defined here");
  return false;
}

void Macros::expand_arguments(const Token& name, const Macro& macro, size_t first_actual) {
  if (++depth_ > limits::macro_nesting) {
    context_.diagnostics.error(name.location, "macro calls nest deeper than the limit of {}", limits::macro_nesting);
    throw limits::Abandoned{};
  }
  const auto body = std::span(context_.sources.macro_tokens()).subspan(macro.body(), macro.body_size);
  for (size_t at = 0; at < body.size(); ++at) {
    if (body[at].kind != TokenKind::parameter || takes_raw_argument(body, at)) continue;
    const size_t index = first_actual + index_of(body[at].name);
    if (actuals_[index].is_expanded) continue;
    const Range raw = actuals_[index].raw;
    push_isolated(std::span(scratch_).subspan(raw.begin, raw.end - raw.begin));
    const size_t begin = scratch_.size();
    for (Token token = read(); token.kind != TokenKind::end; token = read()) {
      if (!expand(token)) scratch_.push_back(token);
    }
    actuals_[index] = {raw, {begin, scratch_.size()}, true};
  }
  --depth_;
}

void Macros::append(Range range, bool after_space) {
  for (size_t at = range.begin; at < range.end; ++at) {
    Token token = scratch_[at];
    if (at == range.begin) token.after_space = after_space;
    scratch_.push_back(token);
  }
}

void Macros::substitute(const Token& name, const Macro& macro, size_t first_actual) {
  spend(macro.body_size + 1, name.location);
  if (macro.body_size == 0) return;
  const auto body = std::span(context_.sources.macro_tokens()).subspan(macro.body(), macro.body_size);
  if (body.front().kind == TokenKind::hash_hash || body.back().kind == TokenKind::hash_hash) {
    context_.diagnostics.error(name.location, "macro '{}' has '##' at an end, with nothing to paste", name.name);
    return;
  }
  const auto start =
      static_cast<uint32_t>(context_.sources.expand(name.name, name.location, macro.body(), macro.body_size));
  const size_t result = scratch_.size();
  size_t operand = result;  // where the left operand of a ## begins; it may be empty
  for (size_t at = 0; at < body.size(); ++at) {
    Token token = body[at];
    if (token.kind == TokenKind::hash_hash) continue;
    token.location = Location{start + static_cast<uint32_t>(at)};
    const bool pasting = at > 0 && body[at - 1].kind == TokenKind::hash_hash;
    const size_t piece = scratch_.size();
    if (token.kind == TokenKind::hash && at + 1 < body.size() && body[at + 1].kind == TokenKind::parameter) {
      scratch_.push_back(stringify(actuals_[first_actual + index_of(body[++at].name)].raw, token.location));
    } else if (token.kind == TokenKind::parameter) {
      const Actual& actual = actuals_[first_actual + index_of(token.name)];
      append(takes_raw_argument(body, at) ? actual.raw : actual.expanded, token.after_space);
      spend(scratch_.size() - piece, name.location);
    } else {
      scratch_.push_back(token);
    }
    if (!pasting) {
      operand = piece;
    } else if (operand < piece && piece < scratch_.size() &&
               paste(scratch_[piece - 1], scratch_[piece], token.location)) {
      std::copy(scratch_.begin() + piece + 1, scratch_.end(), scratch_.begin() + piece);
      scratch_.pop_back();
    }
  }
  if (scratch_.size() == result) return;
  scratch_[result].after_space = name.after_space;
  macro_of(name.name).disabled = true;
  pending_.push_back({.kind = TokenKind::macro_end, .name = name.name});
  push(std::span(scratch_).subspan(result));
}

bool Macros::paste(Token& left, const Token& right, Location at) {
  const std::string_view first = spelling(left, context_.names), second = spelling(right, context_.names);
  const std::string text = std::string(first).append(second);
  spend(text.size() / sizeof(Token) + 1, at);
  const Scanned scanned = scan_token(text.c_str());
  if (scanned.end != text.c_str() + text.size()) {
    context_.diagnostics.error(at, "pasting '{}' and '{}' does not give one token", first, second);
    return false;
  }
  left = {scanned.kind, left.after_space, false, has_name(scanned.kind) ? context_.names.intern_copy(text) : Name::none,
          at};
  return true;
}

Token Macros::stringify(Range range, Location at) {
  std::string text = "\"";
  for (size_t index = range.begin; index < range.end; ++index) {
    const std::string_view piece = spelling(scratch_[index], context_.names);
    spend(piece.size(), at);
    if (index > range.begin && scratch_[index].after_space) text += ' ';
    append_escaped(text, piece);
  }
  return {TokenKind::string, true, false, context_.names.intern_copy(text + '"'), at};
}

// defined: 'defined' name | 'defined' '(' name ')'
Token Macros::evaluate_defined(const Token& keyword) {
  Token last = read();
  const bool parenthesised = last.kind == TokenKind::left_paren;
  if (parenthesised) last = read();
  const Token name = last;
  if (parenthesised && name.kind == TokenKind::identifier) last = read();
  if (name.kind != TokenKind::identifier || (parenthesised && last.kind != TokenKind::right_paren)) {
    context_.diagnostics.error(keyword.location, "expected 'defined NAME' or 'defined(NAME)'");
    if (last.kind == TokenKind::end) pending_.push_back(last);
  }
  return {TokenKind::number, true, false, context_.names.intern(is_defined(name.name) ? "1" : "0"), keyword.location};
}

std::vector<Token> Macros::expand_line(std::span<const Token> line, bool is_condition) {
  const Name defined = is_condition ? context_.names.intern("defined") : Name::none;
  std::vector<Token> result;
  result.reserve(line.size());
  push_isolated(line);
  for (Token token = read(); token.kind != TokenKind::end; token = read()) {
    if (token.kind == TokenKind::identifier && token.name == defined) {
      result.push_back(evaluate_defined(token));
    } else if (!expand(token)) {
      result.push_back(token);
    }
  }
  return result;
}

}  // namespace spvdsl::glsl::detail
