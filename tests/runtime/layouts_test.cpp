// Buffers know their optimal layouts. tests/mock_gpu has the cases that need a driver's.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "spvdsl/glsl.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr Layout for_inference = Layout::inferencing_optimal, for_training = Layout::training_optimal;

/// Row sums of a 3 by 5 matrix, at the start of the buffer.
void sum_rows(Span<const half> weights, Span<half> sums) {
  (MatrixView<const half, 3, 5>(weights, 0, for_inference) * CoopVec<half, 5>(1)).store(sums, 0);
}

template <class T = half>
std::vector<T> counting(size_t count, int first = 0) {
  std::vector<T> all;
  for (size_t i = 0; i < count; ++i) all.push_back(static_cast<T>(first + static_cast<int>(i)));
  return all;
}

struct RowSums {
  auto laid(LayoutChange change = {3, 5, Layout::row_major, for_inference}, int first = 0) const {
    return convert_layout(gpu, report, counting(size_t{change.rows} * change.columns, first), change);
  }
  float last_sum() const { return sums.download()[2]; }
  float run(const Buffer<half>& weights) {
    gpu.run(kernel, Groups(1), weights, sums);
    return last_sum();
  }

  const Device& gpu = test::device();
  const Kernel<void(Span<const half>, Span<half>)> kernel{{}, sum_rows};
  const KernelReport report = gpu.prepare(kernel);
  Buffer<half> sums{gpu, 8};
};

}  // namespace

TEST_CASE_METHOD(RowSums, "a product takes only the matrix that it declares") {
  CHECK(run(Buffer(gpu, laid())) == 60);
  CHECK_THROWS_WITH(run(Buffer(gpu, counting(32))), ContainsSubstring("argument 1 holds no optimal layout") &&
                                                        ContainsSubstring("layouts_test.cpp:") &&
                                                        ContainsSubstring("convert_layout"));
  CHECK_THROWS_WITH(run(Buffer(gpu, laid({5, 3, Layout::row_major, for_inference}))),
                    ContainsSubstring("holds a 5 by 3 matrix") && ContainsSubstring("reads a 3 by 5 matrix of half"));
  CHECK_THROWS_WITH(run(Buffer(gpu, laid({3, 5, Layout::row_major, for_training}))),
                    ContainsSubstring("holds a 3 by 5 matrix of half in Layout::training_optimal"));
  const auto integers = convert_layout(gpu, report, counting<int16_t>(15), {3, 5, Layout::row_major, for_inference});
  CHECK_THROWS_WITH(run(Buffer(gpu, integers).as<half>()), ContainsSubstring("matrix of int16_t"));
  CHECK_THROWS_WITH(run(Buffer(gpu, laid()).slice(0, 16)), ContainsSubstring("has 32 bytes"));
  CHECK_THROWS_WITH(run(Buffer(gpu, laid()).slice(8, 24)), ContainsSubstring("start of a matrix"));
  CHECK_THROWS_WITH(convert_layout(gpu, report, laid(), {3, 4, for_inference, Layout::row_major}),
                    ContainsSubstring("the source holds a 3 by 5"));

  // The ways out, for elements that are right.
  const std::vector<half> forgotten = laid();
  Buffer weights(gpu, forgotten);
  CHECK_THROWS_WITH(run(weights), ContainsSubstring("trust_layouts"));
  CHECK(run(Buffer(gpu, convert_layout(gpu, report, forgotten, {3, 5, for_inference, for_inference}))) == 60);
  trust_layouts(weights);
  CHECK(run(weights) == 60);
}

TEST_CASE_METHOD(RowSums, "layouts follow slices, uploads and copies, and each replay is checked") {
  auto both = laid({2, 9, Layout::row_major, for_training});
  const size_t second = both.append(laid());
  Buffer all(gpu, both);
  Buffer<half> weights(gpu, both.size() - second);
  CHECK(run(all.slice(second, weights.size())) == 60);

  // The second launch is recorded the short way.
  Stream stream(gpu);
  stream.run(kernel, Groups(1), weights, sums).clear().run(kernel, Groups(1), weights, sums);
  CHECK_THROWS_WITH(stream.submit(), ContainsSubstring("no optimal layout"));
  Stream(gpu).copy(all.slice(second, weights.size()), weights).submit();
  sums.fill(half(0));
  stream.submit();
  CHECK(last_sum() == 60);
  weights.upload(counting(1), 4);
  CHECK_THROWS_WITH(stream.submit(), ContainsSubstring("no optimal layout"));

  // A stream that is refused has changed nothing.
  const auto shifted = laid({3, 5, Layout::row_major, for_inference}, 1);
  CHECK_THROWS(Stream(gpu).upload(weights, shifted).run(kernel, Groups(1), all, sums).submit());
  CHECK_THROWS(stream.submit());
  Stream(gpu).upload(weights, shifted).submit();
  stream.submit();
  CHECK(last_sum() == 65);
  weights.fill(half(2));
  CHECK(run(weights) == 10);
}

