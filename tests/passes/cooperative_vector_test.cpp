// Lowered cooperative vectors against the host. Each invocation has an input of its own.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <cmath>

#include "passes/shader.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl::test;

namespace {

constexpr int invocations = 4;

struct Interpreted {
  Scalar type;
  const char* name;
};

struct Combination {
  Scalar input;
  Interpreted read_as, matrix, sums;
  bool packed = false;
};

constexpr Interpreted as_half{scalars::f16, "gl_ComponentTypeFloat16NV"},
    as_float{scalars::f32, "gl_ComponentTypeFloat32NV"}, as_e4m3{scalars::e4m3, "gl_ComponentTypeFloatE4M3NV"},
    as_e5m2{scalars::e5m2, "gl_ComponentTypeFloatE5M2NV"}, as_int8{scalars::i8, "gl_ComponentTypeSignedInt8NV"},
    as_uint8{scalars::u8, "gl_ComponentTypeUnsignedInt8NV"},
    as_packed{scalars::i8, "gl_ComponentTypeSignedInt8PackedNV"}, as_int{scalars::i32, "gl_ComponentTypeSignedInt32NV"};

constexpr std::array combinations = {Combination{scalars::f16, as_half, as_half, as_half},
                                     Combination{scalars::f32, as_float, as_float, as_float},
                                     Combination{scalars::f16, as_e4m3, as_e4m3, as_half},
                                     Combination{scalars::f16, as_e5m2, as_e5m2, as_half},
                                     Combination{scalars::i8, as_int8, as_int8, as_int},
                                     Combination{scalars::f32, as_int8, as_int8, as_int},
                                     Combination{scalars::u32, as_packed, as_int8, as_int, true},
                                     Combination{scalars::i32, as_uint8, as_int8, as_int}};

/// Lowered optimal layouts are row-major, with rows padded to 16 bytes. Transposed, they hold the matrix by columns.
void make_optimal(StoredMatrix& place) {
  place.stride = round_up((place.by_columns ? place.rows : place.columns) * place.type.bytes, 16);
}

}  // namespace

