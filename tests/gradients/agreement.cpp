#include "gradients/agreement.hpp"

#include <cmath>
#include <random>

namespace spvdsl::test {

Floats floats_between(size_t count, uint32_t seed, float low, float high) {
  std::mt19937 random(seed);
  Floats values(count);
  for (float& value : values) value = low + ((high - low) * static_cast<float>(random() >> 8) * 0x1p-24F);
  return values;
}

Mapping mapping(const KernelOptions& options, const MappingBody& body) {
  return {options, [&](Span<const float> x, Span<float> y) { body(x, y); }};
}

Floats gradient_of(const Mapping& kernel, const Grid& grid, const Floats& x, const Floats& weights,
                   const RunOptions& options) {
  const Device& gpu = device();
  Buffer<float> gradient(gpu, x.size());
  gpu.run(adjoint(kernel), options, grid, Dual(Buffer(gpu, x), gradient),
          Dual(Buffer<float>(gpu, weights.size()), Buffer(gpu, weights)));
  return gradient.download();
}

Floats tangents_of(const Mapping& kernel, const Grid& grid, const Floats& x, const Floats& direction, size_t outputs,
                   const RunOptions& options) {
  const Device& gpu = device();
  Buffer<float> tangents(gpu, outputs);
  gpu.run(tangent(kernel), options, grid, Dual(Buffer(gpu, x), Buffer(gpu, direction)),
          Dual(Buffer<float>(gpu, outputs), tangents));
  return tangents.download();
}

void check_both_modes(const Mapping& kernel, const Grid& grid, const Floats& x, size_t outputs,
                      const GradientCheckOptions& options, double transposition_error) {
  const Device& gpu = device();
  const GradientCheck check = check_gradient(gpu, kernel, options, grid, Buffer(gpu, x), Buffer<float>(gpu, outputs));
  UNSCOPED_INFO(check.failures);
  CHECK(check);

  const Floats weights = floats_between(outputs, 7), direction = floats_between(x.size(), 8);
  const Floats gradient = gradient_of(kernel, grid, x, weights, options.run);
  const Floats tangents = tangents_of(kernel, grid, x, direction, outputs, options.run);
  double difference = 0, squares = 0;
  for (size_t i = 0; i < x.size(); ++i) difference += double{gradient[i]} * direction[i];
  for (size_t i = 0; i < outputs; ++i) {
    difference -= double{tangents[i]} * weights[i];
    squares += std::pow(double{tangents[i]} * weights[i], 2);
  }
  CHECK(squares > 0);
  CHECK(std::abs(difference) <= transposition_error * std::sqrt(squares));
}

std::string refusal_of(const MappingBody& body, const KernelOptions& options) {
  try {
    adjoint(mapping(options, body).module(), {"0.0", "0.1"});
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace spvdsl::test
