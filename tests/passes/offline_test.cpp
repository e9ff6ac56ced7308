// What a module lowered for no device in particular asks for, and what lowering refuses.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <set>

#include "passes/shader.hpp"
#include "spvdsl/compile.hpp"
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