TEST_CASE("lowered matrix-vector products agree with the host over shapes, layouts and interpretations", "[slow]") {
  const unsigned seed = GENERATE(range(0U, seeds(24)));
  Dice dice(seed);
  const auto& [input, read_as, matrix, sums, packed] = combinations[seed % combinations.size()];
  const int m = dice.among({1, 3, 4, 8, 16, 21, 70}), k = dice.among({1, 2, 5, 8, 16, 33, 72}) * (packed ? 4 : 1);
  StoredMatrix place(dice, matrix.type, m, k, 64);
  const bool optimal = dice.toss(), has_bias = dice.toss();
  if (optimal) make_optimal(place);
  Shader shader(R"(
    layout(local_size_x = 4) in;
    layout(binding = 0) buffer Weights { uint weights[]; };
    layout(binding = 1) buffer Biases { uint biases[]; };
    layout(binding = 2) buffer Vectors { uint vectors[]; };
    void main() {
      coopvecNV<INPUT, LENGTH> x;
      coopvecNV<RESULT, M> y;
      coopVecLoadNV(x, vectors, 2048 * gl_LocalInvocationIndex);
    #if HAS_BIAS
      coopVecMatMulAddNV(y, x, READ_AS, weights, START, MATRIX, biases, 0, BIAS, M, K, LAYOUT, TRANSPOSE, STRIDE);
    #else
      coopVecMatMulNV(y, x, READ_AS, weights, START, MATRIX, M, K, LAYOUT, TRANSPOSE, STRIDE);
    #endif
      coopVecStoreNV(y, vectors, 2048 * gl_LocalInvocationIndex);
    })");
  shader.define("INPUT", input).define("RESULT", sums.type).define("M", m).define("K", k);
  shader.define("LENGTH", packed ? k / 4 : k).define("HAS_BIAS", has_bias ? 1 : 0).define("START", place.start);
  shader.define("READ_AS", read_as.name).define("MATRIX", matrix.name).define("BIAS", sums.name);
  const int plain_layout = place.by_columns ? 1 : 0;
  shader.define("LAYOUT", optimal ? dice.between(2, 3) : plain_layout).define("STRIDE", optimal ? 0 : place.stride);
  shader.define("TRANSPOSE", optimal && place.by_columns ? "true" : "false");
  INFO(shader.text());

  const bool is_real = matrix.type.kind == Scalar::real;
  const Scalar& stored = packed ? scalars::i8 : input;
  const auto weights = dice.numbers(m * k, is_real ? -3 : -128, is_real ? 3 : 127);
  const auto biases = dice.numbers(m, has_bias ? -9 : 0, has_bias ? 9 : 0);
  Memory vectors(2048 * invocations);
  std::vector<std::vector<double>> expected(invocations, biases);
  for (int i = 0; i < invocations * k; ++i) {
    // Wider inputs must round to even and saturate.
    const int most = stored.bytes == 1 ? 127 : 400;
    const double x =
        is_real ? dice.between(-3, 3) : dice.between(-most, most) / (stored.kind == Scalar::real ? 2.0 : 1);
    vectors.set(stored, (2048 * (i / k)) + (i % k * stored.bytes), x);
    const double low = read_as.type.lowest(128);
    const double used = std::clamp(std::nearbyint(x), low, low + 255);
    for (int row = 0; row < m; ++row) expected[i / k][row] += weights[(row * k) + (i % k)] * used;
  }
  // Code for no device in particular is a GPU's, which walks its vectors in another way.
  const Route route = GENERATE(Route::lowered, Route::portable);
  spvdsl::RunOptions options;
  if (route == Route::lowered && dice.toss()) options.masked = {spvdsl::Feature::float16};
  const Memory after = shader.run(route, {place.holding(weights), Memory(sums.type, biases), vectors}, 1, options)[2];
  std::vector<std::vector<double>> results(invocations);
  for (int i = 0; i < invocations * m; ++i)
    results[i / m].push_back(after.get(sums.type, (2048 * (i / m)) + (i % m * sums.type.bytes)));
  CHECK(results == expected);
}

TEST_CASE("training accumulations from many invocations all arrive") {
  const unsigned seed = GENERATE(range(0U, seeds(6)));
  Dice dice(seed);
  const Interpreted sums = seed % 2 == 0 ? as_half : as_float;
  const int m = dice.among({1, 3, 8}), n = dice.among({1, 5, 16});
  StoredMatrix place(dice, sums.type, m, n, 64);
  const bool optimal = dice.toss() && !place.by_columns;
  if (optimal) make_optimal(place);
  Shader shader(R"(
    layout(local_size_x = 16) in;
    layout(binding = 0) buffer Matrix { uint matrix[]; };
    layout(binding = 1) buffer Totals { uint totals[]; };
    void main() {
      int id = int(gl_GlobalInvocationID.x);
      coopvecNV<float16_t, M> a;
      coopvecNV<float16_t, N> b;
      for (int i = 0; i < M; ++i) a[i] = float16_t((id + i) % 3);
      for (int i = 0; i < N; ++i) b[i] = float16_t((id * i) % 5 - 1);
      coopVecOuterProductAccumulateNV(a, b, matrix, START, STRIDE, LAYOUT, SUMS);
      coopVecReduceSumAccumulateNV(coopvecNV<T, N>(b), totals, 0);
    })");
  const int plain_layout = place.by_columns ? 1 : 0;
  shader.define("M", m).define("N", n).define("START", place.start).define("SUMS", sums.name).define("T", sums.type);
  shader.define("LAYOUT", optimal ? 3 : plain_layout).define("STRIDE", optimal ? 0 : place.stride);
  INFO(shader.text());
  auto matrix = dice.numbers(m * n, -9, 9), totals = dice.numbers(n, -9, 9);
  const Route route = GENERATE(Route::lowered, Route::portable);
  const auto after = shader.run(route, {place.holding(matrix), Memory(sums.type, totals)}, 8);
  for (int id = 0; id < 16 * 8; ++id) {
    for (int i = 0; i < m * n; ++i) matrix[i] += (id + (i / n)) % 3 * ((id * (i % n) % 5) - 1);
    for (int i = 0; i < n; ++i) totals[i] += (id * i % 5) - 1;
  }
  CHECK(after[0].numbers(sums.type) == place.holding(matrix).numbers(sums.type));
  CHECK(after[1].numbers(sums.type) == Memory(sums.type, totals).numbers(sums.type));
}

