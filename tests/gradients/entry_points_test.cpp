// The ways to ask for a derivative, and what each refuses.
#include <cmath>

#include "gradients/agreement.hpp"
#include "spvdsl/glsl.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

struct Spring {
  float stiffness;
  uint32_t end;
};
SPVDSL_STRUCT(Spring, stiffness, end);

namespace {

using Catch::Matchers::ContainsSubstring;

Floats results_of(const MappingBody& body, const Floats& x, size_t count) {
  Buffer<float> y(device(), count);
  device().run(mapping({}, body), Groups(1), Buffer(device(), x), y);
  return y.download();
}

TEST_CASE("a function of traced values gives its value and its derivatives") {
  const auto body = [](Span<const float> x, Span<float> y) {
    const Float captured = x[0];
    const auto [value, by_point, by_scale] = value_and_gradient(
        [&](Vec2 point, const Float& scale) { return dot(point, point) * scale * captured; }, Vec2{x[0], x[1]}, x[0]);
    const auto [turned, pulled] =
        value_and_adjoint([](Vec2 p) { return Vec2{p.x * p.y, p.x}; }, Vec2{1, 10}, Vec2{x[0], x[1]});
    const auto [cube, speed] = value_and_tangent([](Float a, Float b) { return a * a * b; }, Dual(x[0], 0.5F), x[1]);
    // The gradient of a gradient.
    const auto slope = [](Float t) {
      return std::get<1>(value_and_gradient([](Float u) { return u * u * u * u; }, t));
    };
    const auto [first, second] = value_and_gradient(slope, x[1]);
    uint32_t next = 0;
    for (const Float& each :
         {value, by_point.x, by_point.y, by_scale, turned.x, pulled.x, pulled.y, cube, speed, first, second})
      y[next++] = each;
  };
  CHECK(results_of(body, {2, 3}, 11) == Floats{52, 16, 24, 26, 6, 13, 2, 12, 6, 108, 108});
}

TEST_CASE("a gradient may stand in a loop and in a Function, and its effects happen once") {
  const auto body = [](Span<const float> x, Span<float> y) {
    const Function descend = [&](Float at) -> Float {
      const auto energy = [&](Float t) {
        Float power = 1;
        for_(0, x.size(), [&](UInt) {
          power *= t;
          y[1] += 1;
        });
        return power;
      };
      return at - 0.25F * std::get<1>(value_and_gradient(energy, at));
    };
    Float at = x[0];
    for_(0, 3, [&](UInt) { at = descend(at); });
    y[0] = at;
  };
  CHECK(results_of(body, {8, 0}, 2) == Floats{1, 6});
}

TEST_CASE("detach and a user's rule serve both modes") {
  const auto scramble = [](Float a, Float) { return bitcast<float>(bitcast<uint32_t>(a) + (1U << 23)); };
  const auto doubled = custom_derivative(scramble, [](Float, Float b, Float da, Float db) { return 2 * da + b * db; });
  const Mapping kernel = mapping({}, [&](Span<const float> x, Span<float> y) {
    y[0] = doubled(x[0], x[1]) * detach(x[2]) + with_derivative_of(round(x[2]), 7 * x[2]);
  });
  const Floats x{1, 3, 4.25F};
  Buffer<float> y(device(), 1);
  device().run(kernel, Groups(1), Buffer(device(), x), y);
  CHECK(y.download()[0] == 12.5F);
  CHECK(gradient_of(kernel, Groups(1), x, {1}) == Floats{8.5F, 12.75F, 7});
  CHECK(tangents_of(kernel, Groups(1), x, {1, 1, 1}, 1) == Floats{28.25F});
}

TEST_CASE("an adjoint takes the gradients of outputs, and adds to those of values, structs and tensors") {
  const Device& gpu = device();
  const Kernel pull({.workgroup = {2}}, [](Float rest, Span<const Spring> springs, TensorSpan<const float, 2> field,
                                           Span<float> force, Span<float> total) {
    const UInt i = global_id().x;
    force[i] = springs[i].stiffness * (field[{springs[i].end, 1}] - rest);
    total[i] += rest;
  });
  const Buffer springs(gpu, std::vector<Spring>{{2, 1}, {3, 9}});
  Buffer by_springs(gpu, std::vector<Spring>{{100, 7}, {0, 7}});
  const Tensor<float, 2> field(gpu, {2, 2}, Floats{1, 2, 3, 4});
  Tensor<float, 2> by_field(gpu, {2, 2});
  Buffer force(gpu, Floats{5, 5}), by_force(gpu, Floats{1, 10}), total(gpu, Floats{6, 6}),
      by_total(gpu, Floats{100, 200});
  Buffer<float> by_rest(gpu, 1);
  Stream stream(gpu);
  stream.run(adjoint(pull), Threads(2), Dual(0.5F, by_rest), Dual(springs, by_springs), Dual(field, by_field),
             Dual(force, by_force), Dual(total, by_total));
  stream.submit().wait();
  CHECK(by_rest.download() == Floats{300 - 32});
  const std::vector<Spring> got = by_springs.download();
  CHECK(Floats{got[0].stiffness, got[1].stiffness} == Floats{103.5F, -5});
  CHECK(got[0].end == 7);
  CHECK(by_field.download() == Floats{0, 0, 0, 2});
  CHECK(by_force.download() == Floats{0, 0});
  CHECK(by_total.download() == Floats{100, 200});
  CHECK(force.download() == Floats{5, 5});
  CHECK(total.download() == Floats{6, 6});
}

TEST_CASE("invocations that share an index in a grid of several rows all add their gradients") {
  const Mapping kernel = mapping({.workgroup = {4}}, [](Span<const float> x, Span<float> y) {
    y[global_id().y * 4 + global_id().x] = 2 * x[global_id().x];
  });
  CHECK(gradient_of(kernel, Groups(1), Floats(4), Floats(4, 1)) == Floats(4, 2));
  CHECK(gradient_of(kernel, Groups(1, 500), Floats(4), Floats(2000, 1)) == Floats(4, 1000));
}

const char* const smoothing = R"(#version 450
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer In { float x[]; };
layout(binding = 1) writeonly buffer Out { float y[]; };
shared float tile[2][4];
float carry = 1.0;
float spvdsl_detach(float value) { return value; }
void bend(inout float value, int kind) {
  switch (kind) {
    case 0: value = sin(value);
    case 1: value *= carry; break;
    case 2: return;
    default: value = pow(value * value + 1.0, 0.7);
  }
  carry += 0.1 * value;
}
void main() {
  int i = int(gl_LocalInvocationID.x);
  tile[i / 4][i % 4] = x[i];
  memoryBarrierShared();
  barrier();
  float value = 0.0;
  int k = 0;
  do {
    value += tile[k % 2][(i + k) % 4];
    bend(value, (i + k) % 4);
    if (k == i) continue;
    value *= 0.8;
  } while (++k < x.length() - i / 2);
  y[i] = value + carry + (x[i] - spvdsl_detach(x[i])) * SHOWN;
})";

