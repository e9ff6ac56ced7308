// Levels, layers and cubes on the host's side, and from GLSL.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <numeric>
#include <random>

#include "kernels.hpp"
#include "spvdsl/runtime/stream.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

using Ints = std::vector<int32_t>;
using Srgba = vec<srgb8, 4>;

Ints counting(size_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

/// Shrinks one axis of `size` texels that lie `stride` numbers apart, by the lengths in which old and new ones overlap.
std::vector<double> shrink(const std::vector<double>& numbers, size_t stride, size_t size) {
  const size_t halved = std::max<size_t>(size / 2, 1);
  const double width = static_cast<double>(size) / static_cast<double>(halved);
  std::vector<double> result(numbers.size() / size * halved);
  for (size_t i = 0; i < result.size(); ++i) {
    const double start = static_cast<double>(i / stride % halved) * width;  // NOLINT(bugprone-integer-division)
    for (size_t x = 0; x < size; ++x) {
      const auto left = static_cast<double>(x);
      const double overlap = std::max(std::min(left + 1, start + width) - std::max(left, start), 0.0);
      result[i] += numbers[(i / stride / halved * size + x) * stride + i % stride] * overlap / width;
    }
  }
  return result;
}

template <class Channel>
double number_in(Channel channel) {
  if constexpr (requires { channel.bits + 0; }) {
    return channel.bits;
  } else {
    return static_cast<double>(channel);
  }
}

/// Compares each level with what the host makes of the level before it.
template <class Channel, uint32_t Channels, uint32_t Rank>
void check_levels(const std::array<uint32_t, Rank>& sizes, uint32_t layers, double tolerance) {
  using Texel = std::conditional_t<Channels == 1, Channel, vec<Channel, Channels>>;
  CAPTURE(Channels, Rank, sizeof(Channel), sizes[0]);
  std::mt19937 random(Channels + Rank);
  std::vector<Channel> channels(std::accumulate(sizes.begin(), sizes.end(), layers * Channels, std::multiplies()));
  for (Channel& each : channels) {
    if constexpr (std::is_integral_v<Channel>) {
      each = static_cast<Channel>(random());
    } else if constexpr (requires { each.bits + 0; }) {
      each.bits = static_cast<decltype(each.bits)>(random());
    } else {
      each = Channel(static_cast<float>(random() % 2000) / 1000 - 1);
    }
  }
  const std::span texels(reinterpret_cast<const Texel*>(channels.data()), channels.size() / Channels);
  const Image<Texel, Rank> image(test::device(), sizes, texels, {.levels = all_levels, .layers = layers});
  const auto numbers_of = [&](uint32_t level) {
    std::vector<double> numbers;
    for (const Texel& texel : image.level(level).download()) {
      for (const Channel each : std::bit_cast<std::array<Channel, Channels>>(texel)) numbers.push_back(number_in(each));
    }
    return numbers;
  };
  const auto on_colours = [](std::vector<double>& numbers, double (*curve)(double)) {
    for (size_t i = 0; std::is_same_v<Channel, srgb8> && i < numbers.size(); ++i) {
      if (i % 4 != 3) numbers[i] = 255 * curve(numbers[i] / 255);
    }
  };
  CHECK(image.level(image.level_count() - 1).texel_count() == layers);
  for (uint32_t level = 1; level < image.level_count(); ++level) {
    std::vector<double> expected = numbers_of(level - 1);
    on_colours(expected, [](double x) { return x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4); });
    size_t stride = Channels;
    for (uint32_t axis = 0; axis < Rank; ++axis) {
      expected = shrink(expected, stride, image.level(level - 1).size(axis));
      stride *= image.level(level).size(axis);
    }
    on_colours(expected, [](double x) { return x <= 0.0031308 ? x * 12.92 : 1.055 * std::pow(x, 1 / 2.4) - 0.055; });
    const std::vector<double> got = numbers_of(level);
    REQUIRE(got.size() == expected.size());
    double worst = 0;
    for (size_t i = 0; i < got.size(); ++i) worst = std::max(std::abs(got[i] - expected[i]), worst);
    CHECK(worst <= tolerance);
  }
}

}  // namespace