TEST_CASE("accumulations arrive from parts of subgroups, and at places of the invocations' own", "[subgroups]") {
  const auto [length, places] = GENERATE(table<int, int>({{11, 1}, {36, 1}, {4, 3}}));
  Shader shader(R"(
    layout(local_size_x = 20) in;
    layout(binding = 0) buffer Sums { float sums[]; };
    void main() {
      int id = int(gl_GlobalInvocationID.x);
      if (id > 40 && id % 3 != 0) return;
      coopvecNV<float, 2> a = coopvecNV<float, 2>(float(id % 4), -1.0);
      coopvecNV<float, N> b;
      for (int i = 0; i < N; ++i) b[i] = float((id * (i + 1)) % 7);
      uint start = PLACES == 1 ? 0 : 768 * (id % PLACES);
      coopVecOuterProductAccumulateNV(a, b, sums, start, 256, 0, gl_ComponentTypeFloat32NV);
      coopVecReduceSumAccumulateNV(b, sums, start + 512);
    })");
  shader.define("N", length).define("PLACES", places);
  std::vector<double> sums(size_t{192} * places);
  const Memory after = shader.run(Route::lowered, {Memory(scalars::f32, sums)}, 4)[0];
  for (int id = 0; id < 80; ++id) {
    if (id > 40 && id % 3 != 0) continue;
    const std::array factors{id % 4, -1, 1};
    for (int i = 0; i < 3 * length; ++i)
      sums[(192 * (id % places)) + (64 * (i / length)) + (i % length)] +=
          factors[i / length] * (id * (i % length + 1) % 7);
  }
  CHECK(after.numbers(scalars::f32, sums.size()) == sums);
}

TEST_CASE("a workgroup adds up its accumulations first, in one round or several") {
  const auto [invocations, m, n] = GENERATE(table<int, int, int>({{16, 3, 36}, {80, 16, 5}}));
  Shader shader(R"(
    layout(local_size_x = SIZE) in;
    layout(binding = 0) buffer Sums { float sums[]; };
    void main() {
      int id = int(gl_GlobalInvocationID.x);
      coopvecNV<float, M> a;
      coopvecNV<float, N> b;
      for (int i = 0; i < M; ++i) a[i] = float((id + i) % 3);
      for (int i = 0; i < N; ++i) b[i] = float((id * (i + 1)) % 7);
      coopVecOuterProductAccumulateNV(a, b, sums, 0, 256, 0, gl_ComponentTypeFloat32NV);
      coopVecReduceSumAccumulateNV(b, sums, 256 * M);
    })");
  shader.define("SIZE", invocations).define("M", m).define("N", n);
  std::vector<double> sums(size_t{64} * (m + 1));
  // Without shuffles, a CPU takes a GPU's way.
  const spvdsl::RunOptions like_a_gpu{.lowering = spvdsl::Lowering::always,
                                      .masked = {spvdsl::Feature::subgroup_shuffle}};
  CHECK(device().prepare(shader.compile(), like_a_gpu).shared_bytes > 0);
  const Memory after = shader.run(Route::lowered, {Memory(scalars::f32, sums)}, 2, like_a_gpu)[0];
  for (int id = 0; id < 2 * invocations; ++id) {
    for (int i = 0; i < (m + 1) * n; ++i)
      sums[(64 * (i / n)) + (i % n)] += (i / n == m ? 1 : (id + (i / n)) % 3) * (id * (i % n + 1) % 7);
  }
  CHECK(after.numbers(scalars::f32, sums.size()) == sums);
}

