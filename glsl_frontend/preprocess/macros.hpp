// Macro definition and expansion.
//
// An expansion is pushed, reversed, on a stack of pending tokens, above a marker. Reading takes from that stack before
// the file, which is all that rescanning needs. A macro is disabled until its marker is popped, and its name, if read
// meanwhile, is painted so that it is never expanded. To expand a list in isolation (an argument, an #if line) it is
// pushed above a TokenKind::end, which nothing reads past.
#pragma once

#include <span>
#include <vector>

#include "preprocess/preprocessor.hpp"

namespace spvdsl::glsl::detail {

class Macros {
 public:
  /// Where tokens come from when none are pending.
  class Input {
   public:
    virtual Token read() = 0;

   protected:
    ~Input() = default;
  };

  Macros(Context& context, const LanguageVersion& version, Input& input)
      : context_(context), version_(version), input_(input) {}

  /// The predefined macro for the stage, such as GL_COMPUTE_SHADER.
  std::string_view stage_macro;
  /// GL_EXT_spirv_intrinsics lets a header define the macro of the extension that it implements.
  bool may_define_reserved = false;

  /// `line` is what follows "#define", which is at `directive`.
  void define(std::span<const Token> line, Location directive);
  void undefine(const Token& name);
  bool is_defined(Name name) { return macro_of(name).kind > Kind::overlong; }

  bool has_pending() const { return !pending_.empty(); }
  /// The next token, unexpanded.
  SPVDSL_HOT Token read() {
    while (!pending_.empty()) {
      Token token = pending_.back();
      pending_.pop_back();
      if (token.kind == TokenKind::macro_end) {
        macro_of(token.name).disabled = false;
        continue;
      }
      if (token.kind == TokenKind::identifier && macro_of(token.name).disabled) token.painted = true;
      return token;
    }
    return input_.read();
  }
  /// True when `token` began a macro call, whose expansion is now pending. __LINE__ and its like change in place.
  bool expand(Token& token) { return is_named(token) && expand_named(token); }
  /// False for a token that expand() would leave alone.
  SPVDSL_HOT bool is_named(const Token& token) {
    return macro_of(token.name).kind != Kind::none && token.kind == TokenKind::identifier;
  }
  /// Expands a directive's operands. In a condition, `defined` is evaluated too.
  std::vector<Token> expand_line(std::span<const Token> line, bool is_condition);

 private:
  enum class Kind : uint8_t { none, overlong, object, function, one, vulkan, line, file, version };

  struct Macro {
    Kind kind = Kind::none;
    bool disabled = false;
    uint16_t parameter_count = 0;
    uint32_t first_token = 0;  // in Sources::macro_tokens(): the name, the parameters, then the body
    uint32_t body_size = 0;

    uint32_t body() const { return first_token + 1 + parameter_count; }
  };

  struct Range {
    size_t begin = 0, end = 0;  // in scratch_
  };
  struct Actual {
    Range raw, expanded;
    bool is_expanded = false;
  };

  SPVDSL_HOT Macro& macro_of(Name name) {
    if (index_of(name) >= macros_.size()) meet_new_names();
    return macros_[index_of(name)];
  }
  void meet_new_names();
  Kind predefined_kind(std::string_view text) const;
  bool may_change(const Token& name);
  bool read_parameters(std::span<const Token>& line, Macro& macro);
  bool same_definition(const Macro& a, const Macro& b) const;

  bool expand_named(Token& token);
  void replace_predefined(Token& token, Kind kind);
  bool read_arguments(const Token& name, const Macro& macro);
  void expand_arguments(const Token& name, const Macro& macro, size_t first_actual);
  void substitute(const Token& name, const Macro& macro, size_t first_actual);
  void append(Range range, bool after_space);
  bool paste(Token& left, const Token& right, Location at);
  Token stringify(Range range, Location at);
  Token evaluate_defined(const Token& keyword);
  void push(std::span<const Token> tokens);
  void push_isolated(std::span<const Token> tokens);
  void spend(size_t amount, Location at);

  Context& context_;
  const LanguageVersion& version_;
  Input& input_;
  ir::Pool<Macro> macros_;  // by Name
  ir::Pool<Token> pending_;
  ir::Pool<Token> scratch_;  // a stack of the arguments and results of the calls in progress
  ir::Pool<Actual> actuals_;
  size_t depth_ = 0;
  size_t spent_ = 0;
};

}  // namespace spvdsl::glsl::detail
