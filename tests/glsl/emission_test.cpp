// What a shader asks of the device, where no run on lavapipe would show the difference.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "spvdsl/glsl.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"
#include "support/process.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

std::string listing(const std::string& source, glsl::Stage stage, uint32_t vulkan_minor = 3, bool optimize = false) {
  const std::vector<uint32_t> words = glsl::compile("#version 460\n" + source, {.stage = stage})
                                          .spirv(Target::vulkan(1, vulkan_minor), {.optimize = optimize});
  test::require_valid(words);
  return test::disassemble(words);
}

}  // namespace

TEST_CASE("types that are only stored ask for no arithmetic") {
  test::skip_without_other_programs();
  CHECK_THAT(listing(R"(#extension GL_EXT_shader_16bit_storage : require
    #extension GL_EXT_shader_8bit_storage : require
    layout(binding = 0) buffer B { float16_t h; i16vec2 s; uint8_t b; };
    void main() { float one = 1.0; h = float16_t(one); s = i16vec2(ivec2(1, 2)); b = uint8_t(3); })",
                     glsl::Stage::compute, 3, GENERATE(false, true)),
             !ContainsSubstring("Capability Float16") && !ContainsSubstring("Capability Int"));
}

TEST_CASE("discard ends the invocation before SPIR-V 1.6, and demotes it from then on") {
  test::skip_without_other_programs();
  const std::string source = "layout(location = 0) out float o; void main() { discard; o = dFdx(gl_FragCoord.z); }";
  CHECK_THAT(listing(source, glsl::Stage::fragment, 2), ContainsSubstring("OpKill") && !ContainsSubstring("OpDPdx"));
  CHECK_THAT(listing(source, glsl::Stage::fragment), ContainsSubstring("OpDemote") && ContainsSubstring("OpDPdx"));
}

TEST_CASE("a coherent reference makes its writes available") {
  test::skip_without_other_programs();
  CHECK_THAT(listing(R"(#extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer R { int x; };
    layout(push_constant) uniform P { R given; };
    void main() { coherent R r = given; r.x = 1; })",
                     glsl::Stage::compute),
             ContainsSubstring("MakePointerAvailable"));
}

TEST_CASE("constants that share a constant_id have their own defaults, and are specialised together") {
  test::skip_without_other_programs();
  const Module shader = glsl::compile(R"(#version 460
    layout(constant_id = 1) const int a = 2, b = 3;
    layout(binding = 0) buffer B { int x; };
    void main() { x = a * 100 + b; })");
  CHECK_THAT(test::disassemble(shader.spirv(Target::vulkan(1, 3))),
             ContainsSubstring("%a = OpSpecConstant %int 2") && ContainsSubstring("%b = OpSpecConstant %int 3"));
  CHECK_THAT(test::disassemble(shader.spirv(Target::vulkan(1, 3), {.optimize = true, .specialize = {{1, 7}}})),
             ContainsSubstring("OpConstant %int 707"));
}

TEST_CASE("one function serves images of several formats") {
  test::skip_without_other_programs();
  const Module shader = glsl::compile(R"(#version 460
    layout(binding = 0, r32f) uniform image2D single;
    layout(binding = 1, rgba32f) uniform image2D quad;
    vec4 at(image2D image, int x) { return imageLoad(image, ivec2(x, 0)); }
    void accumulate(image2D from, image2D to) {
      vec4 sum = vec4(0);
      for (int x = 0; x < 2; ++x) sum += at(from, x);
      imageStore(to, ivec2(0), sum.xxxx);
    }
    void main() { accumulate(single, quad); accumulate(single, single); })");
  CHECK_THAT(test::disassemble(shader.spirv(Target::vulkan(1, 3))), !ContainsSubstring("WithoutFormat"));
  Image<float> single(test::device(), {2, 1}, std::vector{1.0F, 2.0F});
  Image<vec<float, 4>> quad(test::device(), {1, 1});
  test::device().run(shader, Groups(1), {{0, single}, {1, quad}});
  CHECK(single.download() == std::vector{3.0F, 2.0F});
  CHECK(quad.download()[0][3] == 3.0F);
}
