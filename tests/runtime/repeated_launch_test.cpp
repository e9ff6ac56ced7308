// A launch like an earlier one takes a short way. It must still notice all that differs.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>

#include "kernels.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("repeated launches follow their values, grids, options and buffers") {
  const Device& gpu = test::device();
  const Module add = test::shader(R"(
    layout(local_size_x = 4) in;
    layout(constant_id = 0) const uint scale = 1;
    layout(push_constant) uniform Push { uint a; };
    layout(binding = 0) readonly buffer X { uint x[]; };
    layout(binding = 1) buffer Y { uint y[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      if (i < y.length()) y[i] += scale * x[i] + a;
    })");
  const Kernel<void(UInt, Span<const uint32_t>, Span<uint32_t>)> typed(add);
  constexpr size_t parts = 16, stride = 64;
  std::vector<uint32_t> expected(parts * stride, 1);
  Buffer memory(gpu, expected);
  std::mt19937 random(1);
  Stream stream(gpu);
  for (int round = 0; round < 3; ++round) {
    stream.clear();
    for (int step = 0; step < 200; ++step) {
      // With few parts, launches repeat. With many, long runs need no barrier.
      const size_t choices = round == 2 ? parts : 2, from = random() % choices;
      const size_t to = (from + 1 + random() % (choices - 1)) % choices, size = random() % 2 == 0 ? 6 : 12;
      const uint32_t a = random() % 1000, count = random() % 6, scale = random() % 2 == 0 ? 1 : 3;
      const bool counts_threads = random() % 2 == 0;
      const Grid grid = counts_threads ? Grid(Threads(count)) : Grid(Groups(count));
      Buffer<uint32_t> x = memory.slice(from * stride, 12), y = memory.slice(to * stride, size);
      if (scale != 1) {
        stream.run(typed, {.specialize = {{0, scale}}, .name = std::to_string(step)}, grid, a, x, y);
      } else if (random() % 2 == 0) {
        stream.run(typed, grid, int64_t{a}, x, y);
      } else {
        stream.run(add, grid, {{"y", y}, {"x", x}, {"a", a}});
      }
      const size_t threads = 4 * (counts_threads ? (count + 3) / 4 : count);
      for (size_t i = 0; i < std::min(size, threads); ++i)
        expected[to * stride + i] += scale * expected[from * stride + i] + a;
    }
    stream.submit();
    REQUIRE(memory.download() == expected);
  }
}

TEST_CASE("a launch faults just when its value or grid is out of range, whatever was proved of those before") {
  const Device& gpu = test::device();
  // The safe values are not one range.
  const Kernel mark({}, [](UInt first, Span<int32_t> out) { out[(first + global_id().x) % 64] = 1; });
  Buffer<int32_t> memory(gpu, 64), out = memory.slice(0, 50);
  std::mt19937 random(2);
  uint32_t first = 0, groups = 1, step = 1;
  Stream stream(gpu);
  for (int turn = 0; turn < 400; ++turn) {
    if (turn > 140 && random() % 20 == 0) step = 0 - step;
    if (turn > 140 && random() % 4 == 0) groups = 1 + random() % 8;
    first += step;
    CAPTURE(first, groups);
    stream.clear().run(mark, Groups(groups), first, out);
    if (first % 64 + groups > 50) {
      REQUIRE_THROWS_AS(stream.submit().wait(), KernelFault);
    } else {
      REQUIRE_NOTHROW(stream.submit().wait());
    }
  }
  CHECK(memory.slice(50, 14).download() == std::vector(14, 0));
}

TEST_CASE("each repeated launch reports its own fault") {
  const Device& gpu = test::device();
  const Kernel gather({}, [](UInt i, Span<const uint32_t> indices, Span<uint32_t> out) { out[indices[i]] += 1; });
  const Buffer indices(gpu, std::vector<uint32_t>{0, 5});
  Buffer<uint32_t> out(gpu, 1);
  Stream stream(gpu);
  // These are enough to fill several blocks of slots.
  for (const int bad : {599, 3}) {
    stream.clear();
    for (int i = 0; i < 600; ++i)
      stream.run(gather, {.name = "step " + std::to_string(i)}, Groups(1), i == bad ? 1 : 0, indices, out);
    CHECK_THROWS_WITH(stream.submit().wait(), ContainsSubstring("step " + std::to_string(bad) + ":"));
  }
  CHECK(out.download()[0] == 2 * 599);
}

TEST_CASE("a repeated launch keeps its buffers alive for its own stream alone, and knows a new kernel") {
  const Device gpu = test::make_device({});
  Buffer<int32_t> out(gpu, 1);
  const uint64_t allocated = gpu.memory().allocated;
  Stream stream(gpu);
  for (int factor = 1; factor <= 3; ++factor) {
    {
      const Kernel add({}, [&](Span<const int32_t> x, Span<int32_t> y) { y[0] += factor * x[0]; });
      const Buffer x(gpu, std::vector{10});
      for (int turn = 0; turn < 2; ++turn) stream.clear().run(add, Groups(1), x, out).run(add, Groups(1), out, out);
    }
    out.fill(0);
    stream.submit().wait();
    CHECK(out.download()[0] == 10 * factor * (1 + factor));
    stream.clear();
    CHECK(gpu.memory().allocated == allocated);
  }
}

TEST_CASE("repeated launches tell an image's levels, layers and samplers apart") {
  const Device& gpu = test::device();
  const Module sample = test::shader(R"(
    layout(binding = 0) uniform sampler2D picture;
    layout(binding = 1) buffer Out { float result; };
    void main() { result = textureLod(picture, vec2(1.25, 0.5), 0).x; })");
  Image<float, 2> image(gpu, {2, 1}, {.levels = 2, .layers = 2});
  image.layer(0).level(0).upload(std::vector{1.0F, 2.0F});
  image.layer(1).level(0).upload(std::vector{3.0F, 4.0F});
  image.layer(1).level(1).upload(std::vector{5.0F});
  const std::pair<Image<float, 2>, float> cases[] = {{image.layer(0), 2},
                                                     {image.layer(1), 4},
                                                     {image.layer(1).with({.edge = Sampler::Edge::repeat}), 3},
                                                     {image.layer(1).level(1), 5}};
  Buffer<float> out(gpu, 1);
  for (int round = 0; round < 2; ++round) {
    for (const auto& [view, expected] : cases) {
      gpu.run(sample, Groups(1), {{"picture", view}, {"result", out}});
      CHECK(out.download()[0] == expected);
    }
  }
}
