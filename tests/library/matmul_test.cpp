#include "spvdsl/library/matmul.hpp"

#include "fixtures.hpp"
#include "random_blocks.hpp"
#include "spvdsl/library/dequantize.hpp"

using namespace spvdsl;
using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;

namespace {

struct Case {
  size_t m, n, k;
  bool a_is_transposed = false, b_is_transposed = false;
  size_t batches = 1, b_batches = 1;
};

/// A factor of `rows` by `columns`, on the device and as numbers.
template <class T>
struct Factor {
  Factor(const Device& gpu, size_t batches, size_t row_count, size_t column_count, bool is_transposed)
      : rows(row_count), columns(column_count), flips(is_transposed), buffer(gpu, 0) {
    const size_t count = batches * rows * columns;
    std::vector<T> elements;
    if constexpr (BlockFormat<T>) {
      elements = random_blocks<T>(count / block_size<T>);
      values = dequantize(elements);
    } else {
      elements = random_reals<T>(count, count + is_transposed, std::is_integral_v<T> ? 128 : 2);
      values.assign(elements.begin(), elements.end());
    }
    buffer = Buffer(gpu, elements);
    size = flips ? MatrixSize(batches, columns, rows) : MatrixSize(batches, rows, columns);
  }
  Matrix<const T> matrix() const { return flips ? transposed(Matrix(buffer, size)) : Matrix(buffer, size); }
  double at(size_t batch, size_t row, size_t column) const {
    return values[batch * rows * columns + (flips ? column * rows + row : row * columns + column)];
  }

  size_t rows, columns;
  bool flips;
  Buffer<T> buffer;
  MatrixSize size{0, 0};
  std::vector<float> values;
};

template <class A, class B>
std::vector<double> host_product(const Case& test, const Factor<A>& a, const Factor<B>& b) {
  std::vector<double> c(test.batches * test.m * test.n);
  for (size_t i = 0; i < c.size(); ++i) {
    const size_t batch = i / (test.m * test.n), shared = batch / (test.batches / test.b_batches);
    for (size_t d = 0; d < test.k; ++d) c[i] += a.at(batch, i / test.n % test.m, d) * b.at(shared, d, i % test.n);
  }
  return c;
}

/// Runs the default plan, and with `each_method` the first plan of every other method too.
template <class A, class B, class C = float>
void check_product(const Device& gpu, const Case& test, bool each_method = false, bool round_to_half = false) {
  const Factor<A> a(gpu, test.batches, test.m, test.k, test.a_is_transposed);
  const Factor<B> b(gpu, test.b_batches, test.k, test.n, test.b_is_transposed);
  const std::vector<double> expected = host_product(test, a, b);
  double largest = 0;
  for (const double value : expected) largest = std::max(largest, std::abs(value));
  Buffer<C> result(gpu, expected.size());
  const Matrix c(result, {test.batches, test.m, test.n});
  std::optional<MatmulPlan::Method> last;
  for (const MatmulPlan& plan : matmul_plans(gpu, a.matrix(), b.matrix(), c, {round_to_half})) {
    if (last && (!each_method || plan.method == last)) continue;
    last = plan.method;
    CAPTURE(test.m, test.n, test.k, to_string(plan));
    result.fill(C(77));
    run_now(gpu, [&](Stream& stream) { matmul(stream, a.matrix(), b.matrix(), c, {round_to_half, plan}); });
    const double share = std::is_integral_v<C> ? 0 : round_to_half || sizeof(C) < 4 ? 2e-3 : 1e-5;
    CHECK(largest_difference(result.download(), expected) <= share * largest);
  }
}

}  // namespace

TEST_CASE("products agree with the host at ragged sizes, transposed and in batches", "[slow]") {
  const Device gpu = each_kind_of_device();
  check_product<half, half>(gpu, {.m = 37, .n = 70, .k = 43, .batches = 4, .b_batches = 2}, true);
  check_product<float, float>(gpu, {.m = 12, .n = 20, .k = 16, .a_is_transposed = true, .b_is_transposed = true});
  check_product<float, float>(gpu, {.m = 131, .n = 1, .k = 1003}, true);
  check_product<float, float>(gpu, {.m = 1, .n = 3, .k = 0});
  check_product<float, float>(gpu, {.m = 0, .n = 3, .k = 0});
  check_product<int8_t, int8_t, int32_t>(gpu, {.m = 9, .n = 24, .k = 40}, true);
}

TEST_CASE("products take narrow floats and blocks", "[slow]") {
  const Device gpu = each_kind_of_device();
  check_product<float, q4_0>(gpu, {.m = 1, .n = 67, .k = 96, .b_is_transposed = true});
  check_product<float, q4_0>(gpu, {.m = 9, .n = 10, .k = 64, .b_is_transposed = true}, false, true);
  check_product<q4_k, bfloat16>(gpu, {.m = 11, .n = 1, .k = 512});
  check_product<e4m3, q6_k, half>(gpu, {.m = 1, .n = 256, .k = 8});
}

TEST_CASE("an epilogue sees each sum once with its place, and strides leave the gaps alone", "[sanitized]") {
  const Device gpu = each_kind_of_device();
  const Case test{.m = 13, .n = 2, .k = 8, .batches = 2};
  const Factor<float> a(gpu, 2, 13, 8, false), b(gpu, 1, 8, 2, false);
  const std::vector<float> bias{0.5F, -1};
  Buffer result(gpu, std::vector<float>(26 * 3, 10));
  run_now(gpu, [&](Stream& stream) {
    const auto epilogue = [](UInt row, UInt column, Float sum, Span<const float> added, Span<const float> old) {
      return silu(sum + added[column]) + old[row * 3 + column] + Float(row);
    };
    matmul(stream, a.matrix(), b.matrix(), Matrix(result, {2, 13, 2}, 3), epilogue, Buffer(gpu, bias), result);
  });
  std::vector<double> expected(26 * 3, 10);
  const std::vector<double> sums = host_product(test, a, b);
  for (size_t i = 0; i < sums.size(); ++i) {
    const size_t row = i / 2;
    const double x = sums[i] + bias[i % 2];
    expected[row * 3 + i % 2] += x / (1 + std::exp(-x)) + static_cast<double>(row);
  }
  CHECK(largest_difference(result.download(), expected) < 1e-4);
}

TEST_CASE("matrices that disagree are refused") {
  Buffer<float> x(device(), 12), y(device(), 12), z(device(), 9);
  const Buffer<q4_0> blocks(device(), 3);
  Stream stream(device());
  CHECK_THROWS_WITH(Matrix(x, {3, 5}), "Matrix: 3 by 5 takes 15 values, and the buffer has 12");
  CHECK_THROWS_WITH(Matrix(x, {3, 4}, 3), ContainsSubstring("stride"));
  CHECK_THROWS_WITH(Matrix(blocks, {2, 48}), ContainsSubstring("not whole blocks of 32"));
  for (const int rows : {-3, 4}) CHECK_THROWS_AS(Matrix(x, {rows, -4}), Error);
  const Matrix a(x, {3, 4}), b(y, {3, 4}), c(z, {3, 3});
  CHECK_THROWS_WITH(matmul(stream, a, b, c), "matmul: 3 by 4 times 3 by 4 does not give 3 by 3");
  CHECK_THROWS_WITH(matmul(stream, c, a, a), ContainsSubstring("overlaps"));
  CHECK_THROWS_WITH(matmul(stream, a, transposed(b), c, {.plan = MatmulPlan{}}), ContainsSubstring("matmul_plans"));
}
