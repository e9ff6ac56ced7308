// Form feeds divide the input into the source, the file that any #include finds, and a definition as -D gives it.
#include <algorithm>
#include <sstream>

#include "finding.hpp"
#include "spvdsl/glsl.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace spvdsl;
  const std::string input(data, size);
  std::istringstream parts(input);
  std::string source, included;
  glsl::Options options;
  std::getline(parts, source, '\f');
  if (std::getline(parts, included, '\f')) options.include_dirs = {"include"};
  for (glsl::Define define; std::getline(parts, define.name, '=') && std::getline(parts, define.value, '\f');) {
    options.defines.push_back(define);
  }
  options.read_file = [&](const std::string&) { return included.empty() ? std::nullopt : std::optional(included); };

  const glsl::Result<std::string> result = glsl::preprocess(source, options);
  const bool failed = std::ranges::count(result.diagnostics, glsl::Severity::error, &glsl::Diagnostic::severity) != 0;
  const std::string report = to_string(result.diagnostics);
  if (failed == result.value.has_value()) fuzz::report_finding(input, "there must be text or an error\n" + report);
  return 0;
}
