// Kernels' parameters, structs, and the kinds of memory.
#include <numeric>

#include "dsl/helpers.hpp"
#include "spvdsl/spirv/reflect.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace physics {

struct Particle {
  vec3 position;
  float mass;
  vec3 velocity;
  bool operator==(const Particle&) const = default;
};
SPVDSL_STRUCT(Particle, position, mass, velocity);

}  // namespace physics

namespace {

using physics::Particle;

struct Quantised {
  half scale;
  uint8_t nibbles[3];
  int16_t bias;  // after a byte of padding
};
SPVDSL_STRUCT(Quantised, scale, nibbles, bias);

struct Scene {
  uint8_t tag;
  std::array<Particle, 2> particles;
  mat3 rotation;
  double time;
};
SPVDSL_STRUCT(Scene, tag, particles, rotation, time);

struct Node {
  device_ptr<Node> next;
  int32_t value;
};
SPVDSL_STRUCT(Node, next, value);

Kernel<void(Float, Span<const float>, Span<float>)> make_saxpy() {
  return Kernel({.workgroup = {256}}, [](Float a, Span<const float> x, Span<float> y) {
    UInt i = global_id().x;
    if_(i < y.size(), [&] { y[i] += a * x[i]; });
  });
}

}  // namespace

TEST_CASE("saxpy runs on a grid that is not a whole number of workgroups") {
  Floats xs(1000), ys(1000, 1), expected;
  std::iota(xs.begin(), xs.end(), 0.0F);
  for (const float x : xs) expected.push_back(2 * x + 1);
  Buffer x(device(), xs), y(device(), ys);
  device().run(make_saxpy(), Threads(y.size()), 2.0F, x, y);
  CHECK(y.download() == expected);
}

TEST_CASE("a kernel is valid for every version of Vulkan") {
  for (uint32_t minor = 0; minor <= 4; ++minor) require_valid(make_saxpy().spirv(Target::vulkan(1, minor)));
}

TEST_CASE("resources take bindings in order, and values are push constants in order") {
  const Kernel kernel({.workgroup = {4, 2}},
                      [](Float a, const Span<const float>& x, Vec3 v, Uniform<float> u, Bool flag, Span<float> y,
                         UInt64 n) { y[n] = select(flag, a * x[0], v.z + u); });
  const Reflection interface = reflect(native(kernel));
  REQUIRE(interface.bindings.size() == 3);
  for (uint32_t i = 0; i < 3; ++i) {
    CHECK(interface.bindings[i].binding == i);
    CHECK(interface.bindings[i].writable == (i == 2));
  }
  CHECK(interface.bindings[1].kind == Reflection::BindingKind::uniform_buffer);
  Words offsets;
  for (const auto& member : interface.types[interface.push_constants.at(0).type].members)
    offsets.push_back(member.offset);
  CHECK(offsets == Words{0, 16, 28, 32});
  CHECK(interface.entry_points[0].workgroup_size == std::array<uint32_t, 3>{4, 2, 1});
}

TEST_CASE("values of every kind reach the kernel") {
  const Kernel kernel(
      {}, [](Int8 small, Vec3 v, Bool flag, Var<Particle> p, Half h, Mat2 m, Double d, Span<float> out) {
        small += 1;
        out[0] = Float(small), out[1] = v.z, out[2] = Float(flag), out[3] = p.velocity.y, out[4] = Float(h);
        out[5] = m[1].x, out[6] = Float(d);
      });
  Buffer<float> out(device(), 7);
  device().run(kernel, Groups(1), -3, vec3{1, 2, 3}, true, Particle{{}, 1, {4, 5, 6}}, half(0.5),
               mat2{{{1, 2}, {7, 8}}}, 9.0, out);
  CHECK(out.download() == Floats{-2, 3, 1, 5, 0.5, 7, 9});
}

TEST_CASE("a reduction through shared memory") {
  const Kernel sum({.workgroup = {256}}, [](Span<const float> in, Span<float> total) {
    Shared<float> part(256);
    UInt t = local_id().x, i = global_id().x;
    part[t] = select(i < in.size(), [&] { return in[i]; }, 0);
    for (int width = 128; width > 0; width /= 2) {
      workgroup_barrier();
      if_(t < width, [&] { part[t] += part[t + width]; });
    }
    if_(t == 0, [&] { atomic_add(total[0], part[0]); });
  });
  Floats values(1000);
  std::iota(values.begin(), values.end(), 1.0F);
  Buffer in(device(), values);
  Buffer<float> total(device(), 1);
  device().run(sum, Threads(in.size()), in, total);
  CHECK(total.download() == Floats{500500});
}

