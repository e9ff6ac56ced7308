// What becomes of a launch's results when its assertion fails, and of its name.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kernels.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

namespace {

/// y[0] = x[0], which must be positive.
const Kernel<void(Span<const int32_t>, Span<int32_t>)>& pass_on() {
  static const Kernel kernel({}, [](Span<const int32_t> x, Span<int32_t> y) {
    assert_(x[0] > 0, "bad input");
    y[0] = x[0];
  });
  return kernel;
}

}  // namespace

TEST_CASE("faults: a read of a failed launch's results throws, once") {
  const Device gpu = test::make_device({.always_stage = GENERATE(false, true)});
  const Buffer bad(gpu, std::vector{-1});
  Buffer<int32_t> y(gpu, 2), on_host(gpu, 1, Placement::host), unrelated(gpu, 1);
  Stream stream(gpu);
  stream.run(pass_on(), Groups(1), bad, y.slice(0, 1)).submit();
  CHECK(bad.download()[0] == -1);
  CHECK(unrelated.download()[0] == 0);
  CHECK(y.slice(1, 1).download()[0] == 0);
  CHECK_THROWS_AS(y.download(), KernelFault);
  CHECK(y.download()[0] == -1);

  const Submission kept = stream.submit();
  CHECK_THROWS_WITH(y.as<uint32_t>().download(), ContainsSubstring("bad input"));
  CHECK_THROWS_AS(kept.wait(), KernelFault);
  CHECK_THROWS_AS(stream.submit().wait(), KernelFault);
  CHECK(y.download()[0] == -1);

  stream.clear().run(pass_on(), Groups(1), bad, on_host).submit();
  CHECK_THROWS_AS(on_host.mapped(), KernelFault);
  CHECK(on_host.mapped()[0] == -1);
}

TEST_CASE("faults: what is made from a failed launch's results throws too, and what overwrites them does not") {
  const Device gpu = test::make_device({.always_stage = GENERATE(false, true)});
  const Buffer bad(gpu, std::vector{-1});
  Buffer<int32_t> y(gpu, 1), earlier(gpu, 1), copied(gpu, 1), sum(gpu, 1);
  Stream stream(gpu);
  stream.copy(y, earlier).run(pass_on(), Groups(1), bad, y).copy(y, copied).submit();
  gpu.run(test::axpy(), Groups(1), {{"a", 2}, {"x", copied}, {"y", sum}});
  y.upload(std::vector{5});
  copied.fill(6);
  CHECK(earlier.download()[0] == 0);
  CHECK(y.download()[0] == 5);
  CHECK(copied.download()[0] == 6);
  CHECK_THROWS_WITH(sum.download(), ContainsSubstring("bad input"));

  Image<int32_t> image(gpu, {1, 1});
  stream.clear().run(pass_on(), Groups(1), bad, y).copy(y, image).submit();
  CHECK_THROWS_AS(image.download(), KernelFault);
  Tensor<int32_t, 1> tensor(gpu, {1});
  stream.clear().run(pass_on(), Groups(1), bad, tensor.elements()).submit();
  CHECK_THROWS_AS(tensor.download(), KernelFault);
  CHECK(tensor.download()[0] == -1);
}

TEST_CASE("faults: names share one pipeline, and each fault gives its own") {
  const Device gpu = test::make_device({});
  const Buffer good(gpu, std::vector{1}), bad(gpu, std::vector{-1});
  Buffer<int32_t> y(gpu, 1);
  gpu.prepare(pass_on());
  Stream stream(gpu);
  for (int layer = 0; layer < 100; ++layer) {
    stream.run(pass_on(), {.name = "layer " + std::to_string(layer)}, Groups(1), layer == 90 ? bad : good, y);
  }
  CHECK_THROWS_WITH(stream.submit().wait(), StartsWith("layer 90: ") && ContainsSubstring("bad input"));
  CHECK_THROWS_WITH(gpu.run(pass_on(), {.name = "100%s {}"}, Groups(1), bad, y), StartsWith("100%s {}: "));
  CHECK(gpu.statistics().kernels_compiled == 1);
  CHECK(gpu.statistics().pipelines_created == 1);
}
