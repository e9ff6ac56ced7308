// The runtime's part in lowering: choosing it, reporting it, and the host's side of tensors and weights.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "spvdsl/glsl.hpp"
#include "spvdsl/runtime.hpp"
#include "spvdsl/spirv/reflect.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("lowering can be forced, forbidden, or brought about by a mask") {
  const Device& gpu = test::device();
  if (!gpu.target().features.has(Feature::integer_dot_product)) SKIP("integer dot products are not native");
  const Kernel kernel({}, [](Span<int32_t> v) { v[0] = dot_packed4x8(v[0], v[0]); });
  const Features dot{Feature::integer_dot_product};

  const KernelReport native = gpu.prepare(kernel, {.lowering = Lowering::never});
  CHECK((native.native.has(Feature::integer_dot_product) && native.lowered.empty()));
  for (const KernelReport& report :
       {gpu.prepare(kernel, {.lowering = Lowering::always}), gpu.prepare(kernel, {.masked = dot}),
        test::make_device({.masked = dot}).prepare(kernel),
        test::make_device({.lowering = Lowering::always}).prepare(kernel)}) {
    CHECK((!report.native.has(Feature::integer_dot_product) && report.lowered == dot));
  }
  CHECK_THROWS_WITH(gpu.prepare(kernel, {.lowering = Lowering::never, .masked = dot}),
                    ContainsSubstring("forbidden") && ContainsSubstring("integer_dot_product"));
}

TEST_CASE("one Tensor serves C++ and GLSL, native or lowered") {
  const Device& gpu = test::device();
  const Kernel number({}, [](TensorSpan<int16_t, 2> t) {
    UInt row = global_id().y, column = global_id().x;
    t[{row, column}] += Var<int16_t>(row * t.size(1) + column);
  });
  const Module negate_one = glsl::compile(R"(#version 460
    #extension GL_ARM_tensors : require
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(binding = 0) uniform tensorARM<int16_t, 2> t;
    void main() {
      int16_t value;
      tensorReadARM(t, uint[](2, 2), value);
      tensorWriteARM(t, uint[](2, 2), -value);
    })");
  Tensor<int16_t, 2> tensor(gpu, {3, 3}, std::vector<int16_t>(9, 10));
  gpu.run(number, Groups(4, 4), tensor);
  gpu.run(negate_one, {.lowering = Lowering::always}, Groups(1), {{"t", tensor}});
  gpu.run(number, Groups(1, 2), tensor);
  CHECK(tensor.download() == std::vector<int16_t>{10, 11, 12, 16, 14, 15, 16, 17, -18});

  const Reflection kernel = *gpu.reflect(negate_one);
  const uint32_t type = kernel.bindings.at(0).type;
  const std::vector<uint32_t> sizes = {3, 3};
  AnyTensor untyped(gpu, kernel, kernel.types[type].element, sizes);
  untyped.bytes().as<int16_t>().fill(7);
  gpu.run(negate_one, Groups(1), {{"t", untyped}});
  CHECK(untyped.bytes().as<int16_t>().download() == std::vector<int16_t>{7, 7, 7, 7, 7, 7, 7, 7, -7});
  CHECK_THROWS_WITH(AnyTensor(gpu, kernel, type, sizes), ContainsSubstring("holds scalars"));
  CHECK_THROWS_WITH(AnyTensor(gpu, kernel, 1000, sizes), ContainsSubstring("no type 1000"));

  CHECK_THROWS_WITH(gpu.run(negate_one, Groups(1), {{"t", Tensor<int16_t, 1>(gpu, {3})}}), ContainsSubstring("rank"));
  CHECK_THROWS_WITH(gpu.run(negate_one, Groups(1), {{"t", Buffer<int16_t>(gpu, 32)}}),
                    ContainsSubstring("takes a Tensor"));
}