TEST_CASE("outer products leave room for subgroup operations that meet in shared memory") {
  const Shader shader(R"(
    layout(local_size_x = 128) in;
    layout(binding = 0) buffer Sums { float sums[]; };
    void main() {
      coopvecNV<float, 64> a = coopvecNV<float, 64>(subgroupMax(float(gl_LocalInvocationIndex % 2)));
      coopVecOuterProductAccumulateNV(a, a, sums, 0, 256, 0, gl_ComponentTypeFloat32NV);
    })");
  using enum spvdsl::Feature;
  const spvdsl::RunOptions options{.lowering = spvdsl::Lowering::always,
                                   .masked = {subgroup_shuffle, subgroup_ballot, subgroup_arithmetic}};
  const std::vector<double> zeros(size_t{64} * 64);
  const Memory after = shader.run(Route::lowered, {Memory(scalars::f32, zeros)}, 1, options)[0];
  CHECK(after.numbers(scalars::f32, zeros.size()) == std::vector<double>(zeros.size(), 128));
}

TEST_CASE("code that cannot be reached is dropped before it is lowered") {
  Shader shader(R"(
    layout(binding = 0) buffer Numbers { float x; float16_t sums[14]; };
    void main() {
      END
      coopVecReduceSumAccumulateNV(coopvecNV<float16_t, 3>(1), sums, 0);
    })");
  shader.define("END", GENERATE("if (x > 0) { x += 4; return; } else { return; }", "for (;;) if (++x > 4) return;"));
  const spvdsl::RunOptions options{.lowering = spvdsl::Lowering::always, .masked = {spvdsl::Feature::float16}};
  const std::vector<double> given{1, 0, 0, 0, 0, 0, 0, 0};
  const Memory after = shader.run(Route::lowered, {Memory(scalars::f32, given)}, 1, options)[0];
  CHECK(after.numbers(scalars::f32, 3) == std::vector<double>{5, 0, 0});
}

TEST_CASE("a lowered product rounds its sums to the nearest halves") {
  if (!device().info().name.starts_with("llvmpipe")) SKIP("other drivers do the rounding, and may flush subnormals");
  const Shader shader(R"(
    layout(local_size_x = 16) in;
    layout(binding = 0) buffer Weights { float weights[]; };
    layout(binding = 1) buffer Numbers { float numbers[]; };
    void main() {
      const int f32 = gl_ComponentTypeFloat32NV;
      coopvecNV<float16_t, 1> y;
      coopVecMatMulNV(y, coopvecNV<float, 1>(numbers[gl_GlobalInvocationID.x]), f32, weights, 0, f32, 1, 1, 0, false, 16);
      numbers[gl_GlobalInvocationID.x] = float(y[0]);
    })");
  std::vector<double> numbers{0,          1 + 0x1p-11, 1 + 0x3p-11, -1 - 0x1.01p-11, 0x1.ffep0,   65504,   65519,
                              65520,      -0x1p40,     INFINITY,    0x1p-14,         0x1.ffcp-15, 0x1p-25, 0x1.1p-25,
                              -0x1.8p-24, NAN};
  const Memory after = shader.run(Route::lowered, {Memory(scalars::f32, {1}), Memory(scalars::f32, numbers)})[1];
  for (size_t i = 0; i < numbers.size(); ++i) {
    const double made = after.get(scalars::f32, 4 * static_cast<int>(i));
    INFO(numbers[i] << " became " << made);
    CHECK((std::isnan(numbers[i]) ? std::isnan(made) : made == scalars::f16.decode(scalars::f16.encode(numbers[i]))));
  }
}
