#include "command_line.hpp"

#include <algorithm>
#include <bit>

#include "device_target.hpp"
#include "flags.hpp"

namespace spvdsl::tool {

namespace {

using std::string_view;

/// The command line so far, with the flags whose effect waits for a later input or for the end.
struct State : CommandLine {
  std::optional<glsl::Stage> stage;
  uint32_t vulkan_minor = 0;
  std::optional<uint32_t> spirv_minor;
  std::vector<std::string> lowered;
  uint32_t certain_subgroup_size = 0;
  bool language_is_given = false;
  bool for_device = false;
  bool quiet = false;
  bool strict = false;

  void ask(Action wanted) { action = std::max(action, wanted); }
};

void set_environment(State& state, string_view value) {
  const auto minor = value == "vulkan" ? 0 : minor_version(value, "vulkan1.", 4);
  if (!minor) refuse_argument("unsupported --target-env", value, "use vulkan1.0 to vulkan1.4");
  state.vulkan_minor = *minor;
}

void set_spirv(State& state, string_view value) {
  state.spirv_minor = minor_version(value, "spv1.", 6);
  if (!state.spirv_minor) refuse_argument("unsupported --target-spv", value, "use spv1.0 to spv1.6");
}

void set_standard(State& state, string_view value) {
  const size_t digits = std::min(value.find_first_not_of("0123456789"), value.size());
  const auto number = parse<uint32_t>(value.substr(0, digits));
  const string_view profile = value.substr(digits);
  if (!number || !(profile.empty() || profile == "core" || profile == "es")) {
    refuse_argument("unsupported -std", value, "use a version and profile, such as 450core or 310es");
  }
  state.options.version = {*number, profile == "es" || *number == 310 || *number == 320};
}

void set_stage(State& state, string_view value) {
  state.stage = glsl::stage_named(value);
  if (!state.stage)
    refuse_argument("unsupported stage", value,
                    "use comp, vert, frag, geom, tesc, tese, task, mesh, rgen, rint, rahit, rchit, rmiss or rcall");
}

void set_format(State& state, string_view value) {
  if (value != "bin" && value != "c" && value != "num") refuse_argument("unknown -mfmt", value, "use bin, c or num");
  state.format = value == "bin" ? Format::binary : value == "c" ? Format::c : Format::numbers;
}

void add_define(State& state, string_view value) {
  const auto [name, text] = name_and_value(value);
  state.options.defines.push_back({std::string(name), std::string(text)});
}

void add_lowered(State& state, string_view value) {
  for (const string_view family : split(value, ',')) state.lowered.emplace_back(family);
}

void set_subgroup_size(State& state, string_view value) {
  const uint32_t size = parse<uint32_t>(value).value_or(0);
  if (!std::has_single_bit(size) || size > 128)
    refuse_argument("unsupported --subgroup-size", value, "use a power of two up to 128");
  state.certain_subgroup_size = size;
}

void add_spec(State& state, string_view value) {
  const auto [name, text] = name_and_value(value);
  const auto id = parse<uint32_t>(name);
  const auto spec = id ? parse_value(*id, text) : std::nullopt;
  if (!spec) refuse_argument("cannot read --spec", value, "use ID=VALUE, with a number, true or false");
  std::erase_if(state.emit.specialize, [&](const SpecValue& earlier) { return earlier.id() == *id; });
  state.emit.specialize.push_back(*spec);
}

void set_language(State& state, string_view value) {
  if (value != "glsl") refuse_argument("unsupported language", value, "only glsl is compiled");
  state.language_is_given = true;
}

void add_input(State& state, string_view path) {
  const string_view ending = ending_of(path);
  if (!state.language_is_given && (ending == "hlsl" || ending == "spvasm"))
    refuse_argument(ending == "hlsl" ? "unsupported HLSL input" : "unsupported assembly input", path,
                    "only glsl is compiled");
  state.inputs.push_back({std::string(path), state.stage});
}

void check_entry_point(State&, string_view value) {
  if (value != "main") refuse_argument("unsupported -fentry-point", value, "the entry point is main");
}

/// A flag whose name ends in '=' has its value attached. Any other value is attached or the next argument.
constexpr Flag<State> flags[] = {
    // clang-format off
    {"-c", "", "Compile each input to NAME.spv", [](State& s, string_view) { s.ask(Action::compile); }},
    {"-S", "", "Write assembly, to NAME.spvasm", [](State& s, string_view) { s.ask(Action::assembly); }},
    {"-E", "", "Only preprocess", [](State& s, string_view) { s.ask(Action::preprocess); }},
    {"--reflect", "", "Print the interface as JSON", [](State& s, string_view) { s.ask(Action::reflect); }},
    {"-o", "FILE", "Write to FILE, or with - to standard output", [](State& s, string_view v) { s.output = v; }},
    {"-mfmt=", "FORMAT", "Write the module as bin, c or num", set_format},
    {"-D", "NAME[=VALUE]", "Define a macro, as empty without a value", add_define},
    {"-I", "FOLDER", "Look for includes there", [](State& s, string_view v) { s.options.include_dirs.emplace_back(v); }},
    {"-std=", "VERSION", "Override #version: 450core, 310es", set_standard},
    {"-fshader-stage=", "STAGE", "The stage of the inputs after it, as its file ending: comp, vert, rgen...", set_stage},
    {"-fauto-bind-uniforms", "", "Number resources that have no binding",
     [](State& s, string_view) { s.options.auto_bind_uniforms = true; }},
    {"-fauto-map-locations", "", "Number inputs and outputs that have no location",
     [](State& s, string_view) { s.options.auto_map_locations = true; }},
    {"-fpreserve-bindings", "", "Keep unused resources, as is always done", [](State&, string_view) {}},
    {"-fentry-point=", "main", "The only entry point", check_entry_point},
    {"-x", "glsl", "The only language", set_language},
    {"--target-env=", "ENV", "vulkan1.0 (the default) to vulkan1.4", set_environment},
    {"--target-spv=", "VERSION", "spv1.0 to spv1.6, rather than the environment's newest", set_spirv},
    {"--device", "", "Rather than --target-env: this machine's device, lowering what it lacks",
     [](State& s, string_view) { s.for_device = true; }},
    {"--lower=", "NAME,...", "Rewrite these features, or all, into plain SPIR-V", add_lowered},
    {"--subgroup-size=", "N", "Lower matrices for this subgroup size alone", set_subgroup_size},
    {"--spec", "ID=VALUE", "Fix a specialisation constant", add_spec},
    {"-O", "", "Fold constants and remove dead code", [](State& s, string_view) { s.emit.optimize = true; }},
    {"-Os", "", "The same as -O", [](State& s, string_view) { s.emit.optimize = true; }},
    {"-O0", "", "Keep all that the source computes (the default)", [](State& s, string_view) { s.emit.optimize = false; }},
    {"-g", "", "Record files and lines", [](State& s, string_view) { s.emit.debug_info = true; }},
    {"-w", "", "Drop warnings", [](State& s, string_view) { s.quiet = true; }},
    {"-Werror", "", "Make warnings errors", [](State& s, string_view) { s.strict = true; }},
    {"-M", "", "Only print a make rule of the files read", [](State& s, string_view) { s.ask(Action::dependencies); }},
    {"-MM", "", "The same as -M", [](State& s, string_view) { s.ask(Action::dependencies); }},
    {"-MD", "", "Compile, and write that rule to OUTPUT.d", [](State& s, string_view) { s.writes_depfile = true; }},
    {"-MF", "FILE", "Write the rule to FILE", [](State& s, string_view v) { s.depfile = v; }},
    {"-MT", "TARGET", "The rule's target", [](State& s, string_view v) { s.depfile_target = v; }},
    {"--version", "", "Print the version", [](State& s, string_view) { s.ask(Action::version); }},
    {"--help", "", "Print this", [](State& s, string_view) { s.ask(Action::help); }},
    {"-h", "", "The same as --help", [](State& s, string_view) { s.ask(Action::help); }},
    // clang-format on
};

/// Applies the flag at the front of `rest`, and removes it with its value.
void read_flag(State& state, std::span<const char* const>& rest) {
  const string_view argument = rest.front();
  rest = rest.subspan(1);
  const Flag<State>* const flag = std::ranges::find_if(flags, [&](const Flag<State>& each) {
    return each.value.empty() ? argument == each.name : argument.starts_with(each.name);
  });
  if (flag == std::end(flags)) refuse_argument("unsupported option", argument, "--help lists those that there are");
  string_view value = argument.substr(flag->name.size());
  if (!flag->value.empty() && !flag->name.ends_with('=')) {
    if (value.empty()) {
      value = take_value(argument, rest);
    } else if (flag->name.starts_with("--") && value.front() == '=') {
      value.remove_prefix(1);
    }
  }
  flag->apply(state, value);
}

void check(const State& state) {
  const bool several = state.inputs.size() > 1;
  const bool only_rule = state.action == Action::dependencies;
  if (state.inputs.empty()) throw Error("no input files");
  if (several && state.action == Action::link) throw Error("files cannot be linked: use -c to compile each on its own");
  if (several && state.output && (*state.output != "-" || state.action < Action::reflect))
    throw Error("-o cannot name the outputs of several inputs");
  if (several && (state.depfile || state.depfile_target)) throw Error("-MF and -MT take a single input");
  if (only_rule && state.writes_depfile) throw Error("-M and -MD cannot be used together");
  if ((state.depfile || state.depfile_target) && !only_rule && !state.writes_depfile)
    throw Error("-MF and -MT need -M or -MD");
  if (state.format && state.action > Action::compile) throw Error("-mfmt applies only when a binary module is written");
}

}  // namespace

CommandLine read_command_line(std::span<const char* const> arguments) {
  State state;
  while (!arguments.empty()) {
    if (const string_view argument = arguments.front(); argument.size() > 1 && argument.front() == '-') {
      read_flag(state, arguments);
    } else {
      add_input(state, argument);
      arguments = arguments.subspan(1);
    }
  }
  if (state.action < Action::version) check(state);

  state.target = state.for_device ? device_target() : Target::vulkan(1, state.vulkan_minor);
  state.target.spirv_minor = state.spirv_minor.value_or(state.target.spirv_minor);
  if (state.certain_subgroup_size != 0) {
    state.target.subgroup_size = state.certain_subgroup_size;
    state.target.subgroup_size_is_certain = true;
  }
  for (const std::string& family : state.lowered) state.target = state.target.lowering(family);
  if (state.strict) state.options.warnings = glsl::Warnings::as_errors;
  if (state.quiet || state.action >= Action::preprocess) state.options.warnings = glsl::Warnings::ignore;
  return std::move(static_cast<CommandLine&>(state));
}

std::string help_text() {
  std::string text =
      "Compiles GLSL to SPIR-V for Vulkan.\n\nUsage: spvdslc [options] file...\nThe file - is standard input.\n\n";
  for (const Flag<State>& flag : flags) {
    text += help_line(std::string(flag.name).append(flag.name.ends_with('=') ? "" : " ").append(flag.value), flag.help);
  }
  return text;
}

}  // namespace spvdsl::tool