TEST_CASE("a GLSL module has an adjoint, typed or by name") {
  const Device& gpu = device();
  const auto compiled = [](const char* shown) { return glsl::compile(smoothing, {.defines = {{"SHOWN", shown}}}); };
  const Floats x = floats_between(8, 1);
  const Mapping typed(compiled("0.0"));
  check_both_modes(typed, Groups(1), x, 8);

  Buffer<float> gradient(gpu, 8);
  gpu.run(
      adjoint(compiled("5.0"), {"x", "Out"}), Groups(1),
      {{"x", Buffer(gpu, x)}, {"y", Buffer<float>(gpu, 8)}, {"d_x", gradient}, {"d_Out", Buffer(gpu, Floats(8, 1))}});
  const Floats expected = gradient_of(typed, Groups(1), x, Floats(8, 1)), got = gradient.download();
  for (size_t i = 0; i < 8; ++i) CHECK(std::abs(got[i] - expected[i] - 5) < 1e-4);
  CHECK_THROWS_WITH(adjoint(typed.module(), {"z"}), ContainsSubstring("no resource or push constant named 'z'"));
  CHECK_THROWS_WITH(adjoint(typed.module(), {"x"}), ContainsSubstring("writes none"));
}

TEST_CASE("the gradient check finds a wrong rule") {
  const auto wrong =
      custom_derivative([](Float a) { return sin(a); }, [](Float a, Float da) { return 1.05F * cos(a) * da; });
  const Mapping kernel = mapping(
      {.workgroup = {4}}, [&](Span<const float> x, Span<float> y) { y[global_id().x] = wrong(x[global_id().x]); });
  const GradientCheck check =
      check_gradient(device(), kernel, Groups(1), Buffer(device(), floats_between(4, 1)), Buffer<float>(device(), 4));
  CHECK_FALSE(check);
  CHECK_THAT(check.failures, ContainsSubstring("argument 1, number 3"));
}

std::string here(int line) { return "entry_points_test.cpp:" + std::to_string(line); }

/// The statements must be on one line, which the refusal must name.
#define CHECK_REFUSED(why, ...)                                                                                     \
  CHECK_THAT(refusal_of([]([[maybe_unused]] Span<const float> x, [[maybe_unused]] Span<float> y) { __VA_ARGS__; }), \
             ContainsSubstring(why) && ContainsSubstring(here(__LINE__)))

