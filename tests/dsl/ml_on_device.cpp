// Each machine-learning family from C++, as the device likes and fully lowered, against arithmetic on the host.
#include <algorithm>
#include <random>

#include "dsl/helpers.hpp"
#include "spvdsl/runtime.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

RunOptions each_lowering() { return {.lowering = GENERATE(Lowering::where_needed, Lowering::always)}; }

/// Small whole numbers, whose sums and products are exact in every type.
template <class T>
std::vector<T> numbers(size_t count, unsigned seed, int low = -4, int high = 4) {
  std::mt19937 random(seed);
  std::vector<T> values;
  for (size_t i = 0; i < count; ++i)
    values.push_back(static_cast<T>(low + static_cast<int>(random() % (high - low + 1))));
  return values;
}

/// `element(row, column)` for each position, row by row.
Floats matrix_of(uint32_t rows, uint32_t columns, const std::function<float(uint32_t, uint32_t)>& element) {
  Floats values;
  for (uint32_t i = 0; i < rows * columns; ++i) values.push_back(element(i / columns, i % columns));
  return values;
}

template <class A, class B>
Floats product(const std::vector<A>& a, const std::vector<B>& b, uint32_t m, uint32_t n, uint32_t k) {
  return matrix_of(m, n, [&](uint32_t row, uint32_t column) {
    float sum = 0;
    for (uint32_t i = 0; i < k; ++i) sum += static_cast<float>(a[row * k + i]) * static_cast<float>(b[i * n + column]);
    return sum;
  });
}

/// The GEMM of the manual, with its tile chosen at run time.
template <class In, class Out>
void check_gemm(const RunOptions& options, uint32_t tile_m, uint32_t tile_n, uint32_t tile_k) {
  const Kernel gemm({.subgroups = 1}, [&](UInt n, UInt k, Span<const In> left, Span<const In> right, Span<Out> out) {
    UInt row = group_id().y * tile_m, column = group_id().x * tile_n;
    CoopMatA<In> a(Shape{tile_m, tile_k});
    CoopMatB<In> b(Shape{tile_k, tile_n});
    Accumulator<Out> c(Shape{tile_m, tile_n});
    for_(0, k, tile_k, [&](UInt i) {
      a.load(left, row * k + i, k);
      b.load(right, i * n + column, n);
      c = a * b + c;
    });
    c.store(out, row * n + column, n);
  });
  static constexpr uint32_t m = 32, n = 48, k = 64;
  const auto a = numbers<In>(m * k, 1), b = numbers<In>(k * n, 2);
  Buffer<Out> c(device(), m * n);
  device().run(gemm, options, Groups(n / tile_n, m / tile_m), n, k, Buffer(device(), a), Buffer(device(), b), c);
  check_near(c.download(), product(a, b, m, n, k), 0);
}

/// Widens every bit pattern on the device.
template <class T>
void check_widening() {
  std::vector<T> all;
  for (uint32_t bits = 0; bits < 1U << T::width; ++bits) all.push_back(T::from_bits(bits));
  const Kernel widen({.workgroup = {16}}, [](Span<const uint32_t> packed, Span<float> out) {
    const UInt i = global_id().x;
    if constexpr (T::width >= 8) {
      out[i] = Float(reinterpret<T>(packed)[i]);
    } else if constexpr (T::width == 4) {
      out[i] = cast<float>(unpack<T>(packed[i / 8]))[i % 8];
    } else {
      out[i] = cast<float>(unpack<T>(reinterpret<vec<uint8_t, 3>>(packed)[i / 4]))[i % 4];
    }
  });
  Buffer<float> out(device(), all.size());
  device().run(widen, {.lowering = Lowering::always}, Threads(all.size()), Buffer(device(), pack_words(all)), out);
  const Floats got = out.download();
  size_t wrong = 0;
  for (size_t i = 0; i < all.size(); ++i)
    wrong += got[i] == all[i] || (std::isnan(got[i]) && std::isnan(float{all[i]})) ? 0 : 1;
  CAPTURE(T::format);
  CHECK(wrong == 0);
}

struct Block {
  half scale;
  int8_t codes[8];
};
SPVDSL_STRUCT(Block, scale, codes);

}  // namespace

