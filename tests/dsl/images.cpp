#include "dsl/helpers.hpp"
#include "spvdsl/glsl.hpp"
#include "spvdsl/runtime.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

using Rgba = vec<unorm8, 4>;

template <class T>
void check_doubling(const std::vector<T>& before, const std::vector<T>& after) {
  const Kernel twice({.workgroup = {4}},
                     [](ImageSpan<T, 1> image) { image.write(global_id().x, image.read(global_id().x) * 2); });
  Image<T, 1> image(device(), {static_cast<uint32_t>(before.size())}, before);
  device().run(twice, Groups(1), image);
  CHECK(image.download() == after);
}

}  // namespace

TEST_CASE("an image's texel type gives its format") {
  check_doubling<float>({1.5, -2}, {3, -4});
  check_doubling<vec<half, 2>>({{half(0.25), half(-3)}}, {{half(0.5), half(-6)}});
  check_doubling<Rgba>({{{1}, {100}, {200}, {0}}}, {{{2}, {200}, {255}, {0}}});
  check_doubling<unorm16>({{1000}}, {{2000}});
  check_doubling<int8_t>({-50, 3, 4}, {-100, 6, 8});
  check_doubling<uvec4>({{1, 2, 3, 1U << 30}}, {{2, 4, 6, 1U << 31}});
}

TEST_CASE("outside an image, a read gives zero and a write is dropped") {
  const Kernel kernel({.workgroup = {4, 4}}, [](ImageSpan<const int> in, ImageSpan<int, 3> out) {
    const IVec2 p(global_id()["xy"]);
    out.write({p.x, p.y, out.size().z - 1}, in.read(p - 1) + in.read({p.x + 1, 0}) * 10 + Int(in.size().x) * 100);
  });
  const Image<int> in(device(), {3, 2}, Ints{1, 2, 3, 4, 5, 6});
  Image<int, 3> out(device(), {3, 2, 2});
  device().run(kernel, Groups(1), in, out);
  CHECK(out.download() == Ints{0, 0, 0, 0, 0, 0, 320, 330, 300, 320, 331, 302});
}

TEST_CASE("a texture is sampled as the launch says, fetched and gathered") {
  const Kernel kernel({}, [](Texture<float> texture, Span<float> out) {
    out[0] = texture.sample({0.45, 0.25});
    out[1] = texture.sample({1.25, 0.75});
    out[2] = texture.read({1, 1}) + texture.read({2, 0}) + Float(texture.size().y);
    out[3] = dot(texture.gather({0.5, 0.5}), Vec4(1, 0, 0, 0.5));
  });
  const Image<float> image(device(), {2, 2}, Floats{10, 20, 30, 40});
  Buffer<float> out(device(), 4);
  device().run(kernel, Groups(1), image, out);
  CHECK(out.download() == Floats{10, 40, 42, 35});
  device().run(kernel, Groups(1), image.with({Sampler::Filter::linear, Sampler::Edge::repeat}), out);
  check_near(out.download(), Floats{14, 30, 42, 35}, 0.01);
}

TEST_CASE("a signature is checked against a shader's images") {
  const Module shader = glsl::compile(R"(#version 450
    layout(binding = 0) uniform usampler2D from;
    layout(binding = 1, rgba8) uniform image2D to;
    void main() { imageStore(to, ivec2(0), vec4(texelFetch(from, ivec2(0), 0).x) / 255); })");
  Image<Rgba> to(device(), {1, 1});
  device().run(Kernel<void(Texture<uint8_t>, ImageSpan<Rgba>)>(shader), Groups(1),
               Image<uint8_t>(device(), {1, 1}, std::vector<uint8_t>{9}), to);
  CHECK(to.download()[0].y.bits == 9);
  CHECK_THROWS_WITH(Kernel<void(Texture<float>, ImageSpan<Rgba>)>(shader), ContainsSubstring("the host has float"));
  CHECK_THROWS_WITH(Kernel<void(Texture<uint8_t, 3>, ImageSpan<Rgba>)>(shader), ContainsSubstring("usampler2D"));
  CHECK_THROWS_WITH(Kernel<void(ImageSpan<uint8_t>, ImageSpan<Rgba>)>(shader),
                    ContainsSubstring("not a storage image"));
  CHECK_THROWS_WITH(Kernel<void(Texture<uint8_t>, ImageSpan<vec4>)>(shader),
                    ContainsSubstring("Rgba32f and the shader's Rgba8"));
  CHECK_THROWS_WITH(Kernel<void(Texture<uint8_t>, ImageSpan<const Rgba>)>(shader), ContainsSubstring("not readonly"));
}

