// Launches of traced kernels, and what the device does around them.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

auto make_add() {
  return Kernel({.workgroup = {8}}, [](Int amount, Span<int32_t> values) {
    UInt i = global_id().x;
    if_(i < values.size(), [&] { values[i] += amount; });
  });
}

}  // namespace

TEST_CASE("a kernel runs on every Vulkan version, with or without staging") {
  const Device gpu =
      test::make_device({.vulkan_minor = GENERATE(1U, 2U, 3U, 4U), .always_stage = GENERATE(false, true)});
  const auto add = make_add();
  Buffer values(gpu, std::vector(9, 1));
  gpu.run(add, Threads(9), 2, values);
  gpu.run(add, Groups(1), 10, values);
  CHECK(values.download() == std::vector{13, 13, 13, 13, 13, 13, 13, 13, 3});
}

TEST_CASE("empty grids run nothing, and empty buffers have no elements") {
  const Device& gpu = test::device();
  Buffer<int32_t> values(gpu, 1);
  gpu.run(make_add(), Threads(0), 1, values);
  gpu.run(make_add(), Groups(1, 0), 1, values);
  CHECK(values.download() == std::vector{0});

  const Kernel measure({}, [](Span<const uint8_t> bytes, Span<int32_t> size) { size[0] = Int(bytes.size()) + 100; });
  const size_t count = GENERATE(0, 3);
  gpu.run(measure, Groups(1), Buffer<uint8_t>(gpu, count), values);
  CHECK(values.download()[0] == static_cast<int>(count) + 100);
}

TEST_CASE("numbers are converted to their parameter's type, if they fit") {
  const Device& gpu = test::device();
  const Kernel echo({}, [](Var<int8_t> a, UInt b, Half c, Bool d, Vec2 e, Span<float> out) {
    out[0] = Float(a);
    out[1] = Float(b);
    out[2] = Float(c);
    out[3] = select(d, e.x, e.y);
  });
  Buffer<float> out(gpu, 4);
  const auto run = [&](auto a, auto b, auto c) { gpu.run(echo, Groups(1), a, b, c, false, vec2{5, 6}, out); };
  run(-128, size_t{7}, 65504);
  CHECK(out.download() == std::vector<float>{-128, 7, 65504, 6});
  CHECK_THROWS_WITH(run(128, 0, 0), ContainsSubstring("argument 1 is 128"));
  CHECK_THROWS_WITH(run(-129, 0, 0), ContainsSubstring("argument 1 is -129"));
  CHECK_THROWS_WITH(run(0, -1, 0), ContainsSubstring("argument 2"));
  CHECK_THROWS_WITH(run(0, uint64_t{1} << 32, 0), ContainsSubstring("argument 2"));
  CHECK_THROWS_WITH(run(0, 0, 1e5), ContainsSubstring("argument 3"));
}

TEST_CASE("a buffer serves as a uniform block and as an address") {
  const Device& gpu = test::device();
  const Kernel copy({}, [](Uniform<vec2> scale, Ptr<const float> from, Ptr<float> to) { to[0] = from[0] * scale.y; });
  const Buffer scale(gpu, std::vector<vec2>{{0, 3}});
  const Buffer from(gpu, std::vector<float>{1, 2});
  Buffer<float> to(gpu, 2);
  gpu.run(copy, Groups(1), scale, from, to);
  gpu.run(copy, Groups(1), scale, from.address() + 1, to.address() + 1);
  CHECK(to.download() == std::vector<float>{3, 6});
}

TEST_CASE("a launch that the device cannot make names the cause") {
  const Device& gpu = test::device();
  Buffer<int32_t> values(gpu, 1);
  CHECK_THROWS_WITH(gpu.run(make_add(), Groups(1, uint64_t{1} << 32), 1, values),
                    ContainsSubstring("along y") && ContainsSubstring("32 bits"));
  CHECK_THROWS_WITH(gpu.run(make_add(), {.subgroup_size = 3}, Groups(1), 1, values), ContainsSubstring("subgroup"));
  CHECK_THROWS_WITH(test::make_device({}).run(make_add(), Groups(1), 1, values),
                    ContainsSubstring("argument 2 belongs to another Device"));

  const Kernel wide({}, [](Span<double> v) { v[0] *= 2; });
  CHECK_THROWS_WITH(gpu.prepare(wide, {.masked = {Feature::float64}}), ContainsSubstring("float64"));
}

TEST_CASE("a kernel runs in subgroups of the size that it asks for") {
  const Device& gpu = test::device();
  const DeviceLimits& limits = gpu.info().limits;
  const uint32_t size = GENERATE_COPY(limits.min_subgroup_size, limits.max_subgroup_size);
  const Kernel probe({.subgroups = 2},
                     [](Span<uint32_t> out) { if_(local_id().x == 0, [&] { out[0] = subgroup_size(); }); });
  Buffer<uint32_t> out(gpu, 1);
  gpu.run(probe, {.subgroup_size = size}, Groups(1), out);
  CHECK(out.download()[0] == size);
  CHECK(gpu.prepare(probe, {.subgroup_size = size}).workgroup_size[0] == 2 * size);
}

TEST_CASE("the driver compiles the same words once, however often they are traced") {
  int compiled = 0;
  const Device gpu = test::make_device({.on_module = [&](auto) { ++compiled; }});
  Buffer<int32_t> values(gpu, 1);
  for (int i = 0; i < 3; ++i) gpu.run(make_add(), Groups(1), 1, values);
  CHECK(compiled == 1);

  // Each of these may be given the memory of the one before.
  for (int factor = 2; factor < 5; ++factor) {
    gpu.run(Kernel({}, [&](Span<int32_t> v) { v[0] *= factor; }), Groups(1), values);
  }
  CHECK(compiled == 4);
  CHECK(values.download()[0] == 3 * 2 * 3 * 4);
}
