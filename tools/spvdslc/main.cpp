// spvdslc: compiles GLSL to SPIR-V, with glslc's command line.
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <map>
#include <system_error>

#include "command_line.hpp"
#include "outputs.hpp"
#include "tools/common/files.hpp"
#include "tools/common/parsing.hpp"
#include "tools/common/source_files.hpp"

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
  const std::string_view old_ending = ending_of(input);
  if (!old_ending.empty() && !glsl::is_stage_ending(old_ending)) input.remove_suffix(old_ending.size() + 1);
  return std::string(input).append(ending);
}

std::string output_path(const CommandLine& command, const Input& input) {
  if (command.output) return *command.output;
  if (command.action == Action::link) return "a.spv";
  if (command.action > Action::assembly) return "-";
  return default_name(input.path, command.action == Action::assembly ? ".spvasm" : ".spv");
}

Output make_rule(const CommandLine& command, const Input& input, const std::vector<std::string>& files) {
  const bool only_rule = command.action == Action::dependencies;
  const std::string target = command.output && !only_rule
                                 ? *command.output
                                 : default_name(input.path, command.action == Action::assembly ? ".spvasm" : ".spv");
  std::string rule = (command.depfile_target ? *command.depfile_target : escape_for_make(target)) + ':';
  for (const std::string& file : std::span(files).subspan(input.path == "-" ? 1 : 0))
    rule += ' ' + escape_for_make(file);
  return {command.depfile.value_or(only_rule ? output_path(command, input) : target + ".d"), rule + '\n'};
}

std::string render(const CommandLine& command, const Module& module) {
  const std::vector<uint32_t> words = module.spirv(command.target, command.emit);
  if (command.action == Action::assembly) return disassemble(words);
  if (command.action == Action::reflect) return reflection_json(words);
  return format_words(words, command.format.value_or(Format::binary));
}

std::string render(const CommandLine&, const std::string& preprocessed) { return preprocessed; }

/// What one input gave, not yet written.
struct Job {
  std::string name;
  std::vector<Output> outputs{};
};

template <class Product>
std::vector<Output> outputs_of(const CommandLine& command, const Input& input, const glsl::Result<Product>& result,
                               SourceFiles& sources, Log& log) {
  log.add(result.diagnostics);
  for (const std::string& file : result.files) sources.add(file);
  if (!result.value) return {};
  if (command.action == Action::dependencies) return {make_rule(command, input, result.files)};
  std::vector<Output> outputs;
  if (command.writes_depfile) outputs.push_back(make_rule(command, input, result.files));
  outputs.push_back({output_path(command, input), render(command, *result.value)});
  return outputs;
}

/// An input that fails is reported, and writes nothing.
template <class Step>
void attempt(Job& job, Log& log, const Step& step) {
  try {
    return step();
  } catch (const SourceError& refusal) {
    log.add_error({refusal.reason, refusal.file.empty() ? job.name : refusal.file, refusal.line, refusal.column});
  } catch (const Error& error) {
    log.add_error({error.what(), job.name});
  }
  job.outputs.clear();
}

Job compile(CommandLine& command, const Input& input, SourceFiles& sources, Log& log) {
  Job job{input.path == "-" ? "<stdin>" : input.path};
  glsl::Options& options = command.options;
  options.name = job.name;
  options.stage = input.stage;
  sources.add(input.path == "-" ? "/dev/stdin" : input.path);
  attempt(job, log, [&] {
    std::optional<std::string> source =
        input.path == "-" ? glsl::read_source(stdin) : glsl::read_source(input.path, options);
    if (!source) throw Error("cannot read this file: " + std::generic_category().message(errno));
    job.outputs = command.action >= Action::preprocess
                      ? outputs_of(command, input, glsl::preprocess(std::move(*source), options), sources, log)
                      : outputs_of(command, input, glsl::try_compile(std::move(*source), options), sources, log);
  });
  return job;
}

/// If two outputs have one path, neither is written, since a build could not tell which one it got.
void refuse_clashes(std::vector<Job>& jobs, const SourceFiles& sources, Log& log) {
  std::map<std::filesystem::path, Job*> writers;
  for (Job& job : jobs) {
    attempt(job, log, [&] {
      for (const Output& output : job.outputs) {
        sources.refuse_to_replace(output.path);
        if (jobs.size() == 1 && job.outputs.size() == 1) return;
        const std::filesystem::path file = replaced_file(output.path);
        if (file.empty()) continue;
        const auto [writer, is_first] = writers.emplace(file, &job);
        if (is_first) continue;
        Job& other = *writer->second;
        if (&other == &job) throw Error("'" + output.path + "' would be both the output and its make rule");
        const auto same_bytes = [](const Output& a, const Output& b) { return a.bytes == b.bytes; };
        if (other.name == job.name && std::ranges::equal(other.outputs, job.outputs, same_bytes)) return;
        other.outputs.clear();
        throw Error("'" + output.path + "' would be the output of '" + other.name +
                    "' too: compile each with its own -o");
      }
    });
  }
}

int run(std::span<const char* const> arguments) {
  CommandLine command = read_command_line(arguments);
  if (command.action >= Action::version) {
    print(command.action == Action::help ? help_text() : "spvdslc " SPVDSL_VERSION_STRING "\n");
    return 0;
  }
  // Nothing is written until all is read, as one input's output may be another's source.
  Log log;
  SourceFiles sources;
  std::vector<Job> jobs;
  for (const Input& input : command.inputs) jobs.push_back(compile(command, input, sources, log));
  refuse_clashes(jobs, sources, log);
  for (Job& job : jobs) attempt(job, log, [&] { write_outputs(job.outputs); });
  return log.finish();
}

}  // namespace
}  // namespace spvdsl::tool

int main(int argc, char** argv) {
  try {
    spvdsl::tool::use_binary_streams();
    return spvdsl::tool::run({argv + std::min(argc, 1), argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "spvdslc: error: %s\n", error.what());
    return 1;
  }
}