TEST_CASE("a texture is measured, fetched and sampled at a level") {
  const Kernel kernel({}, [](LayeredTexture<float> texture, Span<float> out, UInt one) {
    out[0] = Float(texture.levels() * 10 + texture.layers());
    out[1] = Float(texture.size(one).x * 100 + texture.size(one + 1).y * 10 + texture.size(one + 40).x);
    out[2] = texture.read({1, 0, 1}, one);
    out[3] = texture.read({2, 0, 0}, one) + texture.read({0, 0, 2}, one) + texture.read({0, 0, 0}, one + 2) +
             texture.read({0, 0, 0}, -Int(one));
    out[4] = texture.sample({0.25, 0.5, 1}, 1.25);
    out[5] = texture.sample({0.5, 0.5, 0}, 9);
  });
  Image<float> image(device(), {5, 2}, {.levels = 3, .layers = 2});
  image.levels(1, 2).upload(Floats{1, 2, 3, 4, 5, 7});
  Buffer<float> out(device(), 6);
  device().run(kernel, Groups(1), image, out, 1);
  CHECK(out.download() == Floats{32, 210, 4, 0, 3, 5});
  device().run(kernel, Groups(1), image.with({.filter = Sampler::Filter::linear}), out, 1);
  check_near(out.download(), Floats{32, 210, 4, 0, 4, 5}, 0.01);
}

TEST_CASE("cubes are written as layers, and sampled by direction") {
  const Kernel number(
      {}, [](LayeredImageSpan<float> faces) { faces.write(group_id(), Float(group_id().z + faces.layers())); });
  const Kernel look({}, [](CubeTexture<float> one, LayeredCubeTexture<float> all, Span<float> out) {
    out[0] = one.sample({-2, 0.1, 0});
    out[1] = all.sample({0, 0, 1, 1});
    out[2] = Float(all.layers() * 10 + one.size().y);
  });
  Image<float> cubes(device(), {2, 2}, {.cube = true, .layers = 12});
  Buffer<float> out(device(), 3);
  Stream(device()).run(number, Groups(3, 3, 13), cubes).run(look, Groups(1), cubes.layers(6, 6), cubes, out).submit();
  CHECK(out.download() == Floats{19, 22, 22});
  CHECK_THROWS_WITH(device().run(look, Groups(1), cubes.layers(0, 6), cubes.layers(0, 8), out),
                    ContainsSubstring("argument 2 has 8 layers"));
}

TEST_CASE("a kernel reads and writes sRGB as linear light") {
  using Srgba = vec<srgb8, 4>;
  const Kernel kernel({.workgroup = {64}}, [](Texture<Srgba, 1> texture, ImageSpan<const Srgba, 1> image,
                                              ImageSpan<Srgba, 1> copy, Span<vec4> light) {
    const UInt i = global_id().x;
    light[i] = texture.read(i);
    light[i + 256] = image.read(i);
    copy.write(i, select(i == 0, Vec4(-1), image.read(i)));
  });
  std::vector<Srgba> codes;
  Floats expected;
  for (int i = 0; i < 512; ++i) {
    const srgb8 code{static_cast<uint8_t>(i)};
    if (i < 256) codes.push_back({code, code, code, code});
    const float x = static_cast<float>(code.bits) / 255;
    const float linear = x <= 0.04045F ? x / 12.92F : std::pow((x + 0.055F) / 1.055F, 2.4F);
    expected.insert(expected.end(), {linear, linear, linear, x});
  }
  const Image<Srgba, 1> image(device(), {256}, codes);
  Image<Srgba, 1> copy(device(), {256});
  Buffer<vec4> light(device(), 512);
  device().run(kernel, Groups(4), image, image, copy, light);
  check_near(light.as<float>().download(), expected, 0.002);
  CHECK(copy.download() == codes);

  const Module shader = glsl::compile("#version 450\nlayout(binding = 0, rgba8) uniform image2D to; void main() {}");
  CHECK_THROWS_WITH(Kernel<void(ImageSpan<Srgba>)>(shader), ContainsSubstring("does not convert sRGB"));
}

TEST_CASE("a kernel sees red first in a BGRA image") {
  using Coded = bgra<srgb8>;
  using Plain = bgra<unorm8>;
  const Kernel convert({}, [](Texture<Coded, 1> from, ImageSpan<Plain, 1> light, ImageSpan<Coded, 1> red) {
    light.write(0, from.read(0, 1));
    red.write(0, from.read(1) * Vec4(1, 0, 0, 1));
  });
  // 188 is the code of half the light.
  const std::vector<Coded> texels{{{0}, {0}, {255}, {255}}, {{255}, {0}, {255}, {51}}};
  const Image<Coded, 1> image(device(), {2}, texels, {.levels = 2});
  CHECK(image.level(1).as_unorm().download() == std::vector<Plain>{{{188}, {0}, {255}, {153}}});
  Image<Plain, 1> light(device(), {1});
  Image<Coded, 1> red(device(), {1});
  device().run(convert, Groups(1), image, light, red);
  CHECK(light.download() == std::vector<Plain>{{{128}, {0}, {255}, {153}}});
  CHECK(red.download() == std::vector<Coded>{{{0}, {0}, {255}, {51}}});

  const Module shader = glsl::compile("#version 450\nlayout(binding = 0, rgba8) uniform image1D to; void main() {}");
  CHECK_THROWS_WITH((Kernel<void(ImageSpan<Plain, 1>)>(shader)), ContainsSubstring("BGRA"));
  CHECK_THROWS_WITH(device().run(shader, Groups(1), {{"to", light}}), ContainsSubstring("BGRA"));
}