TEST_CASE("converted weights are what the kernel's optimal layout means") {
  const Device& gpu = test::device();
  const Layout optimal = GENERATE(Layout::inferencing_optimal, Layout::training_optimal);
  const RunOptions options{.lowering = GENERATE(Lowering::where_needed, Lowering::always)};
  const Kernel multiply({}, [&](Span<const half> weights, Span<half> v) {
    CoopVec<half, 5> x;
    x.load(v, 0);
    (MatrixView<const half, 3, 5>(weights, 0, optimal) * x).store(v, 0);
  });
  std::vector<half> by_column, xs(8);
  for (int i = 0; i < 15; ++i) by_column.emplace_back(i);
  for (int i = 0; i < 5; ++i) xs[i] = half(i + 1);

  const KernelReport report = gpu.prepare(multiply, options);
  const auto weights = convert_layout(gpu, report, by_column, {3, 5, Layout::column_major, optimal});
  CHECK(weights.size() % 32 == 0);
  CHECK(convert_layout(gpu, report, weights, {3, 5, optimal, Layout::column_major}) == by_column);
  CHECK_THROWS_WITH(convert_layout(gpu, report, by_column, {4, 5, Layout::row_major, optimal}),
                    ContainsSubstring("30 bytes"));

  Buffer v(gpu, xs);
  gpu.run(multiply, options, Groups(1), Buffer(gpu, weights), v);
  const std::vector<half> y = v.download();
  CHECK(std::vector<float>(y.begin(), y.begin() + 3) == std::vector<float>{120, 135, 150});
}

TEST_CASE("cooperative types read and write slices that start anywhere, native, lowered or robust") {
  const Device& gpu = test::device();
  const RunOptions options =
      GENERATE(RunOptions{}, RunOptions{.lowering = Lowering::always}, RunOptions{.robust = true});
  if (options.robust && !gpu.info().robust_kernels) SKIP("the device has no robust kernels");
  const Kernel square({.subgroups = 1}, [](Span<const half> in, Span<float> out, Span<half> first_row) {
    CoopMatA<half, 16, 16> a;
    CoopMatB<half, 16, 16> b;
    a.load(in, 0, 16);
    b.load(in, 0, 16);
    (a * b).store(out, 0, 16);
    CoopVec<half, 16> row;
    row.load(in, 0);
    if_(local_id().x == 0,
        [&] { (MatrixView<const half, 16, 16>(in, 0, Layout::column_major) * row).store(first_row, 0); });
  });
  std::vector<half> values;
  for (int i = 0; i < 256; ++i) values.emplace_back(i * i % 5);
  std::vector<float> expected(256);
  for (int i = 0; i < 4096; ++i) expected[i / 16] += values[i / 256 * 16 + i % 16] * values[i % 16 * 16 + i / 16 % 16];

  for (const size_t first : {1, 2, 8}) {
    Buffer<half> in = Buffer<half>(gpu, 300).slice(first, 256), row = Buffer<half>(gpu, 30).slice(first, 16);
    Buffer<float> out = Buffer<float>(gpu, 300).slice(first, 256);
    in.upload(values);
    gpu.run(square, options, Groups(1), in, out, row);
    CAPTURE(first);
    CHECK(out.download() == expected);
    CHECK(std::ranges::equal(row.download(), std::span(expected).first(16), {}, [](half x) { return float{x}; }));
  }
}

TEST_CASE("what lavapipe gets wrong is lowered") {
  const Device& gpu = test::device();
  const Kernel row_sums({.subgroups = 1}, [](Span<float> v) {
    Accumulator<float, 16, 16> m;
    m.load(v, 0, 16);
    reduce(m, Reduce::row, [](Float a, Float b) { return a + b; }).store(v, 0, 16);
  });
  std::vector<float> values(256), expected(256);
  for (int i = 0; i < 256; ++i) {
    values[i] = static_cast<float>(i);
    expected[i] = static_cast<float>(i / 16 * 256 + 120);  // NOLINT(bugprone-integer-division): the row's number
  }
  Buffer matrix(gpu, values);
  gpu.run(row_sums, Groups(1), matrix);
  CHECK(matrix.download() == expected);
}
