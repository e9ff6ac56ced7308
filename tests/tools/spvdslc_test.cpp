#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstring>
#include <sstream>

#include "project.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

namespace {

constexpr const char* shader = R"(#version 460
#include "inc/value.glsl"
layout(constant_id = 3) const int offset = -2;
layout(set = 1, binding = 2) buffer Output { float scale; uint o[]; };
void main() { o[0] = VALUE + uint(offset); }
)";

std::vector<uint32_t> words_in(const std::string& bytes) {
  std::vector<uint32_t> words(bytes.size() / 4);
  if (!words.empty()) std::memcpy(words.data(), bytes.data(), 4 * words.size());
  return words;
}

struct Shaders : test::Project {
  Shaders() : Project({"spvdslc"}) {
    folder.write("a.comp", shader);
    folder.write("inc/value.glsl", "#ifndef VALUE\n#define VALUE 21u\n#endif\n");
  }

  std::string listing(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"-o", "-"});
    const std::vector<uint32_t> words = words_in(output(arguments));
    test::require_valid(words);
    return test::disassemble(words);
  }
};

/// spirv-dis's lines, less the header and the numbers in ids, which spirv-as chooses anew.
std::string without_id_numbers(const std::vector<uint32_t>& words) {
  std::string text;
  std::istringstream in(test::disassemble(words));
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with(';')) continue;
    std::istringstream line_in(line);
    for (std::string word; line_in >> word && word != ";";) text += (word[0] == '%' ? "%" : word) + ' ';
    text += '\n';
  }
  return text;
}

TEST_CASE_METHOD(Shaders, "spvdslc names its outputs as glslc does") {
  folder.write("sub dir/é.glsl", "#version 450\nvoid main() {}");
  output({"a.comp"});
  output({"-c", "a.comp", "-fshader-stage=vert", "sub dir/é.glsl"});
  output({"-S", "a.comp"});
  CHECK(read("a.spv") == read("a.comp.spv"));
  CHECK_THAT(test::disassemble(words_in(read("a.comp.spv"))), ContainsSubstring("OpEntryPoint GLCompute"));
  CHECK_THAT(test::disassemble(words_in(read("é.spv"))), ContainsSubstring("OpEntryPoint Vertex"));
  CHECK(has("a.comp.spvasm"));
  CHECK(output({"-fshader-stage=compute", "-I.", "-", "-o", "-"}, shader) == read("a.spv"));
}

TEST_CASE_METHOD(Shaders, "spvdslc takes the stage from its flag, then the pragma, then the name") {
  folder.write("b.frag", "#version 450\n#pragma shader_stage(vertex)\nvoid main() {}");
  CHECK_THAT(listing({"b.frag"}), ContainsSubstring("OpEntryPoint Vertex"));
  CHECK_THAT(listing({"-fshader-stage=frag", "b.frag"}), ContainsSubstring("OpEntryPoint Fragment"));
  folder.write("b.rmiss", "#version 460\nvoid main() {}");
  CHECK_THAT(listing({"b.rmiss", "--target-env=vulkan1.2"}), ContainsSubstring("OpEntryPoint MissKHR"));
  CHECK_THAT(listing({"-fshader-stage=rgen", "b.rmiss", "--target-env=vulkan1.2"}),
             ContainsSubstring("OpEntryPoint RayGenerationKHR"));
  CHECK_THAT(run({"b.rmiss"}).err, ContainsSubstring("needs SPIR-V 1.4"));
  CHECK_THAT(run({"inc/value.glsl", "-std=450"}).err, ContainsSubstring("names no stage"));
}

TEST_CASE_METHOD(Shaders, "spvdslc's flags reach the module") {
  CHECK_THAT(listing({"a.comp"}), ContainsSubstring("Version: 1.0") && !ContainsSubstring("OpLine"));
  CHECK_THAT(listing({"a.comp", "--target-env=vulkan1.2"}), ContainsSubstring("Version: 1.5"));
  CHECK_THAT(listing({"a.comp", "--target-spv=spv1.4", "--target-env=vulkan1.1"}), ContainsSubstring("Version: 1.4"));
  CHECK_THAT(listing({"a.comp", "-g"}), ContainsSubstring("OpLine") && ContainsSubstring("\"a.comp\""));
  CHECK_THAT(listing({"a.comp", "-O", "-D", "VALUE=(40u + 9u)", "--spec", "3=-7"}),
             ContainsSubstring("OpConstant %uint 42") && !ContainsSubstring("SpecId"));

  folder.write("dot.comp",
               "#version 460\n#extension GL_EXT_integer_dot_product : require\n"
               "layout(binding = 0) buffer B { int a, b; };\nvoid main() { a = dotPacked4x8EXT(a, b); }");
  CHECK_THAT(listing({"dot.comp", "--target-env=vulkan1.3"}), ContainsSubstring("OpSDot"));
  CHECK_THAT(listing({"dot.comp", "--target-env=vulkan1.3", "--lower=all"}), !ContainsSubstring("OpSDot"));

  folder.write("tile.comp",
               "#version 460\n#extension GL_KHR_cooperative_matrix : require\n"
               "#extension GL_KHR_memory_scope_semantics : require\n"
               "layout(local_size_x = 64) in; layout(binding = 0) buffer B { int length; };\n"
               "void main() { coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseA> m; length = m.length(); }");
  CHECK_THAT(listing({"tile.comp", "--target-env=vulkan1.3", "--lower=all"}), ContainsSubstring("OpSwitch"));
  CHECK_THAT(listing({"tile.comp", "--target-env=vulkan1.3", "--lower=all", "--subgroup-size=32"}),
             !ContainsSubstring("OpSwitch"));
}

