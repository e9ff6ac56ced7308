// Precompiled SPIR-V, and the options of one launch.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "kernels.hpp"
#include "support/device.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

/// Another compiler's kind of module: old, without names, and with an entry point that is not called main.
std::vector<uint32_t> foreign_words(const std::string& preamble = "") {
  return test::assemble("OpCapability Shader\n" + preamble + R"(
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "scale"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %Block BufferBlock
    OpMemberDecorate %Block 0 Offset 0
    OpDecorate %data DescriptorSet 1
    OpDecorate %data Binding 2
    OpDecorate %Push Block
    OpMemberDecorate %Push 0 Offset 0
    OpDecorate %extra SpecId 7
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %int = OpTypeInt 32 1
    %zero = OpConstant %int 0
    %extra = OpSpecConstant %int 1
    %Block = OpTypeStruct %int
    %Push = OpTypeStruct %int
    %to_block = OpTypePointer Uniform %Block
    %to_push = OpTypePointer PushConstant %Push
    %to_int = OpTypePointer Uniform %int
    %to_pushed = OpTypePointer PushConstant %int
    %data = OpVariable %to_block Uniform
    %push = OpVariable %to_push PushConstant
    %main = OpFunction %void None %signature
    %start = OpLabel
    %place = OpAccessChain %to_int %data %zero
    %factor_place = OpAccessChain %to_pushed %push %zero
    %value = OpLoad %int %place
    %factor = OpLoad %int %factor_place
    %product = OpIMul %int %value %factor
    %sum = OpIAdd %int %product %extra
    OpStore %place %sum
    OpReturn
    OpFunctionEnd)",
                        "vulkan1.0");
}

}  // namespace

TEST_CASE("precompiled SPIR-V runs, specialised, on a slice that cannot be bound") {
  const Device& gpu = test::device();
  const Precompiled scale(foreign_words());
  Buffer values(gpu, std::vector{1, 2, 3});
  const int32_t factor = 10;
  const std::vector<Argument> arguments = {{"1.2", values.slice(1, 1)},
                                           {"push_constant", std::as_bytes(std::span(&factor, 1))}};
  gpu.run(scale, Groups(1), arguments);
  gpu.run(scale, {.specialize = {{7, -5}}, .floats = {.special_values = true}}, Groups(1), arguments);
  CHECK(values.download() == std::vector{1, 205, 3});

  CHECK_THROWS_WITH(gpu.run(scale, Groups(1), {}), ContainsSubstring("'1.2' is missing"));
  CHECK_THROWS_WITH(gpu.prepare(scale, {.specialize = {{8, 1}}}), ContainsSubstring("no specialisation constant 8"));
  CHECK_THROWS_WITH(gpu.prepare(scale, {.specialize = {{7, 0.5}}}), ContainsSubstring("does not fit in int"));
}

TEST_CASE("specialisation constants of every kind size precompiled SPIR-V before its limits are judged") {
  const Device& gpu = test::device();
  const Precompiled kernel(test::shader(R"(
    layout(local_size_x_id = 0) in;
    layout(constant_id = 1) const bool flag = false;
    layout(constant_id = 2) const float real = 0;
    layout(constant_id = 3) const int16_t narrow = int16_t(0);
    layout(binding = 0) buffer Out { float results[]; };
    void main() { results[gl_GlobalInvocationID.x] = flag ? real * float(narrow) : 0; })")
                               .spirv(Target::vulkan(1, 1)));
  Buffer<float> results(gpu, 4);
  gpu.run(kernel, {.specialize = {{0, 3}, {1, true}, {2, 0.5}, {3, -6}}}, Threads(1), {{"results", results}});
  CHECK(results.download() == std::vector<float>{-3, -3, -3, 0});
  CHECK_THROWS_WITH(gpu.prepare(kernel, {.specialize = {{0, 1 << 20}}}), ContainsSubstring("maxComputeWorkGroupSize"));
}

TEST_CASE("precompiled SPIR-V that a device cannot run is refused before the driver sees it") {
  const Device old = test::make_device({.vulkan_minor = 1});
  CHECK_THROWS_WITH(Precompiled({1, 2, 3, 4, 5}), ContainsSubstring("magic number"));
  CHECK_THROWS_WITH(
      Precompiled(test::shader("#pragma shader_stage(vertex)\nvoid main() {}").spirv(Target::vulkan(1, 1))),
      ContainsSubstring("compute shader"));
  CHECK_THROWS_WITH(old.prepare(Precompiled(test::axpy().spirv(Target::vulkan(1, 3)))),
                    ContainsSubstring("SPIR-V 1.6"));
  CHECK_THROWS_WITH(old.prepare(Precompiled(foreign_words("OpCapability TensorsARM"))), ContainsSubstring("tensors"));
  CHECK_THROWS_WITH(old.prepare(Precompiled(foreign_words("OpExtension \"SPV_KHR_ray_query\""))),
                    ContainsSubstring("SPV_KHR_ray_query"));
}

