// Other libraries' vectors and matrices. These two macros give glm its aligned types.
#define GLM_FORCE_INTRINSICS
#define GLM_FORCE_ALIGNED_GENTYPES
#include <random>

#include "colour.hpp"
#include "helpers.hpp"
#include "spvdsl/glm.hpp"
#include "spvdsl/glsl.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

#if GLM_CONFIG_ALIGNED_GENTYPES == GLM_ENABLE
constexpr glm::qualifier padded = glm::aligned_highp;
#else
constexpr glm::qualifier padded = glm::packed_highp;
#endif

template <glm::qualifier Q>
struct Body {
  float mass;
  glm::vec<3, float, Q> path[2];
  glm::mat<3, 3, float, Q> turn;
  glm::vec<2, int, Q> cell;
};
template <glm::qualifier Q>
SPVDSL_STRUCT(Body<Q>, mass, path, turn, cell);

/// The numbers are small integers, so the device's results are exactly glm's.
template <glm::qualifier Q>
void check_layouts() {
  using V = glm::vec<3, float, Q>;
  using M = glm::mat<3, 3, float, Q>;
  const M turn(1, 2, 3, 4, 5, 6, 7, 8, 10), other(0, 1, 0, 2, 0, 1, 3, 1, 1);
  const V shift(1, -2, 4);
  const glm::mat<2, 3, float, Q> wide(1, 2, 3, 4, 5, 6);
  const std::vector<V> table{{1, 0, 2}, {3, 5, 7}};
  const Kernel kernel({.workgroup = {2}}, [&](Vec3 given, Float after, Var<M> matrix, Uniform<M> uniform,
                                              Span<V> points, Span<M> matrices, Ptr<Body<Q>> bodies) {
    const UInt i = local_id().x;
    auto& body = bodies[i];
    Var<V> sum = shift;
    sum = sum + matrix * points[i] + uniform * given + other * body.path[1] + Array<const V>(table)[i];
    points[i] = sum * after + cross(shift, sum) + dot(shift, sum) + dot(sum, shift) + wide * Vec2(body.cell);
    matrices[i] = body.turn * matrices[i] + other;
    body.path[0] = select(body.path[1] == table[0], shift, body.mass * shift);
    body.turn = turn;
    body.turn *= other;
    sum = shift;
    sum *= matrix;
    sum *= other;
    body.mass += sum.x;
    body.cell = glm::ivec2(8, 9);
  });
  const std::vector<V> points{{1, 2, 3}, {4, 5, 6}};
  const std::vector<M> matrices{other, turn};
  const std::vector<Body<Q>> bodies{{2, {V(0), table[0]}, turn, {1, 2}}, {3, {V(0), V(2, 1, 1)}, other, {3, 4}}};
  Buffer on_points(device(), points);
  Buffer on_matrices(device(), matrices), uniform(device(), std::vector{other});
  Buffer on_bodies(device(), bodies);
  device().run(kernel, Groups(1), V(3, 1, 2), 2, turn, uniform, on_points, on_matrices, on_bodies);
  for (size_t i = 0; i < 2; ++i) {
    const V sum = shift + turn * points[i] + other * V(3, 1, 2) + other * bodies[i].path[1] + table[i];
    CHECK((on_points.download()[i] ==
           sum * 2.0F + cross(shift, sum) + 2 * dot(shift, sum) + wide * glm::vec<2, float, Q>(bodies[i].cell)));
    CHECK((on_matrices.download()[i] == bodies[i].turn * matrices[i] + other));
    const Body<Q> body = on_bodies.download()[i];
    CHECK((body.path[0] == (i == 0 ? shift : 3.0F * shift) && body.path[1] == bodies[i].path[1]));
    CHECK((body.mass == bodies[i].mass + (shift * turn * other).x && body.turn == turn * other && body.cell.x == 8 &&
           body.cell.y == 9));
  }
}

struct Triangle {
  glm::vec3 a, b, c;
};
SPVDSL_STRUCT(Triangle, a, b, c);

/// How far along the ray the triangle is, or -1. `V` is glm::vec3 or Vec3.
template <class V>
auto distance_to(const auto& triangle, const V& origin, const V& direction) {
  const V ab = triangle.b - triangle.a, ac = triangle.c - triangle.a, from_a = origin - triangle.a;
  const V p = cross(direction, ac), q = cross(from_a, ab);
  const auto scale = 1 / dot(ab, p);
  const auto u = dot(from_a, p) * scale, v = dot(direction, q) * scale;
  return ternary(u >= 0 && v >= 0 && u + v <= 1, dot(ac, q) * scale, -1);
}

}  // namespace

