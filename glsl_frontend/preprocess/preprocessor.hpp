// The preprocessor runs to the end first, so the parser has an array of tokens and any lookahead it likes.
#pragma once

#include <string>
#include <vector>

#include "language/extensions.hpp"
#include "source/diagnostics.hpp"
#include "source/sources.hpp"
#include "source/token.hpp"

namespace spvdsl::glsl {
struct Options;
}

namespace spvdsl::glsl::detail {

/// What every stage of one compile shares.
struct Context {
  Names names;
  Sources sources;
  Diagnostics diagnostics{sources, names};
};

struct LanguageVersion {
  uint32_t number = 0;  ///< 140 to 460, or 310 or 320 with `es`.
  bool es = false;
  Location location = Location::none;  ///< Of the #version line, where there is one.
};

/// Before 3.30, `#line n` numbered its own line rather than the next.
constexpr bool line_names_its_own_line(const LanguageVersion& version) { return !version.es && version.number < 330; }

/// The state that holds from tokens[token] on.
struct ExtensionChange {
  uint32_t token;
  ExtensionState state;
};

/// A #pragma line, unexpanded, that stood before tokens[token].
struct Pragma {
  uint32_t token;
  Location location;
  std::vector<Token> words;
};

struct Preprocessed {
  ir::Pool<Token> tokens;  ///< Ends with one TokenKind::end.
  LanguageVersion version;
  std::vector<ExtensionChange> extension_changes;  ///< In order. The first is at token 0.
  std::vector<Pragma> pragmas;
  std::vector<Pragma> extension_lines;  ///< Each #extension as written.

  std::vector<Name> files;  ///< The path of each file read, once, the main file first.
};

/// Mistakes go to context.diagnostics. The tokens are then of no use.
Preprocessed preprocess(Context& context, std::string text, const Options& options);

/// Source text that preprocesses to the same tokens, each on its original line.
std::string to_text(const Context& context, const Preprocessed& preprocessed);

}  // namespace spvdsl::glsl::detail
