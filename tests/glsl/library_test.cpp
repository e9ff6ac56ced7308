#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <thread>

#include "spvdsl/glsl.hpp"
#include "support/device.hpp"
#include "support/process.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("a GLSL file compiles with its includes and defines, and runs") {
  const Device& gpu = test::device();
  const test::TempDir folder;
  folder.write("my shadérs/inc/factor.glsl", "const uint factor = BASE + 1u;");
  const std::filesystem::path path = folder.write("my shadérs/scale.comp",
                                                  "#version 460\r\n#include \"inc/factor.glsl\"\r\n"
                                                  "layout(binding = 0) buffer Data { uint x[]; };\r\n"
                                                  "void main() { x[gl_WorkGroupID.x] *= factor; }");
  const Module shader = glsl::compile_file(path.string(), {.defines = {{"BASE", "2u"}}});
  Buffer x(gpu, std::vector<uint32_t>{1, 2, 3});
  gpu.run(shader, Groups(3), {{0, x}});
  CHECK(x.download() == std::vector<uint32_t>{3, 6, 9});
  CHECK_THROWS_WITH(glsl::compile_file("absent.comp"), ContainsSubstring("absent.comp: error: cannot read"));
}

TEST_CASE("mistakes in GLSL come back as data") {
  const std::string source = "#version 460\n#extension GL_none : warn\nvoid main() {\n  int a = b;\n}";
  const glsl::Result<Module> result = glsl::try_compile(source, {.name = "kernel"});
  CHECK(!result.value);
  REQUIRE(result.diagnostics.size() == 2);
  CHECK(result.diagnostics[0].severity == glsl::Severity::warning);
  const glsl::Diagnostic& error = result.diagnostics[1];
  CHECK(error.severity == glsl::Severity::error);
  CHECK(error.file == "kernel");
  CHECK(error.line == 4);
  CHECK(error.column == 11);
  CHECK(error.excerpt.substr(error.caret) == "b;");
  CHECK_THROWS_AS(glsl::compile(source), glsl::CompileError);
}

TEST_CASE("a mistake in a directive draws no cascade from the code around it") {
  const glsl::Result<Module> result = glsl::try_compile(
      "#version 460\nint f();\n#define A(x) x\nvoid main() {\n  int a = f() + A(1, 2);\n}\nint f() { return 1; }");
  REQUIRE(result.diagnostics.size() == 1);
  CHECK_THAT(result.diagnostics[0].text, ContainsSubstring("macro 'A'"));
}

TEST_CASE("GLSL compiles to the same words from any thread") {
  const auto words = [] {
    return glsl::compile(
               "#version 460\nlayout(binding = 0) buffer B { vec4 v[]; };\nvoid main() { v[0] = sin(v[1]) * 2; }")
        .spirv(Target::vulkan(1, 3));
  };
  const std::vector<uint32_t> expected = words();
  std::vector<std::vector<uint32_t>> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (std::vector<uint32_t>& result : results) threads.emplace_back([&] { result = words(); });
  for (std::thread& each : threads) each.join();
  for (const std::vector<uint32_t>& result : results) CHECK(result == expected);
}
