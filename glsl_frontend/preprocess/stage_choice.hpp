// Which stage a shader is for: from the options, a pragma or its file name.
#pragma once

#include <string_view>

#include "language/stages.hpp"
#include "preprocess/preprocessor.hpp"
#include "spvdsl/glsl/options.hpp"

namespace spvdsl::glsl::detail {

/// The macro of the stage that the options or the name's ending give; empty if they give none.
std::string_view stage_macro(const Options& options);

/// As Options::stage describes. Null after an error.
const StageRow* choose_stage(Context& context, const Preprocessed& source, const Options& options);

}  // namespace spvdsl::glsl::detail