TEST_CASE("cooperative matrices multiply in every kind of element", "[subgroups][slow]") {
  const RunOptions options = each_lowering();
  check_gemm<half, float>(options, 16, 16, 16);
  check_gemm<int8_t, int32_t>(options, 8, 16, 16);
  if (options.lowering == Lowering::always) return;
  check_gemm<bfloat16, float>(options, 8, 8, 8);
  check_gemm<e4m3, float>(options, 4, 16, 16);
}

TEST_CASE("cooperative matrices add, scale, convert, reduce, map and transpose", "[subgroups]") {
  static constexpr uint32_t n = 8;
  const Kernel kernel({.subgroups = 1}, [](Float scale, Span<const float> in, Span<float> out) {
    Accumulator<float, n, n> m;
    m.load(in, 0, n, Layout::column_major);
    Accumulator<float, n, n> squares = m;
    for_(0, m.length(), [&](UInt i) { squares[i] *= m[i]; });
    (squares - m * scale).store(out, 0, n);
    reduce(m, Reduce::row, [](Float a, Float b) { return max(a, b); }).store(out, n * n, n);
    per_element(
        m, [](UInt row, UInt column, Float x, Float k) { return select(column <= row, x * k, 0); }, scale)
        .store(out, 2 * n * n, n);
    (CoopMatA<half, n, n>(m) * transpose(cast<half>(m))).store(out, 3 * n * n, n);
  });
  const Floats in = numbers<float>(n * n, 3);
  const Floats m = matrix_of(n, n, [&](uint32_t row, uint32_t column) { return in[column * n + row]; });
  const Floats expected = matrix_of(4 * n, n, [&, gram = product(m, in, n, n, n)](uint32_t row, uint32_t column) {
    const uint32_t at = row % n * n + column;
    const float results[] = {m[at] * m[at] - 3 * m[at], *std::max_element(&m[at - column], &m[at - column] + n),
                             column <= row % n ? 3 * m[at] : 0, gram[at]};
    return results[row / n];
  });
  Buffer<float> out(device(), expected.size());
  device().run(kernel, each_lowering(), Groups(1), 3.0F, Buffer(device(), in), out);
  CHECK(out.download() == expected);
}

TEST_CASE("workgroup matrices decode blocks, clamp at the edge and load transposed", "[subgroups]") {
  static constexpr uint32_t tile = 16, rows = 13;
  const Kernel kernel({.workgroup = {32}}, [](Span<const Block> blocks, Span<const half> x, Span<float> out) {
    CoopMatA<half, tile, tile, Scope::workgroup> a;
    CoopMatB<half, tile, tile, Scope::workgroup> b;
    const auto ragged = [](const auto& layout) { return layout.dimensions({rows, tile}).slice({0, 0}, {tile, tile}); };
    a.load(blocks, 0, ragged(TensorLayout<2>(Clamp::constant).block_size({1, 8})),
           [](const Var<Block>& block, auto, auto within) { return Half(block.codes[within[1]]) * block.scale; });
    b.load(x, 0, TensorLayout<2>().dimensions({tile, tile}), TensorView<2>::permuted({1, 0}));
    (a * b).store(out, 0, ragged(TensorLayout<2>(Clamp::constant)));
  });
  const auto codes = numbers<int8_t>(rows * tile, 4);
  std::vector<Block> blocks(rows * 2);
  Floats weights;
  for (size_t i = 0; i < codes.size(); ++i) {
    blocks[i / 8].scale = half(static_cast<double>(i / 8 % 3) - 0.5);
    blocks[i / 8].codes[i % 8] = codes[i];
    weights.push_back(blocks[i / 8].scale * static_cast<float>(codes[i]));
  }
  const auto x = numbers<half>(tile * tile, 5);
  Floats expected = product(weights, matrix_of(tile, tile, [&](uint32_t r, uint32_t c) { return x[c * tile + r]; }),
                            rows, tile, tile);
  expected.resize(tile * tile, 99);
  Buffer out(device(), Floats(tile * tile, 99));
  device().run(kernel, {.lowering = Lowering::always}, Groups(1), Buffer(device(), blocks), Buffer(device(), x), out);
  CHECK(out.download() == expected);
}

