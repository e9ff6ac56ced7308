// spvdslc: compiles GLSL to SPIR-V, with glslc's command line.
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "command_line.hpp"
#include "glsl_frontend/includes.hpp"
#include "glsl_frontend/stages.hpp"
#include "outputs.hpp"
#include "spvdsl/ir/module.hpp"
#include "tools/common/files.hpp"

namespace spvdsl::tool {
namespace {

void complain(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

/// Prints diagnostics, and counts them for the last line.
class Log {
 public:
  void add(std::span<const glsl::Diagnostic> diagnostics) {
    for (const glsl::Diagnostic& each : diagnostics) ++(each.severity == glsl::Severity::error ? errors_ : warnings_);
    complain(glsl::to_string(diagnostics));
  }
  void add_error(glsl::Message message) { add(std::vector<glsl::Diagnostic>{{std::move(message)}}); }

  int finish() const {
    const auto count = [](size_t number, const char* noun) {
      return number == 0 ? "" : std::to_string(number) + noun + (number == 1 ? "" : "s");
    };
    if (warnings_ + errors_ > 0) {
      complain(count(warnings_, " warning") + (warnings_ > 0 && errors_ > 0 ? " and " : "") + count(errors_, " error") +
               " generated.\n");
    }
    return errors_ > 0 ? 1 : 0;
  }

 private:
  size_t errors_ = 0;
  size_t warnings_ = 0;
};

/// In the working folder: a.comp gives a.comp.spv, but a.glsl gives a.spv.
std::string default_name(std::string_view input, std::string_view ending) {
  input.remove_prefix(input.find_last_of("/\\") + 1);
  const std::string_view old_ending = glsl::detail::ending_of(input);
  const glsl::detail::StageRow* const stage = glsl::detail::find_stage(old_ending);
  if (!old_ending.empty() && (stage == nullptr || stage->ending != old_ending))
    input.remove_suffix(old_ending.size() + 1);
  return std::string(input).append(ending);
}

std::string output_path(const CommandLine& command, const Input& input) {
  if (command.output) return *command.output;
  if (command.action == Action::link) return "a.spv";
  if (command.action > Action::assembly) return "-";
  return default_name(input.path, command.action == Action::assembly ? ".spvasm" : ".spv");
}

void write_rule(const CommandLine& command, const Input& input, const std::vector<std::string>& files) {
  const bool only_rule = command.action == Action::dependencies;
  const std::string target = command.output && !only_rule
                                 ? *command.output
                                 : default_name(input.path, command.action == Action::assembly ? ".spvasm" : ".spv");
  std::string rule = (command.depfile_target ? *command.depfile_target : escape_for_make(target)) + ':';
  for (const std::string& file : std::span(files).subspan(input.path == "-" ? 1 : 0))
    rule += ' ' + escape_for_make(file);
  write_output(command.depfile.value_or(only_rule ? output_path(command, input) : target + ".d"), rule + '\n');
}

std::string render(const CommandLine& command, const Module& module) {
  const std::vector<uint32_t> words = module.spirv(command.target, command.emit);
  if (command.action == Action::assembly) return disassemble(words);
  if (command.action == Action::reflect) return reflection_json(words);
  return format_words(words, command.format.value_or(Format::binary));
}

std::string render(const CommandLine&, const std::string& preprocessed) { return preprocessed; }

template <class Product>
void deliver(const CommandLine& command, const Input& input, const glsl::Result<Product>& result, Log& log) {
  log.add(result.diagnostics);
  if (!result.value) return;
  if (command.action == Action::dependencies) return write_rule(command, input, result.files);
  const std::string bytes = render(command, *result.value);
  if (command.writes_depfile) write_rule(command, input, result.files);
  write_output(output_path(command, input), bytes);
}

void process(CommandLine& command, const Input& input, Log& log) {
  glsl::Options& options = command.options;
  options.name = input.path == "-" ? "<stdin>" : input.path;
  options.stage = input.stage;
  try {
    std::optional<std::string> source =
        input.path == "-" ? glsl::detail::read_stream(stdin) : glsl::detail::read_source(input.path, options);
    if (!source) throw Error("cannot read this file: " + std::generic_category().message(errno));
    if (command.action >= Action::preprocess) {
      deliver(command, input, glsl::preprocess(std::move(*source), options), log);
    } else {
      deliver(command, input, glsl::try_compile(std::move(*source), options), log);
    }
  } catch (const detail::ir::Refusal& refusal) {
    log.add_error({refusal.reason, refusal.file.empty() ? options.name : refusal.file, refusal.line, refusal.column});
  } catch (const Error& error) {
    log.add_error({error.what(), options.name});
  }
}

int run(std::span<const char* const> arguments) {
  CommandLine command = read_command_line(arguments);
  if (command.action >= Action::version) {
    write_output("-", command.action == Action::help ? help_text() : "spvdslc " SPVDSL_VERSION_STRING "\n");
    return 0;
  }
  Log log;
  for (const Input& input : command.inputs) process(command, input, log);
  return log.finish();
}

}  // namespace
}  // namespace spvdsl::tool

int main(int argc, char** argv) {
  try {
    return spvdsl::tool::run({argv + std::min(argc, 1), argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "spvdslc: error: %s\n", error.what());
    return 1;
  }
}
