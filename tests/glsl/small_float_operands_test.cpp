#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "spvdsl/glsl.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;

TEST_CASE("a compound assignment converts a small float, which has no arithmetic of its own") {
  const auto with = [](const std::string& statements) {
    return glsl::compile(R"(#version 460
      #extension GL_EXT_bfloat16 : require
      #extension GL_EXT_float_e4m3 : require
      layout(binding = 0) buffer Data { vec4 v; };
      void main() { bf16vec2 b = bf16vec2(v.xy); floate4m3_t e = floate4m3_t(v.y); )" +
                         statements + "}");
  };
  Buffer values(test::device(), std::vector{1.5F, 2.0F, 1000.25F, 8.0F});
  test::device().run(with("v.x -= b.y; v.zw += b; v *= e;"), Groups(1), {{0, values}});
  CHECK(values.download() == std::vector{-1.0F, 4.0F, 2003.5F, 20.0F});
  for (const char* refused : {"v.x = v.x + b.x;", "b.x += v.x;", "b += b;"}) {
    CHECK_THROWS_WITH(with(refused), Catch::Matchers::ContainsSubstring("does not take operands"));
  }
}