TEST_CASE("a cooperative vector layer, in each layout") {
  static constexpr uint32_t rows = 24, columns = 16, samples = 5;
  const Layout layout = GENERATE(Layout::row_major, Layout::column_major, Layout::inferencing_optimal);
  const Kernel kernel({.workgroup = {samples}}, [&](Span<const half> weights, Span<const half> biases,
                                                    Span<const half> in, Span<half> out) {
    CoopVec<half, columns> x;
    x.load(in, local_id().x * columns);
    max(MatrixView<const half, rows, columns>(weights, 0, layout) * x + VectorView<const half, rows>(biases, 0), 0)
        .store(out, local_id().x * rows);
  });
  const auto weights = numbers<half>(rows * columns, 6), biases = numbers<half>(rows, 7),
             in = numbers<half>(samples * columns, 8);
  const Floats expected = matrix_of(samples, rows, [&](uint32_t sample, uint32_t row) {
    float sum = biases[row];
    for (uint32_t i = 0; i < columns; ++i) sum += weights[row * columns + i] * in[sample * columns + i];
    return std::max(sum, 0.0F);
  });
  const auto laid =
      convert_layout(device(), device().prepare(kernel), weights, {rows, columns, Layout::row_major, layout});
  Buffer<half> out(device(), expected.size());
  device().run(kernel, Groups(1), Buffer(device(), laid), Buffer(device(), biases), Buffer(device(), in), out);
  check_near(out.download(), expected, 0);
}

TEST_CASE("interpreted inputs round and saturate, and packed ones are four bytes a word") {
  const Kernel kernel({}, [](Span<const int8_t> weights, Span<const float> in, Span<int> out) {
    const MatrixView<const int8_t, 4, 16> w(weights, 0);
    CoopVec<float, 16> x;
    x.load(in, 0);
    (w * interpret<int8_t>(x)).store(out, 0);
    (w * interpret_packed<int8_t>(CoopVec<uint32_t, 4>(0x02ff0001))).store(out, 4);
  });
  const auto weights = numbers<int8_t>(64, 9);
  Floats in = {2.5, 3.5, -0.6F, 1000, -1000}, rounded = {2, 4, -1, 127, -128};
  in.resize(16, 1), rounded.resize(16, 1);
  Floats expected = product(weights, rounded, 4, 1, 16);
  for (const float each : product(weights, Ints{1, 0, -1, 2, 1, 0, -1, 2, 1, 0, -1, 2, 1, 0, -1, 2}, 4, 1, 16))
    expected.push_back(each);
  Buffer<int> out(device(), 8);
  device().run(kernel, {.lowering = Lowering::always}, Groups(1), Buffer(device(), weights), Buffer(device(), in), out);
  check_near(out.download(), expected, 0);
}

TEST_CASE("training accumulates outer products and sums from all invocations") {
  static constexpr uint32_t rows = 8, columns = 16, samples = 12;
  const Kernel kernel(
      {.workgroup = {4}}, [](Span<const half> errors, Span<const half> inputs, Span<float> weights, Span<half> biases) {
        CoopVec<half, rows> error;
        CoopVec<half, columns> input;
        error.load(errors, global_id().x * rows);
        input.load(inputs, global_id().x * columns);
        outer_product_accumulate(MatrixView<float, rows, columns>(weights, 0, Layout::training_optimal), error, input);
        reduce_sum_accumulate(VectorView<half, rows>(biases, 0), error);
      });
  const auto errors = numbers<half>(samples * rows, 10), inputs = numbers<half>(samples * columns, 11);
  const Floats by_row =
      matrix_of(rows, samples, [&](uint32_t row, uint32_t sample) { return errors[sample * rows + row]; });
  const KernelReport report = device().prepare(kernel);
  Buffer weights(device(), convert_layout(device(), report, Floats(rows * columns),
                                          {rows, columns, Layout::row_major, Layout::training_optimal}));
  Buffer<half> biases(device(), rows);
  device().run(kernel, Threads(samples), Buffer(device(), errors), Buffer(device(), inputs), weights, biases);
  CHECK(convert_layout(device(), report, weights.download(),
                       {rows, columns, Layout::training_optimal, Layout::row_major}) ==
        product(by_row, inputs, rows, columns, samples));
  check_near(biases.download(), product(by_row, Floats(samples, 1), rows, 1, samples), 0);
}

