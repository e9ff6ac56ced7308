// Cooperative matrix loads, stores and products against the host's. Small whole numbers keep every sum exact.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "passes/shader.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

constexpr const char* multiply_source = R"(
layout(local_size_x = THREADS) in;
layout(binding = 0) buffer A { A_UNIT a[]; };
layout(binding = 1) buffer B { B_UNIT b[]; };
layout(binding = 2) buffer C { C_UNIT c[]; };
#if STAGED
shared A_UNIT shared_a[A_UNITS];
shared C_UNIT shared_c[C_UNITS];
#define EACH(count) for (uint i = gl_LocalInvocationIndex; i < count; i += THREADS)
#else
#define shared_a a
#define shared_c c
#endif
void main() {
#if STAGED
  EACH(A_UNITS) shared_a[i] = a[i];
  EACH(C_UNITS) shared_c[i] = c[i];
  barrier();
#endif
  coopmat<A_TYPE, SCOPE, M, K, gl_MatrixUseA> x;
  coopmat<B_TYPE, SCOPE, K, N, gl_MatrixUseB> y;
  coopmat<C_TYPE, SCOPE, M, N, gl_MatrixUseAccumulator> z;
  coopMatLoad(x, shared_a, A_PLACE);
  coopMatLoad(y, b, B_PLACE);
  coopMatLoad(z, shared_c, C_PLACE);
#if EXCHANGED
  barrier();  // The product can no longer read its factors from memory.
#endif
  z = coopMatMulAdd(x, y, z, OPERANDS);
  barrier();
  coopMatStore(z, shared_c, C_PLACE);
#if STAGED
  barrier();
  EACH(C_UNITS) c[i] = shared_c[i];
#endif
})";

struct Types {
  Scalar a, b, c;
  bool saturating = false;
};

struct Product {
  Types types;
  int m, n, k;
  int workgroup = 0;  // 0 for subgroup scope
  Subgroups emulated{};
};

void define_placement(Shader& shader, Dice& dice, const std::string& name, const StoredMatrix& place) {
  using Unit = std::pair<const char*, int>;
  const auto [unit, size] = dice.among<Unit>(
      {{place.type.glsl, place.type.bytes}, {"uint", 4}, {"uvec4", 16}, {"uint8_t", 1}, {"u16vec2", 4}});
  shader.define(name + "_TYPE", place.type).define(name + "_UNIT", unit).define(name + "_UNITS", place.size() / size);
  shader.define(name + "_PLACE", listed({place.start / size, place.stride / size, place.by_columns ? 1 : 0}));
}

/// Gives the shader that it ran.
Shader check_product(Dice& dice, const Product& product, Route route, const RunOptions& options = {}) {
  const auto& [types, m, n, k, workgroup, emulated] = product;
  const StoredMatrix a(dice, types.a, m, k), b(dice, types.b, k, n), c(dice, types.c, m, n);
  Shader shader(multiply_source);
  shader.define("M", m).define("N", n).define("K", k).define("STAGED", dice.between(0, 1));
  shader.define("EXCHANGED", emulated.exchange != Exchange::usual || dice.toss() ? 1 : 0).emulate(emulated);
  shader.define("SCOPE", workgroup != 0 ? "gl_ScopeWorkgroup" : "gl_ScopeSubgroup");
  shader.define("THREADS", "SUBGROUP * " + std::to_string(std::max(workgroup, 1)));
  shader.define("OPERANDS", types.saturating ? "gl_MatrixOperandsSaturatingAccumulation" : "0");
  define_placement(shader, dice, "A", a);
  define_placement(shader, dice, "B", b);
  define_placement(shader, dice, "C", c);
  INFO(shader.text());

  const int most = types.a.kind == Scalar::real                                             ? 3
                   : types.a.kind == Scalar::unsigned_whole && types.b.kind == types.a.kind ? 255
                                                                                            : 127;
  const auto left = dice.numbers(m * k, types.a.lowest(most), most);
  const auto right = dice.numbers(k * n, types.b.lowest(most), most);
  auto sums = dice.numbers(m * n, types.c.lowest(9), 9);
  for (double& each : sums) each += types.saturating ? dice.among({-1, 1}) * (INT32_MAX - 5000.0) : 0;
  const Memory before = c.holding(sums);
  for (int i = 0; i < m * n; ++i) {
    for (int step = 0; step < k; ++step) sums[i] += left[(i / n * k) + step] * right[(step * n) + (i % n)];
    sums[i] = std::clamp<double>(sums[i], INT32_MIN, INT32_MAX);
  }
  const Memory after = shader.run(route, {a.holding(left), b.holding(right), before}, 1, options)[2];
  CHECK(after.numbers(types.c) == c.holding(sums).numbers(types.c));
  return shader;
}

using namespace scalars;
constexpr std::array all_types = {
    Types{f16, f16, f16},   Types{f16, f16, f32},     Types{i8, i8, i32},
    Types{u8, u8, u32},     Types{f32, f32, f32},     Types{i8, u8, i32},
    Types{bf16, bf16, f32}, Types{i8, i8, i32, true}, Types{scalars::e4m3, scalars::e5m2, f16}};

}  // namespace

