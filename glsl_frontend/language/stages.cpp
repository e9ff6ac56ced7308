#include "language/stages.hpp"

namespace spvdsl::glsl::detail {

namespace {

constexpr StageRow stage_rows[] = {
    {"compute", "comp", Stage::compute},
    {"vertex", "vert", Stage::vertex},
    {"fragment", "frag", Stage::fragment},
    {"geometry", "geom"},
    {"tesscontrol", "tesc"},
    {"tesseval", "tese"},
    {"task", "task"},
    {"mesh", "mesh"},
    {"raygen", "rgen"},
    {"intersect", "rint"},
    {"anyhit", "rahit"},
    {"closest", "rchit"},
    {"miss", "rmiss"},
    {"callable", "rcall"},
};

// '#' 'pragma' 'shader_stage' '(' name ')'
const StageRow* read_pragma(Context& context, const Pragma& pragma) {
  const std::vector<Token>& words = pragma.words;
  const bool well_formed =
      words.size() == 4 && words[1].kind == TokenKind::left_paren && words[3].kind == TokenKind::right_paren;
  const StageRow* row = well_formed ? find_stage(context.names.text(words[2].name)) : nullptr;
  if (row == nullptr) {
    context.diagnostics.error(pragma.location,
                              "expected '#pragma shader_stage(STAGE)' with compute, vertex or fragment");
  } else if (pragma.token != 0) {
    context.diagnostics.error(pragma.location, "'#pragma shader_stage' must come before any code");
  }
  return row;
}

}  // namespace

const StageRow* find_stage(std::string_view spelling) {
  for (const StageRow& row : stage_rows) {
    if (row.name == spelling || row.ending == spelling) return &row;
  }
  return nullptr;
}

std::string_view ending_of(std::string_view path) {
  const size_t mark = path.find_last_of("./\\");
  return mark != std::string_view::npos && path[mark] == '.' ? path.substr(mark + 1) : "";
}

std::string_view stage_macro(const Options& options) {
  constexpr std::string_view macros[] = {"GL_COMPUTE_SHADER", "GL_VERTEX_SHADER", "GL_FRAGMENT_SHADER"};
  const StageRow* row = find_stage(ending_of(options.name));
  const std::optional<Stage> stage = options.stage || row == nullptr ? options.stage : row->stage;
  return stage ? macros[static_cast<size_t>(*stage)] : "";
}

std::optional<Stage> choose_stage(Context& context, const Preprocessed& source, const Options& options) {
  if (options.stage) return options.stage;
  const StageRow* row = nullptr;
  Location named_at = Location::none;
  for (const Pragma& pragma : source.pragmas) {
    if (context.names.text(pragma.words[0].name) != "shader_stage") continue;
    const StageRow* named = read_pragma(context, pragma);
    if (row != nullptr && named != row) {
      context.diagnostics.error(pragma.location, "an earlier pragma names another stage").note(named_at, "it is here");
    }
    if (context.diagnostics.failed()) return std::nullopt;
    row = named;
    named_at = pragma.location;
  }
  const std::string_view ending = ending_of(options.name);
  if (row == nullptr) row = find_stage(ending.empty() ? "comp" : ending);
  if (row == nullptr) {
    context.diagnostics.error(
        Location::none,
        "the ending .{} names no stage: add '#pragma shader_stage(compute)', or give the stage as an option", ending);
    return std::nullopt;
  }
  if (!row->stage) {
    context.diagnostics.error(named_at, "the {} stage is not supported: only compute, vertex and fragment are",
                              row->name);
  }
  return row->stage;
}

}  // namespace spvdsl::glsl::detail
