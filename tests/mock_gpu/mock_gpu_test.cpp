// The runtime on the driver in driver/. That cannot run the native extensions' kernels, so for those the judge is the
// validation layer, and what the host gets back.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdlib>

#include "spvdsl/runtime.hpp"
#include "support/device.hpp"
#include "support/paths.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

Device mock_gpu() {
  setenv("VK_DRIVER_FILES", (test::bin_dir() / "mock_driver.json").c_str(), 1);
  unsetenv("SPVDSL_LOWER");
  return test::make_device({.name = "Mock GPU"});
}

template <class T>
void count_up(TensorSpan<T, 2> tensor) {
  tensor[{global_id().y, global_id().x}] += 1;
}

template <class T>
using CountUp = Kernel<void(TensorSpan<T, 2>)>;

}  // namespace

TEST_CASE("data reaches a discrete GPU, and comes back, through memory that is not coherent") {
  const Device gpu = mock_gpu();
  REQUIRE(gpu.info().kind == DeviceKind::discrete);
  Buffer values(gpu, std::vector{1, 2, 3});
  values.upload(std::vector{5}, 2);
  gpu.run(Kernel({}, [](Span<int32_t> v) { v[global_id().x] *= 10; }), Groups(3), values);
  CHECK(values.download() == std::vector{10, 20, 50});
}

TEST_CASE("a subgroup size is required within the device's limits") {
  const Device gpu = mock_gpu();
  const Kernel sum({.workgroup = {128}}, [](Span<uint32_t> v) { v[0] = subgroup_add(v[0]); });
  CHECK(gpu.prepare(sum, {.subgroup_size = 16}).native.has(Feature::subgroup_arithmetic));
  CHECK_THROWS_WITH(gpu.prepare(sum, {.subgroup_size = 4}), ContainsSubstring("maxComputeWorkgroupSubgroups"));
  CHECK_THROWS_WITH(gpu.prepare(sum, {.subgroup_size = 32}), ContainsSubstring("from 4 to 16"));
  CHECK(gpu.prepare(Kernel({.subgroups = 3}, [] {}), {.subgroup_size = 4}).workgroup_size[0] == 12);
  // It has more subgroups than could be required, but does not care about their size.
  CHECK(gpu.prepare(Kernel({.workgroup = {512}}, [] {})).workgroup_size[0] == 512);
}

TEST_CASE("small floats and long vectors are native where the device has them") {
  const Device gpu = mock_gpu();
  const Kernel kernel({.indexing_64bit = true}, [](Span<const e4m3> in, Span<bfloat16> out, Span<vec<float, 8>> wide) {
    out[0] = Var<bfloat16>(Float(in[0]));
    wide[0] *= 2;
  });
  const KernelReport report = gpu.prepare(kernel, {.lowering = Lowering::never});
  CHECK((Features{Feature::float8, Feature::bfloat16, Feature::long_vector, Feature::indexing_64bit} - report.native)
            .empty());
}

TEST_CASE("a tensor keeps its elements as it moves between native and lowered kernels") {
  const Device gpu = mock_gpu();
  const CountUp<float> kernel({}, count_up<float>);
  REQUIRE(gpu.prepare(kernel).native.has(Feature::tensors));
  Tensor<float, 2> tensor(gpu, {2, 2}, std::vector<float>{1, 2, 3, 4});
  gpu.run(kernel, Groups(2, 2), tensor);  // does nothing here
  gpu.run(kernel, {.lowering = Lowering::always}, Groups(2, 1), tensor);
  gpu.run(kernel, Groups(2, 2), tensor);
  CHECK(tensor.download() == std::vector<float>{2, 3, 3, 4});
}

TEST_CASE("a tensor that cannot be native makes its kernel lowered") {
  const Device gpu = mock_gpu();
  Tensor<int32_t, 2> other_format(gpu, {1, 1});
  gpu.run(CountUp<int32_t>({}, count_up<int32_t>), Groups(1), other_format);
  CHECK(other_format.download()[0] == 1);

  Tensor<float, 2> too_large(gpu, {300, 300});
  gpu.run(CountUp<float>({}, count_up<float>), Groups(1), too_large);
  CHECK(too_large.download()[0] == 1);
}

TEST_CASE("the driver converts the weights of a native kernel, and only those") {
  const Device gpu = mock_gpu();
  const Kernel layer({}, [](Span<const half> weights, Span<half> v, Span<float> gradient) {
    CoopVec<half, 8> x;
    x.load(v, 0);
    const CoopVec<half, 2> y = MatrixView<const half, 2, 8>(weights, 0, Layout::inferencing_optimal) * x;
    outer_product_accumulate(MatrixView<float, 2, 8>(gradient, 0, Layout::training_optimal), y, x);
  });
  std::vector<half> rows;
  for (int i = 1; i <= 16; ++i) rows.emplace_back(i);
  const LayoutChange change{2, 8, Layout::row_major, Layout::inferencing_optimal};

  const KernelReport native = gpu.prepare(layer, {.lowering = Lowering::never});
  const std::vector<half> opaque = convert_layout(gpu, native, rows, change);
  CHECK((opaque.size() == 96 && opaque[50] == 16));
  CHECK(convert_layout(gpu, native, opaque, {2, 8, change.to, change.from}) == rows);
  CHECK_THROWS_WITH(convert_layout(gpu, native, rows, {2, 8, change.to, change.from}), ContainsSubstring("needs 132"));
  CHECK_THROWS_WITH(convert_layout(gpu, native, std::vector<int8_t>(16), change), ContainsSubstring("element type"));

  CHECK(convert_layout(gpu, gpu.prepare(layer, {.lowering = Lowering::always}), rows, change)[0] == 1);
}