TEST_CASE("each level and layer has texels of its own") {
  const Device& gpu = test::device();
  Image<int32_t> image(gpu, {5, 2}, {.levels = all_levels, .layers = 2});
  CHECK(image.level_count() == 3);
  CHECK(image.download() == Ints(26));
  image.upload(counting(26));
  CHECK(image.level(1).size(0) == 2);
  CHECK(image.level(1).download() == Ints{20, 21, 22, 23});
  CHECK(image.levels(1, 2).layer(1).download() == Ints{22, 23, 25});
  image.layer(0).level(1).upload(Ints{-1, -2});
  image.level(2).layer(1).fill(-3);
  CHECK(image.levels(1, 2).download() == Ints{-1, -2, 22, 23, 24, -3});

  CHECK_THROWS_WITH(image.upload(counting(20)), ContainsSubstring("26 texels in 3 levels and 2 layers was given 20"));
  CHECK_THROWS_WITH(image.level(1).level(1), ContainsSubstring("level 1 of an Image that has 1"));
  CHECK_THROWS_WITH(image.layers(1, UINT32_MAX), ContainsSubstring("layers from 1"));
  CHECK_THROWS_WITH(Image<float>(gpu, {5, 2}, {.levels = 4}), ContainsSubstring("1 to 3"));
  CHECK_THROWS_WITH(Image<float>(gpu, {1, 1}, {.layers = 1 << 20}), ContainsSubstring("maxImageArrayLayers"));
  CHECK_THROWS_WITH(Image<float>(gpu, {4, 2}, {.cube = true}), ContainsSubstring("squares"));
  CHECK_THROWS_WITH(Image<float>(gpu, {2, 2}, {.cube = true, .layers = 7}), ContainsSubstring("6 layers"));
  CHECK_THROWS_WITH((Image<float, 3>(gpu, {2, 2, 2}, {.layers = 2})), ContainsSubstring("cannot have layers"));
}

TEST_CASE("a level's texel is the mean of the area that it covers") {
  check_levels<float, 4, 2>({13, 6}, 2, 1e-6);
  check_levels<half, 1, 3>({5, 2, 7}, 1, 1e-3);
  check_levels<unorm8, 1, 1>({23}, 3, 0.501);
  check_levels<srgb8, 4, 2>({7, 10}, 1, 0.7);
  check_levels<int16_t, 4, 2>({3, 9}, 1, 0.52);
  check_levels<uint32_t, 2, 2>({8, 4}, 1, 0.5);

  const Image<uint32_t> flat(test::device(), {7, 3}, std::vector(21, UINT32_MAX - 1), {.levels = 2});
  CHECK(flat.level(1).download() == std::vector(3, UINT32_MAX - 1));
}

