// y = a * x + y: the whole way from a lambda to a result.
#include <cstdio>
#include <numeric>
#include <spvdsl/runtime.hpp>
#include <vector>

using namespace spvdsl;

int main() try {
  // Constructing a Kernel traces its lambda. It belongs to no device.
  const Kernel saxpy({.workgroup = {256}}, [](Float a, Span<const float> x, Span<float> y) {
    UInt i = global_id().x;
    if_(i < y.size(), [&] { y[i] += a * x[i]; });
  });

  std::vector<float> xs(100'000), ys(xs.size(), 1);
  std::iota(xs.begin(), xs.end(), 0);

  const Device gpu;  // the best one, or the one that SPVDSL_DEVICE names
  Buffer x(gpu, xs), y(gpu, ys);
  gpu.run(saxpy, Threads(y.size()), 2.0f, x, y);
  const std::vector<float> result = y.download();

  size_t wrong = 0;
  for (size_t i = 0; i < xs.size(); ++i) wrong += result[i] == 2 * xs[i] + ys[i] ? 0 : 1;
  std::printf("saxpy on %s: %zu of %zu results are wrong\n", gpu.info().name.c_str(), wrong, result.size());
  return wrong == 0 ? 0 : 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
