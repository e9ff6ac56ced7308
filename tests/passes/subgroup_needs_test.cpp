// What matrices count on of their subgroups, and how a module says so.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "passes/shader.hpp"
#include "spvdsl/runtime.hpp"
#include "spvdsl/spirv/reflect.hpp"
#include "support/device.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;

namespace {

/// Squares the 8 by 8 matrix at the start of a buffer, into the next 64 floats.
Module square(const char* scope, int width, int height = 1) {
  return Shader(R"(
    layout(local_size_x = WIDTH, local_size_y = HEIGHT) in;
    layout(binding = 0) buffer B { float v[]; };
    #define Matrix(use) coopmat<float, SCOPE, 8, 8, use>
    void main() {
      if (SCOPE == gl_ScopeSubgroup && gl_SubgroupID != 0) return;
      Matrix(gl_MatrixUseA) a;
      Matrix(gl_MatrixUseB) b;
      coopMatLoad(a, v, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
      coopMatLoad(b, v, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
      coopMatStore(coopMatMulAdd(a, b, Matrix(gl_MatrixUseAccumulator)(0)), v, 64, 8, gl_CooperativeMatrixLayoutRowMajor);
    })")
      .define("SCOPE", scope)
      .define("WIDTH", width)
      .define("HEIGHT", height)
      .compile();
}

bool declares(const std::vector<uint32_t>& words, const char* extension) {
  require_valid(words);
  return std::ranges::count(reflect(words).extensions, extension) != 0;
}

}  // namespace

TEST_CASE("matrices lowered for a device are right at another subgroup size", "[subgroups]") {
  const uint32_t own = device().target().subgroup_size;
  Target elsewhere = device().target().lowering("cooperative-matrix");
  elsewhere.subgroup_size = own == 4 ? 8 : own / 2;
  std::vector<float> values(128), wanted(64);
  std::iota(values.begin(), values.begin() + 64, 0.0F);
  for (size_t i = 0; i < 512; ++i) wanted[i / 8] += values[(i / 64 * 8) + (i % 8)] * values[(i % 8 * 8) + (i / 8 % 8)];
  const Module module = square("gl_ScopeSubgroup", 128);
  Buffer buffer(device(), values);
  device().run(Precompiled(module.spirv(elsewhere)), Groups(1), {{0, buffer}});
  CHECK(buffer.slice(64, 64).download() == wanted);

  elsewhere.subgroup_size_is_certain = true;
  const std::vector<uint32_t> for_one_size = module.spirv(elsewhere);
  CHECK(reflect(for_one_size).subgroup_size == elsewhere.subgroup_size);
  CHECK_THROWS_WITH(device().prepare(Precompiled(for_one_size), {.subgroup_size = own}),
                    ContainsSubstring("compiled for a subgroup size of " + std::to_string(elsewhere.subgroup_size)));
}

TEST_CASE("matrices lowered for any size are right in a workgroup smaller than a subgroup", "[subgroups]") {
  const Module lowered = lowered_for(Target::vulkan(1, 3).lowering("all"), square("gl_ScopeSubgroup", 4));
  Buffer buffer(device(), std::vector(128, 2.0F));
  device().run(lowered, Groups(1), {{0, buffer}});
  CHECK(buffer.slice(64, 64).download() == std::vector(64, 32.0F));
}

TEST_CASE("a launch emulates subgroups for matrices in a workgroup that the device's do not fill", "[subgroups]") {
  const uint32_t width = GENERATE(4U, 12U);
  CAPTURE(width);
  // Each subgroup of 4 cubes a matrix of its own, and adds the sum of its invocations' ids.
  const Kernel cube({.workgroup = {width}}, [](Span<const float> in, Span<float> out) {
    const UInt first = subgroup_id() * 64;
    CoopMatA<float, 8, 8> a;
    CoopMatB<float, 8, 8> b;
    a.load(in, first, 8);
    b.load(in, first, 8);
    Accumulator<float, 8, 8> squared, cubed(Float(subgroup_add(subgroup_invocation_id())));
    squared += a * b;
    cubed += CoopMatA<float, 8, 8>(squared) * b;
    cubed.store(out, first, 8);
  });
  std::vector<float> values(16 * size_t{width}), squares(values.size()), wanted(values.size(), 6);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 7);
  const auto add_products = [&](const std::vector<float>& left, std::vector<float>& sums) {
    for (size_t i = 0; i < sums.size(); ++i) {
      for (size_t k = 0; k < 8; ++k) sums[i] += left[(i / 8 * 8) + k] * values[(i / 64 * 64) + (k * 8) + (i % 8)];
    }
  };
  add_products(values, squares);
  add_products(squares, wanted);
  Buffer<float> out(device(), values.size());
  device().run(cube, Groups(1), Buffer(device(), values), out);
  CHECK(out.download() == wanted);
  CHECK_THROWS_WITH(device().prepare(square("gl_ScopeSubgroup", 2)), ContainsSubstring("whole subgroups"));
}

TEST_CASE("precompiled lowered matrices are refused in a workgroup that is not whole subgroups") {
  const Precompiled words(square("gl_ScopeSubgroup", 2).spirv(Target::vulkan(1, 3).lowering("all")));
  CHECK_THROWS_WITH(device().prepare(words), ContainsSubstring("full subgroups"));
}

TEST_CASE("lowered matrices ask for the reconvergence that the target offers") {
  const Module module = square("gl_ScopeSubgroup", 128);
  Target target = Target::vulkan(1, 3).lowering("all");
  CHECK(reflect(module.spirv(target)).extensions.empty());
  target.reconvergence = Reconvergence::subgroup_uniform;
  CHECK(declares(module.spirv(target), "SPV_KHR_subgroup_uniform_control_flow"));
  target.reconvergence = Reconvergence::maximal;
  CHECK(declares(module.spirv(target), "SPV_KHR_maximal_reconvergence"));
  CHECK(!declares(square("gl_ScopeWorkgroup", 128).spirv(target), "SPV_KHR_maximal_reconvergence"));
  CHECK(declares(device().prepare(module, {.lowering = Lowering::always}).spirv, "SPV_KHR_maximal_reconvergence") ==
        (device().target().reconvergence == Reconvergence::maximal));
}

TEST_CASE("matrices of workgroup scope are native only in a power of two of whole subgroups") {
  const auto [width, height, is_native] =
      GENERATE(table<int, int, bool>({{64, 1, true}, {32, 2, true}, {16, 4, false}, {96, 1, false}, {16, 1, false}}));
  constexpr Component real = Component::float32;
  Target target = Target::vulkan(1, 3);
  target.subgroup_size = 32;
  target.matrices = {{8, 8, 8, real, real, real, real, false, true, static_cast<uint32_t>(width * height)}};
  CAPTURE(width, height);
  CHECK(declares(square("gl_ScopeWorkgroup", width, height).spirv(target), "SPV_KHR_cooperative_matrix") == is_native);
}

TEST_CASE("a subgroup passes barriers that the others skip") {
  const Shader shader(R"(
    layout(local_size_x = 4 * SUBGROUP) in;
    layout(binding = 0) buffer Data { uint data[]; };
    void main() {
      if (gl_SubgroupID == 1) {
        if (data[0] == 1) {
          for (uint i = 1; i < 5; ++i) {
            if (subgroupElect()) data[i] = data[i - 1] + 1;
            subgroupBarrier();
            controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, 0, 0);
          }
        }
      }
    })");
  const Memory after = shader.run(Route::device_choice, {Memory(scalars::u32, {1, 0, 0, 0, 0})})[0];
  CHECK(after.numbers(scalars::u32, 5) == std::vector<double>{1, 2, 3, 4, 5});
}