TEST_CASE("a robust kernel reads zeros past the end of a slice, and writes nothing there") {
  const Device& gpu = test::device();
  if (!gpu.info().robust_kernels) SKIP("the device has no robust kernels");
  const Module stray = test::shader(R"(
    layout(binding = 0) buffer B { int v[]; };
    void main() { v[0] = v[v[1]]; v[v[1]] = 99; })");
  const size_t first = GENERATE(0, 1);
  std::vector<int32_t> expected(8, 4);
  Buffer values(gpu, expected);
  gpu.run(stray, {.robust = true}, Groups(1), {{"v", values.slice(first, 2)}});
  expected[first] = 0;
  CHECK(values.download() == expected);
}

TEST_CASE("a robust kernel's bounds are exact where a slice ends inside a word") {
  const Device& gpu = test::device();
  if (!gpu.info().robust_kernels) SKIP("the device has no robust kernels");
  const Module stray = test::shader(R"(
    layout(binding = 0) buffer B { uint8_t v[]; };
    void main() { v[0] = v[uint(v[1])]; v[uint(v[1])] = uint8_t(99); })");
  Buffer values(gpu, std::vector<uint8_t>(8, 5));
  gpu.run(stray, {.robust = true}, Groups(1), {{"v", values.slice(0, 5)}});
  CHECK(values.download() == std::vector<uint8_t>{0, 5, 5, 5, 5, 5, 5, 5});
}

TEST_CASE("float controls reach the driver, or are refused by name") {
  const Device gpu = test::make_device({.vulkan_minor = GENERATE(1U, 4U)});
  const Module narrow = test::shader(R"(
    layout(binding = 0) buffer B { float wide; float16_t narrow; };
    void main() { narrow = float16_t(wide); })");
  const auto [floats, mode, property] = GENERATE(table<FloatControls, std::string, std::string>({
      {{.denormals = Denormals::preserve}, "DenormPreserve 16", "shaderDenormPreserveFloat"},
      {{.denormals = Denormals::flush}, "DenormFlushToZero 32", "shaderDenormFlushToZeroFloat"},
      {{.rounding = Rounding::nearest_even}, "RoundingModeRTE 16", "shaderRoundingModeRTEFloat"},
      {{.rounding = Rounding::toward_zero}, "RoundingModeRTZ 16", "shaderRoundingModeRTZFloat"},
      {{.special_values = true}, "SignedZeroInfNanPreserve 32", "shaderSignedZeroInfNanPreserveFloat"},
  }));
  Buffer data(gpu, std::vector<float>{1.0009F, 0});
  try {
    gpu.run(narrow, {.floats = floats}, Groups(1), {{"B", data}});
  } catch (const Error& error) {
    CHECK_THAT(error.what(), ContainsSubstring(property));
    return;
  }
  CHECK_THAT(test::disassemble(gpu.prepare(narrow, {.floats = floats}).spirv), ContainsSubstring(mode));
  if (floats.rounding == Rounding::any) return;
  CHECK(data.as<uint16_t>().download()[2] == (floats.rounding == Rounding::nearest_even ? 0x3c01 : 0x3c00));
}

TEST_CASE("full subgroups need a workgroup that fills them") {
  const Device& gpu = test::device();
  const Module count = test::shader(R"(
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(local_size_x_id = 0) in;
    layout(binding = 0) buffer B { uint fewest; };
    void main() { atomicMin(fewest, subgroupAdd(1)); })");
  const uint32_t size = gpu.info().limits.max_subgroup_size;
  Buffer fewest(gpu, std::vector{UINT32_MAX});
  gpu.run(count, {.specialize = {{0, 2 * size}}, .subgroup_size = size, .full_subgroups = true}, Groups(1),
          {{0, fewest}});
  CHECK(fewest.download()[0] == size);
  CHECK_THROWS_WITH(gpu.prepare(count, {.specialize = {{0, size + 1}}, .full_subgroups = true}),
                    ContainsSubstring("multiple of the subgroup size"));
}

TEST_CASE("a long chain of branches gives right results, or is refused where the driver would get it wrong") {
  const auto outcome = [](uint32_t arms, const std::string& around_call) {
    std::string chain;
    for (uint32_t i = 0; i < arms; ++i) chain += "if (x == " + std::to_string(i) + "u) y[l] += 1000u; else ";
    const Module module = test::shader(
        "layout(local_size_x = 4) in; layout(binding = 0) buffer Y { uint y[]; }; void f(uint l, uint x) { " + chain +
        "; } void main() { uint l = gl_LocalInvocationID.x; " + around_call + " f(l, y[l]); }");
    Buffer y(test::device(), std::vector<uint32_t>{0, arms - 2, arms - 1, arms});
    try {
      test::device().run(module, Groups(1), {{"y", y}});
    } catch (const Error& error) {
      return std::string(error.what()).find("branches nest") != std::string::npos ? "refused" : "failed";
    }
    return y.download() == std::vector<uint32_t>{1000, arms + 998, arms + 999, arms} ? "right" : "wrong";
  };
  const bool is_lavapipe = test::device().info().name.starts_with("llvmpipe");
  CHECK(std::string(outcome(80, "")) == "right");
  CHECK(std::string(outcome(100, "")) == (is_lavapipe ? "refused" : "right"));
  CHECK(std::string(outcome(80, "if (y[l] < 999u)")) == (is_lavapipe ? "refused" : "right"));
}
