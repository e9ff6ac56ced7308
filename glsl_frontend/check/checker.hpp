// The state of one reading of a shader. The rules of the language are free functions over it, a file for each topic.
//
// A mistake that leaves the meaning clear is reported with error(), and reading goes on. Any other is reported with
// fail(), which abandons the statement; names that it would have declared then abandon their statements silently.
#pragma once

#include <optional>
#include <string>
#include <type_traits>

#include "check/shader_state.hpp"
#include "source/limits.hpp"
#include "spvdsl/ir/build/builder.hpp"

namespace spvdsl::glsl::detail {

/// Thrown after an error is reported, and caught where parsing can resume.
struct Recover {};

struct NameInfo {
  /// The keyword that it is, or none if it is no keyword in this version and with these extensions.
  Word word = Word::none;
  /// It appeared in a statement that was abandoned after an error, so it is not reported again as undeclared.
  bool in_skipped_statement = false;
  /// A type keyword's TypeId or a number's Value, once it has been met.
  uint32_t cached = 0;
  Keyword keyword;
  /// Of a float literal without a suffix, once it has been met.
  std::optional<double> unrounded{};
};

/// Where `break`, `continue` and `return` lead.
struct Enclosing {
  uint32_t function = 0;
  ir::RegionId breakable{};
  ir::RegionId loop{};
  /// The depth of the scope that is a switch's body.
  uint32_t switch_scope = 0;
  uint32_t constructs = 0;
  bool has_returned = false;
};

class Checker {
 public:
  Checker(Context& shared, const Preprocessed& source, const TranslateOptions& chosen, DeferredNumbers& numbers);

  Context& context;
  const TranslateOptions& options;
  const LanguageVersion version;
  const StageRow& stage;
  DeferredNumbers& deferred;
  ir::Module module;
  ir::Builder b{module};
  /// The initializers of globals, which run before main().
  const ir::RegionId initializers = module.add_region();

  Symbols symbols;
  std::vector<UserFunction> functions{1};  ///< The first stands for the initializers of globals.
  std::vector<RawInstruction> raw_instructions;
  Workgroup workgroup;
  Interface interface;
  Primitives primitives;
  std::vector<DefaultPrecision> default_precisions;
  /// Variables, and values returned, whose computation must not be reordered.
  std::vector<ir::Value> precise;
  Enclosing enclosing;
  /// Counts the operations that may have written a variable. If it has not changed since an operand was parsed, the
  /// operand still has its value.
  uint32_t effects = 0;
  bool promotes_indices = false;
  bool has_matrices_with_uses = false;
  /// Some call passes an image that has a format to a parameter that has none.
  bool passes_formats = false;

  // Tokens.
  const Token& peek() const { return *next_; }
  const Token& peek(uint32_t ahead) const { return ahead < last_ - next_ ? next_[ahead] : *last_; }
  const Token& previous() const { return next_ == source_.tokens.data() ? *next_ : next_[-1]; }
  Location here() const { return next_->location; }
  bool at(TokenKind kind) const { return next_->kind == kind; }
  Word word(uint32_t ahead = 0) const { return info(peek(ahead).name).word; }
  const Token& advance() {
    const Token& token = *next_;
    if (next_ != last_ && ++next_ >= next_directive_) obey_directives();
    return token;
  }
  bool accept(TokenKind kind) { return at(kind) && (advance(), true); }
  bool accept(Word wanted) { return word() == wanted && (advance(), true); }
  const Token& expect(TokenKind kind) { return at(kind) ? advance() : fail_expected(kind); }
  /// An identifier that is no keyword.
  const Token& expect_name();
  [[noreturn]] void fail_expected(std::string_view what);

  NameInfo& info(Name name) { return names_[index_of(name)]; }
  const NameInfo& info(Name name) const { return names_[index_of(name)]; }
  uint32_t name_count() const { return static_cast<uint32_t>(names_.size()); }
  std::string_view text(Name name) const { return context.names.text(name); }