TEST_CASE("each invocation chooses its own tensor from an array") {
  const Kernel pick({.workgroup = {4}}, [](TensorArray<const float, 1, 3> in, TensorArray<float, 1, 2> out, UInt n) {
    UInt i = global_id().x;
    const auto chosen = in[i % n];
    out[1][{i}] = chosen[{chosen.size(0) - 1}] + in[0][{0}];
  });
  using Row = Tensor<float, 1>;
  const std::array in{Row(device(), {1}, Floats{1}), Row(device(), {2}, Floats{0, 20}),
                      Row(device(), {3}, Floats{0, 0, 30})};
  std::array out{Row(device(), {1}), Row(device(), {4})};
  device().run(pick, {.checked = GENERATE(false, true)}, Groups(1), in, out, 3);
  CHECK(out[1].download() == Floats{2, 21, 31, 2});
  CHECK(out[0].download() == Floats{0});
  CHECK_THROWS_AS(device().run(pick, {.checked = true}, Groups(1), in, out, 4), KernelFault);
  CHECK(has_capability(native(pick), spv::CapabilityStorageTensorArrayNonUniformIndexingARM));

  const std::vector<Argument> too_few{{0, std::span(in).first(2)}, {1, out}, {"value0", 3}};
  CHECK_THROWS_WITH(device().run(pick.module(), Groups(1), too_few), ContainsSubstring("has 2 tensors"));
  device().run(pick.module(), Groups(1), {{0, in}, {1, out}, {"value0", 2}});
  CHECK(out[1].download() == Floats{2, 21, 2, 21});
}

TEST_CASE("columns and whole matrices reduce, and layouts clamp, repeat and mirror") {
  const auto add = [](Float a, Float b) { return a + b; };
  Floats values(64);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i);
  const auto made = [&](const std::function<Accumulator<float, 8, 8>(Span<float>)>& make) {
    return transform<float>(values,
                            [&](Span<float> v) {
                              const auto m = make(v);
                              subgroup_barrier();
                              m.store(v, 0, 8);
                            },
                            {.subgroups = 1});
  };
  const auto reduced = [&](Reduce how) {
    return made([&](Span<float> v) {
      Accumulator<float, 8, 8> m;
      m.load(v, 0, 8);
      return reduce(m, how, add);
    });
  };
  CHECK(reduced(Reduce::column)[10] == 240);
  CHECK(reduced(Reduce::all)[10] == 2016);
  const auto first_row = [&](Clamp clamp) {
    Floats all = made([&](Span<float> v) {
      Accumulator<float, 8, 8> m;
      m.load(v, 0, TensorLayout<2>(clamp).dimensions({8, 3}).slice({0, 0}, {8, 8}));
      return m;
    });
    all.resize(8);
    return all;
  };
  CHECK(first_row(Clamp::edge) == Floats{0, 1, 2, 2, 2, 2, 2, 2});
  CHECK(first_row(Clamp::repeat) == Floats{0, 1, 2, 0, 1, 2, 0, 1});
  CHECK(first_row(Clamp::mirror) == Floats{0, 1, 2, 1, 0, 1, 2, 1});
}

TEST_CASE("small floats are specialisation constants") {
  const auto body = [](Span<float> v) {
    v[0] = Float(Spec<e4m3>(0, e4m3(1)));
    v[1] = Float(Spec<e5m2>(1, e5m2(2)));
    v[2] = Float(Spec<bfloat16>(2, bfloat16(3)));
  };
  CHECK(transform<float>(Floats(3), body) == Floats{1, 2, 3});
  CHECK(transform<float>(Floats(3), body, {}, {.specialize = {{0, 0.3}, {1, -7}, {2, 257}}}) ==
        Floats{0.3125, -7, 256});
  CHECK(count(native(Kernel({}, body)), spv::OpSpecConstant) == 3);
}

TEST_CASE("tensors read, write and measure, within and outside their bounds") {
  const Kernel edges({.workgroup = {4, 4}}, [](TensorSpan<const float, 2> in, TensorSpan<float, 2> out) {
    UInt r = global_id().y, c = global_id().x;
    Var<std::array<float, 2>> pair;
    in.read({r + 1, 0}, pair);
    out[{r, c}] = in.read_or({r, c + 1}, 50) - in[{r, c}] + pair[1] * Float(out.size(0));
  });
  static constexpr uint32_t rows = 3, columns = 5;
  const Floats in = numbers<float>(rows * columns, 12);
  Tensor<float, 2> out(device(), {rows, columns});
  device().run(edges, each_lowering(), Threads(columns, rows), Tensor<float, 2>(device(), {rows, columns}, in), out);
  CHECK(out.download() == matrix_of(rows, columns, [&](uint32_t r, uint32_t c) {
          return (c + 1 < columns ? in[r * columns + c + 1] : 50) - in[r * columns + c] +
                 (r + 1 < rows ? in[(r + 1) * columns + 1] * rows : 0);
        }));
}

