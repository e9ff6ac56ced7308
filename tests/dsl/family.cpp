#include <latch>
#include <thread>

#include "dsl/helpers.hpp"
#include "spvdsl/glsl.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

auto make_power(int exponent) {
  if (exponent < 0) throw std::domain_error("negative");
  return Kernel({.workgroup = {256}}, [&](Span<float> v) {
    UInt i = global_id().x;
    return_if(i >= v.size());
    Float product = 1;
    for (int e = 0; e < exponent; ++e) product *= v[i];
    v[i] = product;
  });
}

struct Tile {
  uint32_t m, n;
};

struct Named {
  std::string name;
  bool operator==(const Named&) const = default;
};

std::array<uint64_t, 3> hits_misses_traces(const FamilyCounts& counts) {
  return {counts.hits, counts.misses, counts.traces};
}

}  // namespace

TEST_CASE("a family traces once for each distinct argument") {
  const KernelFamily power(make_power);
  Buffer y(device(), Floats{2, 3});
  for (const int exponent : {3, 1, 1, 2}) device().run(power(exponent), Threads(y.size()), y);
  CHECK(y.download() == Floats{64, 729});
  CHECK(hits_misses_traces(power.counts()) == std::array<uint64_t, 3>{1, 3, 3});
  CHECK(&power(3) == &KernelFamily(power)(3));
}

TEST_CASE("a family keeps nothing from a lambda that throws") {
  const KernelFamily power(make_power);
  CHECK_THROWS_AS(power(-1), std::domain_error);
  CHECK_THROWS_AS(power(-1), std::domain_error);
  CHECK(hits_misses_traces(power.counts()) == std::array<uint64_t, 3>{0, 2, 2});
}

TEST_CASE("a family's keys are values: text and lists are copied, and floats go by their bits") {
  const KernelFamily family([](std::string_view text, std::span<const float> taps, Tile tile, const Named& named) {
    return std::string(text) + named.name + std::to_string(taps.size() + tile.n);
  });
  std::string text = "a text too long to lie within the string";
  Floats taps = {NAN, 0};
  const std::string& first = family(text, taps, {1, 2}, {"x"});
  const std::string original = std::exchange(text, "changed");
  taps[1] = -0.0F;
  CHECK(&family(original, {NAN, 0}, {1, 2}, {"x"}) == &first);
  CHECK(family.counts().traces == 1);

  family(original, taps, {1, 2}, {"x"});
  CHECK(family(text, {NAN, 0}, {1, 2}, {"x"}) == "changedx4");
  CHECK(family(original, {NAN}, {1, 2}, {"x"}) == original + "x3");
  CHECK(family(original, {NAN, 0}, {1, 3}, {"x"}) == original + "x5");
  CHECK(family(original, {NAN, 0}, {1, 2}, {"y"}) == original + "y4");
  CHECK(family.counts().traces == 6);
}

TEST_CASE("threads that ask a family for the same kernels share one trace of each", "[threads]") {
  const KernelFamily power(make_power);
  constexpr int threads = 6, exponents = 40;
  std::vector<std::vector<const void*>> found(threads);
  std::latch start(threads);
  std::vector<std::thread> workers;
  workers.reserve(threads);
  for (auto& mine : found) {
    workers.emplace_back([&] {
      start.arrive_and_wait();
      for (int exponent = 0; exponent < exponents; ++exponent) mine.push_back(&power(exponent));
    });
  }
  for (std::thread& each : workers) each.join();
  for (const auto& each : found) CHECK(each == found[0]);
  CHECK(power.counts().traces == exponents);
  CHECK(power.counts().hits + power.counts().misses == threads * exponents);
}

TEST_CASE("a family's lambda may call the family") {
  static const KernelFamily<uint64_t(int)> fibonacci(
      [](int n) -> uint64_t { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); });
  CHECK(fibonacci(50) == 12586269025);
  CHECK(fibonacci.counts().traces == 51);
}

TEST_CASE("a family of GLSL kernels, by a macro and by a specialisation constant") {
  const KernelFamily affine([](int factor, int addend) {
    const Module shader = glsl::compile(R"(#version 450
      layout(constant_id = 7) const int addend = 0;
      layout(binding = 0) buffer V { int v; };
      void main() { v = v * FACTOR + addend; })",
                                        {.defines = {{"FACTOR", std::to_string(factor)}}});
    return Kernel<void(Span<int>)>(specialized(shader, {{7, addend}}));
  });
  Buffer v(device(), Ints{1});
  for (const int factor : {2, 10, 2}) device().run(affine(factor, factor + 1), Groups(1), v);
  CHECK(v.download() == Ints{((1 * 2 + 3) * 10 + 11) * 2 + 3});
  CHECK(affine.counts().traces == 2);
  CHECK(count(native(affine(2, 3)), spv::OpSpecConstant) == 0);
}

TEST_CASE("floats in vectors and arrays are keys by their bits") {
  const KernelFamily family([](vec2 /*pair*/, std::array<float, 2> /*list*/) { return make_power(1); });
  for (int round = 0; round < 2; ++round) {
    for (const float x : {0.0F, -0.0F, NAN}) {
      family({x, 1}, {1, 1});
      family({1, 1}, {1, x});
    }
  }
  CHECK(family.counts().traces == 6);
}
