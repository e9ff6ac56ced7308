#include "preprocess/preprocessor.hpp"

#include <algorithm>
#include <utility>

#include "preprocess/condition.hpp"
#include "preprocess/language_directives.hpp"
#include "preprocess/macros.hpp"
#include "preprocess/stage_choice.hpp"
#include "source/includes.hpp"
#include "source/lexer.hpp"
#include "source/limits.hpp"
#include "source/literals.hpp"
#include "spvdsl/glsl/options.hpp"

namespace spvdsl::glsl::detail {

namespace {

class Preprocessor final : Macros::Input {
 public:
  Preprocessor(Context& context, const Options& options, std::string text)
      : context_(context),
        diagnostics_(context.diagnostics),
        options_(options),
        includes_(context, options),
        macros_(context, result_.version, *this),
        lexer_(open(context.names.intern_copy(options.name), context.sources.keep(std::move(text)), Location::none)) {}

  Preprocessed run() {
    const Name main_path = lexer_.file().path;
    result_.extension_changes.push_back({0, initial_extensions()});
    macros_.stage_macro = stage_macro(options_);
    try {
      check_size(Location::none);
      check_encoding();
      result_.tokens.reserve(std::min<size_t>(bytes_read_ / 2 + 512, limits::tokens));
      choose_version();
      for (const Define& define : options_.defines) predefine(define);
      produce_tokens();
    } catch (const limits::Abandoned&) {
      // The error has been reported already.
    }
    result_.tokens.push_back({.location = end_});
    result_.files.push_back(main_path);
    for (const Includes::Found& file : includes_.files()) {
      if (file.path != main_path) result_.files.push_back(file.path);
    }
    return std::move(result_);
  }

 private:
  struct Conditional {
    Location opened_at;
    size_t include_depth;
    bool taken = false;  // one of its groups was chosen
    bool seen_else = false;
  };

  struct Directive {
    std::string_view name;
    void (Preprocessor::*handle)(const Token& name);
  };

  uint32_t token_count() const { return static_cast<uint32_t>(result_.tokens.size()); }
  std::string_view text_of(const Token& token) const { return spelling(token, context_.names); }

  template <class... Arguments>
  [[noreturn]] void abandon(Location at, std::string_view format, const Arguments&... arguments) {
    diagnostics_.error(at, format, arguments...);
    throw limits::Abandoned{};
  }

  Lexer open(Name path, std::string_view text, Location included_at) {
    bytes_read_ += text.size();
    if (bytes_read_ > limits::source_bytes) text = "";
    return {context_.sources.open(path, text, included_at), context_.names, diagnostics_, continues_comments_};
  }

  void check_size(Location at) {
    if (bytes_read_ > limits::source_bytes)
      abandon(at, "the source passes the limit of {} MiB", limits::source_bytes >> 20);
  }

  /// Call it at the start of a file. UTF-16 or UTF-32 without a byte-order mark is recognised by the zero bytes in its
  /// first characters.
  void check_encoding() {
    const std::string_view start = lexer_.file().text.substr(0, 4);
    const auto zeros = std::ranges::count(start, '\0');
    const bool has_mark =
        start.find("\xFF\xFE") != std::string_view::npos || start.find("\xFE\xFF") != std::string_view::npos;
    if (start.starts_with("/*") || start.starts_with("//") || (!has_mark && zeros != 2 && zeros != 3)) return;
    abandon(lexer_.file().included_at, "'{}' is in {}: save it as UTF-8", lexer_.file().path,
            zeros + (has_mark ? 1 : 0) >= 3 ? "UTF-32" : "UTF-16");
  }

  void produce_tokens() {
    for (;;) {
      if (!macros_.has_pending()) copy_plain_tokens();
      Token token = macros_.read();
      if (macros_.expand(token)) continue;
      if (token.kind == TokenKind::end) return;
      if (token.kind >= TokenKind::hash) report_stray(token);
      if (result_.tokens.size() == limits::tokens)
        abandon(token.location, "the source passes the limit of {} tokens", limits::tokens);
      result_.tokens.push_back(token);
    }
  }

  /// Sends tokens straight to the output until one needs more.
  void copy_plain_tokens() {
    constexpr size_t most_at_once = 256;
    ir::Pool<Token>& tokens = result_.tokens;
    const size_t room = std::min(most_at_once, limits::tokens - tokens.size());
    tokens.reserve(tokens.size() + room);
    const Token* const end = lexer_.read_plain({tokens.end(), room}, at_line_start_,
                                               [&](const Token& token) { return macros_.is_named(token); });
    tokens.extend_in_room(static_cast<size_t>(end - tokens.end()));
  }

