// Arrays of resources, and texel buffers, in launches by name.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kernels.hpp"
#include "spvdsl/runtime/stream.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("GLSL takes arrays of buffers, images and samplers") {
  const Device& gpu = test::device();
  const Module shader = test::shader(R"(
    #extension GL_EXT_nonuniform_qualifier : require
    layout(local_size_x = 2) in;
    layout(constant_id = 0) const int count = 1;
    layout(binding = 0) uniform texture2D pictures[count];
    layout(binding = 1) uniform sampler how[2];
    layout(binding = 2) uniform Scale { float by; } scales[2];
    layout(binding = 3) buffer Out { float v[]; } results[];
    void main() {
      uint i = gl_LocalInvocationID.x;
      float seen = textureLod(nonuniformEXT(sampler2D(pictures[nonuniformEXT(i)], how[1])), vec2(1.25, 0), 0).x;
      results[nonuniformEXT(i)].v[results[nonuniformEXT(i)].v.length() - 1] = seen * scales[nonuniformEXT(i)].by;
    })");
  std::vector<Image<float>> pictures;
  for (const float first : {1.0F, 3.0F}) pictures.emplace_back(gpu, std::array{2U, 1U}, std::vector{first, 9.0F});
  const std::array how{Sampler{}, Sampler{.edge = Sampler::Edge::repeat}};
  const std::array scales{Buffer(gpu, std::vector{10.0F}), Buffer(gpu, std::vector{100.0F})};
  Buffer<float> memory(gpu, 5);
  std::array results{memory.slice(0, 3), memory.slice(3, 2)};
  const auto run = [&](int count, auto&& into) {
    gpu.run(shader, {.specialize = {{0, count}}}, Groups(1),
            {{"pictures", pictures}, {"how", how}, {"scales", scales}, {"results", into}});
  };
  run(2, results);
  CHECK(memory.download() == std::vector<float>{0, 0, 10, 0, 300});

  CHECK_THROWS_WITH(run(3, results), ContainsSubstring("'pictures' has 2 resources, and the kernel declares 3"));
  CHECK_THROWS_WITH(run(2, memory), ContainsSubstring("'results' takes a range"));
  CHECK_THROWS_WITH(run(2, std::span(results).first(1)),
                    ContainsSubstring("index 1 is out of range for a length of 1"));
  CHECK_THROWS_WITH(run(2, std::as_const(results)), ContainsSubstring("'results'[0] is const"));
  CHECK_THROWS_WITH(run(2, pictures), ContainsSubstring("takes a Buffer"));
  pictures[1] = Image<float>(gpu, {1, 1}, {.layers = 2});
  CHECK_THROWS_WITH(run(2, results), ContainsSubstring("'pictures'[1] has 2 layers"));
}

TEST_CASE("invocations that diverge measure their own resources of long arrays", "[slow]") {
  const Device& gpu = test::device();
  const Module shader = test::shader(R"(
    #extension GL_EXT_nonuniform_qualifier : require
    layout(local_size_x = 20) in;
    layout(binding = 0) readonly buffer List { uint v[]; } lists[];
    layout(binding = 1) uniform sampler2D maps[];
    layout(binding = 2) buffer Out { int sizes[]; };
    void main() {
      uint t = gl_LocalInvocationID.x, i = 299 - 13 * t;
      if (t % 4 != 0) sizes[t] = 10 * lists[nonuniformEXT(i)].v.length() + textureSize(maps[nonuniformEXT(i)], 0).x;
    })");
  std::vector<Buffer<uint32_t>> lists;
  std::vector<Image<float>> maps;
  for (uint32_t i = 0; i < 300; ++i) {
    lists.emplace_back(gpu, i + 1);
    maps.emplace_back(gpu, std::array{1 + (i % 9), 1U});
  }
  Buffer<int32_t> sizes(gpu, 20);
  gpu.run(shader, Groups(1), {{"lists", lists}, {"maps", maps}, {"sizes", sizes}});
  const std::vector<int32_t> found = sizes.download();
  for (int t = 0; t < 20; ++t) {
    const int i = 299 - (13 * t);
    CHECK(found[t] == (t % 4 == 0 ? 0 : (10 * (i + 1)) + 1 + (i % 9)));
  }
}

TEST_CASE("GLSL takes a Buffer as texels, and its indices are checked") {
  const Device& gpu = test::device();
  const Module shader = test::shader(R"(
    layout(push_constant) uniform Push { int from_at, to_at, count_at; };
    layout(binding = 0) uniform samplerBuffer from;
    layout(binding = 1, r32f) uniform imageBuffer to;
    layout(binding = 2, r32ui) uniform uimageBuffer counts;
    void main() {
      imageStore(to, to_at, texelFetch(from, from_at).yyyy + 1);
      imageAtomicAdd(counts, count_at, textureSize(from));
    })");
  const Buffer from(gpu, std::vector<vec<half, 2>>{{half(1), half(2)}, {half(3), half(4)}});
  Buffer<float> to(gpu, 3);
  Buffer<uint32_t> counts(gpu, 2);
  const auto run = [&](ivec3 at, auto&& into) {
    gpu.run(shader, Groups(1),
            {{"from_at", at.x},
             {"to_at", at.y},
             {"count_at", at.z},
             {"from", from},
             {"to", into},
             {"counts", counts.slice(0, 1)}});
  };
  run({1, 0, 0}, to.slice(1, 1));
  CHECK(to.download() == std::vector<float>{0, 5, 0});
  CHECK_THROWS_WITH(run({2, 0, 0}, to), ContainsSubstring("index 2 is out of range for a length of 2"));
  CHECK_THROWS_WITH(run({0, 2, 0}, to.slice(0, 2)), ContainsSubstring("index 2 is out of range for a length of 2"));
  CHECK(to.download() == std::vector<float>{1, 5, 0});
  CHECK_THROWS_WITH(run({0, 0, 1}, to), ContainsSubstring("index 1 is out of range for a length of 1"));
  CHECK(counts.download() == std::vector<uint32_t>{6, 0});

  CHECK_THROWS_WITH(run({}, counts), ContainsSubstring("another texel format"));
  CHECK_THROWS_WITH(run({}, to.as<std::byte>()), ContainsSubstring("another texel format"));
  CHECK_THROWS_WITH(run({}, Image<float, 1>(gpu, {1})), ContainsSubstring("takes a Buffer"));
}