TEST_CASE("every small float widens as on the host") {
  check_widening<e4m3>();
  check_widening<e5m2>();
  check_widening<e2m1>();
  check_widening<e2m3>();
  check_widening<e3m2>();
  check_widening<mxint8>();
}

TEST_CASE("a block of fp4 is scaled, squared and narrowed") {
  const Kernel kernel({.workgroup = {3}},
                      [](Span<const uint32_t> words, Span<const e8m0> scales, Span<e4m3> narrow, Span<bfloat16> wide) {
                        const UInt i = local_id().x;
                        const Vec<float, 8> block = cast<float>(unpack<e2m1>(words[0])) * Float(scales[i]);
                        narrow[i] = saturate_cast<e4m3>(dot(block, block));
                        wide[i] = Var<bfloat16>(dot(block, block) + 1);
                      });
  Buffer<e4m3> narrow(device(), 3);
  Buffer<bfloat16> wide(device(), 3);
  // 0, 0.5, 1, 1.5, 2, 3, 4 and -6, whose squares add up to 68.5.
  device().run(kernel, each_lowering(), Groups(1), Buffer(device(), Words{0xf6543210}),
               Buffer(device(), std::vector{e8m0(0.25), e8m0(1), e8m0(4)}), narrow, wide);
  check_near(narrow.download(), Floats{4.5, 72, 448}, 0);
  check_near(wide.download(), Floats{5.28125, 69.5, 1096}, 0);
}

TEST_CASE("long vectors compute across all their components, at a length that is specialised") {
  RunOptions options = {.specialize = {{0, GENERATE(1, 7, 70)}}, .lowering = Lowering::always};
  const auto length = static_cast<size_t>(options.specialize[0].whole());
  const Floats in = numbers<float>(length, 13, 1, 5);
  float squares = 0;
  for (const float x : in) squares += x * x;
  Floats expected;
  for (const float x : in) expected.push_back(x > 2 ? x / std::sqrt(squares) : squares + std::min(x, 1.5F));
  const auto body = [](Span<float> v) {
    Vec<float> x(Shape{Spec<uint32_t>(0, 5)});
    for_(0, x.size(), [&](UInt i) { x[i] = v[i]; });
    x = select(x > 2, normalize(x), dot(x, x) + min(x, 1.5));
    for_(0, x.size(), [&](UInt i) { v[i] = x[i]; });
  };
  check_near(transform(in, body, {}, options), expected, 1e-5);
}

TEST_CASE("integer dot products mix signs and saturate") {
  const auto body = [](Span<int> v) {
    const UInt unsigned_bytes(v[1]);
    v[2] = dot(unpack<int8_t>(v[0]), unpack<int8_t>(v[1]));
    v[3] = dot_packed4x8(v[0], unsigned_bytes);
    v[4] = add_sat(dot(unpack<int8_t>(v[0]), unpack<uint8_t>(v[1])), v[4]);
    v[5] = dot_packed4x8_acc_sat(v[0], v[0], v[5]);
    v[6] = dot(unpack<int16_t>(v[0]), unpack<int16_t>(v[1]));
  };
  const Ints in = {static_cast<int>(0x80ff0102), static_cast<int>(0xff02fe03), 0, 0, INT32_MIN + 5, INT32_MAX - 5, 0};
  CHECK(transform(in, body, {}, each_lowering()) ==
        Ints{in[0], in[1], 6 - 2 - 2 + 128, 6 + 254 - 2 - 128 * 255, INT32_MIN, INT32_MAX, 258 * -509 + 32513 * 254});
}

TEST_CASE("64-bit indices, hints and float atomics run where the device lacks them") {
  const auto body = [](Span<float> v) {
    const UInt64 last = v.size64() - 1;
    assume(last > 2);
    atomic_add(v[last], Float(expect(local_id().x, 0)));
    atomic_max(v[UInt64(1)], Float(local_id().x) - 2);
    atomic_add(reinterpret<half>(v)[1], 0.25);
  };
  // The upper half of 2.0f is 2.0 as a half too.
  CHECK(transform(Floats{0, -9, 0, 100}, body, {.workgroup = {8}, .indexing_64bit = true}, each_lowering()) ==
        Floats{2, 5, 0, 128});
}