TEST_CASE("GLSL's matrices are found in blocks, functions and references, and at offsets that are not known") {
  const Device& gpu = test::device();
  // SwiftShader crashes where lowered code reads through a reference as another type.
  const bool has_references = gpu.info().name.find("SwiftShader") == std::string::npos;
  const Module shader = glsl::compile("#version 460\n#define REFERENCES " + std::to_string(int{has_references}) + R"(
    #extension GL_NV_cooperative_vector : require
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_buffer_reference : require
    layout(constant_id = 0) const int order = gl_CooperativeVectorMatrixLayoutInferencingOptimalNV;
    layout(binding = 0) buffer Net { float16_t head[32]; float16_t weights[]; } net;
    layout(binding = 1) buffer Sums { float sums[]; };
    #if REFERENCES
      layout(buffer_reference) buffer Far { float16_t weights[]; };
      layout(push_constant) uniform Values { uint at; Far far; };
    #else
      layout(binding = 2) buffer Far { float16_t weights[]; } far;
      layout(push_constant) uniform Values { uint at; };
    #endif
    const int of = gl_ComponentTypeFloat16NV;
    coopvecNV<float16_t, 2> layer(coopvecNV<float16_t, 8> x, uint offset) {
      coopvecNV<float16_t, 2> y;
      coopVecMatMulNV(y, x, of, net.weights, offset, of, 2, 8, order, false, 16);
      return y;
    }
    void main() {
      coopvecNV<float16_t, 8> x = coopvecNV<float16_t, 8>(1), back;
      coopvecNV<float16_t, 2> y = layer(x, 64);
      coopVecMatMulNV(back, y, of, far.weights, at, of, 8, 2, gl_CooperativeVectorMatrixLayoutTrainingOptimalNV, true, 0);
      coopVecOuterProductAccumulateNV(y, back, sums, 0, 0, gl_CooperativeVectorMatrixLayoutTrainingOptimalNV,
                                      gl_ComponentTypeFloat32NV);
    })");
  const KernelReport report = gpu.prepare(shader);
  const auto holding = [&](Layout layout, size_t at) {
    Buffer<half> buffer(gpu, 128);
    buffer.upload(convert_layout(gpu, report, std::vector(16, half(1)), {2, 8, Layout::row_major, layout}), at);
    return buffer;
  };
  Buffer<float> sums(gpu, 16);
  const auto run = [&](Buffer<half> net, Buffer<half> far, const RunOptions& options = {}) {
    gpu.run(shader, options, Groups(1), {{"net", net}, {"sums", sums}, {"at", 64}, {"far", far}});
  };
  run(holding(for_inference, 64), holding(for_training, 32));
  CHECK(sums.download() == std::vector<float>(16, 8 * 16));

  CHECK_THROWS_WITH(run(holding(for_inference, 32), holding(for_training, 32)), ContainsSubstring("'net' holds no"));
  CHECK_THROWS_WITH(run(holding(for_inference, 64), holding(for_inference, 32)), ContainsSubstring("'far' holds a 2"));
  CHECK_THROWS_WITH(run(holding(for_inference, 64), holding(for_training, 32), {.specialize = {{0, 0}}}),
                    ContainsSubstring("reads a 2 by 8 matrix of half in Layout::row_major"));
  sums.upload(counting<float>(16));
  CHECK_THROWS_WITH(run(holding(for_inference, 64), holding(for_training, 32)),
                    ContainsSubstring("'sums' holds no optimal layout where the outer product"));
}

