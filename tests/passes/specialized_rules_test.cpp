// What is refused as a literal is refused as the value of a specialisation constant.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "passes/shader.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;

namespace {

/// Constant 0 is N.
Module with_constant(int by_default, const std::string& text) {
  return Shader(
             "#extension GL_KHR_shader_subgroup_clustered : require\n"
             "#extension GL_KHR_shader_subgroup_rotate : require\n"
             "#extension GL_EXT_shared_memory_block : require\n"
             "layout(constant_id = 0) const int N = " +
             std::to_string(by_default) + ";\n" + text)
      .compile();
}

std::vector<uint32_t> specialized(const Module& module, int value) {
  return module.spirv(Target::vulkan(1, 3), {.specialize = {{0, value}}});
}

}  // namespace

TEST_CASE("an operand is judged when it is specialised") {
  const auto [statement, good, bad, message] = GENERATE(table<std::string, int, int, std::string>({
      {"v[0] = subgroupClusteredAdd(v[1], N)", 2, 3, "cluster"},
      {"v[0] = subgroupClusteredMax(v[1], N - 1)", 2, 1, "cluster"},
      {"v[0] = subgroupClusteredRotate(v[1], 1, N)", 2, 6, "cluster"},
      {"v[0] = textureLodOffset(s, vec2(0), 0, ivec2(1, N)).x", 7, 8, "offset 8"},
      {"v[0] = textureGradOffset(s, vec2(0), vec2(1), vec2(2), ivec2(N)).x", -8, -9, "offset -9"},
      {"v[0] = texelFetchOffset(s, ivec2(0), 0, ivec2(N, 0)).x", 0, 100, "offset 100"},
      {"v[0] = textureGather(s, vec2(0), N).x", 3, 4, "component"},
      {"Matrix m; coopMatLoad(m, v, 0, 8, N); coopMatStore(m, v, 0, 8, 0)", 1, 2, "row-major"},
      {"coopMatStore(Matrix(1), v, 0, 8, N)", 1, -1, "row-major"},
      {"coopMatStore(Matrix(1), v, 0, N, 0)", 8, 0, "stride of 0"},
      {"Vector x = Vector(1); coopVecOuterProductAccumulateNV(x, x, v, 0, 16, N, 0)", 3, 4, "layout"},
      {"Vector x = Vector(1); coopVecOuterProductAccumulateNV(x, x, v, 0, 16, 3, N)", 0, 77, "interpretation"},
      {"tensorLayoutNV<N> t = createTensorLayoutNV(N); t = setTensorLayoutDimensionNV(t, 8, 8)", 2, 3, "dimensions"},
      {"float a[N]; a[0] = 1; v[0] = a[0]", 1, 0, "length"},
      {"float a[N]; a[2] = 1; v[0] = a[2]", 3, 2, "index 2 is out of range"},
      {"float a[4][2]; v[0] = a[N][1]", 3, 4, "index 4 is out of range"},
      {"v[N] = 1", 9, -1, "index -1 is out of range"},
  }));
  CAPTURE(statement);
  const Module module = with_constant(good, R"(
    #define Matrix coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>
    #define Vector coopvecNV<float16_t, 8>
    layout(binding = 0) buffer B { float v[]; };
    layout(binding = 1) uniform sampler2D s;
    void main() { )" + statement + "; }");
  require_valid(specialized(module, good));
  CHECK_THROWS_WITH(specialized(module, bad), ContainsSubstring(message));
}

TEST_CASE("an index past a specialised length is allowed where it may not be reached") {
  const Module module = with_constant(4, R"(
    layout(binding = 0) buffer B { int v[]; };
    int a[N];
    int last() { return a[3]; }
    void main() {
      a[0] = 5;
      if (N > 3) a[3] = 1;
      for (int i = 0; i < N; ++i) if (i == 3) a[3] = last();
      v[0] = N > 3 ? a[3] : a[0];
      v[1] = int(N > 3 && a[3] == 1);
      v[2] = v[2] > 3 ? a[3] : 7;
      v[3] = int(v[3] > 3 && a[3] == 1);
    })");
  Buffer<int32_t> values(device(), 4);
  device().run(module, {.specialize = {{0, 1}}}, Groups(1), {{0, values}});
  CHECK(values.download() == std::vector{5, 0, 7, 0});
}

