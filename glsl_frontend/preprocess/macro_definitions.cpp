#include <algorithm>

#include "preprocess/macros.hpp"
#include "source/limits.hpp"

namespace spvdsl::glsl::detail {

// Predefined macros are recognised when their name is first seen, so a compile never pays for those it does not use.
void Macros::meet_new_names() {
  if (macros_.empty()) macros_.reserve(256);
  if (context_.names.size() > limits::spellings) {
    context_.diagnostics.error(Location::none, "the source passes the limit of {} distinct names and numbers",
                               limits::spellings);
    throw limits::Abandoned{};
  }
  for (auto index = static_cast<uint32_t>(macros_.size()); index < context_.names.size(); ++index) {
    const std::string_view text = context_.names.text(Name{index});
    const bool may_be_predefined = text.size() >= 5 && (text[0] == 'G' || text[0] == 'V' || text[0] == '_');
    const Kind kind = may_be_predefined ? predefined_kind(text) : Kind::none;
    macros_.push_back({.kind = text.size() > limits::name_length ? Kind::overlong : kind});
  }
}

SPVDSL_COLD Macros::Kind Macros::predefined_kind(std::string_view text) const {
  if (text.starts_with("GL_")) {
    if (text == stage_macro) return Kind::one;
    if (text == "GL_FRAGMENT_PRECISION_HIGH") return Kind::one;
    if (text == "GL_core_profile") return !version_.es && version_.number >= 150 ? Kind::one : Kind::none;
    if (text == "GL_ES" || text == "GL_es_profile") return version_.es ? Kind::one : Kind::none;
    return !is_for_other_profile(text, version_.es) && extension_index.find(text) != nullptr ? Kind::one : Kind::none;
  }
  if (text == "VULKAN") return Kind::vulkan;
  if (text == "__LINE__") return Kind::line;
  if (text == "__FILE__") return Kind::file;
  return text == "__VERSION__" ? Kind::version : Kind::none;
}

bool Macros::may_change(const Token& name) {
  const std::string_view text = context_.names.text(name.name);
  const Kind kind = macro_of(name.name).kind;
  if (name.kind != TokenKind::identifier) {
    context_.diagnostics.error(name.location, "expected a macro name, not '{}'", spelling(name, context_.names));
  } else if (kind == Kind::overlong) {
    context_.diagnostics.error(name.location, "a name may have at most {} characters", limits::name_length);
  } else if (text.starts_with("GL_") && !may_define_reserved) {
    context_.diagnostics.error(name.location, "'{}' is reserved, like every macro name that starts with GL_", text);
  } else if (text == "defined" || (version_.es && kind >= Kind::line)) {
    context_.diagnostics.error(name.location, "'{}' cannot be defined or undefined", text);
  } else {
    return true;
  }
  return false;
}

// parameters: '(' [name {',' name}] ')'
bool Macros::read_parameters(std::span<const Token>& line, Macro& macro) {
  ir::Pool<Token>& stored = context_.sources.macro_tokens();
  size_t at = 1;
  const auto next_is = [&](TokenKind kind) { return at < line.size() && line[at].kind == kind; };
  const auto fail = [&](std::string_view expected) {
    context_.diagnostics.error(line[std::min(at, line.size() - 1)].location, "expected {} in the parameters of '{}'",
                               expected, stored[macro.first_token].name);
    return false;
  };
  while (!next_is(TokenKind::right_paren)) {
    if (macro.parameter_count > 0) {
      if (!next_is(TokenKind::comma)) return fail("',' or ')'");
      ++at;
    }
    if (!next_is(TokenKind::identifier)) return fail("a name");
    if (macro.parameter_count == limits::macro_parameters) return fail("at most 1024 names");
    const auto earlier = std::span(stored).last(macro.parameter_count);
    if (std::ranges::find(earlier, line[at].name, &Token::name) != earlier.end()) return fail("distinct names");
    stored.push_back(line[at++]);
    ++macro.parameter_count;
  }
  line = line.subspan(at + 1);
  return true;
}

void Macros::define(std::span<const Token> line, Location directive) {
  if (line.empty()) {
    context_.diagnostics.error(directive, "#define needs a macro name");
    return;
  }
  const Token name = line.front();
  if (!may_change(name)) return;
  line = line.subspan(1);

  ir::Pool<Token>& stored = context_.sources.macro_tokens();
  Macro macro{.kind = Kind::object, .first_token = static_cast<uint32_t>(stored.size())};
  stored.push_back(name);
  if (!line.empty() && line.front().kind == TokenKind::left_paren && !line.front().after_space) {
    macro.kind = Kind::function;
    if (!read_parameters(line, macro)) return;
  }
  for (Token token : line) {
    const auto parameters = std::span(stored).subspan(macro.first_token + 1, macro.parameter_count);
    if (const auto found = std::ranges::find(parameters, token.name, &Token::name); found != parameters.end()) {
      token.kind = TokenKind::parameter;
      token.name = Name{static_cast<uint32_t>(found - parameters.begin())};
    }
    token.after_space = token.after_space && macro.body_size > 0;
    stored.push_back(token);
    ++macro.body_size;
  }

  Macro& old = macro_of(name.name);
  if ((old.kind == Kind::object || old.kind == Kind::function) && !same_definition(old, macro)) {
    context_.diagnostics.error(name.location, "macro '{}' is redefined differently", name.name)
        .note(stored[old.first_token].location, "the earlier definition is here, and #undef would remove it");
  }
  old = macro;
}

bool Macros::same_definition(const Macro& a, const Macro& b) const {
  const auto tokens_of = [&](const Macro& macro) {
    return std::span(context_.sources.macro_tokens())
        .subspan(macro.first_token + 1, macro.parameter_count + macro.body_size);
  };
  if (a.kind != b.kind || a.parameter_count != b.parameter_count || a.body_size != b.body_size) return false;
  const std::span<const Token> first = tokens_of(a), second = tokens_of(b);
  for (size_t at = 0; at < first.size(); ++at) {
    if (first[at].kind != second[at].kind || first[at].name != second[at].name) return false;
    if (at >= a.parameter_count && first[at].after_space != second[at].after_space) return false;
  }
  return true;
}

void Macros::undefine(const Token& name) {
  if (may_change(name)) macro_of(name.name) = {};
}

}  // namespace spvdsl::glsl::detail