TEST_CASE("a kernel may choose between two layouts of one place") {
  const Device& gpu = test::device();
  const Kernel either({}, [](Var<bool> is_converted, Span<const half> weights, Span<half> sums) {
    const auto in = [&](Layout layout) {
      (MatrixView<const half, 2, 8>(weights, 0, layout) * CoopVec<half, 8>(1)).store(sums, 0);
    };
    if_(is_converted, [&] { in(for_inference); }).else_([&] { in(Layout::row_major); });
  });
  Buffer<half> sums(gpu, 8);
  gpu.run(either, Groups(1), false, Buffer(gpu, counting(16)), sums);
  CHECK(sums.download()[1] == 92);
  const auto laid = convert_layout(gpu, gpu.prepare(either), counting(16, 1), {2, 8, Layout::row_major, for_inference});
  gpu.run(either, Groups(1), true, Buffer(gpu, laid), sums);
  CHECK(sums.download()[1] == 100);
}

TEST_CASE_METHOD(RowSums, "a branch that is not taken may be given a dummy for its matrix") {
  const Kernel optional({}, [](Var<bool> is_wanted, Span<const half> weights, Span<half> out) {
    if_(is_wanted, [&] { sum_rows(weights, out); }).else_([&] { out[2] = half(7); });
  });
  const Buffer dummy(gpu, counting(2));
  gpu.run(optional, Groups(1), false, dummy, sums);
  CHECK(last_sum() == 7);
  CHECK_THROWS_AS(gpu.run(optional, Groups(1), true, dummy, sums), KernelFault);
}

TEST_CASE_METHOD(RowSums, "scratch memory does not keep the layout of its last borrower") {
  const Buffer plain(gpu, counting(15));
  const LayoutChange change{3, 5, Layout::row_major, for_inference};
  const size_t size = converted_size<half>(gpu, report, change);
  Stream stream(gpu);
  {
    Scratch scratch(stream);
    auto converted = scratch.take<half>(size);
    convert_layout(stream, report, plain, converted, change);
    stream.run(kernel, Groups(1), converted, sums);
  }
  stream.submit().wait();
  CHECK(last_sum() == 60);
  stream.extend();
  Scratch scratch(stream);
  stream.run(kernel, Groups(1), scratch.take<half>(size), sums);
  CHECK_THROWS_WITH(stream.submit(), ContainsSubstring("holds no optimal layout"));
}

TEST_CASE_METHOD(RowSums, "a stream converts as the host does") {
  const auto compare = [&]<class T>(T) {
    for (const Layout from : {Layout::row_major, Layout::column_major, for_training}) {
      for (const Layout to : {Layout::row_major, Layout::column_major, for_inference}) {
        CAPTURE(sizeof(T), from, to);
        const auto given = convert_layout(gpu, report, counting<T>(7 * 17, 1), {7, 17, Layout::row_major, from});
        const LayoutChange change{7, 17, from, to};
        Buffer result(gpu, std::vector<T>(converted_size<T>(gpu, report, change), T(9)));
        Stream stream(gpu);
        convert_layout(stream, report, Buffer(gpu, given), result, change);
        stream.submit();
        CHECK(result.download() == convert_layout(gpu, report, given, change));
      }
    }
  };
  compare(int8_t{});
  compare(half{});
  compare(float{});
}

TEST_CASE_METHOD(RowSums, "a conversion is ordered, replayed and checked like any command") {
  const LayoutChange change{3, 5, Layout::row_major, for_inference};
  Buffer rows(gpu, counting(15));
  Buffer<half> weights(gpu, converted_size<half>(gpu, report, change));
  Stream stream(gpu, {.profiled = true});
  convert_layout(stream, report, rows, weights, change);
  stream.run(kernel, Groups(1), weights, sums).fill(rows, half(3)).submit();
  CHECK((last_sum() == 60 && stream.barriers() == 1));
  CHECK(stream.profile().commands.size() == 3);
  CHECK(last_sum() == 15);

  stream.clear();
  CHECK_THROWS_WITH(convert_layout(stream, report, rows, weights.slice(0, 15), change),
                    ContainsSubstring("destination has 30 bytes"));
  CHECK_THROWS_WITH(convert_layout(stream, report, weights.slice(0, 15), weights, change),
                    ContainsSubstring("overlap"));
  CHECK_THROWS_WITH(convert_layout(stream, report, Buffer<half>(test::make_device({}), 15), weights, change),
                    ContainsSubstring("another Device"));
  convert_layout(stream, report, weights, rows, {3, 5, for_training, Layout::row_major});
  CHECK_THROWS_WITH(stream.submit(), ContainsSubstring("convert_layout: the source holds a 3 by 5"));
}