TEST_CASE("a user's struct has the host's layout, with or without scalar block layout") {
  const Kernel advance({.workgroup = {64}}, [](Float dt, Span<Particle> all) {
    UInt i = global_id().x;
    return_if(i >= all.size());
    auto& p = all[i];
    p.position += dt * p.velocity;
    if_(p.position.y < 0, [&] { p.velocity["xz"] *= 0.5; });
    auto copy = all[i];
    copy.mass = 0;
  });
  const Features masked = GENERATE(Features{}, Features{Feature::scalar_block_layout});
  Buffer all(device(), std::vector<Particle>{{{0, 1, 0}, 3, {2, 2, 2}}, {{0, 1, 0}, 4, {2, -4, 6}}});
  device().run(advance, {.masked = masked}, Threads(2), 0.5F, all);
  CHECK(all.download() == std::vector<Particle>{{{1, 2, 1}, 3, {2, 2, 2}}, {{1, -1, 3}, 4, {1, -4, 3}}});
}

TEST_CASE("structs nest, copy whole, and are built from members or from the host") {
  const Kernel kernel({}, [](Uniform<Scene> before, Span<Scene> scenes) {
    Var<Scene> scene = before;
    scene.tag += 1;
    scene.particles[0] = {before.rotation * before.particles[1].position, 2, Vec3(Float(before.time))};
    scene.particles[1] = Particle{{1, 2, 3}, 4, {5, 6, 7}};
    scenes[1] = scene;
    scenes[1].rotation[2].y = Float(scene.particles[0] != scene.particles[1]);
  });
  const Features masked = GENERATE(Features{}, Features{Feature::scalar_block_layout});
  const Scene scene{7, {Particle{}, Particle{{1, 2, 3}, 0, {}}}, {{{0, 1, 0}, {1, 0, 0}, {0, 0, 2}}}, 0.25};
  Buffer before(device(), std::vector{scene});
  Buffer<Scene> scenes(device(), 2);
  device().run(kernel, {.masked = masked}, Groups(1), before, scenes);
  const Scene after = scenes.download()[1];
  CHECK(after.tag == 8);
  CHECK(after.particles == std::array{Particle{{2, 1, 6}, 2, {0.25, 0.25, 0.25}}, Particle{{1, 2, 3}, 4, {5, 6, 7}}});
  CHECK(after.rotation == mat3{{{0, 1, 0}, {1, 0, 0}, {0, 1, 2}}});
  CHECK(after.time == 0.25);
  CHECK_THROWS_WITH(Kernel({}, [](Uniform<Scene> u) { u.tag = 1; }), ContainsSubstring("cannot be assigned"));
}

TEST_CASE("packed members and a constant table decode a quantised block") {
  const Kernel kernel({.workgroup = {6}}, [](Span<const Quantised> blocks, Span<float> out) {
    const Array<const int8_t> levels(std::array<int8_t, 4>{-8, -1, 1, 8});
    const UInt i = local_id().x;
    const auto& block = blocks[1];
    const UInt8 code = block.nibbles[i / 2] >> (i % 2 * 4) & 3;
    out[i] = Float(levels[code]) * Float(block.scale) + Float(block.bias);
  });
  Buffer blocks(device(), std::vector<Quantised>{{}, {half(0.5), {0x10, 0x32, 0x03}, -100}});
  Buffer<float> out(device(), 6);
  device().run(kernel, Groups(1), blocks, out);
  CHECK(out.download() == Floats{-104, -100.5, -99.5, -96, -96, -104});
}

TEST_CASE("a buffer has several typed views") {
  CHECK(transform(Words{0x04030201, 0, 0, 0}, [](Span<uint32_t> v) {
          const Span<uint8_t> bytes = reinterpret<uint8_t>(v);
          bytes[4] = bytes[2];
          reinterpret<uvec2>(v)[1] = UVec2(bytes.size(), v[1]);
          reinterpret<float>(bytes)[0] = 1;
        }) == Words{0x3f800000, 3, 16, 3});
  CHECK_THAT(trace_error([](Span<int>) { coherent(Shared<int>(4)); }), ContainsSubstring("whole storage buffer"));
}

