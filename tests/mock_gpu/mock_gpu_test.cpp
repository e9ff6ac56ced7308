// The runtime on the driver in driver/. That cannot run the native extensions' kernels, so for those the judge is the
// validation layer, and what the host gets back.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdlib>

#include "mock.hpp"
#include "spvdsl/glsl.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;
using mock::fresh_controls;

namespace {

Device mock_gpu() { return test::make_device(mock::options()); }

const auto& add_size() {
  static const Kernel kernel({},
                             [](Span<const int32_t> other, Span<int32_t> v) { v[global_id().x] += Int(other.size()); });
  return kernel;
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

TEST_CASE("slices, empty buffers and many launches need none of lavapipe's conveniences") {
  const Device gpu = test::make_device(mock::options({.vulkan_minor = GENERATE(1U, 4U)}));
  Buffer<int32_t> values(gpu, 200), empty(gpu, 0);
  Stream stream(gpu);
  for (int i = 0; i < 300; ++i) stream.run(add_size(), Groups(1), values.slice(0, 2), values.slice(64 + i % 3, 1));
  stream.run(add_size(), Groups(200), empty, values).submit();
  CHECK(values.slice(63, 5).download() == std::vector{0, 200, 200, 200, 0});

  CHECK_THROWS_WITH(gpu.prepare(add_size(), {.robust = true}), ContainsSubstring("robustBufferAccess2"));
  std::vector<int32_t> ours(1);
  CHECK_THROWS_WITH(Buffer<int32_t>::imported(gpu, ours), ContainsSubstring("VK_EXT_external_memory_host"));
}

TEST_CASE("memory is imported only if the driver says that it can be, and in units that exist") {
  constexpr size_t unit = 1 << 20;
  mock::Controls& controls = fresh_controls();
  controls.import_alignment = unit;
  std::vector<std::byte> memory(3 * unit);
  const auto aligned = std::span(memory).subspan(unit - (reinterpret_cast<uintptr_t>(memory.data()) % unit), unit);
  {
    const Device gpu = mock_gpu();
    aligned[1] = std::byte{7};
    CHECK(Buffer<std::byte>::imported(gpu, aligned.subspan(1)).download()[0] == std::byte{7});
    for (const auto half_a_unit : {aligned.first(unit / 2), aligned.last(unit / 2)}) {
      CHECK_THROWS_WITH(Buffer<std::byte>::imported(gpu, half_a_unit),
                        ContainsSubstring("minImportedHostPointerAlignment"));
    }
  }
  controls.buffers_can_be_imported = false;
  const Device gpu = mock_gpu();
  CHECK(!gpu.info().imports_host_memory);
  CHECK_THROWS_WITH(Buffer<std::byte>::imported(gpu, aligned), ContainsSubstring("cannot import"));
  fresh_controls();
}

TEST_CASE("mapped buffers, images and printing work where most memory is not coherent") {
  std::string printed;
  const Device gpu = test::make_device(mock::options({.on_print = [&](std::string_view line) { printed += line; }}));
  Buffer<int32_t> mapped(gpu, 2, Placement::host);
  const std::span<int32_t> values = mapped.mapped();
  values[0] = 5;
  const Kernel kernel({}, [](Span<int32_t> v, Texture<int32_t, 1> texels) {
    v[1] = v[0] + texels.sample(0.9F);
    print("{}", v[1]);
  });
  gpu.run(kernel, Groups(1), mapped, Image<int32_t, 1>(gpu, {2}, std::vector{10, 20}));
  CHECK(values[1] == 25);
  CHECK(printed == "25");
}

TEST_CASE("work is polled, and is timed with short timestamps or none") {
  mock::Controls& controls = fresh_controls();
  controls.has_timestamps = GENERATE(false, true);
  const Device gpu = mock_gpu();
  Buffer<int32_t> values(gpu, 1000);
  Stream stream(gpu, {.profiled = true});
  stream.run(add_size(), Groups(1000), values, values);
  controls.is_busy = true;
  const Submission first = stream.submit(), second = stream.submit();
  CHECK(!first.done());
  second.wait();
  CHECK(first.done());
  const double seconds = stream.time();
  CHECK((seconds > 0 && seconds < 60));
  CHECK(gpu.info().timestamps == controls.has_timestamps);
  if (controls.has_timestamps) {
    const double profiled = stream.profile().seconds();
    CHECK((profiled > 0 && profiled < 60));
  } else {
    CHECK_THROWS_WITH(stream.profile(), Catch::Matchers::ContainsSubstring("no timestamps"));
  }
  fresh_controls();
}

TEST_CASE("the driver is given names, and its own earlier work") {
  const mock::Controls& controls = fresh_controls();
  const test::TempDir folder;
  for (const bool is_warm : {false, true}) {
    test::make_device(mock::options({.cache_folder = folder.path()}))
        .run(Kernel({}, [] {}), {.name = "idle"}, Groups(1));
    CHECK(controls.cache_data.ends_with("compiled") == is_warm);
  }
  CHECK(controls.labels == std::vector<std::string>{"pipeline idle", "idle", "pipeline idle", "idle"});
}

TEST_CASE("running out of memory at any call throws, leaks nothing and leaves the device usable", "[slow]") {
  const Kernel kernel({}, [](Span<int32_t> v, Texture<int32_t, 1> texels, TensorSpan<float, 2> tensor) {
    v[0] = texels.sample(0) + Int(tensor.size(1));
  });
  const auto work = [&](const Device& gpu) {
    Buffer values(gpu, std::vector{1, 2});
    const Image<int32_t, 1> image(gpu, {1}, std::vector{10});
    Tensor<float, 2> tensor(gpu, {2, 3});
    Stream(gpu).run(kernel, {.masked = {Feature::tensors}}, Groups(1), values.slice(1, 1), image, tensor).time();
    return values.download();
  };
  int calls = 0;
  for (bool failed = true; failed; ++calls) {
    CAPTURE(calls);
    mock::Controls& controls = fresh_controls();
    {
      const Device gpu(mock::options());  // The layer would think that a refused submission is running.
      controls.calls_until_failure = calls;
      controls.failure = -2;  // VK_ERROR_OUT_OF_DEVICE_MEMORY
      try {
        work(gpu);
        failed = false;
      } catch (const OutOfMemory&) {
        CHECK(gpu.memory().allocated == 0);
      }
      controls.calls_until_failure = -1;
      REQUIRE(work(gpu) == std::vector{1, 13});
      CHECK(controls.live_objects > 0);
    }
    REQUIRE(controls.live_objects == 0);
  }
  CHECK(calls > 40);
}

TEST_CASE("a lost device throws from every wait and read, and leaks nothing") {
  mock::Controls& controls = fresh_controls();
  {
    const Device gpu(mock::options());  // The layer would think that the lost work is still running.
    Buffer<int32_t> values(gpu, 1, Placement::host), elsewhere(gpu, 1);
    controls.is_busy = true;
    const Submission first =
        Stream(gpu).run(add_size(), Groups(1), Buffer<int32_t>(gpu, 9, Placement::host), values).submit();
    const Submission second = Stream(gpu).fill(values, 1).submit();
    controls.is_lost = true;
    CHECK_THROWS_AS(second.wait(), DeviceLost);
    CHECK(first.done());
    CHECK_THROWS_AS(first.wait(), DeviceLost);
    CHECK_THROWS_AS(values.download(), DeviceLost);
    CHECK_THROWS_AS(elsewhere.download(), DeviceLost);
  }
  CHECK(controls.live_objects == 0);
  fresh_controls();
}

TEST_CASE("a loss that shows only when work is submitted is remembered") {
  mock::Controls& controls = fresh_controls();
  const Device gpu(mock::options());
  Buffer<int32_t> values(gpu, 1, Placement::host);
  controls.is_lost_at_submit = true;
  CHECK_THROWS_AS(Stream(gpu).fill(values, 1).submit(), DeviceLost);
  controls.is_lost_at_submit = false;
  CHECK_THROWS_AS(values.download(), DeviceLost);
  fresh_controls();
}

TEST_CASE("a pipeline gets the subgroups that its code counts on") {
  const mock::Controls& controls = fresh_controls();
  const Device gpu = mock_gpu();
  const auto asks = [&](const AnyKernel& kernel, const RunOptions& options) {
    gpu.prepare(kernel, options);
    return std::pair(controls.required_subgroup_size, controls.full_subgroups);
  };
  const Kernel matrix({.workgroup = {16}}, [](Span<float> v) { Accumulator<float, 8, 8>().store(v, 0, 8); });
  CHECK(asks(matrix, {}) == std::pair(8U, true));
  CHECK(asks(matrix, {.lowering = Lowering::always}) == std::pair(8U, true));
  CHECK(asks(matrix, {.lowering = Lowering::always, .subgroup_size = 16}) == std::pair(16U, true));
  // The same words would find the first pipeline again.
  CHECK(asks(Precompiled(matrix.spirv(gpu.target(), {.debug_info = true})), {}) == std::pair(8U, true));
  CHECK(asks(Kernel({.subgroups = 1}, [] {}), {}) == std::pair(8U, true));
  const Kernel narrow({.workgroup = {12}}, [](Span<float> v) { Accumulator<float, 8, 8>().store(v, 0, 8); });
  CHECK(asks(narrow, {.lowering = Lowering::always}) == std::pair(4U, true));
  CHECK(asks(add_size(), {}) == std::pair(0U, false));

  Target small = gpu.target().lowering("all");
  small.subgroup_size = 4;
  // Every subgroup of this kernel does the same, so it is lowered to code that needs none.
  CHECK(asks(Precompiled(matrix.spirv(small, {.debug_info = true})), {}) == std::pair(0U, false));
  const Kernel shares({.workgroup = {16}},
                      [](Span<float> v) { Accumulator<float, 8, 8>().store(v, 64 * subgroup_id(), 8); });
  CHECK(asks(Precompiled(shares.spirv(small)), {}) == std::pair(8U, true));
  CHECK(asks(Precompiled(narrow.spirv(small, {.debug_info = true})), {}) == std::pair(4U, true));
  CHECK(asks(Precompiled(Kernel({.subgroups = 4}, [] {}).spirv(small)), {}) == std::pair(4U, true));
  small.subgroup_size = 32;
  CHECK_THROWS_WITH(asks(Precompiled(Kernel({.subgroups = 1}, [] {}).spirv(small)), {}),
                    ContainsSubstring("size of 32"));
}

TEST_CASE("where no subgroup size can be required, an older SPIR-V fixes it") {
  mock::Controls& controls = fresh_controls();
  controls.can_require_subgroup_size = false;
  const KernelReport report = mock_gpu().prepare(Kernel({.subgroups = 2}, [] {}));
  CHECK(report.workgroup_size[0] == 16);
  CHECK(report.spirv[1] == 0x10500);
  CHECK((controls.required_subgroup_size == 0 && controls.full_subgroups));
  fresh_controls();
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

TEST_CASE("a native tensor serves lowered kernels too, on each run of a stream") {
  const Device gpu = mock_gpu();
  const CountUp<float> kernel({}, count_up<float>);
  REQUIRE(gpu.prepare(kernel).native.has(Feature::tensors));
  Tensor<float, 2> tensor(gpu, {2, 2}, std::vector<float>{1, 2, 3, 4});
  Stream stream(gpu);
  stream.run(kernel, Groups(2, 2), tensor);  // does nothing here
  stream.run(kernel, {.masked = {Feature::tensors}}, Groups(2, 1), tensor).submit();
  CHECK(tensor.download() == std::vector<float>{2, 3, 3, 4});
  tensor.upload(std::vector<float>{5, 6, 7, 8});
  stream.submit();
  CHECK(tensor.download() == std::vector<float>{6, 7, 7, 8});
}

TEST_CASE("an array of tensors is native, or lowered for the sake of one of them") {
  const Device gpu = mock_gpu();
  const Kernel kernel({}, [](TensorArray<float, 2, 2> both) { count_up(both[global_id().z]); });
  REQUIRE(gpu.prepare(kernel).native.has(Feature::tensor_array_non_uniform_indexing));
  std::array tensors{Tensor<float, 2>(gpu, {1, 1}), Tensor<float, 2>(gpu, {1, 1})};
  gpu.run(kernel, Groups(1, 1, 2), tensors);  // does nothing here
  tensors[1] = Tensor<float, 2>(gpu, {300, 300});
  gpu.run(kernel, Groups(1, 1, 2), tensors);
  CHECK(tensors[0].download()[0] + tensors[1].download()[0] == 2);
}

TEST_CASE("a tensor that cannot be native makes its kernel lowered") {
  const Device gpu = mock_gpu();
  Tensor<int32_t, 2> other_format(gpu, {1, 1});
  gpu.run(CountUp<int32_t>({}, count_up<int32_t>), Groups(1), other_format);
  CHECK(other_format.download()[0] == 1);

  Tensor<float, 2> too_large(gpu, {300, 300});
  gpu.run(CountUp<float>({}, count_up<float>), Groups(1), too_large);
  CHECK(too_large.download()[0] == 1);

  const Tensor<float, 2> native(gpu, {1, 1}, std::vector<float>{9});
  const Kernel copy({}, [](TensorSpan<const float, 2> from, TensorSpan<float, 2> to) { to[{0, 0}] = from[{0, 0}]; });
  gpu.run(copy, Groups(1), native, too_large);
  CHECK(too_large.download()[0] == 9);
  CHECK_THROWS_WITH(gpu.run(Precompiled(copy.spirv(gpu.target())), Groups(1), {{0, native}, {1, too_large}}),
                    ContainsSubstring("not a native tensor"));
}

TEST_CASE("precompiled cooperative and long vectors need types and lengths that the device has") {
  const Device gpu = mock_gpu();
  const auto prepared = [&](const auto& body) {
    return gpu.prepare(Precompiled(Kernel({}, body).spirv(Target::vulkan(1, 3))));
  };
  const auto product = []<class T>(T) {
    return [](Span<const T> weights, Span<half> v) {
      CoopVec<half, 8> x;
      x.load(v, 0);
      const CoopVec<half, 8> y = MatrixView<const T, 8, 8>(weights, 0, Layout::inferencing_optimal) * x;
      y.store(v, 0);
    };
  };
  CHECK(prepared(product(half{})).native.has(Feature::cooperative_vector));
  CHECK_THROWS_WITH(prepared(product(float{})), ContainsSubstring("cooperative vector types"));
  CHECK_THROWS_WITH(prepared([](Span<vec<float, 2048>> v) { v[0] *= 2; }), ContainsSubstring("maxVectorComponents"));
}

TEST_CASE("float controls differ by width only as far as the device can set them apart") {
  const auto rounding = [](const std::string& to_nearest, const std::string& to_zero) {
    const auto mode = [](const std::string& capability, const std::string& number, const std::string& width) {
      return width.empty()
                 ? ""
                 : "spirv_execution_mode(capabilities = [" + capability + "], " + number + ", " + width + ");";
    };
    return glsl::compile(R"(#version 460
      #extension GL_EXT_spirv_intrinsics : require
      #extension GL_EXT_shader_explicit_arithmetic_types : require
      layout(binding = 0) buffer B { double wide; float middle; float16_t narrow; };
      )" + mode("4467", "4462", to_nearest) +
                         mode("4468", "4463", to_zero) + "void main() { wide += 1; middle += 1; narrow += 1.0hf; }");
  };
  mock::Controls& controls = fresh_controls();
  mock_gpu().prepare(rounding("16", "64"));

  controls.rounding_independence = 0;
  const Device ties_16_and_64 = mock_gpu();
  CHECK_THROWS_WITH(ties_16_and_64.prepare(rounding("16", "64")), ContainsSubstring("roundingModeIndependence"));
  CHECK_THAT(test::disassemble(ties_16_and_64.prepare(rounding("16", "32")).spirv),
             ContainsSubstring("RoundingModeRTE 64"));

  controls.rounding_independence = 2;
  const Device ties_all = mock_gpu();
  CHECK_THROWS_WITH(ties_all.prepare(rounding("16", "32")), ContainsSubstring("roundingModeIndependence"));
  CHECK_THAT(test::disassemble(ties_all.prepare(rounding("64", "")).spirv),
             ContainsSubstring("RoundingModeRTE 16") && ContainsSubstring("RoundingModeRTE 32"));
  fresh_controls();
}

TEST_CASE("prepare gives the driver's statistics, which a launch does not ask for") {
  mock::Controls& controls = fresh_controls();
  CHECK(mock_gpu().prepare(add_size()).statistics.empty());
  CHECK(!controls.keeps_statistics);

  controls.programs_per_pipeline = 1;
  const Device gpu = mock_gpu();
  if (GENERATE(false, true)) {
    Buffer<int32_t> values(gpu, 1), other(gpu, 1);
    gpu.run(add_size(), Groups(1), other, values);
    CHECK(!controls.keeps_statistics);
  }
  std::vector<std::tuple<std::string, double, std::string>> got;
  for (const PipelineStatistic& each : gpu.prepare(add_size()).statistics)
    got.emplace_back(each.name, each.value, each.text);
  CHECK(got == decltype(got){{"Slack", -3, "-3"},
                             {"Hash", 0x1p64, "18446744073709551615"},
                             {"Occupancy", 0.75, "0.75"},
                             {"Spills", 1, "true"}});
  CHECK(gpu.prepare(add_size()).statistics.at(0).description == "Spare registers");

  controls.programs_per_pipeline = 2;
  const KernelReport two = mock_gpu().prepare(add_size());
  CHECK(two.statistics.at(4).name == "Wide: Slack");
  CHECK(two.statistics.at(4).value == -2);
  fresh_controls();
}