TEST_CASE("glm's types keep their values in every place, packed or aligned") {
  check_layouts<glm::packed_highp>();
  check_layouts<padded>();
}

static_assert(std::is_same_v<decltype(select(true, 1.0F, 0.0F)), Float>);
static_assert(std::is_same_v<decltype(ternary(true, 1.0F, 0)), float>);

TEST_CASE("one function runs on the host with glm, and in a kernel") {
  const Triangle triangle{{-1, -1, 2}, {2, -1, 3}, {-1, 2, 4}};
  const glm::vec3 eye(0.1F, 0.2F, -1);
  std::mt19937 random(1);
  const auto spread = [&] { return static_cast<float>(random() % 1000) / 1000 - 0.5F; };
  std::vector<glm::vec3> directions(64);
  for (glm::vec3& each : directions) each = {spread(), spread(), 1};
  Floats expected;
  for (const glm::vec3& each : directions) expected.push_back(distance_to(triangle, eye, each));
  const auto misses = std::count(expected.begin(), expected.end(), -1.0F);
  CHECK((misses > 10 && misses < 54));

  const Kernel kernel({.workgroup = {64}}, [](Var<Triangle> t, Vec3 origin, Span<const vec3> rays, Span<float> out) {
    out[local_id().x] = distance_to(t, origin, rays[local_id().x]);
  });
  Buffer<float> out(device(), 64);
  device().run(kernel, Groups(1), triangle, eye, Buffer(device(), directions), out);
  check_near(out.download(), expected, 1e-5);
}

TEST_CASE("functions of a Var<glm::vec3> are the DSL's, and agree with glm's") {
  const glm::vec3 red(1, 0, 0), blue(0, 0, 1);
  const auto blend = [&](const auto& a, const auto& b, const auto& c) {
    return radians(a) + degrees(a) + abs(b) + sign(b) + fract(a) + inversesqrt(a) + log2(a) + length(a) + normalize(b) +
           mod(b, a) + step(a, b) + distance(a, b) + reflect(a, b) + dot(a, b) + cross(a, b) + smoothstep(b, c, a) +
           faceforward(a, b, c) + mix(a, b, 0.25F) + mix(a, b, c) + mix(red, blue, a.x) + min(a, b) + max(a, b) +
           clamp(a, b, c) + fma(a, b, c) + floor(b) + round(b) + sqrt(a) + pow(a, b) + exp2(a) + sin(a) + atan(a, b);
  };
  const std::vector<glm::vec3> inputs{{0.25F, 1.5F, 2}, {-1.25F, 0.75F, 1}, {2, 3, 4}};
  const Kernel kernel({}, [&](Span<glm::vec3> v) {
    const Var<glm::vec3> a = v[0], b = v[1], c = v[2];
    v[0] = blend(a, b, c);
  });
  Buffer values(device(), inputs);
  device().run(kernel, Groups(1), values);
  CHECK(distance(values.download()[0], blend(inputs[0], inputs[1], inputs[2])) < 1e-2F);
}

TEST_CASE("a GLSL kernel takes glm's types only if their layout is the shader's") {
  const Module shader = glsl::compile(R"(#version 460
    layout(binding = 0) buffer B { vec3 points[]; };
    layout(push_constant) uniform P { mat4 turn; };
    void main() { points[1] = (turn * vec4(points[1], 1)).xyz; })");
  const glm::mat4 turn(0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 10, 20, 30, 1);
  Buffer<glm::vec3> packed(device(), 4);
  CHECK_THROWS_AS(device().run(shader, Groups(1), {{"points", packed}, {"turn", turn}}), Error);
  CHECK_THROWS_WITH((Kernel<void(Mat4, Span<glm::vec3>)>(shader)), ContainsSubstring("12 bytes apart"));
  using V = glm::vec<3, float, padded>;
  if constexpr (sizeof(V) == 16) {
    Buffer points(device(), std::vector<V>(2, V(1, 2, 3)));
    device().run(shader, Groups(1), {{"points", points}, {"turn", turn}});
    device().run(Kernel<void(Mat4, Span<V>)>(shader), Groups(1), turn, points);
    CHECK((points.download()[1] == V(42, 33, 51)));
  }
}

TEST_CASE("one line adapts another library's type") {
  Buffer colours(device(), std::vector<Colour>{{255, 51, 0, 102}});
  device().run(Kernel({}, [](Span<Colour> c) { c[0] = cast<unorm8>(1 - Vec4(c[0]["wzyx"])); }), Groups(1), colours);
  const Colour got = colours.download()[0];
  CHECK(Ints{got.r, got.g, got.b, got.a} == Ints{153, 255, 204, 0});
}
