// Derivatives of cooperative matrices and vectors, against the host's.
#include <cmath>

#include "examples/matrix_attention.hpp"
#include "gradients/agreement.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

using Doubles = std::vector<double>;
using Halves = std::vector<half>;

Halves halves_between(size_t count, uint32_t seed, float largest = 1) {
  const Floats numbers = floats_between(count, seed, -largest, largest);
  return {numbers.begin(), numbers.end()};
}

template <class T>
Doubles as_doubles(const std::vector<T>& numbers) {
  Doubles all;
  for (const T each : numbers) all.push_back(static_cast<double>(each));
  return all;
}

/// As a part of the largest number expected.
void check_near(const Floats& got, const Doubles& expected, double tolerance) {
  double largest = 0, error = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    largest = (std::max)(largest, std::abs(expected[i]));
    if (!std::isnan(error) && !(std::abs(got[i] - expected[i]) <= error)) error = std::abs(got[i] - expected[i]);
  }
  CHECK(error < tolerance * largest);
}

/// Central differences in doubles.
Doubles gradient_on_host(const std::function<double()>& loss, Doubles& by) {
  Doubles gradient;
  for (double& each : by) {
    const double at = each;
    each = at + 1e-6;
    const double above = loss();
    each = at - 1e-6;
    gradient.push_back((above - loss()) / 2e-6);
    each = at;
  }
  return gradient;
}

