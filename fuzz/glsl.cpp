// Any text gives an error, or a module that spirv-val accepts and that reflection can read.
#include "spvdsl/glsl.hpp"

#include "finding.hpp"
#include "glsl_frontend/language/extensions.hpp"
#include "glsl_settings.hpp"
#include "spvdsl/spirv/reflect.hpp"
#include "validator.hpp"

namespace spvdsl::fuzz {
namespace {

/// Put before an input without a version, so that a mutation need not find a word and its extension at once.
const std::string& every_extension() {
  static const std::string prelude = [] {
    std::string text = "#version 460\n";
    for (const auto& row : glsl::detail::extension_rows) {
      // These demand a layout of every compute shader.
      if (!row.name.ends_with("compute_shader_derivatives")) text.append("#extension ").append(row.name) += ":enable\n";
    }
    return text;
  }();
  return prelude;
}

std::string complaint_about(const std::string& input) {
  const Settings settings = settings_of(input);
  const bool has_version = input.find("#version") != std::string::npos;
  const glsl::Result<Module> result =
      glsl::try_compile(has_version ? input : every_extension() + input, settings.source);
  std::string report = to_string(result.diagnostics);
  report.resize(std::min(report.find('\n'), report.size()));  // The rest quotes the source.
  detail::Compiled compiled;
  try {
    if (result.value)
      compiled = detail::compile_for_launch(*result.value->ir(), settings.target, settings.emit, settings.launch);
  } catch (const Error& refusal) {
    report = refusal.what();
  }
  // With GL_EXT_spirv_intrinsics the source writes instructions itself, and answers for them.
  if (input.find("spirv_") != std::string::npos) return "";
  if (report.find("internal error: ") != std::string::npos) return report;
  if (compiled.words.empty()) return report.empty() ? "neither a module nor an error" : "";
  if (std::string errors = validation_errors(compiled); !errors.empty()) return errors;
  try {
    reflect(compiled.words);
  } catch (const Error& refusal) {
    // A length may be undefined, or known only to the device.
    if (!std::string_view(refusal.what()).starts_with("cannot work out the size")) throw;
  }
  return "";
}

}  // namespace
}  // namespace spvdsl::fuzz

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) { return setenv("SPVDSL_VERIFY", "1", 1); }

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const std::string input(data, size);
  std::string complaint;
  try {
    complaint = spvdsl::fuzz::complaint_about(input);
  } catch (const std::exception& error) {
    complaint = std::string("exception: ") + error.what();
  }
  if (complaint.empty()) return 0;
  spvdsl::fuzz::report_finding(input, complaint);
  return -1;  // keeps it out of the corpus
}