TEST_CASE("views of one image are parted by barriers only where they overlap") {
  const Device& gpu = test::device();
  const Module add = test::shader(R"(
    layout(binding = 0) uniform isampler2DArray from;
    layout(binding = 1, r32i) writeonly uniform iimage2D to;
    void main() {
      int last = textureQueryLevels(from) - 1;
      imageStore(to, ivec2(gl_GlobalInvocationID), texelFetch(from, ivec3(0, 0, textureSize(from, 0).z - 1), last) + 1);
    })");
  Image<int32_t> image(gpu, {2, 2}, {.levels = 2, .layers = 3});
  Stream stream(gpu);
  const auto run = [&](const Image<int32_t>& from, Image<int32_t> to) {
    return stream.run(add, Groups(2, 2), {{"from", from}, {"to", to}}).barriers();
  };
  const auto at = [&](uint32_t level, uint32_t layer) { return image.level(level).layer(layer); };
  stream.upload(at(0, 2), Ints(4, 7)).upload(at(1, 2), Ints{40});
  CHECK(run(at(0, 0), at(0, 1)) == 0);
  CHECK(run(image.layer(2), at(1, 1)) == 1);
  CHECK(run(at(0, 2), at(1, 0)) == 1);
  CHECK(run(image.layers(0, 2), at(1, 2)) == 2);
  CHECK(run(at(1, 0), at(0, 0)) == 3);
  Buffer<int32_t> copied(gpu, 3);
  stream.copy(image.level(1), copied).make_levels(image.layer(1)).fill(at(1, 0), 6).submit();
  CHECK(copied.download() == Ints{8, 41, 42});
  CHECK(image.download() == Ints{9, 9, 9, 9, 1, 1, 1, 1, 7, 7, 7, 7, 6, 1, 42});

  stream.clear();
  CHECK_THROWS_WITH(run(image, image.layer(0)), ContainsSubstring("'to' has 2 levels"));
  CHECK_THROWS_WITH(run(image, image.level(0)), ContainsSubstring("'to' has 3 layers"));
}

TEST_CASE("a stream's fills and levels take turns at one temporary buffer") {
  const Device& gpu = test::device();
  constexpr uint32_t layers = 20, layer_bytes = 256 * 256 * sizeof(int32_t);
  Image<int32_t> image(gpu, {256, 256}, {.levels = 2, .layers = layers});
  const uint64_t allocated = gpu.memory().allocated;
  Stream stream(gpu);
  for (uint32_t i = 0; i < layers; ++i)
    stream.fill(image.layer(i).level(0), static_cast<int32_t>(i)).make_levels(image.layer(i));
  CHECK(gpu.memory().allocated < allocated + 2 * layer_bytes);
  stream.submit();
  for (uint32_t i = 0; i < layers; ++i)
    CHECK(std::ranges::count(image.layer(i).level(1).download(), static_cast<int32_t>(i)) == 128 * 128);
}

TEST_CASE("GLSL writes a cube's faces and samples it, and takes sRGB only where it is converted") {
  const Device& gpu = test::device();
  const Module paint = test::shader(R"(
    layout(binding = 0, rgba8) writeonly uniform imageCube faces;
    void main() { imageStore(faces, ivec3(gl_GlobalInvocationID), vec4(gl_GlobalInvocationID.z * 51 / 255.0)); })");
  const Module look = test::shader(R"(
    layout(binding = 0) uniform samplerCube sky;
    layout(binding = 1) buffer Out { vec4 seen; };
    void main() { seen = textureLod(sky, vec3(0, -1, 0), 1); })");
  Image<Srgba> cubes(gpu, {2, 2}, {.levels = 2, .cube = true, .layers = 12});
  Buffer<float> seen(gpu, 4);
  Image<Srgba> second = cubes.layers(6, 6);
  Stream stream(gpu);
  stream.run(paint, Groups(2, 2, 6), {{"faces", second.level(0).as_unorm()}}).make_levels(second);
  stream.run(look, Groups(1), {{"sky", second}, {"seen", seen}}).submit();
  CHECK(std::abs(seen.download()[0] - 0.3185) < 0.002);  // the code 0.6
  CHECK(std::abs(seen.download()[3] - 0.6) < 0.001);

  const auto look_at = [&](const auto& sky) { gpu.run(look, Groups(1), {{"sky", sky}, {"seen", seen}}); };
  CHECK_THROWS_WITH(gpu.run(paint, Groups(1), {{"faces", second.level(0)}}), ContainsSubstring("as_unorm()"));
  CHECK_THROWS_WITH(look_at(cubes), ContainsSubstring("12 layers"));
  CHECK_THROWS_WITH(look_at(Image<float>(gpu, {1, 1}, {.layers = 6})), ContainsSubstring("not made as a cube"));
}
