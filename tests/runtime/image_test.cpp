// The host's side of images.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kernels.hpp"
#include "spvdsl/runtime/stream.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("images hold what is put in them") {
  const Device& gpu = test::device();
  CHECK(Image<vec4, 1>(gpu, {3}).download() == std::vector<vec4>(3));
  const std::vector<uint8_t> bytes = {1, 2, 3, 4, 5, 6};
  Image<uint8_t, 3> box(gpu, {3, 1, 2}, bytes);
  CHECK(box.size(2) == 2);
  CHECK(box.download() == bytes);
  CHECK_THROWS_WITH(box.upload(std::span(bytes).first(5)), ContainsSubstring("6 texels was given 5"));
  CHECK_THROWS_WITH(Image<float>(gpu, {0, 1}), ContainsSubstring("0 texels across"));
  CHECK_THROWS_WITH(Image<float>(gpu, {1, 1 << 30}), ContainsSubstring("maxImageDimension2D"));
  CHECK_THROWS_WITH(box.with({.filter = Sampler::Filter::linear}), ContainsSubstring("cannot filter"));
}

TEST_CASE("a stream takes texels from a buffer, through a storage image and a texture, and back") {
  const Device& gpu = test::device();
  const Module number = test::shader(R"(
    layout(binding = 0, r32i) uniform iimage2D picture;
    void main() {
      ivec2 at = ivec2(gl_GlobalInvocationID);
      imageStore(picture, at, imageLoad(picture, at) + 10 * at.y + at.x);
    })");
  const Module flip = test::shader(R"(
    layout(binding = 0) uniform isampler2D from;
    layout(binding = 1, r32i) writeonly uniform iimage2D to;
    void main() {
      ivec2 at = ivec2(gl_GlobalInvocationID);
      imageStore(to, at.yx, texelFetch(from, at, 0));
    })");
  Buffer texels(gpu, std::vector(6, 100));
  Image<int32_t> wide(gpu, {3, 2}), tall(gpu, {2, 3});
  Stream stream(gpu);
  stream.copy(texels, wide).run(number, Groups(3, 2), {{"picture", wide}});
  stream.run(flip, Groups(3, 2), {{"from", wide}, {"to", tall}}).copy(tall, texels).submit();
  CHECK(stream.barriers() == 3);
  CHECK(texels.download() == std::vector{100, 110, 101, 111, 102, 112});
  CHECK_THROWS_WITH(stream.clear().copy(texels.slice(0, 5), wide), ContainsSubstring("6 texels"));

  const auto run = [&](auto&& image) { gpu.run(number, Groups(1), {{"picture", image}}); };
  CHECK_THROWS_WITH(run(Image<uint32_t>(gpu, {1, 1})), ContainsSubstring("texel format"));
  CHECK_THROWS_WITH(run(Image<int16_t>(gpu, {1, 1})), ContainsSubstring("texel format"));
  CHECK_THROWS_WITH(run(Image<int32_t, 3>(gpu, {1, 1, 1})), ContainsSubstring("rank"));
  CHECK_THROWS_WITH(run(std::as_const(wide)), ContainsSubstring("is const"));
  CHECK_THROWS_WITH(run(texels), ContainsSubstring("takes an Image"));
}

TEST_CASE("a sampler filters and wraps, with its image or apart") {
  const Device& gpu = test::device();
  using enum Sampler::Edge;
  using enum Sampler::Filter;
  const auto [sampler, at, expected] = GENERATE(table<Sampler, float, float>({
      {{nearest, clamp}, 0.4F, 2},
      {{linear, clamp}, 0.5F, 3},
      {{nearest, clamp}, 1.8F, 4},
      {{nearest, repeat}, 1.2F, 2},
      {{nearest, mirror}, 1.8F, 2},
      {{nearest, zero}, 1.2F, 0},
  }));
  static const Module sample = test::shader(R"(
    layout(push_constant) uniform Push { float at; };
    layout(binding = 0) uniform sampler2D both;
    layout(binding = 1) uniform texture2D texels;
    layout(binding = 2) uniform sampler how;
    layout(binding = 3) buffer Out { vec2 result; };
    void main() {
      result = vec2(textureLod(both, vec2(at, 0.5), 0).x, textureLod(sampler2D(texels, how), vec2(at, 0.5), 0).x);
    })");
  const Image<half> image(gpu, {2, 1}, std::vector{half(2), half(4)});
  Buffer<float> result(gpu, 2);
  gpu.run(sample, Groups(1),
          {{"at", at}, {"both", image.with(sampler)}, {"texels", image}, {"how", sampler}, {"result", result}});
  CHECK(result.download() == std::vector(2, expected));
}
