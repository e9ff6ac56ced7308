#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "spvdsl/glsl.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

std::vector<glsl::Diagnostic> diagnostics_of(const std::string& text, glsl::Options options = {}) {
  options.name = "a.comp";
  return glsl::try_compile("#version 460\n" + text, options).diagnostics;
}

}  // namespace

TEST_CASE("an error shows its line, a caret, and the macros and includes that led to it") {
  const auto header = [](const std::string&) { return "#define TWICE(x) (x + missing)\nint f() { return TWICE(1); }"; };
  CHECK(to_string(diagnostics_of("#include \"b.glsl\"\nvoid main() {}", {.read_file = header})) ==
        "b.glsl:2:18: error: undeclared identifier 'missing'\n"
        "  int f() { return TWICE(1); }\n"
        "                   ^\n"
        "b.glsl:1:23: note: expanded from macro 'TWICE'\n"
        "  #define TWICE(x) (x + missing)\n"
        "                        ^\n"
        "a.comp:2:2: note: included from here\n");
}

TEST_CASE("a note offers the cure") {
  const auto [source, note] = GENERATE(table<std::string, std::string>({
      {"void main() { float count; coutn = 1.0; }", "did you mean 'count'?"},
      {"void main() { normalise(vec2(1)); }", "did you mean 'normalize'?"},
      {"void main() { gl_GlobalInvocationId; }", "did you mean 'gl_GlobalInvocationID'?"},
      {"struct S { int weight; }; void main() { S s; s.wieght; }", "did you mean 'weight'?"},
      {"layout(local_sise_x = 1) in; void main() {}", "did you mean 'local_size_x'?"},
      {"void main() { subgroupElect(); }", "add '#extension GL_KHR_shader_subgroup_basic : require'"},
      {"void main() { int8_t x; }", "add '#extension GL_EXT_shader_"},
      {"void f(int a, out vec2 b) {} void main() { f(1); }", "candidate: void f(int, out vec2)"},
      {"void main() { cross(vec2(1), vec2(1)); }", "candidate: cross(T, T)"},
      {"buffer B { int x; }; void main() {}", "-fauto-bind-uniforms"},
  }));
  CHECK_THAT(to_string(diagnostics_of(source)), ContainsSubstring(note));
}

TEST_CASE("each mistake is reported once, and what follows from it is not") {
  std::vector<uint32_t> lines;
  for (const glsl::Diagnostic& each : diagnostics_of(R"(Unknown lost;
    int f(int x) { return x + ; }
    void main() {
      int a = vec2(1);
      a += lost + f(a);
      if (a) { a = 1.5; }
      for (int i = 0; i < ; ++i) a += i;
      a = f(a) * 2;
      break;
    })")) {
    lines.push_back(each.line);
  }
  CHECK(lines == std::vector<uint32_t>{2, 3, 5, 7, 7, 8, 10});
}

TEST_CASE("a report stays short however many mistakes there are") {
  std::string source = "void main() {\n";
  for (int i = 0; i < 1000; ++i) source += "int a" + std::to_string(i) + " = 1.5;\n";
  CHECK(diagnostics_of(source + "}").size() == 20);
}

TEST_CASE("warnings can be dropped, or made errors") {
  const std::string source = "#version 460\n#extension GL_none : enable\nvoid main() {}";
  CHECK(glsl::try_compile(source).diagnostics.at(0).text == "extension not supported: GL_none");
  CHECK(glsl::try_compile(source, {.warnings = glsl::Warnings::ignore}).diagnostics.empty());
  CHECK(!glsl::try_compile(source, {.warnings = glsl::Warnings::as_errors}).value);
}

TEST_CASE("what is not supported is refused by name") {
  const auto [name, source, words] = GENERATE(table<std::string, std::string, std::string>({
      {"a.glsl", "#pragma shader_stage(hull)\n", "with compute, vertex, fragment, geometry"},
      {"a.comp", "#extension GL_QCOM_tile_shading : require\n", "extension not supported: GL_QCOM_tile_shading"},
      {"a.comp", "layout(packed) buffer B { int x; };", "Vulkan has no layout qualifier 'packed'"},
  }));
  CHECK_THROWS_WITH(glsl::compile("#version 460\n" + source + "void main() {}", {.name = name}),
                    ContainsSubstring(words));
}