TEST_CASE_METHOD(Shaders, "spvdslc's text formats hold the module's words") {
  const std::vector<uint32_t> words = words_in(output({"a.comp", "-o", "-"}));
  const std::string numbers = output({"a.comp", "-mfmt=num", "-o", "-"});
  std::vector<uint32_t> read_back;
  std::istringstream in(numbers);
  for (std::string word; std::getline(in, word, ',');) read_back.push_back(std::stoul(word, nullptr, 16));
  CHECK(read_back == words);
  CHECK(output({"a.comp", "-mfmt=c", "-o", "-"}) == '{' + numbers.substr(0, numbers.size() - 1) + "}\n");
  CHECK(output({"-fshader-stage=comp", "-", "-o", "-"}, output({"-E", "a.comp"})) == output({"a.comp", "-o", "-"}));
}

TEST_CASE_METHOD(Shaders, "spirv-as turns spvdslc's assembly back into the module") {
  folder.write("wide.comp", R"(#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_debug_printf : require
#extension GL_EXT_float_e4m3 : require
layout(constant_id = 0) const int n = -3;
layout(binding = 0) coherent buffer B { float f[5]; double d[2]; float16_t h[2]; int64_t l; int8_t c; floate4m3_t e; };
layout(binding = 1) uniform sampler2D image;
void main() {
  f = float[](0.1, -0.0, 1e-42, uintBitsToFloat(0x7fc00001u), sin(f[n + 4]) + textureLodOffset(image, vec2(0), 1.0, ivec2(1)).x);
  d = double[](0.1lf, 1e999lf);
  h = float16_t[](0.1hf, 6e-8hf);
  e = floate4m3_t(1.5);
  switch (int(l)) { case -1: l = -5000000000l; break; default: c = int8_t(-7); }
  debugPrintfEXT("a \"quoted\" \\ %d\n", n);
})");
  const std::vector<uint32_t> binary = words_in(output({"wide.comp", "--target-env=vulkan1.3", "-o", "-"}));
  const std::vector<uint32_t> assembled =
      test::assemble(output({"wide.comp", "--target-env=vulkan1.3", "-S", "-o", "-"}));
  test::require_valid(assembled);
  CHECK(without_id_numbers(assembled) == without_id_numbers(binary));
}

TEST_CASE_METHOD(Shaders, "spvdslc reflects the interface") {
  std::string json = output({"--reflect", "a.comp"});
  std::erase_if(json, [](char c) { return c == ' ' || c == '\n'; });
  CHECK_THAT(json, ContainsSubstring(R"("set":1,"binding":2,"kind":"storage_buffer")"));
  CHECK_THAT(json, ContainsSubstring(R"({"name":"offset","type":"int","id":3,"default":-2})"));
  CHECK_THAT(json, ContainsSubstring(R"({"name":"o","type":"uint[]","array_strides":[4],"offset":4)"));
}

TEST_CASE_METHOD(Shaders, "spvdslc's make rules name every file read, escaped") {
  CHECK(output({"-M", "a.comp"}) == "a.comp.spv: a.comp inc/value.glsl\n");
  output({"-MD", "a.comp", "-o", "./inc/../out.spv"});
  CHECK(read("out.spv.d") == "./inc/../out.spv: a.comp inc/value.glsl\n");
  folder.write("a $b#.comp", shader);
  output({"-MD", "-MF", "rule", "-MT", "$(OUT)", "a $b#.comp"});
  CHECK(read("rule") == "$(OUT): a\\ $$b\\#.comp inc/value.glsl\n");
}