Float sum_of(const Span<float>& all) {
  Float sum;
  for_(0, all.size(), [&](UInt i) { sum += all[i]; });
  return sum;
}

TEST_CASE("what has no derivative is refused at its line") {
  CHECK_REFUSED("overwritten at", y[0] = sin(y[0]) * x[0]);
  CHECK_REFUSED("bits of another", y[0] = unpack_half2x16(pack_half2x16(Vec2(x[0]))).x);
  CHECK_REFUSED("bits of another", Shared<uint32_t> bits(1); bits[0] = bitcast<uint32_t>(x[0]);
                y[0] = bitcast<float>(bits[0]));
  CHECK_REFUSED("bits of another", reinterpret<uint32_t>(y)[0] = bitcast<uint32_t>(x[0]));
  CHECK_REFUSED("other than an addition", atomic_exchange(y[0], x[0]));
  CHECK_REFUSED("other than an addition", atomic_max(y[0], x[0]));
  CHECK_REFUSED("result of an atomic", y[1] = atomic_add(y[0], x[0]));
  CHECK_REFUSED("result of an atomic", Shared<uint32_t> next(1); y[atomic_add(next[0], 1)] = x[0]);
  CHECK_REFUSED("this reduction",
                reduce(Accumulator<float, 8, 8>(x[0]), Reduce::row, std::multiplies()).store(y, 0, 8));
  CHECK_REFUSED("an element of", y[0] = Float(Accumulator<half, 8, 8>(Half(x[0]))[0]));
  CHECK(refusal_of([](Span<const float> x, Span<float> y) { y[0] = sum_of(y.subspan(1)) + x[0]; }).empty());
}

TEST_CASE("a gradient that would be cut short is refused") {
  const auto learner = [](const std::function<void(Learned<float>, Span<float>)>& body) {
    return Kernel({.workgroup = {8}}, [&](Learned<float> w, Span<float> scratch) { body(w, scratch); });
  };
  const auto early = [](Learned<float> w, Span<float>) {
    const Float read_before = w[0];
    backward([&] { return read_before * w[1]; });
  };
  CHECK_THROWS_WITH(learner(early), ContainsSubstring("outside backward()") && ContainsSubstring(here(__LINE__ - 3)));
  const auto through_buffer = [](Learned<float> w, Span<float> scratch) {
    backward([&] {
      scratch[0] = w[0];
      return scratch[1] * w[1];
    });
  };
  CHECK_THROWS_WITH(learner(through_buffer), ContainsSubstring("has no buffer for one"));
  const auto unrelated = [](Learned<float>, Span<float> scratch) { backward([&] { return Float(scratch[0]); }); };
  CHECK_THROWS_WITH(learner(unrelated), ContainsSubstring("no Learned parameter"));
  const auto leaves = [](Learned<float> w, Span<float>) {
    backward([&] {
      return_if(w[0] > 0);
      return Float(w[1]);
    });
  };
  CHECK_THROWS_WITH(learner(leaves), ContainsSubstring("would leave the whole kernel"));
  const auto diverges = [](Learned<float> w, Span<float>) {
    Shared<float> own(8);
    return_if(local_id().x == 3);
    backward([&] {
      own[local_id().x] = w[0];
      return Float(own[local_id().x]);
    });
  };
  CHECK_THROWS_WITH(learner(diverges), ContainsSubstring("the whole workgroup must reach"));
  const auto twice = [](Learned<float> w, Span<float>) {
    const auto ruled = custom_derivative([](Float a) { return a * a; }, [](Float a, Float da) { return 2 * a * da; });
    backward([&] { return std::get<1>(value_and_gradient(ruled, w[0])); });
  };
  CHECK_THROWS_WITH(learner(twice), ContainsSubstring("a second time"));
}

TEST_CASE("an adjoint refuses arguments that overlap or differ in size") {
  const Device& gpu = device();
  const Mapping kernel = mapping({}, [](Span<const float> x, Span<float> y) { y[0] = x[0] * x[0]; });
  Buffer<float> a(gpu, 1), b(gpu, 1), by_a(gpu, 1), by_b(gpu, 1), longer(gpu, 2);
  CHECK_THROWS_WITH(gpu.run(adjoint(kernel), Groups(1), Dual(a, by_a), Dual(a, by_b)), ContainsSubstring("overlap"));
  CHECK_THROWS_WITH(gpu.run(adjoint(kernel), Groups(1), Dual(a, by_a), Dual(b, by_a)), ContainsSubstring("overlap"));
  CHECK_THROWS_WITH(gpu.run(adjoint(kernel), Groups(1), Dual(a, longer), Dual(b, by_b)),
                    ContainsSubstring("argument 1 has 1 elements"));
}

}  // namespace