  // Versions, extensions and stages.
  bool has(const Since& since) const { return in_version(since) || extensions_->enabled.has_any(since.extensions); }
  /// Reports an error, with its cure, unless the shader has `what`.
  bool require(const Since& since, Location at, std::string_view what) {
    return in_version(since) || require_extension(since, at, what);
  }
  /// The same for something spelt `name`, which only some stages have.
  bool require(const Since& since, Stages stages, Location at, std::string_view name);

  // Errors. A "{}" may stand for a TypeId too.
  template <class... Arguments>
  SPVDSL_RARE Diagnostics::Report error(Location at, std::string_view format, const Arguments&... arguments) {
    return context.diagnostics.error(at, format, printable(arguments)...);
  }
  template <class... Arguments>
  [[noreturn]] SPVDSL_RARE void fail(Location at, std::string_view format, const Arguments&... arguments) {
    error(at, format, arguments...);
    throw Recover{};
  }
  SPVDSL_RARE void warn(Location at, std::string_view format, std::string_view argument = {});
  /// Runs `parse`. If that fails, puts the state back, but not the position, and returns false.
  template <class Parse>
  bool attempt(Parse&& parse) {
    const ir::Cursor cursor = b.cursor;
    try {
      parse();
      return true;
    } catch (const ir::Refusal& refusal) {
      error(previous().location, "{}", refusal.reason);
    } catch (const Recover&) {
    }
    resume_at(cursor);
    return false;
  }
  /// Moves to the end of the statement or declaration that began at `start`.
  void skip_statement(const Token& start);
  /// Moves past the parenthesis that closes `open`, or up to a brace if there is none.
  void skip_parentheses(const Token& open);

  /// Gives up on a shader that has grown past the limit on instructions.
  void check_size() {
    if (module.value_count() > limits::instructions) abandon_size();
  }

  /// New instructions come from here.
  void set_place(Location at);
  void add_mode(spv::ExecutionMode mode);
  bool has_mode(spv::ExecutionMode mode) const;

  /// The reference lasts until the next record is added. `type` is a struct or a block.
  Record& record(ir::TypeId type);

  /// Bounds the depth of recursion while it lives.
  class Nested {
   public:
    explicit Nested(Checker& checker) : checker_(checker) {
      if (++checker.nesting_ > nesting_limit) checker.abandon_nesting();
    }
    ~Nested() { --checker_.nesting_; }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;

   private:
    Checker& checker_;
  };

  class Scope {
   public:
    explicit Scope(Checker& checker) : checker_(checker) { checker.symbols.enter(); }
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Checker& checker_;
  };

  static constexpr uint32_t nesting_limit = 400;

 private:
  template <class T>
  decltype(auto) printable(const T& argument) const {
    if constexpr (std::is_same_v<T, ir::TypeId>) {
      return module.name_of(argument);
    } else {
      return (argument);
    }
  }
  bool in_version(const Since& since) const {
    const uint32_t first = version.es ? since.essl : since.glsl;
    return first != 0 && version.number >= first;
  }
  bool require_extension(const Since& since, Location at, std::string_view what);
  [[noreturn]] const Token& fail_expected(TokenKind kind);
  [[noreturn]] void abandon_nesting();
  [[noreturn]] void abandon_size();
  void obey_directives();
  void obey(const Pragma& pragma);
  void resume_at(ir::Cursor cursor);
  void skip_to(const Token& start, const Token* end);

  const Preprocessed& source_;
  const Token* next_;
  const Token* last_;
  const Token* next_directive_;
  size_t changes_obeyed_ = 0;
  size_t pragmas_obeyed_ = 0;
  const ExtensionState* extensions_;
  std::vector<NameInfo> names_;
  std::vector<Name> conditional_keywords_;
  std::vector<Record> records_;
  uint32_t nesting_ = 0;
  std::map<Name, ir::Text> file_texts_;
  Name file_ = Name::none;
};

}  // namespace spvdsl::glsl::detail
