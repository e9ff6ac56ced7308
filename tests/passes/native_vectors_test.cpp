// Cooperative vector operations that a target lacks, lowered beside products that stay native. No device here runs the
// native ones, so the mixed module is validated, and then run with the rest lowered too.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "passes/shader.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr uint32_t product_opcode = 5289, outer_product_opcode = 5290, reduce_sum_opcode = 5291;

Target with_half_products() {
  Target target = Target::vulkan(1, 3);
  using enum Component;
  target.vectors = {{float16, float16, float16, float16, float16}};
  return target;
}

/// The forward pass makes `y` from `x`, which is 1 to 8, and weights in which row r is all r + 1.
Module layer(const std::string& statements, int weights_layout = 0) {
  Shader shader(R"(
    layout(binding = 0) buffer Weights { float16_t weights[]; };
    layout(binding = 1) buffer Given { float16_t given[]; };
    layout(binding = 2) buffer Sums { float sums[]; };
    #define HALVES gl_ComponentTypeFloat16NV
    #define FLOATS gl_ComponentTypeFloat32NV
    void main() {
      coopvecNV<float16_t, 8> x;
      coopvecNV<float16_t, 2> y;
      coopVecLoadNV(x, given, 0);
      coopVecMatMulNV(y, x, HALVES, weights, 0, HALVES, 2, 8, LAYOUT, false, 16);
      STATEMENTS
    })");
  return shader.define("LAYOUT", weights_layout).define("STATEMENTS", statements).compile();
}

std::vector<float> sums_of(const Module& mixed) {
  std::vector<half> weights, given;
  for (int i = 0; i < 16; ++i) weights.emplace_back(1 + (i / 8));
  for (int i = 0; i < 8; ++i) given.emplace_back(i + 1);
  Buffer sums(device(), std::vector<float>(16, 1));
  device().run(mixed, {.lowering = Lowering::always}, Groups(1),
               {{0, Buffer(device(), weights)}, {1, Buffer(device(), given)}, {2, sums}});
  return sums.download();
}

/// Checks that the forward pass is the one native product, and gives how often another opcode is there.
int count_beside_forward_pass(const Module& module, const Target& target, uint32_t opcode) {
  const std::vector<uint32_t> words = module.spirv(target);
  require_valid(words);
  CHECK(count_of(words, product_opcode) == 1);
  return count_of(words, opcode);
}

}  // namespace

TEST_CASE("an outer product that the target lacks leaves the forward pass native") {
  enum Lack : uint8_t { row_major, training, float_sums };
  const Lack lack = GENERATE(row_major, training, float_sums);
  Target target = with_half_products();
  if (lack == training) target.features = target.features - Features{Feature::cooperative_vector_training};
  target.trains_in_float32 = lack != float_sums;
  const Module module = layer(std::string("coopVecOuterProductAccumulateNV(y, x, sums, 0, 32, ") +
                              (lack == row_major ? "0" : "3") + ", FLOATS);");
  CHECK(count_beside_forward_pass(module, target, outer_product_opcode) == 0);
  std::vector<float> expected;
  for (int row = 1; row <= 2; ++row) {
    for (int column = 1; column <= 8; ++column) expected.push_back(static_cast<float>(1 + (36 * row * column)));
  }
  CHECK(sums_of(lowered_for(target, module)) == expected);
}

TEST_CASE("a training operation that the target has stays native beside one that it lacks") {
  const Module module = layer(
      "coopVecOuterProductAccumulateNV(y, x, sums, 0, 32, 0, FLOATS); coopVecReduceSumAccumulateNV(y, given, 0);");
  CHECK(count_beside_forward_pass(module, with_half_products(), reduce_sum_opcode) == 1);
}

TEST_CASE("vectors and products of a type that the target lacks leave the forward pass native") {
  const Module module = layer(
      "coopvecNV<float, 2> wide = coopvecNV<float, 2>(y) * 2.0, again;"
      "coopVecMatMulNV(again, wide, FLOATS, sums, 0, FLOATS, 2, 2, 0, false, 16);"
      "coopVecReduceSumAccumulateNV(again + coopvecNV<float, 2>(coopvecNV<float16_t, 2>(wide) + y), sums, 32);");
  CHECK(count_beside_forward_pass(module, with_half_products(), reduce_sum_opcode) == 0);
  std::vector<float> expected(16, 1);
  expected[8] += 216 + 108;
  expected[9] += 216 + 216;
  CHECK(sums_of(lowered_for(with_half_products(), module)) == expected);
}

TEST_CASE("one optimal layout cannot be both the driver's and the lowered one") {
  Target target = with_half_products();
  target.trains_in_float32 = false;
  const std::string training = "coopVecOuterProductAccumulateNV(y, x, sums, 0, 0, 3, FLOATS);";
  CHECK(count_beside_forward_pass(layer(training, 2), target, outer_product_opcode) == 0);
  CHECK_THROWS_WITH(layer(training, 3).spirv(target), ContainsSubstring("mask the feature 'cooperative_vector'"));
}
