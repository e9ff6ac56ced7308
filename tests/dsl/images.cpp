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
