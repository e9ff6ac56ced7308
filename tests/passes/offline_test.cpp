// What a module lowered for no device in particular asks for, and what lowering refuses.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <set>

#include "passes/shader.hpp"
#include "spvdsl/compiler/compile.hpp"
#include "spvdsl/spirv/reflect.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

const Target portable = Target::vulkan(1, 3).lowering("all");

}  // namespace

TEST_CASE("lowering everything asks only for narrow types and shuffles, and keeps the interface") {
  const Module module = test::Shader(R"(
    layout(local_size_x = 128) in;
    layout(binding = 1, scalar) buffer Data { float first; vec4 straddles; floate4m3_t bytes[]; };
    layout(set = 2, binding = 3) uniform tensorARM<bfloat16_t, 2> tensor;
    layout(binding = 4) buffer Halves { float16_t halves[]; };
    layout(push_constant) uniform Push { int packed; };
    void main() {
      coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
      coopMatLoad(a, halves, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
      coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> c = coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(1);
      c = coopMatMulAdd(a, coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB>(c), c);
      coopvecNV<float16_t, 8> v = coopvecNV<float16_t, 8>(c[0]);
      coopVecOuterProductAccumulateNV(v, v, halves, 0, 0, 3, gl_ComponentTypeFloat16NV);
      bfloat16_t element;
      tensorReadARM(tensor, uint[](1, 2), element);
      vector<float, 8> wide = vector<float, 8>(unpackFloat8xfe2m1EXT(uint(dotPacked4x8EXT(expectEXT(packed, 0), 7))));
      atomicAdd(first, length(wide) + float(element) + float(bytes[3]) + straddles.y);
    })")
                            .compile();
  using enum Feature;
  const Features listed{int8,         int16,          float16,         storage_buffer_8bit, storage_buffer_16bit,
                        memory_model, subgroup_basic, subgroup_shuffle};
  const detail::Compiled lowered = detail::compile(*module.ir(), portable, {});
  CHECK(to_string(lowered.needs - listed).empty());
  test::require_valid(lowered.words, false);

  const auto places = [](const std::vector<uint32_t>& words) {
    std::set<std::pair<uint32_t, uint32_t>> found;
    for (const Reflection::Binding& each : reflect(words).bindings) found.emplace(each.set, each.binding);
    return found;
  };
  CHECK(places(lowered.words) == std::set<std::pair<uint32_t, uint32_t>>{{0, 1}, {0, 4}, {2, 3}});
}

TEST_CASE("a specialisation constant that shapes a lowered type must be fixed, and others stay open") {
  const Module module = test::Shader(R"(
    layout(constant_id = 7) const int HALF_LENGTH = 4;
    layout(constant_id = 8) const float SCALE = 1;
    layout(binding = 0) buffer Data { float x; };
    void main() { x = length(vector<float, 2 * HALF_LENGTH>(x * SCALE)); })")
                            .compile();
  CHECK_THROWS_WITH(module.spirv(portable), ContainsSubstring("constant 7 ('HALF_LENGTH')"));
  const auto words = module.spirv(portable, {.specialize = {{7, 5}}});
  test::require_valid(words);
  CHECK_THAT(test::disassemble(words), ContainsSubstring("SpecId 8") && !ContainsSubstring("SpecId 7"));
}

TEST_CASE("what cannot be lowered is refused by name") {
  Target target = portable;
  target.features = target.features - Features{Feature::float64};
  const Module module =
      test::Shader("layout(binding = 0) buffer Data { double x; }; void main() { x *= x; }").compile();
  CHECK_THROWS_WITH(module.spirv(target), ContainsSubstring("float64"));
  CHECK_THROWS_WITH(target.lowering("matrices"), ContainsSubstring("cooperative-matrix"));
}

TEST_CASE("the built-in inputs that lowering adds to a fragment shader are flat") {
  const Module module = glsl::compile(R"(#version 460
    #extension GL_KHR_cooperative_matrix : require
    #extension GL_KHR_memory_scope_semantics : require
    void main() { coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> m; m += m; })",
                                      {.stage = glsl::Stage::fragment});
  test::require_valid(module.spirv(portable));
}

