#include "preprocess/stage_choice.hpp"

#include <algorithm>

namespace spvdsl::glsl::detail {

namespace {

/// As in "compute, vertex or fragment".
std::string all_stages() {
  std::string list;
  for (const StageRow& row : stage_rows) list.append(list.empty() ? "" : ", ").append(row.name);
  return list.replace(list.rfind(','), 1, " or");
}

/// What follows the last dot of a path's last part.
std::string_view ending_of(std::string_view path) {
  const size_t mark = path.find_last_of("./\\");
  return mark != std::string_view::npos && path[mark] == '.' ? path.substr(mark + 1) : "";
}

const StageRow* row_for(Stage stage) { return std::ranges::find(stage_rows, stage, &StageRow::stage); }

// '#' 'pragma' 'shader_stage' '(' name ')'
const StageRow* read_pragma(Context& context, const Pragma& pragma) {
  const std::vector<Token>& words = pragma.words;
  const bool well_formed =
      words.size() == 4 && words[1].kind == TokenKind::left_paren && words[3].kind == TokenKind::right_paren;
  const StageRow* row = well_formed ? find_stage(context.names.text(words[2].name)) : nullptr;
  if (row == nullptr) {
    context.diagnostics.error(pragma.location, "expected '#pragma shader_stage(STAGE)' with {}", all_stages());
  } else if (pragma.token != 0) {
    context.diagnostics.error(pragma.location, "'#pragma shader_stage' must come before any code");
  }
  return row;
}

}  // namespace

std::string_view stage_macro(const Options& options) {
  const StageRow* row = options.stage ? row_for(*options.stage) : find_stage(ending_of(options.name));
  return row != nullptr ? row->macro : "";
}

const StageRow* choose_stage(Context& context, const Preprocessed& source, const Options& options) {
  if (options.stage) return row_for(*options.stage);
  const StageRow* row = nullptr;
  Location named_at = Location::none;
  for (const Pragma& pragma : source.pragmas) {
    if (context.names.text(pragma.words[0].name) != "shader_stage") continue;
    const StageRow* named = read_pragma(context, pragma);
    if (row != nullptr && named != row) {
      context.diagnostics.error(pragma.location, "an earlier pragma names another stage").note(named_at, "it is here");
    }
    if (context.diagnostics.failed()) return nullptr;
    row = named;
    named_at = pragma.location;
  }
  const std::string_view ending = ending_of(options.name);
  if (row == nullptr) row = find_stage(ending.empty() ? "comp" : ending);
  if (row == nullptr) {
    context.diagnostics.error(
        Location::none,
        "the ending .{} names no stage: add '#pragma shader_stage(compute)', or give the stage as an option", ending);
  }
  return row;
}

}  // namespace spvdsl::glsl::detail
