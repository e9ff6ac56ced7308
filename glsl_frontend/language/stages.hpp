#pragma once

#include <optional>
#include <string_view>

#include "preprocess/preprocessor.hpp"
#include "spvdsl/glsl/options.hpp"

namespace spvdsl::glsl::detail {

struct StageRow {
  std::string_view name;            ///< In `#pragma shader_stage`.
  std::string_view ending;          ///< Of a file's name.
  std::optional<Stage> stage = {};  ///< Empty for those that we refuse.
};

/// By either of its spellings; null if there is no such stage.
const StageRow* find_stage(std::string_view spelling);

/// What follows the last dot of a path's last part.
std::string_view ending_of(std::string_view path);

/// The macro of the stage that the options or the name's ending give; empty if they give none.
std::string_view stage_macro(const Options& options);

/// As Options::stage describes. Empty after an error.
std::optional<Stage> choose_stage(Context& context, const Preprocessed& source, const Options& options);

}  // namespace spvdsl::glsl::detail
