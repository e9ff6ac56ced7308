// From tokens to IR. Parsing, checking and building are one pass: there is no syntax tree.
#pragma once

#include "language/stages.hpp"
#include "preprocess/preprocessor.hpp"
#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::glsl::detail {

struct TranslateOptions {
  const StageRow& stage;
  bool auto_bind_uniforms = false;
  bool auto_map_locations = false;
};

/// Mistakes go to context.diagnostics, and the module is then of no use.
ir::Module translate(Context& context, const Preprocessed& source, const TranslateOptions& options);

}  // namespace spvdsl::glsl::detail