TEST_CASE_METHOD(Shaders, "a file's name stays text in every output") {
  const std::string name = "a\"b\\c * \xe9%s.comp";
  folder.write(name, shader);
  const std::vector<uint32_t> assembled = test::assemble(output({"-g", "-S", name, "-o", "-"}));
  CHECK_THAT(test::disassemble(assembled), ContainsSubstring("OpString \"a\\\"b\\\\c * \xe9%s.comp\""));
  CHECK(output({"-g", "-mfmt=num", name, "-o", "-"}).find_first_not_of("0123456789abcdefx,\n") == std::string::npos);
  CHECK(output({"-fshader-stage=comp", "-", "-o", "-"}, output({"-E", name})) == output({name, "-o", "-"}));

  folder.write("line\nbreak.comp", shader);
  CHECK_THAT(run({"-M", "line\nbreak.comp"}).err, ContainsSubstring("line break"));
  CHECK(output({"-fshader-stage=comp", "-", "-o", "-"}, output({"-E", "line\nbreak.comp"})) ==
        output({name, "-o", "-"}));
}

TEST_CASE_METHOD(Shaders, "a failed compile leaves nothing, and the other inputs go on") {
  folder.write("bad.comp", "#version 460\nvoid main() { missing; }\nint later = 1.5;\n");
  const test::ProcessResult result = run({"-c", "-MD", "bad.comp", "absent.comp", "a.comp"});
  CHECK(result.status == 1);
  CHECK_THAT(result.err, StartsWith("bad.comp:2:15: error:") && ContainsSubstring("bad.comp:3:") &&
                             ContainsSubstring("absent.comp: error: cannot read") &&
                             ContainsSubstring("3 errors generated."));
  CHECK(!has("bad.comp.spv"));
  CHECK(!has("bad.comp.spv.d"));
  CHECK(has("a.comp.spv"));
  CHECK_THAT(run({"a.comp", "-o", "absent/a.spv"}).err, ContainsSubstring("cannot write 'absent/a.spv'"));
}

TEST_CASE_METHOD(Shaders, "spvdslc's warnings can be dropped or made errors") {
  folder.write("w.comp", "#version 460\n#extension GL_none : enable\nvoid main() {}\n");
  const test::ProcessResult plain = run({"w.comp"});
  CHECK(plain.status == 0);
  CHECK_THAT(plain.err, ContainsSubstring("warning: extension not supported: GL_none") && !ContainsSubstring(";"));
  CHECK(run({"w.comp", "-Werror"}).status == 1);
  output({"w.comp", "-w", "-Werror"});
}

TEST_CASE_METHOD(Shaders, "a comment that ends in a backslash gets a warning, and continues as its version has it") {
  const std::string rest = "// in C:\\data\\\r\n#error seen\nvoid main() {}\n";
  const test::ProcessResult swallowed = run({"-"}, "#version 460\n" + rest);
  CHECK(swallowed.status == 0);
  CHECK_THAT(swallowed.err, StartsWith("<stdin>:2:14: warning:") && ContainsSubstring("next line is part of it"));
  CHECK_THAT(run({"-fshader-stage=vert", "-"}, "#version 400\n" + rest).err, ContainsSubstring("#error seen"));
  CHECK(run({"-fshader-stage=vert", "-"}, "#version 400\n#extension GL_ARB_shading_language_420pack : enable\n" + rest)
            .status == 0);
}

TEST_CASE_METHOD(Shaders, "a source or an include in a wide encoding is refused by that name") {
  const size_t width = GENERATE(2, 4);
  const bool big_endian = GENERATE(false, true), has_mark = GENERATE(false, true);
  std::string bytes;
  for (const char32_t code : std::u32string(has_mark ? U"\uFEFF" : U"") + U"#version 460\r\n") {
    for (size_t i = 0; i < width; ++i) bytes += static_cast<char>(code >> 8 * (big_endian ? width - 1 - i : i));
  }
  folder.write("inc/value.glsl", bytes);
  for (const std::string name : {"inc/value.glsl", "a.comp"}) {
    CHECK_THAT(run({name}).err, ContainsSubstring("'inc/value.glsl' is in UTF-" + std::to_string(8 * width)));
  }
}

TEST_CASE_METHOD(Shaders, "spvdslc refuses a command line by naming what is wrong") {
  const auto [argument, named] = GENERATE(table<std::string, std::string>({
      {"-finvert-y", "-finvert-y"},
      {"--target-env=opengl", "opengl"},
      {"--target-spv=spv1.7", "spv1.7"},
      {"-fshader-stage=hull", "hull"},
      {"-std=450x", "450x"},
      {"-mfmt=hex", "hex"},
      {"--lower=nothing", "nothing"},
      {"--subgroup-size=48", "a power of two"},
      {"--spec=3", "ID=VALUE"},
      {"--spec=9=1", "9"},
      {"-o", "a value must follow"},
      {"-MFx", "-MD"},
      {"b.comp", "-c"},
      {"b.hlsl", "HLSL"},
      {"b.spvasm", "assembly"},
  }));
  const test::ProcessResult result = run({"a.comp", argument});
  CHECK(result.status == 1);
  CHECK_THAT(result.err, ContainsSubstring("error") && ContainsSubstring(named));
  CHECK(!has("a.spv"));
}

}  // namespace