  void report_stray(const Token& token) {
    const std::string_view text = text_of(token);
    const auto byte = static_cast<uint8_t>(text[0]);
    if (byte == '"') {
      diagnostics_.error(token.location, "this string has no closing quote");
    } else if (byte == '\\') {
      diagnostics_.error(token.location, "a backslash continues a line only as its very last character");
    } else if (byte > ' ' && byte < 0x7f) {
      diagnostics_.error(token.location, "stray '{}'", text);
    } else {
      const char digits[] = {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15], '\0'};
      diagnostics_.error(token.location, "stray byte 0x{}: outside comments GLSL is printable ASCII", digits);
    }
    if (diagnostics_.full()) throw limits::Abandoned{};
  }

  /// The next token of the files that belongs to no directive.
  Token read() override { return resolve(lexer_.next()); }

  Token resolve(Token token) {
    for (;; token = lexer_.next()) {
      if (token.kind == TokenKind::newline) {
        at_line_start_ = true;
      } else if (token.kind == TokenKind::hash && at_line_start_) {
        directive();
      } else if (token.kind != TokenKind::end) {
        token.after_space = token.after_space || at_line_start_;
        at_line_start_ = false;
        return token;
      } else if (!leave_file()) {
        end_ = token.location;
        return token;
      }
    }
  }

  bool leave_file() {
    for (; in_conditional(); conditionals_.pop_back()) {
      diagnostics_.error(conditionals_.back().opened_at, "this conditional has no #endif");
    }
    if (includers_.empty()) return false;
    lexer_ = includers_.back();
    includers_.pop_back();
    at_line_start_ = true;
    return true;
  }

  std::span<const Token> read_line(Lexer& lexer) {
    line_.clear();
    for (Token token = lexer.next(); token.kind != TokenKind::newline && token.kind != TokenKind::end;
         token = lexer.next()) {
      if (++directive_tokens_ > limits::directive_tokens) {
        abandon(token.location, "directives pass the limit of {} tokens", limits::directive_tokens);
      }
      line_.push_back(token);
    }
    return line_;
  }
  std::span<const Token> read_line() { return read_line(lexer_); }

  void expect_no_more(std::span<const Token> rest, const Token& directive) {
    if (!rest.empty())
      diagnostics_.error(rest[0].location, "unexpected '{}' at the end of #{}", text_of(rest[0]), directive.name);
  }

  void choose_version() {
    Lexer ahead = lexer_;
    Token first = ahead.next();
    const bool on_first_line = first.kind != TokenKind::newline;
    while (first.kind == TokenKind::newline) first = ahead.next();
    std::optional<LanguageVersion> version;
    if (const Token name = first.kind == TokenKind::hash ? ahead.next() : Token{}; text_of(name) == "version") {
      version = read_version(context_, read_line(ahead), name.location);
      if (!version) throw limits::Abandoned{};
      if (version->es && !on_first_line)
        diagnostics_.error(name.location, "in ESSL, #version must be on the first line");
      lexer_ = ahead;
    }
    if (options_.version) {
      const LanguageVersion forced{options_.version->number, options_.version->es,
                                   version ? version->location : Location::none};
      if (version && (version->number != forced.number || version->es != forced.es)) {
        diagnostics_.warning(forced.location, "the version is forced to {}{}", forced.number, forced.es ? " es" : "");
      }
      version = forced;
    }
    if (!version) abandon(first.location, "the source must begin with its version, such as '#version 460'");
    if (!check_version(context_, *version)) throw limits::Abandoned{};
    result_.version = *version;
    continues_comments_ = version->es || version->number >= 420;
  }

  void predefine(const Define& define) {
    const std::string_view text = context_.sources.keep(define.name + ' ' + define.value);
    Lexer lexer = open(context_.names.intern("<command line>"), text, Location::none);
    const Location start = lexer.location();
    check_size(start);
    if (text.find('\n') != std::string_view::npos) abandon(start, "a macro's definition cannot hold a line break");
    const std::span<const Token> line = read_line(lexer);
    if (!line.empty() && text_of(line[0]) != std::string_view(define.name).substr(0, define.name.find('('))) {
      abandon(start, "'{}' is not a macro name", define.name);
    }
    if (!line.empty()) macros_.undefine(line[0]);
    macros_.define(line, start);
  }

