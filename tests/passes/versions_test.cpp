// One source, spelt as each version of SPIR-V wants it.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "passes/shader.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("every version of SPIR-V gets a valid module, with only the capabilities in use") {
  const uint32_t minor = GENERATE(range(0U, 7U));
  const Module module = Shader(R"(
    layout(local_size_x_id = 0) in;
    struct Item { bool on; vec2 at[2]; mat2 turn; };
    layout(binding = 0) uniform Given { Item given; };
    layout(binding = 1) coherent buffer Kept { float16_t narrow; Item kept[]; };
    void main() {
      Item other = kept[1];
      kept[0] = given.on ? given : other;
      kept[2].at = given.at;
      narrow = float16_t(other.turn[1].x);
    })")
                            .compile();
  const auto words =
      module.spirv({.spirv_minor = minor}, {.optimize = GENERATE(false, true), .debug_info = minor % 2 == 1});
  CAPTURE(minor);
  CHECK(words.at(1) == 0x10000 + (minor << 8));
  require_valid(words, false);
  const std::string text = disassemble(words);
  const auto has = [&](const char* part) { return text.find(part) != std::string::npos; };
  CHECK(has("OpCapability StorageBuffer16BitAccess"));
  CHECK_FALSE(has("OpCapability Float16"));
  CHECK(has("SPV_KHR_16bit_storage") == (minor < 3));
  CHECK(has("OpCopyLogical") == (minor >= 4));
  CHECK(has("LocalSizeId") == (minor == 6));
  CHECK(has("OpLine") == (minor % 2 == 1));
  CHECK(has("OpMemberName %Kept 1 \"kept\""));
}

TEST_CASE("a cooperative matrix changes how an earlier coherent access is spelt") {
  Shader shader(R"(
    layout(binding = 0) coherent buffer Data { float x; };
    void main() { x = 1; if (MATRIX) x = (-coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseA>(x))[0]; })");
  const bool has_matrix = GENERATE(false, true);
  shader.define("MATRIX", has_matrix ? "true" : "false");
  const auto words = shader.compile().spirv(Target::vulkan(1, 3), {.optimize = true});
  require_valid(words);
  CHECK_THAT(disassemble(words), ContainsSubstring(has_matrix ? "MakePointerAvailable" : "Coherent"));
}

TEST_CASE("what a version lacks is refused, with its place and the version that has it") {
  const Module module =
      Shader("layout(binding = 0) buffer Data { int x; };\nvoid main() { x = subgroupAdd(x); }").compile();
  CHECK_THROWS_WITH(module.spirv(Target::vulkan(1, 0)),
                    ContainsSubstring("<source>:") && ContainsSubstring("SPIR-V 1.3"));
}