TEST_CASE("a specialisation constant cannot name a dimension or a use that does not exist") {
  const Module sized = test::Shader(R"(
    layout(constant_id = 0) const uint AXIS = 0;
    layout(binding = 0) uniform tensorARM<float, 2> tensor;
    void main() { tensorSizeARM(tensor, AXIS); })")
                           .compile();
  test::require_valid(sized.spirv(Target::vulkan(1, 3), {.specialize = {{0, 1}}}));
  CHECK_THROWS_WITH(sized.spirv(Target::vulkan(1, 3), {.specialize = {{0, 2}}}),
                    ContainsSubstring("has no dimension 2"));
  const test::Shader converted(R"(
    layout(constant_id = 0) const int USE = gl_MatrixUseAccumulator;
    coopmat<float, gl_ScopeSubgroup, 8, 8, USE> m;
    void main() { coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>(m); })");
  CHECK_THROWS_WITH(converted.compile(), ContainsSubstring("a use that changes must be a plain constant"));
}

TEST_CASE("reflection works out sizes that pass through vectors of specialisation constants") {
  const Module module = test::Shader(R"(
    layout(constant_id = 0) const int N = 2;
    const ivec3 sizes = (ivec3(N, 1, 5) * ivec3(3, 4, N)).zxy;
    shared float tile[sizes.x + (N > 2 ? sizes : sizes.yzx).y];
    void main() { tile[0] = 1; })")
                            .compile();
  const std::vector<uint32_t> words = module.spirv(Target::vulkan(1, 3));
  CHECK(reflect(words).shared_bytes == 4 * (10 + 4));
  CHECK(reflect(words, std::vector<SpecBits>{{0, 3}}).shared_bytes == 4 * (15 + 9));
}

TEST_CASE("what passes a device's limits is lowered, and what stays within them is not") {
  constexpr Component float16 = Component::float16;
  Target roomy = Target::vulkan(1, 3);
  roomy.subgroup_size = 32;
  roomy.matrices = {{16, 16, 16, float16, float16, float16, float16, false, true}};
  roomy.vectors = {{float16, float16, float16, float16, float16}};
  roomy.max_flexible_dimension = roomy.max_cooperative_vector_length = roomy.max_long_vector_length = 64;
  const auto check = [&](Feature feature, const std::string& body, auto tighten) {
    CAPTURE(body);
    const Module module = test::Shader(R"(
      layout(local_size_x = 32) in;
      layout(binding = 0) buffer Data { float16_t data[]; };
      void main() {)" + body + "}")
                              .compile();
    Target tight = roomy;
    tighten(tight);
    CHECK(detail::compile(*module.ir(), roomy, {}).needs.has(feature));
    const detail::Compiled lowered = detail::compile(*module.ir(), tight, {});
    CHECK(lowered.lowered.has(feature));
    test::require_valid(lowered.words);
  };
  const std::string vector = "coopvecNV<float16_t, 64> v; coopVecLoadNV(v, data, 0);";
  check(Feature::cooperative_vector, vector, [](Target& t) { t.max_cooperative_vector_length = 63; });
  check(Feature::cooperative_vector, vector + "coopVecReduceSumAccumulateNV(v, data, 0);",
        [](Target& t) { t.trains_in_float16 = false; });
  check(Feature::cooperative_vector, vector + "coopVecMatMulNV(v, v, 0, data, 0, 0, 64, 64, 0, false, 128);",
        [](Target& t) { t.vectors[0].matrix = Component::e4m3; });
  check(Feature::long_vector, "data[0] = length(vector<float16_t, 64>(data[1]));",
        [](Target& t) { t.max_long_vector_length = 63; });
  check(Feature::cooperative_matrix,
        "coopmat<float16_t, gl_ScopeSubgroup, 64, 16, gl_MatrixUseA> m; coopMatLoad(m, data, 0, 16, 0);",
        [](Target& t) { t.max_flexible_dimension = 32; });

  const Module tensor = test::Shader("layout(binding = 0) uniform tensorARM<float, 3> t; void main() {}").compile();
  roomy.max_tensor_rank = 2;
  CHECK_THROWS_WITH(tensor.spirv(roomy), ContainsSubstring("mask the feature 'tensors'"));
}