  void directive() {
    static constexpr Directive directives[] = {
        {"define", &Preprocessor::on_define},   {"if", &Preprocessor::on_if},
        {"ifdef", &Preprocessor::on_if},        {"ifndef", &Preprocessor::on_if},
        {"elif", &Preprocessor::on_else},       {"else", &Preprocessor::on_else},
        {"endif", &Preprocessor::on_endif},     {"extension", &Preprocessor::on_extension},
        {"include", &Preprocessor::on_include}, {"undef", &Preprocessor::on_undef},
        {"pragma", &Preprocessor::on_pragma},   {"line", &Preprocessor::on_line},
        {"error", &Preprocessor::on_error},     {"version", &Preprocessor::on_version}};
    const Token name = lexer_.next();
    if (name.kind == TokenKind::newline || name.kind == TokenKind::end) return;
    if (const Directive* row = std::ranges::find(directives, text_of(name), &Directive::name);
        row != std::end(directives)) {
      (this->*row->handle)(name);
    } else {
      NearestName nearest(text_of(name));
      for (const Directive& each : directives) nearest.consider(each.name);
      const auto report = diagnostics_.error(name.location, "'#{}' is not a directive", text_of(name));
      if (!nearest.best().empty()) report.note(Location::none, "did you mean #{}?", nearest.best());
      lexer_.skip_line();
    }
    if (diagnostics_.full()) throw limits::Abandoned{};
  }

  void on_define(const Token& name) { macros_.define(read_line(), name.location); }

  /// The one name that #undef, #ifdef and #ifndef take.
  std::optional<Token> read_macro_name(const Token& directive) {
    const std::span<const Token> line = read_line();
    if (line.empty() || line[0].kind != TokenKind::identifier) {
      diagnostics_.error(directive.location, "#{} needs a macro name", directive.name);
      return std::nullopt;
    }
    expect_no_more(line.subspan(1), directive);
    return line[0];
  }

  void on_undef(const Token& name) {
    if (const std::optional<Token> macro = read_macro_name(name)) macros_.undefine(*macro);
  }

  bool in_conditional() const {
    return !conditionals_.empty() && conditionals_.back().include_depth == includers_.size();
  }

  bool condition_holds(const Token& directive) {
    const std::string_view kind = text_of(directive);
    if (kind.ends_with("def")) {
      const std::optional<Token> macro = read_macro_name(directive);
      return macro && macros_.is_defined(macro->name) == (kind == "ifdef");
    }
    const std::vector<Token> expanded = macros_.expand_line(read_line(), true);
    std::span<const Token> rest = expanded;
    const std::optional<int64_t> value = evaluate_condition(context_, rest, directive.location, result_.version.es);
    if (value) expect_no_more(rest, directive);
    return value.value_or(0) != 0;
  }

  void on_if(const Token& name) {
    conditionals_.push_back({name.location, includers_.size(), condition_holds(name)});
    if (!conditionals_.back().taken) skip_groups();
  }

  void on_else(const Token& name) {
    if (!check_opened(name)) return;
    if (!enter_group(name)) skip_groups();
  }

  void on_endif(const Token& name) {
    if (!check_opened(name)) return;
    expect_no_more(read_line(), name);
    conditionals_.pop_back();
  }

  bool check_opened(const Token& name) {
    if (in_conditional()) return true;
    diagnostics_.error(name.location, "#{} has no #if before it", name.name);
    lexer_.skip_line();
    return false;
  }

  /// At an #elif or #else: whether the group that it begins is compiled.
  bool enter_group(const Token& name) {
    Conditional& open = conditionals_.back();
    if (open.seen_else) diagnostics_.error(name.location, "#{} comes after #else", name.name);
    const bool is_else = text_of(name) == "else";
    open.seen_else = open.seen_else || is_else;
    if (is_else) {
      expect_no_more(read_line(), name);
    } else if (open.taken) {
      lexer_.skip_line();
    }
    if (open.taken) return false;
    open.taken = is_else || condition_holds(name);
    return open.taken;
  }

  /// Skips to the next group of the innermost conditional that is compiled, or past its #endif.
  void skip_groups() {
    for (size_t nested = 0; lexer_.skip_to_directive();) {
      Token name = lexer_.next();
      // glslc reads ##else as #else here, and shaders that ship have that slip.
      while (name.kind == TokenKind::hash || name.kind == TokenKind::hash_hash) name = lexer_.next();
      const std::string_view kind = text_of(name);
      if (nested == 0 && kind == "endif") return on_endif(name);
      if (nested == 0 && (kind == "else" || kind == "elif")) {
        if (enter_group(name)) return;
        continue;
      }
      if (kind == "if" || kind == "ifdef" || kind == "ifndef") ++nested;
      if (kind == "endif") --nested;
      if (name.kind != TokenKind::newline) lexer_.skip_line();
    }
  }

  void on_extension(const Token& name) {
    const std::span<const Token> words = read_line();
    std::vector<ExtensionChange>& changes = result_.extension_changes;
    if (changes.back().token != token_count()) changes.push_back({token_count(), changes.back().state});
    apply_extension(context_, words, name.location, changes.back().state);
    continues_comments_ |= changes.back().state.enabled.has(extension("GL_ARB_shading_language_420pack"));
    macros_.may_define_reserved = changes.back().state.enabled.has(extension("GL_EXT_spirv_intrinsics"));
    result_.extension_lines.push_back({token_count(), name.location, {words.begin(), words.end()}});
  }

