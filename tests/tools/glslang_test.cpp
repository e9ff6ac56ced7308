// spvdslc under the name glslangValidator.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstring>
#include <sstream>

#include "project.hpp"
#include "spvdsl/version.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::EndsWith;
using Catch::Matchers::StartsWith;

namespace {

struct GlslangShaders : test::Project {
  explicit GlslangShaders(const std::string& name = "glslangValidator") : Project({"../libexec/spvdsl/" + name}) {
    folder.write("a.comp", R"(#version 460
#include "inc/value.glsl"
layout(binding = 0) buffer Output { uint o; };
void other() { o = 77u; }
void main() { uint unused = o * 3u; o = VALUE; }
)");
    folder.write("inc/value.glsl", "#include \"beside.glsl\"\n");
    folder.write("beside.glsl", "#ifndef VALUE\n#define VALUE 21u\n#endif\n");
    folder.write("b.vert.glsl", "#version 460\nvoid main() { gl_Position = vec4(0); }\n");
  }

  std::vector<uint32_t> words(const std::string& name) const {
    const std::string bytes = read(name);
    std::vector<uint32_t> all(bytes.size() / 4);
    if (!all.empty()) std::memcpy(all.data(), bytes.data(), 4 * all.size());
    return all;
  }

  std::string listing(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--quiet", "-o", "out.spv"});
    CHECK(output(arguments).empty());
    test::require_valid(words("out.spv"));
    return test::disassemble(words("out.spv"));
  }
};

std::vector<uint32_t> hexadecimal_numbers(const std::string& text) {
  std::vector<uint32_t> numbers;
  for (size_t at = 0; (at = text.find("0x", at)) != std::string::npos; at += 10)
    numbers.push_back(static_cast<uint32_t>(std::stoul(text.substr(at, 10), nullptr, 16)));
  return numbers;
}

}  // namespace

TEST_CASE("as glslang, each input is printed and goes to a file named after its stage") {
  for (const char* name : {"glslangValidator", "glslang"}) {
    const GlslangShaders project(name);
    CHECK(project.output({"-V", "a.comp", "b.vert.glsl", "--depfile", "all.d"}) == "a.comp\nb.vert.glsl\n");
    CHECK_THAT(test::disassemble(project.words("comp.spv")), ContainsSubstring("OpEntryPoint GLCompute"));
    CHECK_THAT(test::disassemble(project.words("vert.spv")), ContainsSubstring("OpEntryPoint Vertex"));
    CHECK(project.read("all.d") == "comp.spv: a.comp beside.glsl inc/value.glsl\nvert.spv: b.vert.glsl\n");
  }
}

TEST_CASE("glslang's flags choose the target, the stage and the macros") {
  const GlslangShaders project;
  project.folder.write("plain.txt", "#version 460\nvoid main() {}\n");
  const std::pair<std::vector<std::string>, const char*> rows[] = {
      {{"-V", "a.comp"}, "Version: 1.0"},
      {{"--target-env", "vulkan1.2", "-V", "a.comp"}, "Version: 1.5"},
      {{"--target-env", "spirv1.4", "--target-env", "vulkan1.1", "a.comp"}, "Version: 1.4"},
      {{"-V", "plain.txt", "-S", "frag"}, "OpEntryPoint Fragment"},
      {{"-V", "-e", "other", "a.comp"}, "OpEntryPoint GLCompute %main \"main\""},
      {{"-V", "-DVALUE=5u", "a.comp"}, "%uint 5"},
      {{"-V", "-DVALUE=5u", "-UVALUE", "a.comp"}, "%uint 21"},
      {{"-V", "-UVALUE", "-DVALUE=5u", "a.comp"}, "%uint 5"},
      {{"-V", "-g", "a.comp"}, "OpLine"},
      {{"-V", "-Od", "-Os", "a.comp"}, "OpIMul"},
  };
  for (const auto& [arguments, text] : rows) CHECK_THAT(project.listing(arguments), ContainsSubstring(text));
  CHECK_THAT(project.listing({"-V", "-Os", "a.comp"}), !ContainsSubstring("OpIMul"));
}

TEST_CASE("glslang's text forms hold the module's words, eight to a line") {
  const GlslangShaders project;
  project.output({"-V", "a.comp"});
  project.output({"-V", "-x", "-o", "a.hex", "a.comp"});
  project.output({"-V", "--vn", "shader_words", "-o", "a b$.h", "--depfile", "a.d", "a.comp"});
  const std::string comment = "\t// spvdslc " SPVDSL_VERSION_STRING "\n";
  const std::string numbers = project.read("a.hex").substr(comment.size());
  CHECK_THAT(project.read("a.hex"), StartsWith(comment + "\t0x07230203,0x00010000,"));
  CHECK(numbers.find('\n') == 1 + (8 * 11));
  CHECK_THAT(numbers, !EndsWith(",\n"));
  CHECK(hexadecimal_numbers(numbers) == project.words("comp.spv"));
  CHECK(project.read("a b$.h") == comment + "\t #pragma once\nconst uint32_t shader_words[] = {\n" + numbers + "};\n");
  CHECK_THAT(project.read("a.d"), StartsWith("a\\ b$$.h: a.comp "));
}

TEST_CASE("as glslang, a mistake is named and nothing is written") {
  const GlslangShaders project;
  project.folder.write("bad.frag", "#version 460\nvoid main() { oops; }\n");
  project.folder.write("c.comp", "#version 460\nvoid main() {}\n");
  struct Row {
    std::vector<std::string> arguments;
    const char* said;
    int status = 1;
  };
  const Row rows[] = {
      {{"-V", "--amb", "a.comp"}, "'--amb'"},
      {{"-G", "a.comp"}, "'-G'"},
      {{"-V", "-gVS", "a.comp"}, "'-gVS'"},
      {{"-V", "-D", "a.comp"}, "HLSL"},
      {{"-V", "-UVULKAN", "a.comp"}, "'VULKAN'"},
      {{"--target-env", "opengl", "a.comp"}, "'opengl'"},
      {{"--target-env", "spirv1.3", "a.comp"}, "pass -V"},
      {{"-V", "--vn", "x[1]; int y", "a.comp"}, "'x[1]; int y'"},
      {{"-V", "beside.glsl"}, "pass -S"},
      {{"-V", "a.comp", "c.comp"}, "same stage"},
      {{"-V", "a.comp", "-o"}, "a value must follow"},
      {{"-V", "a.comp", "bad.frag"}, "bad.frag:2:15: error", 2},
      {{"-V", "a.comp", "--depfile", "beside.glsl"}, "would replace the source", 2},
  };
  for (const Row& row : rows) {
    const test::ProcessResult result = project.run(row.arguments);
    CHECK_THAT(result.err, ContainsSubstring(row.said));
    CHECK(result.status == row.status);
    CHECK(!project.has("comp.spv"));
  }
}
