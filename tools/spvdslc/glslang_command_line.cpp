#include "glslang_command_line.hpp"

#include <cctype>

#include "flags.hpp"

namespace spvdsl::tool {

namespace glslang {
namespace {

using std::string_view;

/// The command line so far, with the flags whose effect waits for the end.
struct State : CommandLine {
  std::optional<std::string> stage_ending;
  uint32_t vulkan_minor = 0;
  std::optional<uint32_t> spirv_minor;
  bool is_for_vulkan = false;
  bool never_optimizes = false;
  bool quiet = false;
};

bool is_identifier(string_view text) {
  const auto is_part = [](char c) { return c == '_' || std::isalnum(static_cast<unsigned char>(c)) != 0; };
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 && std::ranges::all_of(text, is_part);
}

void set_environment(State& state, string_view value) {
  if (const auto vulkan = minor_version(value, "vulkan1.", 4)) {
    state.vulkan_minor = *vulkan;
    state.is_for_vulkan = true;
    return;
  }
  state.spirv_minor = minor_version(value, "spirv1.", 6);
  if (!state.spirv_minor)
    refuse_argument("unsupported --target-env", value, "use vulkan1.0 to vulkan1.4, or spirv1.0 to spirv1.6");
}

void set_stage(State& state, string_view value) {
  if (!glsl::is_stage_ending(value)) refuse_argument("unknown stage", value, "use a file ending, such as comp or vert");
  state.stage_ending = value;
}

void define(State& state, string_view value) {
  if (value.empty()) refuse_argument("unsupported option", "-D", "alone it asks for HLSL, and only GLSL is compiled");
  const auto [name, text] = name_and_value(value);
  state.options.defines.push_back({std::string(name), std::string(text)});
}

void undefine(State& state, string_view value) {
  if (!is_identifier(value)) refuse_argument("cannot read -U", value, "attach the name of a macro, as in -UNAME");
  const bool is_predefined = value == "VULKAN" || value.starts_with("GL_") || value == "__LINE__" ||
                             value == "__FILE__" || value == "__VERSION__";
  if (is_predefined) refuse_argument("unsupported -U", value, "a predefined macro stays defined");
  std::erase_if(state.options.defines, [&](const glsl::Define& each) {
    return string_view(each.name).substr(0, each.name.find('(')) == value;
  });
}

void add_include_folder(State& state, string_view value) {
  if (value.empty()) refuse_argument("option", "-I", "attach the folder, as in -Iinclude");
  state.options.include_dirs.emplace_back(value);
}

/// The name goes into C source, where anything else would become code.
void set_variable_name(State& state, string_view value) {
  for (string_view rest = value;;) {
    const size_t end = rest.find("::");
    if (!is_identifier(rest.substr(0, end))) refuse_argument("cannot read --vn", value, "use a C or C++ name");
    if (end == string_view::npos) break;
    rest.remove_prefix(end + 2);
  }
  state.variable_name = value;
  state.format = Format::hexadecimal;
}

/// Here "-" is a file like any other.
std::string file_named(string_view path) { return path == "-" ? "./-" : std::string(path); }

constexpr bool is_attached(string_view flag) { return flag == "-D" || flag == "-U" || flag == "-I"; }

constexpr Flag<State> flags[] = {
    // clang-format off
    {"-V", "", "Compile for Vulkan, to STAGE.spv", [](State& s, string_view) { s.is_for_vulkan = true; }},
    {"-V100", "", "The same as -V", [](State& s, string_view) { s.is_for_vulkan = true; }},
    {"--target-env", "ENV", "vulkan1.0 to vulkan1.4, which imply -V, or spirv1.0 to spirv1.6", set_environment},
    {"-S", "STAGE", "The stage of every input, as a file ending", set_stage},
    {"-e", "NAME", "As in glslang, the entry point of GLSL is main all the same", [](State&, string_view) {}},
    {"-D", "NAME[=VALUE]", "Define a macro, as empty without a value", define},
    {"-U", "NAME", "Undo an earlier -D", undefine},
    {"-I", "FOLDER", "Look for includes there", add_include_folder},
    {"-g", "", "Record files and lines", [](State& s, string_view) { s.emit.debug_info = true; }},
    {"-Os", "", "Fold constants and remove dead code", [](State& s, string_view) { s.emit.optimize = true; }},
    {"-Od", "", "Keep all that the source computes, even with -Os", [](State& s, string_view) { s.never_optimizes = true; }},
    {"-o", "FILE", "Write to FILE", [](State& s, string_view v) { s.output = file_named(v); }},
    {"-x", "", "Write the module as hexadecimal numbers", [](State& s, string_view) { s.format = Format::hexadecimal; }},
    {"--vn", "NAME", "Write a C header with an array of this name", set_variable_name},
    {"--depfile", "FILE", "Write a make rule of the files read", [](State& s, string_view v) { s.depfile = file_named(v); }},
    {"--quiet", "", "Do not print the inputs' names", [](State& s, string_view) { s.quiet = true; }},
    {"--version", "", "Print the version", [](State& s, string_view) { s.action = Action::version; }},
    {"--help", "", "Print this", [](State& s, string_view) { s.action = Action::help; }},
    // clang-format on
};

void read_argument(State& state, string_view argument, std::span<const char* const>& rest) {
  if (!argument.starts_with('-')) return state.inputs.push_back({std::string(argument)});
  const Flag<State>* const flag = std::ranges::find_if(flags, [&](const Flag<State>& each) {
    return is_attached(each.name) ? argument.starts_with(each.name) : argument == each.name;
  });
  if (flag == std::end(flags)) refuse_argument("unsupported option", argument, "--help lists those that there are");
  const bool follows = !flag->value.empty() && !is_attached(flag->name);
  flag->apply(state, follows ? take_value(argument, rest) : argument.substr(flag->name.size()));
}

/// "vert" for a.vert and for a.vert.glsl.
string_view stage_ending_of(string_view path) {
  const string_view ending = ending_of(path);
  return ending == "glsl" ? ending_of(path.substr(0, path.size() - ending.size() - 1)) : ending;
}

void settle(const State& state, Input& input) {
  if (ending_of(input.path) == "hlsl") refuse_argument("unsupported HLSL input", input.path, "only GLSL is compiled");
  const std::string ending = state.stage_ending.value_or(std::string(stage_ending_of(input.path)));
  if (!glsl::is_stage_ending(ending))
    refuse_argument("unknown stage of", input.path, "name it as in a.comp or a.comp.glsl, or pass -S STAGE");
  input.stage = glsl::stage_named(ending);
  input.output = ending + ".spv";
}

void check(const State& state) {
  if (state.inputs.empty()) throw Error("no input files");
  if (!state.is_for_vulkan) throw Error("only Vulkan's SPIR-V is made: pass -V, or --target-env vulkan1.N");
  if (state.inputs.size() > 1 && state.output) throw Error("-o cannot name the outputs of several inputs");
  for (const Input& input : state.inputs) {
    if (std::ranges::count(state.inputs, input.stage, &Input::stage) > 1)
      refuse_argument("cannot link", input.path, "another input is of the same stage, so compile each on its own");
  }
}

}  // namespace
}  // namespace glslang

bool is_glslang(std::string_view program) {
  std::string name(program.substr(program.find_last_of("/\\") + 1));
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (name.ends_with(".exe")) name.resize(name.rfind('.'));
  return name == "glslangvalidator" || name == "glslang";
}

CommandLine read_glslang_command_line(std::span<const char* const> arguments) {
  glslang::State state;
  state.dialect = Dialect::glslang;
  state.action = Action::compile;
  while (!arguments.empty()) {
    const std::string_view argument = arguments.front();
    arguments = arguments.subspan(1);
    glslang::read_argument(state, argument, arguments);
  }
  if (state.action < Action::version) {
    for (Input& input : state.inputs) glslang::settle(state, input);
    glslang::check(state);
  }
  state.target = Target::vulkan(1, state.vulkan_minor);
  state.target.spirv_minor = state.spirv_minor.value_or(state.target.spirv_minor);
  state.emit.optimize = state.emit.optimize && !state.never_optimizes;
  state.options.includes_look_outward = true;
  state.prints_inputs = !state.quiet;
  return std::move(static_cast<CommandLine&>(state));
}

std::string glslang_help_text() {
  std::string text =
      "spvdslc, with glslangValidator's command line.\n\nUsage: glslangValidator -V [options] file...\n\n";
  for (const Flag<glslang::State>& flag : glslang::flags) {
    text += help_line(std::string(flag.name).append(glslang::is_attached(flag.name) ? "" : " ").append(flag.value),
                      flag.help);
  }
  return text;
}

}  // namespace spvdsl::tool
