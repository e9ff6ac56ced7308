// spvdslc: compiles GLSL to SPIR-V, with glslc's command line, or glslangValidator's when run under that name.
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <map>
#include <system_error>

#include "command_line.hpp"
#include "glslang_command_line.hpp"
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

  bool has_errors() const { return errors_ > 0; }

  void finish() const {
    const auto count = [](size_t number, const char* noun) {
      return number == 0 ? "" : std::to_string(number) + noun + (number == 1 ? "" : "s");
    };
    if (warnings_ + errors_ > 0) {
      complain(count(warnings_, " warning") + (warnings_ > 0 && errors_ > 0 ? " and " : "") + count(errors_, " error") +
               " generated.\n");
    }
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
  if (input.output) return *input.output;
  if (command.action == Action::link) return "a.spv";
  if (command.action > Action::assembly) return "-";
  return default_name(input.path, command.action == Action::assembly ? ".spvasm" : ".spv");
}

std::string rule_text(std::string escaped_target, std::span<const std::string> files) {
  escaped_target += ':';
  for (const std::string& file : files) escaped_target += ' ' + escape_for_make(file);
  return escaped_target + '\n';
}

Output make_rule(const CommandLine& command, const Input& input, const std::vector<std::string>& files) {
  const bool only_rule = command.action == Action::dependencies;
  const std::string target = command.output && !only_rule
                                 ? *command.output
                                 : default_name(input.path, command.action == Action::assembly ? ".spvasm" : ".spv");
  return {command.depfile.value_or(only_rule ? output_path(command, input) : target + ".d"),
          rule_text(command.depfile_target ? *command.depfile_target : escape_for_make(target),
                    std::span(files).subspan(input.path == "-" ? 1 : 0))};
}

std::string render(const CommandLine& command, const Module& module) {
  const std::vector<uint32_t> words = module.spirv(command.target, command.emit);
  if (command.action == Action::assembly) return disassemble(words);
  if (command.action == Action::reflect) return reflection_json(words);
  return format_words(words, command.format.value_or(Format::binary), command.variable_name);
}

std::string render(const CommandLine&, const std::string& preprocessed) { return preprocessed; }

/// What one input gave, not yet written.
struct Job {
  std::string name;
  std::vector<Output> outputs{};
  /// The input, then what it included.
  std::vector<std::string> files{};
};

template <class Product>
void take_result(Job& job, const CommandLine& command, const Input& input, const glsl::Result<Product>& result,
                 SourceFiles& sources, Log& log) {
  log.add(result.diagnostics);
  for (const std::string& file : result.files) sources.add(file);
  if (!result.value) return;
  job.files = result.files;
  const bool only_rule = command.action == Action::dependencies;
  if (only_rule || command.writes_depfile) job.outputs.push_back(make_rule(command, input, result.files));
  if (!only_rule) job.outputs.push_back({output_path(command, input), render(command, *result.value)});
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
    if (command.action >= Action::preprocess) {
      take_result(job, command, input, glsl::preprocess(std::move(*source), options), sources, log);
    } else {
      take_result(job, command, input, glsl::try_compile(std::move(*source), options), sources, log);
    }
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

/// glslang takes its inputs as one program: they share a depfile, and if one fails, nothing is written.
std::vector<Job> as_one_program(const CommandLine& command, std::vector<Job>& jobs, Log& log) {
  if (log.has_errors()) return {};
  Job program{jobs.front().name};
  attempt(program, log, [&] {
    std::string rules;
    for (Job& job : jobs) {
      std::sort(job.files.begin() + 1, job.files.end());
      if (command.depfile) rules += rule_text(escape_for_make(job.outputs.front().path), job.files);
      program.outputs.push_back(std::move(job.outputs.front()));
    }
    if (command.depfile) program.outputs.push_back({*command.depfile, rules});
  });
  return {std::move(program)};
}

int run(std::string_view program, std::span<const char* const> arguments) {
  CommandLine command = is_glslang(program) ? read_glslang_command_line(arguments) : read_command_line(arguments);
  const bool as_glslang = command.dialect == Dialect::glslang;
  if (command.action == Action::version) print("spvdslc " SPVDSL_VERSION_STRING "\n");
  if (command.action == Action::help) print(as_glslang ? glslang_help_text() : help_text());
  if (command.action >= Action::version) return 0;
  // Nothing is written until all is read, as one input's output may be another's source.
  Log log;
  SourceFiles sources;
  std::vector<Job> jobs;
  for (const Input& input : command.inputs) {
    if (command.prints_inputs) print(input.path + '\n');
    jobs.push_back(compile(command, input, sources, log));
  }
  if (as_glslang) jobs = as_one_program(command, jobs, log);
  refuse_clashes(jobs, sources, log);
  for (Job& job : jobs) attempt(job, log, [&] { write_outputs(job.outputs); });
  log.finish();
  const int failure = as_glslang ? 2 : 1;
  return log.has_errors() ? failure : 0;
}

}  // namespace
}  // namespace spvdsl::tool

int main(int argc, char** argv) {
  try {
    spvdsl::tool::use_binary_streams();
    return spvdsl::tool::run(argc > 0 ? argv[0] : "", {argv + std::min(argc, 1), argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "spvdslc: error: %s\n", error.what());
    return 1;
  }
}
