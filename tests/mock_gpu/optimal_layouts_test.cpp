// Weights in the mock driver's optimal layouts. Its native kernels do nothing, but its conversions are real.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "mock.hpp"
#include "spvdsl/training.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

Device gpu_with_vectors() { return test::make_device(mock::options()); }

template <class T>
std::vector<T> from_one_to(int last) {
  std::vector<T> all;
  for (int i = 1; i <= last; ++i) all.emplace_back(i);
  return all;
}

void train_layer(Span<const half> weights, Span<half> v, Span<float> gradient) {
  CoopVec<half, 8> x;
  x.load(v, 0);
  const CoopVec<half, 2> y = MatrixView<const half, 2, 8>(weights, 0, Layout::inferencing_optimal) * x;
  outer_product_accumulate(MatrixView<float, 2, 8>(gradient, 0, Layout::training_optimal), y, x);
}

}  // namespace

TEST_CASE("the driver converts the weights of a native kernel, and only those") {
  const Device gpu = gpu_with_vectors();
  const Kernel layer({}, train_layer);
  const auto rows = from_one_to<half>(16);
  const LayoutChange change{2, 8, Layout::row_major, Layout::inferencing_optimal};

  const KernelReport native = gpu.prepare(layer, {.lowering = Lowering::never});
  const std::vector<half> opaque = convert_layout(gpu, native, rows, change);
  CHECK((opaque.size() == 96 && opaque[50] == 16));
  CHECK(convert_layout(gpu, native, opaque, {2, 8, change.to, change.from}) == rows);
  CHECK_THROWS_WITH(convert_layout(gpu, native, rows, {2, 8, change.to, change.from}), ContainsSubstring("needs 132"));
  CHECK_THROWS_WITH(convert_layout(gpu, native, std::vector<int8_t>(16), change), ContainsSubstring("element type"));

  CHECK(convert_layout(gpu, gpu.prepare(layer, {.lowering = Lowering::always}), rows, change)[0] == 1);
}

TEST_CASE("without training, the driver converts a kernel's weights and the host its gradients") {
  const Device gpu = gpu_with_vectors();
  const Kernel layer({}, train_layer);
  const Features training{Feature::cooperative_vector_training};
  const KernelReport report = gpu.prepare(layer, {.masked = training, .native = {Feature::cooperative_vector}});
  CHECK(report.lowered.has(Feature::cooperative_vector_training));
  CHECK_THROWS_WITH(gpu.prepare(layer, {.masked = training, .native = training}),
                    ContainsSubstring("OuterProductAccumulate") && ContainsSubstring("optimal_layouts_test.cpp:"));

  const auto rows = from_one_to<half>(16);
  const std::vector<half> weights =
      convert_layout(gpu, report, rows, {2, 8, Layout::row_major, Layout::inferencing_optimal});
  const std::vector<half> sums = convert_layout(gpu, report, rows, {2, 8, Layout::row_major, Layout::training_optimal});
  CHECK(weights.at(50) == 16);
  CHECK(sums.at(15) == 16);
  CHECK(convert_layout(gpu, report, weights, {2, 8, Layout::inferencing_optimal, Layout::training_optimal}) == sums);
}

TEST_CASE("weights for a native kernel and for a lowered one are not taken for each other") {
  const Device gpu = gpu_with_vectors();
  const Kernel layer({}, train_layer);
  const RunOptions lowered{.lowering = Lowering::always};
  const auto weights_for = [&](const RunOptions& options) {
    return convert_layout(gpu, gpu.prepare(layer, options), from_one_to<half>(16),
                          {2, 8, Layout::row_major, Layout::inferencing_optimal});
  };
  Buffer weights(gpu, weights_for({}));
  Buffer<half> v(gpu, 8);
  Buffer<float> sums(gpu, 64);
  gpu.run(layer, Groups(1), weights, v, sums);
  CHECK_THROWS_WITH(gpu.run(layer, lowered, Groups(1), weights, v, sums),
                    ContainsSubstring("argument 1 holds weights made for a native kernel"));
  CHECK_THROWS_WITH(gpu.run(layer, Groups(1), weights, v, Buffer<float>(gpu, 16)),
                    ContainsSubstring("argument 3 has 64 bytes") && ContainsSubstring("ends at 164"));

  weights.upload(weights_for(lowered));
  CHECK_THROWS_WITH(gpu.run(layer, Groups(1), weights, v, sums),
                    ContainsSubstring("argument 1 holds weights made for a lowered kernel"));
  CHECK_THROWS_WITH(gpu.run(layer, lowered, Groups(1), weights, v, sums),
                    ContainsSubstring("argument 3 holds weights made for a native kernel"));
  sums.fill(0);
  gpu.run(layer, lowered, Groups(1), weights, v, sums);
}

