// Element access, reductions, per-element calls, transposes and changes of use, at both scopes.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <functional>
#include <numeric>

#include "passes/shader.hpp"

using namespace spvdsl::test;

namespace {

/// A matrix of floats, `m`, and a shader that leaves another in `result`.
class Operation {
 public:
  Operation(unsigned seed, int multiple)
      : dice(seed),
        rows(multiple * dice.among({1, 3, 4, 8, 10, 16})),
        columns(multiple * dice.among({1, 2, 6, 8, 16})),
        values(dice.numbers(rows * columns, -20, 20)) {
    if (seed / 4 % 2 == 0) return;
    // Each emulated shuffle takes two barriers, which lavapipe is slow to compile.
    const Exchange scarce = rows * columns <= 64 ? Exchange::no_room : Exchange::no_shuffles_or_room;
    emulated = {32U << (seed % 3), dice.among({Exchange::usual, scarce})};
  }

  double at(int row, int column) const { return values.at((row * columns) + column); }

  void check(const std::string& statements, int height, int width, const std::function<double(int, int)>& expected) {
    Shader shader(R"(
      layout(local_size_x = THREADS) in;
      layout(binding = 0) buffer In { float given[]; };
      layout(binding = 1) buffer Out { float made[]; };
      #define Matrix(T, R, C, USE) coopmat<T, SCOPE, R, C, gl_MatrixUse##USE>
      #define Accumulator(R, C) Matrix(float, R, C, Accumulator)
      float add(const in float a, const in float b) { return a + b; }
      float mark(const in uint row, const in uint column, const in float x, const in float other, const in float by) {
        return x * by + other * other + float(100 * row + column);
      }
      shared int total, count;
      void main() {
        Accumulator(R, C) m;
        coopMatLoad(m, given, 0, STRIDE(C), gl_CooperativeMatrixLayoutRowMajor);
        STATEMENTS
        coopMatStore(result, made, 0, STRIDE(W), gl_CooperativeMatrixLayoutRowMajor);
      })");
    // SwiftShader's workgroups hold 256 invocations.
    const int subgroups = std::min(dice.among({0, 0, 2, 3, 4}), 256 / static_cast<int>(std::max(emulated.size, 1U)));
    shader.define("SCOPE", subgroups != 0 ? "gl_ScopeWorkgroup" : "gl_ScopeSubgroup");
    shader.define("THREADS", "SUBGROUP * " + std::to_string(std::max(subgroups, 1)));
    shader.define("R", rows).define("C", columns).define("H", height).define("W", width);
    shader.define("STRIDE(width)", "((width + 3) / 4 * 4)").define("STATEMENTS", statements);
    Route route = dice.among({Route::lowered, Route::portable, Route::device_choice});
    if (emulated.size != 0) route = Route::emulated;
    shader.emulate(emulated);
    INFO(shader.text());
    CAPTURE(route, emulated.size, emulated.exchange);
    const Memory given = laid_out(rows, columns, [&](int row, int column) { return at(row, column); });
    const Memory wanted = laid_out(height, width, expected);
    const Memory blank(static_cast<int>(wanted.bytes.size()) - 1);
    CHECK(shader.run(route, {given, blank})[1].numbers(scalars::f32) == wanted.numbers(scalars::f32));
  }

  Dice dice;
  int rows, columns;
  std::vector<double> values;
  /// Every other four seeds run in subgroups of 32, 64 and 128.
  Subgroups emulated{};

 private:
  static Memory laid_out(int height, int width, const std::function<double(int, int)>& element) {
    const int stride = round_up(width, 4);
    Memory memory(4 * height * stride);
    for (int i = 0; i < height * width; ++i) {
      memory.set(scalars::f32, 4 * ((i / width * stride) + (i % width)), element(i / width, i % width));
    }
    return memory;
  }
};

}  // namespace

TEST_CASE("reductions combine rows, columns, both, or squares of four", "[subgroups][slow]") {
  const unsigned seed = GENERATE(range(0U, seeds(16)));
  CAPTURE(seed);
  const int mask = 1 + static_cast<int>(seed % 4);
  const bool by_rows = mask == 1 || mask == 3, by_columns = mask == 2 || mask == 3, by_squares = mask == 4;
  Operation op(seed, by_squares ? 2 : 1);
  const int height = by_columns ? op.dice.among({op.rows, 8, 5}) : op.rows / (by_squares ? 2 : 1);
  const int width = by_rows ? op.dice.among({op.columns, 8, 4}) : op.columns / (by_squares ? 2 : 1);
  const auto sum = [&](int row, int column) {
    const auto joins = [&](bool all, int own, int other) { return all || own == (by_squares ? other / 2 : other); };
    double total = 0;
    for (int i = 0; i < op.rows * op.columns; ++i) {
      if (joins(by_columns, row, i / op.columns) && joins(by_rows, column, i % op.columns)) total += op.values[i];
    }
    return total;
  };
  op.check("Accumulator(H, W) result; coopMatReduceNV(result, m, " + std::to_string(mask) + ", add);", height, width,
           sum);
}

TEST_CASE("a transpose swaps rows and columns", "[subgroups]") {
  Operation op(GENERATE(range(96U, 96 + seeds(8))), 1);
  op.check("Matrix(float, C, R, B) result; coopMatTransposeNV(result, m);", op.columns, op.rows,
           [&](int row, int column) { return op.at(column, row); });
}

TEST_CASE("a per-element call gets each element's place, and its match in other matrices", "[subgroups]") {
  Operation op(GENERATE(range(202U, 202 + seeds(5))), 1);
  op.check(
      "Accumulator(R, C) marked; coopMatPerElementNV(marked, m, mark, m + Accumulator(R, C)(1), 3.0);"
      "Matrix(float, R, C, A) result = Matrix(float, R, C, A)(marked);",
      op.rows, op.columns, [&](int row, int column) {
        const double x = op.at(row, column);
        return (3 * x) + ((x + 1) * (x + 1)) + (100 * row) + column;
      });
}

TEST_CASE("the invocations' elements together are the matrix, each once", "[subgroups]") {
  Operation op(GENERATE(range(297U, 297 + seeds(6))), 1);
  const double total = std::accumulate(op.values.begin(), op.values.end(), 0.0);
  op.check(
      "total = count = 0; barrier(); atomicAdd(count, m.length());"
      "for (int i = 0; i < m.length(); ++i) { atomicAdd(total, int(m[i])); if (m[i] < 0) m[i] = 0; } barrier();"
      "Accumulator(R, C) result = m + Accumulator(R, C)(total + 1000 * count);",
      op.rows, op.columns,
      [&](int row, int column) { return std::max(op.at(row, column), 0.0) + total + (1000 * op.rows * op.columns); });
}

TEST_CASE("a local array can have the length of a matrix, which only the device knows") {
  const Route route = GENERATE(Route::device_choice, Route::lowered);
  const Shader shader(R"(
    layout(local_size_x = SUBGROUP) in;
    layout(binding = 0) buffer Data { int total; };
    void main() {
      coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> m;
      int counts[m.length()];
      counts[0] = counts.length();
      atomicAdd(total, counts[0]);
    })");
  CHECK(shader.run(route, {Memory(scalars::i32, {0})})[0].get(scalars::i32, 0) >= 64);
}