double dot_on_host(const Doubles& a, const Floats& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

struct AttentionGradients {
  Doubles q, k, v;
};

/// Of causal attention, for these weights of its outputs.
AttentionGradients attention_on_host(const Doubles& q, const Doubles& k, const Doubles& v, const Floats& weights,
                                     size_t head) {
  AttentionGradients d{Doubles(q.size()), Doubles(q.size()), Doubles(q.size())};
  const double scale = 1 / std::sqrt(head);
  for (size_t row = 0; row < q.size(); row += head) {
    Doubles p, pull;
    for (size_t key = 0; key <= row; key += head) {
      p.push_back(std::exp(scale * std::inner_product(&q[row], &q[row] + head, &k[key], 0.0)));
      pull.push_back(std::inner_product(&v[key], &v[key] + head, &weights[row], 0.0));
    }
    const double total = std::accumulate(p.begin(), p.end(), 0.0);
    const double mean = std::inner_product(p.begin(), p.end(), pull.begin(), 0.0) / total;
    for (size_t key = 0; key <= row; key += head) {
      const double share = p[key / head] / total, by_score = share * (pull[key / head] - mean) * scale;
      for (size_t i = 0; i < head; ++i) {
        d.q[row + i] += by_score * k[key + i];
        d.k[key + i] += by_score * q[row + i];
        d.v[key + i] += share * weights[row + i];
      }
    }
  }
  return d;
}

const RunOptions lowered{.lowering = Lowering::always};

TEST_CASE("the example of attention on cooperative matrices differentiates unedited", "[slow]") {
  using namespace example::cached;
  constexpr uint32_t length = 20, size = length * head_size;
  const Device& gpu = device();
  std::vector<Cached> cache(size_t{2} * length);
  Doubles decoded;
  for (const float each : floats_between(size_t{2} * size, 2, -127, 127)) {
    Cached& row = cache[decoded.size() / head_size];
    row.scale = half(0x1p-7F);
    decoded.push_back((row.codes[decoded.size() % head_size] = static_cast<int8_t>(each)) / 128.0);
  }
  const Halves q = halves_between(size, 1, 2);
  const Floats weights = floats_between(size, 3);
  const Buffer both(gpu, cache);
  Buffer<float> by_q(gpu, size);
  gpu.run(adjoint(Kernel({.subgroups = 1}, attend)), Groups(2), length, Dual(Buffer(gpu, q), by_q),
          both.slice(0, length), both.slice(length, length), Dual(Buffer<float>(gpu, size), Buffer(gpu, weights)));
  const Doubles k(decoded.begin(), decoded.begin() + size), v(decoded.begin() + size, decoded.end());
  check_near(by_q.download(), attention_on_host(as_doubles(q), k, v, weights, head_size).q, 0.005);
}

constexpr uint32_t side = 8;
using Square = Accumulator<float, side, side>;

void attend_in_halves(UInt length, Span<const half> q, Span<const half> k, Span<const half> v, Span<float> out) {
  const auto rows = TensorLayout<2>(Clamp::constant).dimensions({length, side});
  const auto larger = [](Float x, Float y) { return max(x, y); };
  const UInt first = group_id().x * side;
  CoopMatA<half, side, side> queries;
  queries.load(q, 0, rows.slice({first, 0}, {side, side}));
  Square largest(-1e30), total(0), outputs(0);
  for_(0, first + side, side, [&](UInt start) {
    CoopMatB<half, side, side> keys, values;
    keys.load(k, 0, rows.slice({start, 0}, {side, side}), TensorView<2>::permuted({1, 0}));
    values.load(v, 0, rows.slice({start, 0}, {side, side}));
    const auto mask = [](UInt row, UInt column, Float x, UInt ahead) {
      return select(column <= row + ahead, x, -1e30F);
    };
    const Square scores = per_element(Square(queries * keys) * (1 / std::sqrt(float{side})), mask, UInt(first - start));
    const Square top = max(reduce(scores, Reduce::row, larger), largest);
    const Square fade = exp(Square(largest - top)), weights = exp(Square(scores - top));
    largest = top;
    total = total * fade + reduce(weights, Reduce::row, [](Float x, Float y) { return x + y; });
    outputs = mul_add(CoopMatA<half, side, side>(weights), values, outputs * fade);
  });
  (outputs / total).store(out, 0, rows.slice({first, 0}, {side, side}));
}

TEST_CASE("flash attention on cooperative matrices has gradients for queries, keys and values, however small",
          "[slow]") {
  constexpr uint32_t length = 19, size = length * side;
  const Device& gpu = device();
  const Halves q = halves_between(size, 1, 2), k = halves_between(size, 2), v = halves_between(size, 3);
  const Floats weights = floats_between(size, 4, -1e-9F, 1e-9F);
  const Kernel kernel({.subgroups = 1}, attend_in_halves);
  Buffer<float> by_q(gpu, size), by_k(gpu, size), by_v(gpu, size), out(gpu, size);
  gpu.run(adjoint(kernel), Groups(3), length, Dual(Buffer(gpu, q), by_q), Dual(Buffer(gpu, k), by_k),
          Dual(Buffer(gpu, v), by_v), Dual(out, Buffer(gpu, weights)));
  const AttentionGradients expected = attention_on_host(as_doubles(q), as_doubles(k), as_doubles(v), weights, side);
  check_near(by_q.download(), expected.q, 0.005);
  check_near(by_k.download(), expected.k, 0.005);
  check_near(by_v.download(), expected.v, 0.005);

  const Floats direction = floats_between(size, 5);
  Buffer<float> tangents(gpu, size);
  gpu.run(tangent(kernel), Groups(3), length, Buffer(gpu, q), Dual(Buffer(gpu, k), Buffer(gpu, direction)),
          Buffer(gpu, v), Dual(out, tangents));
  check_near({static_cast<float>(dot_on_host(as_doubles(tangents.download()), weights))},
             {dot_on_host(expected.k, direction)}, 0.01);
}

TEST_CASE("strided matrices have derivatives, through shared memory and per-element reads") {
  const Mapping kernel = mapping({.subgroups = 1}, [](Span<const float> x, Span<float> y) {
    Shared<float> stage(side * side);
    CoopMatA<float, side, side> a;
    CoopMatB<float, side, side> b;
    a.load(x, 0, side);
    b.load(x, 16, 12, Layout::column_major);
    const Square product = a * b + Square(x[0]);
    per_element(product * x[1], [&](UInt, UInt column, Float value) {
      return tanh(value) + x[column];
    }).store(stage, 0, side);
    workgroup_barrier();
    a.load(stage, 0, side, Layout::column_major);
    Square(a * transpose(product)).store(y, 0, side);
  });
  check_both_modes(kernel, Groups(1), floats_between(112, 1), side * side, {.run = lowered});
}

TEST_CASE("cooperative vectors of floats have derivatives in both modes") {
  const Mapping kernel = mapping({.workgroup = {4}}, [](Span<const float> x, Span<float> y) {
    CoopVec<float, 4> v;
    v.load(x, 48 + 4 * global_id().x);
    const MatrixView<const float, 8, 4> w(x, 0);
    const CoopVec<float, 8> hidden = tanh(w * v + VectorView<const float, 8>(x, 32));
    const CoopVec<float, 4> back =
        clamp(CoopVec<float, 4>(transposed(w) * max(hidden, 0.1F)) * x[40], -0.4F, 5) * exp(v);
    back.store(y, 4 * global_id().x);
    outer_product_accumulate(MatrixView<float, 4, 8>(y, 16), back, hidden);
    reduce_sum_accumulate(VectorView<float, 8>(y, 48), sqrt(hidden + 2));
  });
  check_both_modes(kernel, Groups(1), floats_between(64, 1), 56, {.samples = 32});
}

constexpr uint32_t samples = 8, features = 8;

TEST_CASE("backward adds the gradients of halves and of floats, each at its own loss scale") {
  const Device& gpu = device();
  const Kernel learn({.workgroup = {samples}}, [](Learned<float> table, Learned<half> weights, Span<float> losses) {
    const UInt i = global_id().x;
    losses[i] = backward([&] {
      CoopVec<half, features> x;
      for (uint32_t k = 0; k < features; ++k) x[k] = Half(table[(i * 3 + k) % 11]);
      const auto hidden =
          max(MatrixView<const half, 8, features>(weights, 0) * x + VectorView<const half, 8>(weights, 128), 0);
      const CoopVec<half, 8> y = MatrixView<const half, 8, 8>(weights, 64, Layout::column_major) * hidden;
      return 1e-6F * (Float(y[0]) * Float(y[0]) + Float(y[1]));
    });
  });
  Doubles table = as_doubles(halves_between(11, 1)), weights = as_doubles(halves_between(136, 2));
  const auto loss = [&] {
    double sum = 0;
    for (size_t i = 0; i < samples; ++i) {
      double y[2] = {};
      for (size_t row = 0; row < 8; ++row) {
        double hidden = weights[128 + row];
        for (size_t k = 0; k < features; ++k) hidden += weights[(row * features) + k] * table[((i * 3) + k) % 11];
        for (size_t k = 0; k < 2; ++k) y[k] += weights[64 + (row * 8) + k] * (std::max)(hidden, 0.0);
      }
      sum += 1e-6 * ((y[0] * y[0]) + y[1]);
    }
    return sum;
  };
  Parameters<float> learned_table(gpu, Floats(table.begin(), table.end()));
  Parameters<half> learned_weights(gpu, Floats(weights.begin(), weights.end()));
  Buffer<float> losses(gpu, samples);
  gpu.run(learn, Threads(samples), learned_table, learned_weights, losses);
  check_near({static_cast<float>(dot_on_host(as_doubles(losses.download()), Floats(samples, 1)))}, {loss()}, 0.005);
  check_near(learned_table.download_gradient(), gradient_on_host(loss, table), 0.005);
  check_near(learned_weights.download_gradient(), gradient_on_host(loss, weights), 0.005);
}

TEST_CASE("a small gradient passes a product with half weights") {
  const Device& gpu = device();
  const Kernel kernel({}, [](Span<const half> w, Span<const half> x, Span<half> y) {
    CoopVec<half, 8> v;
    v.load(x, 0);
    CoopVec<half, 8>(MatrixView<const half, 8, 8>(w, 0) * v).store(y, 0);
  });
  const Halves w = halves_between(64, 1), x = halves_between(8, 2);
  const Floats weights = floats_between(8, 3, -1e-12F, 1e-12F);
  Buffer<float> by_w(gpu, 64), by_x(gpu, 8);
  gpu.run(adjoint(kernel), Groups(1), Dual(Buffer(gpu, w), by_w), Dual(Buffer(gpu, x), by_x),
          Dual(Buffer<half>(gpu, 8), Buffer(gpu, weights)));
  Doubles expected_w, expected_x(8);
  for (size_t i = 0; i < 64; ++i) {
    expected_w.push_back(weights[i / 8] * static_cast<double>(x[i % 8]));
    expected_x[i % 8] += weights[i / 8] * static_cast<double>(w[i]);
  }
  check_near(by_w.download(), expected_w, 1e-6);
  check_near(by_x.download(), expected_x, 0.002);
}

}  // namespace