TEST_CASE("a workgroup's size is judged when it is specialised") {
  const Module plain = glsl::compile("#version 460\nlayout(local_size_y_id = 0) in; void main() {}");
  CHECK_THROWS_WITH(specialized(plain, 0), ContainsSubstring("at least one invocation"));
  const Module quads = glsl::compile(R"(#version 460
    #extension GL_KHR_compute_shader_derivatives : require
    layout(local_size_x_id = 0, local_size_y = 2, derivative_group_quadsKHR) in;
    void main() {})");
  require_valid(specialized(quads, 6));
  CHECK_THROWS_WITH(specialized(quads, 3), ContainsSubstring("even"));
}

TEST_CASE("an array cannot be specialised past the room that its block gave it") {
  const auto [declarations, message] = GENERATE(table<std::string, std::string>({
      {"layout(binding = 0) buffer B { int a[N]; int b; };", "'a' overlaps 'b'"},
      {"layout(binding = 0) buffer B { int a[2 * N]; int b[]; };", "'a' overlaps 'b'"},
      {"layout(binding = 0) uniform B { mat2 a[N]; int b; };", "'a' overlaps 'b'"},
      {"layout(binding = 0) buffer B { layout(offset = 8) int b; layout(offset = 0) int a[N]; };", "'a' overlaps 'b'"},
      {"layout(push_constant) uniform B { int a[N]; int b; };", "'a' overlaps 'b'"},
      {"shared B { int a[N]; int b; };", "'a' overlaps 'b'"},
      {"struct S { int a[N]; }; layout(binding = 0) buffer B { S s; int b; };", "'s' overlaps 'b'"},
      {"struct S { int a[N]; }; layout(binding = 0) buffer B { S s[]; };", "stride is 8"},
      {"layout(binding = 0) buffer B { int a[3][N]; };", "stride is 8"},
      {"layout(buffer_reference) buffer R { int a[N]; R next; }; layout(binding = 0) buffer B { R r; };",
       "'a' overlaps 'next'"},
  }));
  CAPTURE(declarations);
  const Module module = with_constant(2, declarations + "void main() {}");
  require_valid(specialized(module, 1));
  CHECK_THROWS_WITH(specialized(module, 3), ContainsSubstring(message));
  const Precompiled words(module.spirv(Target::vulkan(1, 2)));
  CHECK_THROWS_WITH(device().prepare(words, {.specialize = {{0, 3}}}), ContainsSubstring(message));
}

TEST_CASE("an array grows where there is room, and leaves the offsets alone") {
  const Module module = with_constant(1, R"(
    layout(binding = 0) buffer B { int a[N]; layout(offset = 12) int between; int last[N]; };
    void main() {
      between = 9;
      for (int i = 0; i < N; ++i) a[i] = last[i] = i + 1;
    })");
  Buffer<int32_t> values(device(), 7);
  device().run(module, {.specialize = {{0, 3}}}, Groups(1), {{0, values}});
  CHECK(values.download() == std::vector{1, 2, 3, 9, 1, 2, 3});
}

TEST_CASE("a reference steps over the whole of an array that has grown") {
  const Module module = with_constant(2, R"(
    layout(buffer_reference, buffer_reference_align = 4) buffer Row { int first; int rest[N]; };
    layout(binding = 0) buffer B { int step; };
    void main() { step = int(uint64_t(Row(0ul) + 1)); })");
  const auto [length, bytes] = GENERATE(table<int, int>({{1, 12}, {2, 12}, {5, 24}}));
  Buffer<int32_t> step(device(), 1);
  device().run(module, {.specialize = {{0, length}}}, Groups(1), {{0, step}});
  CHECK(step.download()[0] == bytes);
  require_valid(module.spirv(Target::vulkan(1, 2)));
}

TEST_CASE("precompiled SPIR-V is judged with its constants' values") {
  const Precompiled words(with_constant(2, R"(
    layout(binding = 0) buffer B { float v[]; };
    shared float room[N];
    void main() { room[0] = v[1]; v[0] = subgroupClusteredAdd(room[0], N); })")
                              .spirv(Target::vulkan(1, 1)));
  CHECK(device().prepare(words, {.specialize = {{0, 4}}}).shared_bytes == 16);
  CHECK_THROWS_WITH(device().prepare(words, {.specialize = {{0, 3}}}), ContainsSubstring("cluster"));
  CHECK_THROWS_WITH(device().prepare(words, {.specialize = {{0, 0}}}), ContainsSubstring("length"));
}