  void require_extension(const ExtensionSet& any_of, Location at, std::string_view what) {
    if (result_.extension_changes.back().state.enabled.has_any(any_of)) return;
    diagnostics_.error(at, "{} needs '#extension {} : require'", what, name_of(any_of.first()));
  }

  void on_include(const Token& name) {
    require_extension({"GL_GOOGLE_include_directive", "GL_ARB_shading_language_include"}, name.location, "#include");
    const std::string_view header = lexer_.header_name();
    if (header.empty()) abandon(name.location, "expected '#include \"FILE\"' or '#include <FILE>'");
    expect_no_more(read_line(), name);
    if (includers_.size() == limits::include_depth)
      abandon(name.location, "includes nest deeper than the limit of {}", limits::include_depth);
    if (++inclusions_ > limits::inclusions) abandon(name.location, "includes pass the limit of {}", limits::inclusions);
    std::vector<Name> beside{lexer_.file().path};
    for (size_t i = includers_.size(); options_.includes_look_outward && i-- > 0;)
      beside.push_back(includers_[i].file().path);
    const std::optional<Includes::Found> found = includes_.find(header, beside);
    if (!found) abandon(name.location, "cannot find or read the include file {}", header);
    if (includes_.is_barred(found->path)) return;
    includers_.push_back(lexer_);
    lexer_ = open(found->path, found->text, name.location);
    check_size(name.location);
    check_encoding();
  }

  void on_pragma(const Token& name) {
    const std::span<const Token> words = read_line();
    if (words.size() == 1 && text_of(words[0]) == "once") {
      includes_.bar(lexer_.file().path);
    } else if (!words.empty()) {
      result_.pragmas.push_back({token_count(), name.location, {words.begin(), words.end()}});
    }
  }

  std::optional<uint32_t> read_line_operand(std::span<const Token>& rest, const Token& directive) {
    const std::optional<int64_t> value = evaluate_condition(context_, rest, directive.location, result_.version.es);
    if (value && *value >= 0 && *value <= INT32_MAX) return static_cast<uint32_t>(*value);
    if (value) diagnostics_.error(directive.location, "#line takes numbers from 0 to {}", INT32_MAX);
    return std::nullopt;
  }

  // '#' 'line' expression [expression | string]
  void on_line(const Token& name) {
    const std::vector<Token> expanded = macros_.expand_line(read_line(), false);
    std::span<const Token> rest = expanded;
    const std::optional<uint32_t> number = read_line_operand(rest, name);
    if (!number) return;
    Sources::File& file = lexer_.file();
    Sources::File::Renumbering change =
        file.renumberings.empty() ? Sources::File::Renumbering{.path = file.path} : file.renumberings.back();
    change.from_line = context_.sources.line_index(file, lexer_.location());
    change.number = *number + (line_names_its_own_line(result_.version) ? 1 : 0);
    if (!rest.empty() && rest[0].kind == TokenKind::string) {
      require_extension({"GL_GOOGLE_cpp_style_line_directive"}, rest[0].location, "a file name in #line");
      // The backslashes of a Windows path are no escapes.
      const std::string_view quoted = text_of(rest[0]);
      change.path =
          context_.names.intern_copy(read_string(quoted).value_or(std::string(quoted.substr(1, quoted.size() - 2))));
      rest = rest.subspan(1);
    } else if (!rest.empty()) {
      change.source_number = read_line_operand(rest, name).value_or(0);
    }
    expect_no_more(rest, name);
    file.renumberings.push_back(change);
  }

  void on_error(const Token& name) { diagnostics_.error(name.location, "#error {}", lexer_.rest_of_line()); }

  void on_version(const Token& name) {
    diagnostics_.error(name.location, "#version must come before everything else, and only once");
    lexer_.skip_line();
  }

  Context& context_;
  Diagnostics& diagnostics_;
  const Options& options_;
  Preprocessed result_;
  Includes includes_;
  Macros macros_;
  size_t bytes_read_ = 0;
  size_t inclusions_ = 0;
  size_t directive_tokens_ = 0;
  bool continues_comments_ = true;
  Lexer lexer_;
  std::vector<Lexer> includers_;
  std::vector<Conditional> conditionals_;
  ir::Pool<Token> line_;
  bool at_line_start_ = true;

  Location end_ = Location::none;
};

}  // namespace

Preprocessed preprocess(Context& context, std::string text, const Options& options) {
  return Preprocessor(context, options, std::move(text)).run();
}

}  // namespace spvdsl::glsl::detail