TEST_CASE("a stream has the driver convert its layouts, wherever the buffers start") {
  const mock::Controls& controls = mock::fresh_controls();
  const Device gpu = gpu_with_vectors();
  const bool trains = GENERATE(true, false);
  const size_t start = GENERATE(0, 3);
  const Features masked = trains ? Features{} : Features{Feature::cooperative_vector_training};
  const KernelReport report = gpu.prepare(Kernel({}, train_layer), {.masked = masked});
  const LayoutChange in{2, 8, Layout::column_major, Layout::inferencing_optimal};
  const LayoutChange across{2, 8, in.to, Layout::training_optimal}, out{2, 8, across.to, in.from};
  const auto room = [&](const LayoutChange& change) {
    const size_t size = converted_size<half>(gpu, report, change);
    return Buffer(gpu, std::vector(start + size, half(NAN))).slice(start, size);
  };
  Buffer<half> columns = room(out), weights = room(in), back = room(out);
  Stream stream(gpu);
  convert_layout(stream, report, columns, weights, in);
  {
    Buffer<half> dropped = room(across);
    convert_layout(stream, report, weights, dropped, across);
    convert_layout(stream, report, dropped, back, out);
  }
  CHECK(controls.matrix_conversions == (trains ? 3 : 2));
  for (auto given : {from_one_to<half>(16), std::vector(16, half(7))}) {
    columns.upload(given);
    stream.submit();
    CHECK(weights.download() == convert_layout(gpu, report, given, in));
    CHECK(back.download() == given);
  }
}

TEST_CASE("an outer product into a plain layout is lowered, and leaves the products native") {
  const Layout layout = GENERATE(Layout::row_major, Layout::column_major);
  const KernelReport report = gpu_with_vectors().prepare(Kernel({}, [&](Learned<half> weights) {
    const CoopVec<half, 8> x(1), y = MatrixView<const half, 8, 8>(weights, 0, layout) * x;
    outer_product_accumulate(MatrixView<float, 8, 8>(weights.gradient(), 0, layout), y, x);
  }));
  CHECK(report.native.has(Feature::cooperative_vector));
  CHECK(report.lowered.has(Feature::cooperative_vector_training));
}

TEST_CASE("an optimiser reads and writes the driver's layouts") {
  const Device gpu = gpu_with_vectors();
  // More elements than a half can count.
  constexpr uint32_t rows = 50, columns = 48;
  ParameterLayout<half> layout(gpu);
  layout.vector<3>();
  const auto w = layout.matrix<rows, columns>();
  const Kernel learn({}, [&](Learned<half> weights) {
    const CoopVec<half, columns> x(1);
    const CoopVec<half, rows> y = w(weights) * x;
    outer_product_accumulate(w.gradient(weights), y, x);
  });
  const Features masked = GENERATE(Features{}, Features{Feature::cooperative_vector_training});
  const KernelReport report = gpu.prepare(learn, {.masked = masked});
  Parameters<half> weights(gpu, layout, report, std::vector<float>(layout.size()));
  CHECK_THROWS_WITH(gpu.run(learn, {.lowering = Lowering::always}, Groups(1), weights),
                    ContainsSubstring("argument 1 holds weights made for a native kernel"));

  const auto slopes = from_one_to<float>(rows * columns);
  weights.gradient().upload(
      convert_layout(gpu, report, slopes, {rows, columns, Layout::row_major, Layout::training_optimal}), w.offset);
  Stream stream(gpu);
  stream.run(learn, {.masked = masked}, Groups(1), weights);
  sgd(stream, weights, {.rate = weights.progress().loss_scale});
  stream.submit();

  std::vector<float> master(w.first);
  for (const float slope : slopes) master.push_back(-slope);
  CHECK(weights.download() == master);
  const std::vector<half> working = weights.values().download();
  CHECK(
      convert_layout(gpu, report, std::span(working).subspan(w.offset), {rows, columns, w.layout, Layout::row_major}) ==
      std::vector<half>(master.begin() + w.first, master.end()));
}