TEST_CASE("a store without a format is made, or refused by the name of what the device lacks") {
  using Plain = bgra<unorm8>;
  const Kernel paint({}, [](TexelSpan<Plain> to) { to.write(0, Vec4(1, 0.2, 0, 0.4)); });
  Buffer<Plain> texels(device(), 1);
  // SwiftShader stores to BGRA images but not to such buffers. The validation layer would object if that were missed.
  try {
    device().run(paint, Groups(1), texels);
    CHECK(texels.download()[0] == Plain{{0}, {51}, {255}, {102}});
  } catch (const Error& error) {
    CHECK_THAT(error.what(), ContainsSubstring("STORAGE_WRITE_WITHOUT_FORMAT_BIT"));
  }
}

TEST_CASE("gather refuses a fifth channel") {
  const auto gather = [](Texture<vec4> from, Span<vec4> to) { to[0] = from.gather(Vec2(0), 4); };
  CHECK_THROWS_WITH(Kernel({}, gather), ContainsSubstring("channel from 0 to 3"));
}

TEST_CASE("atomics on texels count every invocation, and do nothing outside") {
  const Kernel kernel({.workgroup = {16}}, [](ImageSpan<int, 1> image, Span<int> sums) {
    const Int i = Int(global_id().x);
    atomic_add(sums[0], image.atomic_add(0, 1));
    image.atomic_min(1, -i);
    image.atomic_max(2, i);
    image.atomic_and(3, ~(1 << i % 4));
    image.atomic_or(4, 1 << i % 8);
    image.atomic_xor(5, i + 1);
    atomic_add(sums[1], image.atomic_exchange(6, 1));
    atomic_add(sums[2], image.atomic_comp_swap(7, 0, 5));
    atomic_add(sums[3], image.atomic_add(8 + i, 1) + image.atomic_add(-1 - i, 1));
  });
  Image<int, 1> image(device(), {8}, Ints{0, 0, 0, 255, 0, 0, 0, 0});
  Buffer<int> sums(device(), 4);
  device().run(kernel, Groups(4), image, sums);
  CHECK(image.download() == Ints{64, -63, 63, 240, 255, 64, 1, 5});
  CHECK(sums.download() == Ints{64 * 63 / 2, 63, 63 * 5, 0});

  const Kernel add({.workgroup = {16}}, [](ImageSpan<float> total) { total.atomic_add({0, 0}, 0.5); });
  Image<float> total(device(), {1, 1});
  CHECK_THROWS_WITH(device().run(add, {.masked = {Feature::image_float32_atomic_add}}, Groups(1), total),
                    ContainsSubstring("image_float32_atomic_add"));
  if (!device().target().features.has(Feature::image_float32_atomic_add)) return;
  device().run(add, Groups(2), total);
  CHECK(total.download() == Floats{16});
}

TEST_CASE("a texel buffer converts its elements, and is checked as a buffer is") {
  const Kernel kernel({.workgroup = {4}},
                      [](TexelSpan<const Rgba> from, TexelSpan<half> to, TexelSpan<uint32_t> count) {
                        const UInt i = global_id().x;
                        to.write(i, select(i < from.size(), from.read(i).y * 10, -1));
                        count.atomic_add(0, 1);
                      });
  const Buffer from(device(), std::vector<Rgba>{{{0}, {0}, {0}, {0}}, {{0}, {51}, {0}, {0}}, {{0}, {255}, {0}, {0}}});
  Buffer<half> to(device(), 4);
  Buffer<uint32_t> count(device(), 1);
  device().run(kernel, Groups(1), from.slice(1, 2), to, count);
  const std::vector<half> halves = to.download();
  check_near(Floats(halves.begin(), halves.end()), Floats{2, 10, -1, -1}, 0.01);
  CHECK(count.download() == Words{4});
  CHECK_THROWS_WITH(device().run(kernel, Groups(1), from, to.slice(0, 3), count),
                    ContainsSubstring("index 3 is out of range for a length of 3"));
}
