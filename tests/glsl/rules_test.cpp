// Compiles the one-line shaders under rules/, whose README gives their format.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>
#include <sstream>

#include "spvdsl/glsl.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"
#include "support/round_trip.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;

namespace {

struct Rule {
  int line = 0;
  std::string stage;
  uint32_t vulkan_minor = 3;
  std::string source;
  std::string error;
};

// stage version ("es" | "vulkan1.N" | extension)*
Rule read_setting(const std::string& text) {
  Rule setting;
  std::istringstream words(text);
  words >> setting.stage >> setting.source;
  setting.source.insert(0, "#version ");
  for (std::string word; words >> word;) {
    if (word.starts_with("vulkan")) {
      setting.vulkan_minor = static_cast<uint32_t>(word.back() - '0');
    } else {
      setting.source += word == "es" ? " es" : "\n#extension " + word + " : require";
    }
  }
  return setting;
}

std::string shader_of(std::string text) {
  for (size_t at = 0; (at = text.find("\\n", at)) != std::string::npos;) text.replace(at, 2, "\n");
  if (text.find("void main") != std::string::npos) return text;
  const size_t bar = text.find("|||");
  if (bar == std::string::npos) return "void main() {\n" + text + "\n}";
  return text.replace(bar, 3, "\nvoid main() {\n") + "\n}";
}

std::vector<Rule> read_rules(const std::string& file) {
  std::vector<Rule> rules;
  Rule setting;
  std::ifstream lines(test::tests_dir() / "glsl/rules" / file);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    if (line.starts_with('@')) {
      setting = read_setting(line.substr(1));
    } else if (line.starts_with('+')) {
      setting.source += '\n' + line.substr(1);
    } else if (line.starts_with("    ")) {
      rules.back().error = line.substr(4);
    } else if (!line.empty() && !line.starts_with("//")) {
      Rule& rule = rules.emplace_back(setting);
      rule.line = number;
      rule.source += '\n' + shader_of(line);
    }
  }
  return rules;
}

}  // namespace

TEST_CASE("each rule of the language accepts or refuses as it should", "[slow]") {
  test::skip_without_other_programs();
  const std::string file =
      GENERATE("core.txt", "interfaces.txt", "versions.txt", "extensions.txt", "ml.txt", "stages.txt", "heaps.txt");
  const std::vector<Rule> rules = read_rules(file);
  REQUIRE(!rules.empty());
  for (const Rule& rule : rules) {
    CAPTURE(file, rule.line, rule.source);
    const Target target = Target::vulkan(1, rule.vulkan_minor);
    std::vector<uint32_t> plain, optimised;
    std::string report;
    try {
      const Module shader = glsl::compile(
          rule.source, {.name = "rule." + rule.stage, .auto_bind_uniforms = true, .auto_map_locations = true});
      plain = shader.spirv(target);
      optimised = shader.spirv(target, {.optimize = true});
      CHECK(test::round_trip_fault(shader) == "");
    } catch (const Error& error) {
      report = error.what();
    }
    if (!rule.error.empty()) {
      CHECK_THAT(report.substr(0, report.find('\n')), Catch::Matchers::ContainsSubstring(rule.error));
    } else if (report.empty()) {
      CHECK(test::validation_errors(plain).empty());
      if (optimised != plain) CHECK(test::validation_errors(optimised).empty());
    } else {
      FAIL_CHECK(report);
    }
  }
}
