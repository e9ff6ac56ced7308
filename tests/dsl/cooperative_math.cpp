// Comparisons and functions of cooperative vectors and matrices, against the host's.
#include <numeric>

#include "dsl/helpers.hpp"
#include "spvdsl/runtime.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

/// From -2 in steps of a quarter, up to 2.25.
Floats ramp(size_t count) {
  Floats values;
  for (size_t i = 0; i < count; ++i) values.push_back((static_cast<float>(i % 18) / 4) - 2);
  return values;
}

void append(Floats& all, const Floats& values, const std::function<float(float)>& function) {
  for (const float x : values) all.push_back(function(x));
}

}  // namespace

TEST_CASE("cooperative vectors compare, select, convert and take any function") {
  static constexpr uint32_t n = 12;
  const bool is_specialised = GENERATE(false, true);
  const Kernel kernel({}, [&](Span<const float> in, Span<float> out) {
    const Shape shape = is_specialised ? Shape{Spec<uint32_t>(0, n)} : Shape{n};
    CoopVec<float> x(shape);
    x.load(in, 0);
    select(x > 0, 3 * x, -1).store(out, 0);
    select((x <= -1) | equal(x, 0.5), 7, x).store(out, n);
    (sqrt(abs(x)) + floor(x) + pow(x, 2) + sin(x)).store(out, 2 * n);
    (x * (1 + erf(x))).store(out, 3 * n);
    const Vec<float> plain(x);
    CoopVec<float>(cast<int32_t>(plain * 4) + 8).store(out, 4 * n);
    cast<float>(cast<int32_t>(x * 4) % 3 + frexp(x).exponent).store(out, 5 * n);
    CoopVec<float>(x < 0).store(out, 6 * n);
    out[7 * n] = dot(x, x);
    out[(7 * n) + 1] = Float(x == x * 1 && x != -x && any_of(x > 0.5) && !any_of(isnan(x)));
  });
  const Floats x = ramp(n);
  Floats expected;
  append(expected, x, [](float v) { return v > 0 ? 3 * v : -1; });
  append(expected, x, [](float v) { return v <= -1 || v == 0.5F ? 7 : v; });
  append(expected, x, [](float v) { return std::sqrt(std::abs(v)) + std::floor(v) + (v * v) + std::sin(v); });
  append(expected, x, [](float v) { return v * (1 + std::erf(v)); });
  append(expected, x, [](float v) { return (v * 4) + 8; });
  append(expected, x,
         [](float v) { return static_cast<float>((static_cast<int>(v * 4) % 3) + (v == 0 ? 0 : std::ilogb(v) + 1)); });
  append(expected, x, [](float v) { return v < 0 ? 1.0F : 0.0F; });
  expected.insert(expected.end(), {std::inner_product(x.begin(), x.end(), x.begin(), 0.0F), 1});

  Buffer<float> out(device(), expected.size());
  device().run(kernel, Groups(1), Buffer(device(), x), out);
  check_near(out.download(), expected, 1e-3);
  CHECK(has_capability(native(kernel), spv::CapabilityCooperativeVectorNV));
}

TEST_CASE("ReLU's gradient keeps a product native on a target without long vectors") {
  const Kernel kernel({}, [](Span<const half> weights, Span<half> data) {
    CoopVec<half, 16> activations, error;
    activations.load(data, 0);
    error.load(data, 16);
    select(activations > 0, transposed(MatrixView<const half, 16, 16>(weights, 0)) * error, 0).store(data, 0);
  });
  Target target = Target::vulkan(1, 3);
  target.features = target.features - Features{Feature::long_vector};
  const Words words = kernel.spirv(target);
  require_valid(words);
  CHECK(count(words, spv::OpCooperativeVectorMatrixMulNV) == 1);
  CHECK_FALSE(has_capability(words, spv::CapabilityLongVectorEXT));

  // The weights shift the error by one place.
  std::vector<half> weights(16 * 16), data(32);
  Floats expected;
  for (int i = 0; i < 16; ++i) {
    weights[(16 * ((i + 1) % 16)) + i] = half(1);
    data[i] = half(1e-4 * ((i % 3) - 1));
    data[16 + i] = half(i);
    expected.push_back(i % 3 == 2 ? static_cast<float>((i + 1) % 16) : 0);
  }
  Buffer buffer(device(), data);
  device().run(kernel, Groups(1), Buffer(device(), weights), buffer);
  data = buffer.download();
  data.resize(16);
  check_near(data, expected, 0);
}

TEST_CASE("cooperative matrices take functions by element", "[subgroups]") {
  static constexpr uint32_t n = 8, size = n * n;
  const Kernel kernel({.subgroups = 1}, [](Float limit, Span<const float> in, Span<float> out) {
    Accumulator<float, n, n> m;
    m.load(in, 0, n);
    max(m, 0).store(out, 0, n);
    exp(m - max(m, m * m)).store(out, size, n);
    clamp(m, -limit, abs(m) / 2).store(out, 2 * size, n);
    (step(limit, m) + erf(m) + pow(m, 3) + tanh(m)).store(out, 3 * size, n);
    cast<float>(min(1, cast<int32_t>(m))).store(out, 4 * size, n);
  });
  const Floats x = ramp(size);
  Floats expected;
  append(expected, x, [](float v) { return std::max(v, 0.0F); });
  append(expected, x, [](float v) { return std::exp(v - std::max(v, v * v)); });
  append(expected, x, [](float v) { return std::clamp(v, -1.5F, std::abs(v) / 2); });
  append(expected, x, [](float v) { return (v < 1.5F ? 0.0F : 1.0F) + std::erf(v) + (v * v * v) + std::tanh(v); });
  append(expected, x, [](float v) { return std::min(1.0F, std::trunc(v)); });

  const RunOptions options = GENERATE(RunOptions{}, RunOptions{.masked = {Feature::matrix_per_element}},
                                      RunOptions{.lowering = Lowering::always});
  Buffer<float> out(device(), expected.size());
  device().run(kernel, options, Groups(1), 1.5F, Buffer(device(), x), out);
  check_near(out.download(), expected, 1e-5);
  native(kernel);
}
