#include "language/stages.hpp"

#include "spvdsl/glsl.hpp"

namespace spvdsl::glsl {

std::optional<Stage> stage_named(std::string_view name) {
  const detail::StageRow* row = detail::find_stage(name);
  return row != nullptr ? std::optional(row->stage) : std::nullopt;
}

bool is_stage_ending(std::string_view ending) {
  const detail::StageRow* row = detail::find_stage(ending);
  return row != nullptr && row->ending == ending;
}

}  // namespace spvdsl::glsl