TEST_CASE("buffers, shared memory, local arrays and their subspans all serve as a Span") {
  const auto total = [](Span<const int> values) {
    Int sum;
    for_(0, values.size(), [&](UInt i) { sum += values[i]; });
    return sum;
  };
  CHECK(transform(Ints{1, 2, 3, 4, 0, 0, 0, 0}, [&](Span<int> v) {
          Shared<int> shared(2);
          Array<int> local(3, v[1]);
          shared[0] = 10, shared[1] = 20;
          local[v[0]] = 5;
          v[4] = total(shared) + total(local);
          v[5] = total(v.subspan(v[0], 3).subspan(1));
          v.subspan(6)[0] = Int(v.subspan(6).size());
          v[7] = total(Array<const int>{100, 200});
        }) == Ints{1, 2, 3, 4, 39, 7, 2, 300});
  CHECK_THAT(trace_error([](Span<int>) { Shared<int>(4)[4] = 0; }), ContainsSubstring("index 4 is out of range"));
  CHECK_THAT(trace_error([](Span<int> v) { Shared<int> a(v[0]); }), ContainsSubstring("a size must be"));
  CHECK_THAT(trace_error([](Span<int>) { Array<int> a(0); }), ContainsSubstring("size 0"));
}

TEST_CASE("a span has std::span's ends, and braces list an Array's elements") {
  CHECK(transform(Ints{2, 3, 5, 0, 0, 7}, [](Span<int> v) {
          Array<Int> listed{v.back(), 10};
          for_(0, v.front(), [&] { listed.back() *= 2; });
          v[3] = listed[0] + listed[1] + Int(listed.size());
          v[4] = v.first(3).last(v[0]).front() + Int(v.first(0).empty()) * 100 + Int(v.empty());
        }) == Ints{2, 3, 5, 49, 103, 7});
}

TEST_CASE("device addresses index, add, compare and link structs") {
  // The list ends in a node, not in null: lavapipe loads from a uniform address even once every lane has left a loop.
  Buffer<Node> nodes(device(), 4);
  nodes.upload(std::vector<Node>{
      {nodes.address() + 2, 1}, {nodes.address() + 3, 300}, {nodes.address() + 1, 20}, {nodes.address(), 4000}});
  Buffer out(device(), Ints{0, 0, 0, 5});
  const Kernel walk({}, [](Ptr<Node> first, Ptr<int> result) {
    Ptr<const Node> node = first;
    while_([&] { return node != Ptr<const Node>(first + 3); },
           [&] {
             *result += node->value;
             node = node->next;
           });
    const Ptr<int> last = result + 3;
    last[-2] = Int(last.address() - result.address());
    const Span<int> all(Ptr<int>(result.address()), 4);
    all[2] = atomic_add(*last, Int(all.size()));
    first[1].value = 0;
  });
  device().run(walk, Groups(1), nodes.address(), out.address());
  CHECK(out.download() == Ints{321, 12, 5, 9});
  CHECK(nodes.download()[1].value == 0);
}

TEST_CASE("specialisation constants and their expressions are values and sizes") {
  const auto body = [](Span<int> v) {
    const Spec<uint32_t> n(3, 2);
    const Spec<bool> negate(4, false);
    const Spec<float> scale(5, 0.5);
    const UInt size = n * 2 + 1;
    for_(0, 1, [&](Int) {
      Shared<int> shared(size);
      Array<int> local(size, 7);
      for_(0, shared.size(), [&](UInt i) { shared[i] = local[i] + Int(i); });
      v[0] = select(negate && n > 0, -shared[size - 1], shared[size - 1]);
    });
    v[1] = Int(scale * 10) + Int(Spec<uint32_t>(3, 2));
  };
  CHECK(transform(Ints(2), body) == Ints{11, 7});
  CHECK(transform(Ints(2), body, {}, {.specialize = {{3, 10}, {4, true}, {5, 3.0}}}) == Ints{-27, 40});
  CHECK(count(native(Kernel({}, body)), spv::OpSpecConstantOp) >= 2);

  CHECK_THAT(trace_error([](Span<int>) { Spec<int> a(0, 1), b(0, 2); }), ContainsSubstring("another type or default"));
  CHECK_THAT(trace_error([](Span<int>) {
               Spec<int> a(0, 1);
               a += 1;
             }),
             ContainsSubstring("cannot be assigned"));
  CHECK_THAT(trace_error([](Span<int> v) {
               UInt size = 4;
               for_(0, 2, [&](Int i) {
                 v[i] = Int(Array<int>(size).size());
                 size += 1;
               });
             }),
             ContainsSubstring("served as a size"));
}

TEST_CASE("options that contradict each other are refused") {
  const auto nothing = [](Span<int>) {};
  CHECK_THAT(trace_error(nothing, {.workgroup = {8}, .subgroups = 1}), ContainsSubstring("not both"));
  CHECK_THAT(trace_error(nothing, {.workgroup = {0}}), ContainsSubstring("at least one"));
}
