#include <cmath>

#include "gradients/agreement.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

void check_close(const Floats& got, const std::vector<double>& expected, double tolerance) {
  size_t worst = 0;
  const auto error = [&](size_t i) { return std::abs(got[i] - expected[i]) / std::abs(expected[i]); };
  for (size_t i = 0; i < expected.size(); ++i) worst = error(i) <= error(worst) || std::isnan(error(worst)) ? worst : i;
  CAPTURE(worst, got[worst], expected[worst]);
  CHECK(error(worst) <= tolerance);
}

/// Checks the gradient, and the tangent along the direction of all ones.
void check_against(const Mapping& kernel, const Floats& x, const std::vector<double>& gradient, double tolerance) {
  check_close(gradient_of(kernel, Groups(1), x, {1}), gradient, tolerance);
  check_close(tangents_of(kernel, Groups(1), x, Floats(x.size(), 1), 1),
              {std::accumulate(gradient.begin(), gradient.end(), 0.0)}, tolerance);
}

// The counts lie on both sides of the number of checkpoints.
const std::vector<size_t> counts{3, 128, 129, 10'000};

TEST_CASE("a product of any length has its gradient") {
  const Mapping kernel = mapping({}, [](Span<const float> x, Span<float> y) {
    Float product = 1;
    for_(0, x.size(), [&](UInt i) { product *= x[i]; });
    y[0] = product;
  });
  CHECK(gradient_of(kernel, Groups(1), {2, 2, 2}, {1}) == Floats{4, 4, 4});
  CHECK(gradient_of(kernel, Groups(1), {2, 0, 3}, {1}) == Floats{0, 6, 0});
  for (const size_t count : counts) {
    const Floats x = floats_between(count, 1, 0.98F, 1.02F);
    const double product = std::accumulate(x.begin(), x.end(), 1.0, std::multiplies());
    std::vector<double> gradient;
    for (const float each : x) gradient.push_back(product / each);
    check_against(kernel, x, gradient, 1e-4);
  }
}

TEST_CASE("a running log-sum-exp of any length has its gradient") {
  const Mapping kernel = mapping({}, [](Span<const float> x, Span<float> y) {
    Float largest = -1e30, sum = 0;
    for_(0, x.size(), [&](UInt i) {
      const Float top = max(largest, x[i]);
      sum = sum * exp(largest - top) + exp(x[i] - top);
      largest = top;
    });
    y[0] = largest + log(sum);
  });
  check_against(kernel, {2, 2, 2}, {1. / 3, 1. / 3, 1. / 3}, 1e-5);
  for (const size_t count : counts) {
    const Floats x = floats_between(count, 2, 99, 101);
    std::vector<double> gradient;
    for (const float each : x) gradient.push_back(std::exp(double{each} - 100));
    const double sum = std::accumulate(gradient.begin(), gradient.end(), 0.0);
    for (double& each : gradient) each /= sum;
    // The running maximum's own gradient is what is left when terms of about 1 cancel.
    check_against(kernel, x, gradient, 1e-4 + (3e-6 * static_cast<double>(count)));
  }
}

TEST_CASE("each invocation iterates a sine as often as it likes") {
  const Mapping kernel = mapping({.workgroup = {4}}, [](Span<const float> x, Span<float> y) {
    const UInt i = global_id().x;
    Float value = x[i], left = detach(x[4 + i]);
    while_([&] { return left > 0; },
           [&] {
             value = sin(value);
             left -= 1;
           });
    y[i] = value;
  });
  Floats x{0.5F, 1, 1.25F, 0.25F};
  for (const auto count : counts) x.push_back(static_cast<float>(count));
  // Vulkan lets a sine be wrong by 2^-11, which adds up. So the chain rule is applied by hand on the same device.
  const Kernel by_hand({.workgroup = {4}}, [](Span<const float> in, Span<float> slope) {
    const UInt i = global_id().x;
    Float value = in[i];
    for_(0, cast<int>(in[4 + i]), [&](Int) {
      slope[i] *= cos(value);
      value = sin(value);
    });
  });
  Buffer products(device(), Floats(4, 1));
  device().run(by_hand, Groups(1), Buffer(device(), x), products);
  const Floats found = products.download();
  const std::vector<double> slopes(found.begin(), found.end());
  CHECK(std::abs(slopes[0] - (std::cos(0.5) * std::cos(std::sin(0.5)) * std::cos(std::sin(std::sin(0.5))))) < 0.01);
  check_close(gradient_of(kernel, Groups(1), x, Floats(4, 1)), slopes, 0.01);
  check_close(tangents_of(kernel, Groups(1), x, Floats(8, 1), 4), slopes, 0.01);
}

TEST_CASE("a sum stores nothing") {
  const Mapping kernel = mapping({}, [](Span<const float> x, Span<float> y) {
    Float sum;
    for_(0, x.size(), [&](UInt i) { sum += sin(x[i]) * x[i]; });
    y[0] = sum * sum;
  });
  const std::string code = adjoint(kernel.module(), {"0.0", "0.1"}).dump();
  CHECK_THAT(code, !Catch::Matchers::ContainsSubstring("[128]"));
  check_both_modes(kernel, Groups(1), floats_between(20, 3), 1);
}

TEST_CASE("a loop's state may be a large local array") {
  const Mapping kernel = mapping({.workgroup = {4}}, [](Span<const float> x, Span<float> y) {
    constexpr uint32_t size = 400;
    const UInt own = global_id().x;
    Array<float> heat(size);
    for_(0, 10, [&](UInt i) { heat[i * 3 + own] = x[i]; });
    for_(0, x.size() * (own + 2), [&](UInt step) {
      const UInt at = step * 7 % 29;
      heat[at] = sin(heat[at] + heat[at + 1] * heat[at + 2]) + 0.3;
    });
    Float sum;
    for_(0, x.size() * 3, [&](UInt i) { sum += heat[i] * heat[i + 1]; });
    heat[own + 5] = 0;
    y[own] = sum + heat[own * 2];
  });
  check_both_modes(kernel, Groups(1), floats_between(10, 4), 4);
}

TEST_CASE("a loop that tests last, or counts down, is reversed") {
  const Mapping kernel = mapping({}, [](Span<const float> x, Span<float> y) {
    Float value = x[0];
    for_(0U, 9U, x.size() / 4, [&](UInt i) { value = tanh(value * x[i] + 1); });
    for_(Int(x.size()) - 1, -1, -3, [&](Int i) { value += cos(value) * x[i]; });
    for_(0U, x.size(), x.size() / 3, [&](UInt i) { value *= x[i] + 1; });
    y[0] = value;
  });
  check_both_modes(kernel, Groups(1), floats_between(10, 5), 1);
}

}  // namespace
