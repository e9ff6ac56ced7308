// Derivatives through what invocations do together.
#include "examples/flash_attention.hpp"
#include "gradients/agreement.hpp"
#include "spvdsl/library/workgroup.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

constexpr uint32_t width = 16;

void check_workgroup(const MappingBody& body, size_t outputs_each = 1,
                     const Floats& x = floats_between(width, 1, 0.5F, 1.5F)) {
  check_both_modes(mapping({.workgroup = {width}}, body), Groups(1), x, width * outputs_each, {.tolerance = 0.003});
}

void store_all(const Span<float>& y, std::initializer_list<Float> results) {
  uint32_t row = 0;
  for (const Float& each : results) y[row++ * width + local_id().x] = each;
}

TEST_CASE("subgroup arithmetic has derivatives, with some invocations idle and a factor of zero") {
  Floats x = floats_between(width, 1, 0.5F, 1.5F);
  x[2] = 0;
  const auto body = [](Span<const float> given, Span<float> y) {
    return_if(local_id().x % 5 == 3);
    const Float v = given[local_id().x];
    store_all(y, {subgroup_add(v), subgroup_inclusive_add(v), subgroup_exclusive_add(v), subgroup_clustered_add(v, 2),
                  subgroup_mul(v), subgroup_inclusive_mul(v), subgroup_exclusive_mul(v), subgroup_max(v),
                  subgroup_clustered_min(v, 4), subgroup_inclusive_max(v), min(subgroup_exclusive_min(v), 2),
                  subgroup_broadcast_first(v)});
  };
  check_workgroup(body, 12, x);
}

TEST_CASE("shuffles have derivatives") {
  check_workgroup(
      [](Span<const float> x, Span<float> y) {
        const UInt lane = subgroup_invocation_id();
        const Float v = x[local_id().x], up = subgroup_shuffle_up(v, 1), down = subgroup_shuffle_down(v, 2);
        store_all(y, {subgroup_broadcast(v, 1), subgroup_shuffle(v, lane * lane % 4), subgroup_shuffle(v, x.size() % 3),
                      subgroup_shuffle_xor(v, 3), select(lane >= 1, up, 0), select(lane + 2 < subgroup_size(), down, 0),
                      subgroup_rotate(v, 3), subgroup_clustered_rotate(v, 1, 4), subgroup_quad_broadcast(v, 2),
                      subgroup_quad_swap_vertical(Vec2{v, v * v}).y});
      },
      10);
}

TEST_CASE("a subgroup operation is replayed with the invocations that were still in its loop") {
  check_workgroup([](Span<const float> x, Span<float> y) {
    Float v = x[local_id().x];
    for_(0, local_id().x % 4 + 1, [&](UInt) { v = sin(v + 0.2 * subgroup_add(v)); });
    y[local_id().x] = v;
  });
}

TEST_CASE("workgroup collectives have derivatives, in a loop too") {
  check_workgroup(
      [](Span<const float> x, Span<float> y) {
        Float v = x[local_id().x];
        const Float weight = exp(v - workgroup_max(v)), softmax = weight / workgroup_add(weight);
        const Float product = workgroup_inclusive_scan(v, std::multiplies());
        for_(0, x.size() / 8, [&](UInt) { v = sin(v + workgroup_add(v * v) / width); });
        store_all(y, {softmax * 8, product, v});
      },
      3);
}

TEST_CASE("shared memory that a loop updates is restored for each pass") {
  // The larger count passes the number of checkpoints.
  const uint32_t passes_each = GENERATE(1, 9);
  check_workgroup([&](Span<const float> x, Span<float> y) {
    Shared<float> ring(width);
    const UInt i = local_id().x;
    ring[i] = x[i];
    workgroup_barrier();
    for_(0, x.size() * passes_each, [&](UInt) {
      const Float next = ring[i] + 0.02 * sin(ring[(i + 1) % width] * ring[(i + 5) % width]);
      workgroup_barrier();
      ring[i] = next;
      workgroup_barrier();
    });
    y[i] = ring[width - 1 - i];
  });
}

TEST_CASE("shared memory is restored for loops that invocations leave at different times") {
  check_workgroup([](Span<const float> x, Span<float> y) {
    Shared<float> own(width), table(width), total(1);
    const UInt i = local_id().x;
    own[i] = table[i] = x[i];
    // Every invocation stores the same value here.
    total[0] = x[3];
    workgroup_barrier();
    for_(0, i % 3 + 1, [&](UInt k) { own[i] = sin(own[i] * table[k]); });
    Float product = 1;
    if_(i % 2 == 0, [&] { for_(0, i / 4 + 1, [&](UInt k) { product *= table[k + i / 2]; }); });
    workgroup_barrier();
    table[i] = product;
    atomic_add(total[0], own[i] / width);
    workgroup_barrier();
    y[i] = table[(i + 1) % width] * total[0];
  });
}

TEST_CASE("a gradient inside a kernel leaves shared and local memory as the function did") {
  const Mapping kernel = mapping({.workgroup = {width}}, [](Span<const float> x, Span<float> y) {
    Shared<float> ring(width);
    Array<float> history(4);
    const UInt i = local_id().x;
    const auto spread = [&](Float start) {
      ring[i] = history[0] = start;
      for_(0, x.size() / 8, [&](UInt k) {
        workgroup_barrier();
        const Float neighbour = ring[(i + 1) % width];
        workgroup_barrier();
        ring[i] = ring[i] * neighbour;
        history[k + 1] = history[k] * 2 * start;
      });
      return Float(ring[i] + history[2]);
    };
    const auto [value, gradient] = value_and_gradient(spread, x[i]);
    store_all(y, {value, gradient, ring[i], history[i % 2 + 1]});
  });
  Buffer<float> y(device(), 4 * width);
  device().run(kernel, Groups(1), Buffer(device(), Floats(width, 2)), y);
  const Floats got = y.download();
  // The ring holds a product of four inputs, and the history 4 x^3.
  CHECK(Floats{got[1], got[width + 1], got[(2 * width) + 1], got[(3 * width) + 1]} == Floats{16 + 32, 32 + 48, 16, 32});
}

TEST_CASE("the flash attention example differentiates unedited", "[slow]") {
  constexpr uint32_t length = 37, head_size = 8, size = length * head_size;
  const Device& gpu = device();
  const auto buffer = [&](const Floats& numbers) { return Buffer(gpu, numbers).as<vec4>(); };
  Floats keys = floats_between(size, 2);
  // Equal keys give equal scores, at which the running maximum has a kink and the softmax has none.
  std::copy_n(keys.begin(), head_size, keys.begin() + head_size);
  const GradientCheck check = check_gradient(
      gpu, example::make_attention(head_size, true), {.samples = 24, .tolerance = 0.003}, Threads(length), length,
      buffer(floats_between(size, 1, -2, 2)), buffer(keys), buffer(floats_between(size, 3)), buffer(Floats(size)));
  INFO(check.failures);
  CHECK(check);
}

}  // namespace
