// A launch by name compares the host's types with the kernel's blocks.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kernels.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

struct Body {
  float mass;
  vec3 pos;
};
SPVDSL_STRUCT(Body, mass, pos);

struct PaddedBody {
  float mass;
  float padding[3];
  vec3 pos;
  uint32_t unused;
};
SPVDSL_STRUCT(PaddedBody, mass, padding, pos, unused);

struct Pair {
  float a, b;
};
SPVDSL_STRUCT(Pair, a, b);

struct Scene {
  vec4 light;
  std::array<Body, 2> bodies;
};
SPVDSL_STRUCT(Scene, light, bodies);

struct Push {
  float a;
  uint32_t n;
};
SPVDSL_STRUCT(Push, a, n);

struct Turn {
  mat2 m;
};
SPVDSL_STRUCT(Turn, m);

struct Undescribed {
  float mass, x, y, z;
};

const std::string glsl_types = R"(
  #extension GL_EXT_scalar_block_layout : require
  #extension GL_EXT_buffer_reference : require
  struct Body { float mass; vec3 pos; };
  struct Pair { float a, b; };
  layout(binding = 1) buffer O { float o; };
)";

/// What the kernel reads as `expression`, given `argument` for the block B.
template <class Given>
float read(const std::string& block, const std::string& expression, Given&& argument) {
  Buffer<float> o(test::device(), 1);
  test::device().run(test::shader(glsl_types + block + "; void main() { o = float(" + expression + "); }"), Groups(1),
                     {{"B", argument}, {"o", o}});
  return o.download()[0];
}

template <class T>
Buffer<T> holding(std::vector<T> values) {
  return {test::device(), values};
}

/// Why a buffer of T is refused for a storage block.
template <class T>
std::string refusal(const std::string& members, const std::string& layout = "std430") {
  try {
    read("layout(binding = 0, " + layout + ") buffer B {" + members + '}', "0", Buffer<T>(test::device(), 32));
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace

TEST_CASE("layouts: a buffer whose elements the kernel would misread is refused") {
  CHECK_THAT(refusal<Body>("Body b[];"), ContainsSubstring("is 32 bytes in the kernel, and 16 on the host"));
  CHECK_THAT(refusal<Undescribed>("Body b[];"), ContainsSubstring("is 32 bytes in the kernel, and 16 on the host"));
  CHECK_THAT(refusal<Body>("Body b;"), ContainsSubstring("'pos' is at byte 16 in the kernel, and Body::pos at byte 4"));
  CHECK_THAT(refusal<Body>("float m; vec3 p;"), ContainsSubstring("'p' is at byte 16"));
  CHECK_THAT(refusal<Pair>("float b, a;"), ContainsSubstring("'b' is at byte 0"));
  CHECK_THAT(refusal<Pair>("float b, other;"), ContainsSubstring("'b' is at byte 0"));
  CHECK_THAT(refusal<float>("float v[];", "std140"), ContainsSubstring("stride"));
  CHECK_THAT(refusal<vec2>("vec2 v[4];", "std140"), ContainsSubstring("stride"));
  CHECK_THAT(refusal<Pair>("Pair p[];", "std140"), ContainsSubstring("stride"));
  CHECK_THAT(refusal<Scene>("vec4 light; Body bodies[2];"), ContainsSubstring("stride of 'bodies'"));
  CHECK_THAT(refusal<Push>("float x[];"), ContainsSubstring("at byte 4, 'x' has a float"));
  CHECK_THAT(refusal<Turn>("mat2 m;", "std140"), ContainsSubstring("columns of 'm' are 16 bytes apart"));
  CHECK_THAT(refusal<mat4>("mat4 m[];", "row_major"), ContainsSubstring("row-major"));
  CHECK_THAT(refusal<double>("float scale; float d[];"), ContainsSubstring("a float of 64 bits"));
  CHECK_THAT(refusal<float>("uint n; float d[];"), ContainsSubstring("'n' has a uint"));
  CHECK_THAT(refusal<int32_t>("Pair p[];"), ContainsSubstring("an integer of 32 bits"));
  CHECK_THAT(refusal<vec3>("vec3 first; vec3 rest[];"), ContainsSubstring("inside one of the host's vectors"));
}

TEST_CASE("layouts: the same numbers in the same places arrive, however the host groups them") {
  const std::string bodies = "layout(binding = 0) buffer B { Body b[]; }";
  CHECK(read(bodies, "b[1].pos.y", holding<PaddedBody>({{}, {1, {}, {2, 3, 4}, 0}})) == 3);
  CHECK(read(bodies, "b[0].pos.y", holding<float>({1, 0, 0, 0, 2, 3, 4, 0})) == 3);
  CHECK(read(bodies, "b[0].pos.y", holding<vec4>({{1, 0, 0, 0}, {2, 3, 4, 0}})) == 3);
  CHECK(read(bodies, "b[0].pos.y", holding<Body>({{1, {}}, {2, {3, 4, 0}}}).as<std::byte>()) == 3);
  CHECK(read("layout(binding = 0, scalar) buffer B { vec4 light; Body bodies[2]; }", "bodies[1].pos.x",
             holding<Scene>({{{}, {{{}, {1, {2, 3, 4}}}}}})) == 2);
  CHECK(read("layout(binding = 0) buffer B { Pair b[]; }", "b[1].a", holding<Pair>({{1, 2}, {3, 4}})) == 3);
  CHECK(read("layout(binding = 0) buffer B { Pair first, second; }", "second.b", holding<Pair>({{1, 2}, {3, 4}})) == 4);
  CHECK(read("layout(binding = 0) buffer B { uint n; float d[]; }", "n", holding<uint32_t>({5, 0})) == 5);
  CHECK(read("layout(binding = 0) buffer B { float sum; uint count; }", "sum", holding<float>({5, 0})) == 5);
}

TEST_CASE("layouts: push constants, uniform blocks and references are compared too") {
  CHECK(read("layout(push_constant) uniform B { float a; int n; }", "n", Push{2, 3}) == 3);
  CHECK_THROWS_WITH(read("layout(push_constant) uniform B { uint n; float a; }", "n", Push{2, 3}),
                    ContainsSubstring("'n' is at byte 0 in the kernel, and Push::n at byte 4"));
  CHECK_THROWS_WITH(read("layout(push_constant) uniform P { Pair B; }", "B.a", Push{2, 3}),
                    ContainsSubstring("'b' has a float"));
  CHECK_THROWS_WITH(read("layout(push_constant) uniform P { float B[2]; }", "B[0]", std::array{1, 2}),
                    ContainsSubstring("an integer of 32 bits"));
  CHECK_THROWS_WITH(
      read("layout(binding = 0) uniform B { float w[4]; }", "w[1]", Buffer<std::array<float, 4>>(test::device(), 4)),
      ContainsSubstring("is 16 bytes in the kernel, and 4 on the host"));

  if (!test::device().target().features.has(Feature::buffer_device_address)) return;
  const std::string far =
      "layout(buffer_reference) buffer Far { Body b[]; }; layout(push_constant) uniform P { Far B; }";
  Buffer<Body> packed(test::device(), 2);
  CHECK_THROWS_WITH(read(far, "B.b[0].pos.x", packed), ContainsSubstring("stride"));
  CHECK_THROWS_WITH(read(far, "B.b[0].pos.x", packed.address()), ContainsSubstring("stride"));
  CHECK(read(far, "B.b[0].pos.x", holding<PaddedBody>({{1, {}, {2, 3, 4}, 0}})) == 2);
}
