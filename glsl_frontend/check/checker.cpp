#include "check/checker.hpp"

#include <algorithm>

#include "source/limits.hpp"

namespace spvdsl::glsl::detail {
namespace {

/// Keeps only the extensions that belong to this profile, desktop or ES.
ExtensionSet of_profile(ExtensionSet extensions, bool es) {
  for (ExtensionSet rest = extensions; !rest.empty(); rest.set(rest.first(), false)) {
    if (is_for_other_profile(name_of(rest.first()), es)) extensions.set(rest.first(), false);
  }
  return extensions;
}

/// As in "version 420, GL_A or GL_B".
std::string alternatives(const Since& since, bool es) {
  std::vector<std::string> ways;
  if (const uint32_t first = es ? since.essl : since.glsl; first != 0) {
    ways.push_back("version " + std::to_string(first) + (es ? " es" : ""));
  }
  for (ExtensionSet rest = since.extensions; !rest.empty(); rest.set(rest.first(), false)) {
    ways.emplace_back(name_of(rest.first()));
  }
  std::string text;
  for (size_t i = 0; i < ways.size(); ++i) text += (i == 0 ? "" : i + 1 == ways.size() ? " or " : ", ") + ways[i];
  return text;
}

}  // namespace

Checker::Checker(Context& shared, const Preprocessed& source, const TranslateOptions& chosen, DeferredNumbers& numbers)
    : context(shared),
      options(chosen),
      version(source.version),
      stage(chosen.stage),
      deferred(numbers),
      symbols(shared.names.size()),
      source_(source),
      next_(source.tokens.data()),
      last_(&source.tokens.back()),
      next_directive_(next_),
      extensions_(&source.extension_changes.front().state),
      names_(shared.names.size()) {
  functions.reserve(8);
  records_.reserve(16);
  for (uint32_t i = 1; i < names_.size(); ++i) {
    const auto name = static_cast<Name>(i);
    const Keyword keyword = classify(text(name), context.names.hash(name));
    if (keyword.word == Word::none) continue;
    names_[i] = {.word = keyword.word, .keyword = keyword};
    if (!in_version(*keyword.since)) conditional_keywords_.push_back(name);
  }
  obey_directives();
}

void Checker::obey_directives() {
  const auto position = static_cast<uint32_t>(next_ - source_.tokens.data());
  const auto& changes = source_.extension_changes;
  const auto& pragmas = source_.pragmas;
  while (changes_obeyed_ < changes.size() && changes[changes_obeyed_].token <= position) {
    extensions_ = &changes[changes_obeyed_++].state;
  }
  for (const Name name : conditional_keywords_) {
    const Keyword& keyword = info(name).keyword;
    info(name).word = has(*keyword.since) ? keyword.word : Word::none;
  }
  while (pragmas_obeyed_ < pragmas.size() && pragmas[pragmas_obeyed_].token <= position) {
    obey(pragmas[pragmas_obeyed_++]);
  }
  auto next = static_cast<uint32_t>(source_.tokens.size());
  if (changes_obeyed_ < changes.size()) next = std::min(next, changes[changes_obeyed_].token);
  if (pragmas_obeyed_ < pragmas.size()) next = std::min(next, pragmas[pragmas_obeyed_].token);
  next_directive_ = source_.tokens.data() + next;
}

void Checker::obey(const Pragma& pragma) {
  std::string line;
  for (const Token& token : pragma.words) (line += line.empty() ? "" : " ") += spelling(token, context.names);
  const auto is = [&](std::string_view name) { return line == name || line.starts_with(std::string(name) + " "); };
  const auto is_flag = [&](std::string_view name) {
    if (is(name) && line != name) error(pragma.location, "'#pragma {}' takes no arguments", name);
    return is(name);
  };
  if (is_flag("use_vulkan_memory_model")) module.header.vulkan_memory_model = true;
  if (is_flag("shader_64bit_indexing")) module.header.indexing_64bit = true;
  if (is_flag("promote_uint32_indices")) promotes_indices = true;
  if (is_flag("use_variable_pointers")) module.header.capabilities.push_back(spv::CapabilityVariablePointers);
  if (line == "STDGL invariant ( all )") {
    interface.all_invariant = true;
  } else if (is("STDGL") && std::string_view("STDGL invariant ( all").starts_with(line)) {
    error(pragma.location, "this #pragma is cut short: expected 'STDGL invariant(all)'");
  }
  for (const std::string name : {"optimize", "debug"}) {
    if (is(name) && (pragma.words.size() != 4 || !line.starts_with(name + " (") || !line.ends_with(")"))) {
      error(pragma.location, "expected '#pragma {}(on)' or '#pragma {}(off)'", name, name);
    }
  }
}

const Token& Checker::expect_name() {
  if (!at(TokenKind::identifier) || word() != Word::none) fail_expected("a name");
  return advance();
}

const Token& Checker::fail_expected(TokenKind kind) {
  const std::string wanted = "'" + std::string(spelling(kind)) + "'";
  fail_expected(wanted);
}

void Checker::fail_expected(std::string_view what) {
  const Token& found = peek();
  if (word() == Word::reserved) fail(here(), "'{}' is a reserved word", found.name);
  if (word() == Word::not_in_vulkan) fail(here(), "Vulkan has no '{}'", found.name);
  if (at(TokenKind::end)) fail(previous().location, "expected {} before the end of the file", what);
  fail(here(), "expected {}, but found {}'{}'", what, word() != Word::none ? "the keyword " : "",
       spelling(found, context.names));
}

bool Checker::require_extension(const Since& since, Location at, std::string_view what) {
  const ExtensionSet enabled = extensions_->enabled & since.extensions;
  if (!enabled.empty()) {
    if ((enabled & extensions_->warned) == enabled) warn(at, "extension {} is being used", name_of(enabled.first()));
    return true;
  }
  const Since offered{since.glsl, since.essl, of_profile(since.extensions, version.es)};
  const std::string ways = alternatives(offered, version.es);
  if (ways.empty()) {
    error(at, "{} is not part of {}", what, version.es ? "ESSL" : "desktop GLSL");
    return false;
  }
  const auto report = error(at, "{} needs {}", what, ways);
  if (!offered.extensions.empty()) {
    report.note(version.location, "add '#extension {} : require' after the #version line",
                name_of(offered.extensions.first()));
  }
  return false;
}

bool Checker::require(const Since& since, Stages stages, Location at, std::string_view name) {
  if (!stage.is(stages)) {
    error(at, "'{}' is not available in {}", name, stage.phrase);
    return false;
  }
  if (has(since) && extensions_->warned.empty()) return true;
  return require(since, at, "'" + std::string(name) + "'");
}

void Checker::warn(Location at, std::string_view format, std::string_view argument) {
  if (!deferred.is_second_reading()) context.diagnostics.warning(at, format, argument);
}

void Checker::abandon_nesting() {
  error(here(), "nesting is too deep: the limit is {} levels", nesting_limit);
  throw limits::Abandoned{};
}

void Checker::abandon_size() {
  error(previous().location, "the shader is too large: the limit is {} instructions", limits::instructions);
  throw limits::Abandoned{};
}

void Checker::resume_at(ir::Cursor cursor) {
  if (context.diagnostics.full()) throw limits::Abandoned{};
  b.cursor = b.end_of(cursor.region);
}

void Checker::skip_to(const Token& start, const Token* end) {
  for (const Token* token = &start; token < end; ++token) {
    if (token->kind == TokenKind::identifier) info(token->name).in_skipped_statement = true;
  }
  while (next_ < end) advance();
}

void Checker::skip_statement(const Token& start) {
  uint32_t depth = 0;
  bool is_body = false;
  const Token* token = &start;
  for (; token != last_; ++token) {
    if (token->kind == TokenKind::left_brace && depth++ == 0) {
      is_body = token != &start && token[-1].kind == TokenKind::right_paren;
    }
    const bool closes = token->kind == TokenKind::right_brace;
    if (closes && depth == 0) break;
    if (closes) --depth;
    if (depth == 0 && token >= next_ && (token->kind == TokenKind::semicolon || (closes && is_body))) {
      ++token;
      break;
    }
    // The error came after the whole statement was read, so there is nothing to skip.
    if (depth == 0 && token + 1 == next_ && token->kind == TokenKind::semicolon) return skip_to(start, next_);
  }
  skip_to(start, token);
}

void Checker::skip_parentheses(const Token& open) {
  uint32_t depth = 0;
  const Token* token = &open;
  for (; token != last_ && token->kind != TokenKind::left_brace && token->kind != TokenKind::right_brace; ++token) {
    if (token->kind == TokenKind::left_paren) ++depth;
    if (token->kind == TokenKind::right_paren && --depth == 0) return skip_to(open, token + 1);
  }
  skip_to(open, token);
}

void Checker::set_place(Location at) {
  const Position position = context.sources.position(at);
  if (position.file != file_) {
    file_ = position.file;
    ir::Text& known = file_texts_[file_];
    if (!known) known = module.add_text(text(file_));
    module.place.file = known;
  }
  module.place.line = position.line;
  module.place.column = position.column;
}

bool Checker::has_mode(spv::ExecutionMode mode) const {
  return std::ranges::find(module.header.modes, mode, &ir::ExecutionMode::mode) != module.header.modes.end();
}

void Checker::add_mode(spv::ExecutionMode mode) {
  if (!has_mode(mode)) module.header.modes.push_back({mode});
}

Record& Checker::record(ir::TypeId type) {
  const uint32_t declaration = module[type].declaration;
  if (declaration >= records_.size()) records_.resize(declaration + 1);
  return records_[declaration];
}

Checker::Scope::~Scope() {
  auto& defaults = checker_.default_precisions;
  while (!defaults.empty() && defaults.back().depth == checker_.symbols.depth()) defaults.pop_back();
  checker_.symbols.leave();
}

}  // namespace spvdsl::glsl::detail
