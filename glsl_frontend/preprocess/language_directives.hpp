// #version and #extension: the two directives that choose the language. `words` is the rest of the line, unexpanded.
#pragma once

#include <optional>
#include <span>

#include "preprocess/preprocessor.hpp"

namespace spvdsl::glsl::detail {

/// Empty after an error. Whether we compile that version is left to check_version().
std::optional<LanguageVersion> read_version(Context& context, std::span<const Token> words, Location directive);
bool check_version(Context& context, const LanguageVersion& version);

/// Includes are on from the start, as in glslc.
ExtensionState initial_extensions();
void apply_extension(Context& context, std::span<const Token> words, Location directive, ExtensionState& state);

}  // namespace spvdsl::glsl::detail