TEST_CASE("lowered matrix products agree with the host over shapes, types, layouts and strides", "[subgroups][slow]") {
  const unsigned seed = GENERATE(range(0U, seeds(18)));
  Dice dice(seed);
  const auto side = [&] { return dice.among({1, 2, 3, 4, 6, 8, 8, 12, 16, 16, 16, 32}); };
  const Product product{all_types[seed % all_types.size()], side(), side(), side(), dice.among({0, 0, 1, 4})};
  const Route route = dice.among({Route::lowered, Route::portable});
  CAPTURE(seed, route);
  check_product(dice, product, route);
}

TEST_CASE("lowered matrix products agree with the host in subgroups of 32, 64 and 128", "[slow]") {
  using enum Exchange;
  const unsigned seed = GENERATE(range(0U, seeds(18)));
  Dice dice(1000 + seed);
  const Exchange exchanges[] = {usual, usual, usual, no_room, no_shuffles_or_room, no_full_subgroups};
  const Subgroups subgroups{32U << (seed % 3), exchanges[seed / 3 % 6]};
  const auto side = [&] { return dice.among({3, 4, 8, 12, 16, 16, 16, 16, 32}); };
  // Each emulated shuffle takes two barriers, which lavapipe is slow to compile.
  const int depth = subgroups.exchange == no_room ? 4 : side();
  const Product product{all_types[(seed + (seed / 9)) % all_types.size()], side(), side(), depth, 0, subgroups};
  CAPTURE(seed, subgroups.size, subgroups.exchange);
  check_product(dice, product, Route::emulated);
}

TEST_CASE("lowered products of bytes use dot products where those are fast", "[subgroups]") {
  const unsigned seed = GENERATE(range(0U, seeds(10)));
  Dice dice(2000 + seed);
  const Types types[] = {{i8, i8, i32}, {u8, u8, u32}, {i8, u8, i32}, {u8, i8, i32}, {i8, i8, i32, true}};
  const Product product{types[seed % 5], dice.among({3, 8, 16}), dice.among({4, 8, 16}), dice.among({4, 12, 32})};
  CAPTURE(seed);
  Shader shader = check_product(dice, product, Route::dotted);
  // A subgroup of 4 may have no room to exchange four bytes of each line at once.
  shader.emulate({32, Exchange::usual});
  CHECK(lowered_for(dotted_target(), shader.compile()).dump().find("Dot") != std::string::npos);
}

TEST_CASE("products of shapes that the device has, or can tile, agree with the host", "[slow]") {
  const Target& target = device().target();
  const auto is_rigid = [](const MatrixSupport& entry) {
    return !entry.flexible && entry.a == Component::float16 && entry.result == Component::float32;
  };
  const auto tile = std::find_if(target.matrices.begin(), target.matrices.end(), is_rigid);
  if (!target.features.has(Feature::cooperative_matrix) || tile == target.matrices.end()) SKIP("no native matrices");
  const unsigned seed = GENERATE(range(0U, seeds(8)));
  Dice dice(seed);
  const auto side = [&](uint32_t native) { return static_cast<int>(native) * dice.between(1, seed == 0 ? 1 : 3); };
  const RunOptions rigid{.masked = {Feature::matrix_flexible_dimensions}};
  CAPTURE(seed);
  const Product product{all_types[(seed + 1) % 4], side(tile->m), side(tile->n), side(tile->k)};
  const Shader shader = check_product(dice, product, Route::device_choice, rigid);
  if (seed == 0) CHECK(device().prepare(shader.compile(), rigid).lowered.empty());
}

TEST_CASE("tiled matrices keep their arithmetic, conversions and elements") {
  if (!device().target().features.has(Feature::cooperative_matrix)) SKIP("no native matrices");
  const Shader shader(R"(
    layout(local_size_x = SUBGROUP) in;
    layout(binding = 0) buffer Data { float data[]; };
    #define Matrix(T) coopmat<T, gl_ScopeSubgroup, 32, 48, gl_MatrixUseAccumulator>
    void main() {
      Matrix(float) m;
      coopMatLoad(m, data, 0, 48, gl_CooperativeMatrixLayoutRowMajor);
      for (int i = 0; i < m.length(); ++i) m[i] = abs(m[i]);
      m = Matrix(float)(Matrix(float16_t)(m) * 2.0hf) - Matrix(float)(1.0);
      coopMatStore(m, data, 0, 48, gl_CooperativeMatrixLayoutRowMajor);
    })");
  const RunOptions rigid{.masked = {Feature::matrix_flexible_dimensions}};
  const KernelReport report = device().prepare(shader.compile(), rigid);
  CHECK(report.native.has(Feature::cooperative_matrix));
  CHECK(report.lowered.has(Feature::matrix_flexible_dimensions));

  std::vector<double> values = Dice(1).numbers(32 * 48, -500, 500);
  const Memory after = shader.run(Route::device_choice, {Memory(f32, values)}, 1, rigid)[0];
  for (double& each : values) each = (2 * std::abs(each)) - 1;
  CHECK(after.numbers(f32, values.size()) == values);
}
