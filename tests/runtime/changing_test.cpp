// Values and grids that change between the replays of a stream.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <functional>
#include <random>

#include "kernels.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

struct Token {
  uint32_t position;
  int32_t value;
};
SPVDSL_STRUCT(Token, position, value);

const auto& store() {
  static const Kernel kernel({}, [](UInt position, Int value, Span<int32_t> out) { out[position] = value; });
  return kernel;
}

}  // namespace

TEST_CASE("replays in flight each keep the values that they were submitted with") {
  const Device& gpu = test::device();
  const Kernel store_token({}, [](Var<Token> token, Span<int32_t> out) { out[token.position] = token.value; });
  const Module shader = test::shader(R"(
    layout(push_constant) uniform Push { uint position; int value; };
    layout(binding = 0) buffer Out { int result[]; };
    void main() { result[position] = value; })");
  constexpr uint32_t count = 20;
  Changing<size_t> position;  // converted for its parameter
  Changing<int32_t> value;
  Changing<Token> token;
  std::vector<Buffer<int32_t>> outs;
  while (outs.size() < 5) outs.emplace_back(gpu, count);

  Stream stream(gpu);
  stream.run(store(), Groups(1), position, value, outs[0]).run(store_token, Groups(1), token, outs[1]);
  stream.run(shader, Groups(1), {{"position", position}, {"value", value}, {"result", outs[2]}});
  stream.run(shader, Groups(1), {{"Push", token}, {"result", outs[3]}});
  stream.run(Precompiled(shader.spirv(gpu.target())), Groups(1), {{"push_constant", token}, {0, outs[4]}});
  std::vector<int32_t> expected;
  for (uint32_t i = 0; i < count; ++i) {
    expected.push_back(static_cast<int32_t>(7 - 3 * i));
    position.set(i);
    value.set(expected.back());
    token.set({i, expected.back()});
    stream.submit();
  }
  value.set(999);
  for (const auto& out : outs) CHECK(out.download() == expected);
}

TEST_CASE("each new value is checked") {
  const Device& gpu = test::device();
  Buffer<int32_t> memory(gpu, 200);
  Changing<int64_t> position;
  Stream stream(gpu);
  stream.run(store(), Groups(1), position, position, memory.slice(0, 100));
  std::vector<int32_t> expected(200);
  for (int32_t i = 0; i < 100; ++i) {
    position.set(expected[i] = i);
    stream.submit();
  }
  for (const int64_t outside : {100, 101, 150}) {
    position.set(outside);
    CHECK_THROWS_AS(stream.submit().wait(), KernelFault);
    CHECK_THROWS_AS(stream.submit().wait(), KernelFault);
    position.set(-1);
    CHECK_THROWS_WITH(stream.submit(), ContainsSubstring("argument 1 is -1"));
    CHECK_THROWS_WITH(stream.submit(), ContainsSubstring("argument 1 is -1"));
    position.set(99);
    stream.submit().wait();
  }
  CHECK(memory.download() == expected);
}

TEST_CASE("a grid changes, and the commands round it replay with what they were given") {
  const Device& gpu = test::device();
  Buffer<int32_t> sums(gpu, 24), copied(gpu, 24), ones(gpu, 24);
  Changing<uint32_t> threads(5);
  const Threads grid(threads);
  threads.set(0);
  Stream stream(gpu);
  {
    Changing<int32_t> dropped(1);
    Buffer<int32_t> tens(gpu, 24);
    stream.fill(ones, 1).run(test::axpy(), grid, {{"a", dropped}, {"x", ones}, {"y", sums}});
    stream.upload(tens, std::vector(24, 10)).submit();
    stream.extend().run(test::axpy(), Groups(1), {{"a", 2}, {"x", tens}, {"y", sums}}).fill(tens, 0).copy(sums, copied);
  }
  for (const uint32_t each : {16, 0, 17, 17}) {
    threads.set(each);
    stream.submit();
  }
  const auto by_group = [](const Buffer<int32_t>& buffer) {
    const std::vector<int32_t> all = buffer.download();
    return std::vector{all[0], all[8], all[16]};
  };
  CHECK(by_group(copied) == std::vector{83, 3, 2});

  threads.set(9);
  gpu.run(test::axpy(), grid, {{"a", 100}, {"x", ones}, {"y", sums}});
  CHECK(by_group(sums) == std::vector{183, 103, 2});
  stream.clear().run(store(), Groups(1, threads), 0, threads, sums);
  threads.set(4);
  stream.time();
  CHECK(sums.download()[0] == 4);
}

TEST_CASE("a replay with a new value still reaches the memory that only its stream keeps alive") {
  const Device& gpu = test::device();
  if (!gpu.target().features.has(Feature::buffer_device_address)) SKIP("it needs device addresses");
  const Kernel read({}, [](Ptr<const int32_t> from, UInt i, Span<int32_t> out) { out[0] = from[i]; });
  Buffer<int32_t> out(gpu, 1);
  Changing<uint32_t> index;
  Stream stream(gpu);
  stream.run(read, Groups(index), Buffer(gpu, std::vector{5, 6, 7}).address(), index, out);
  const uint64_t allocated = gpu.memory().allocated;
  for (const uint32_t each : {1, 2}) {
    index.set(each);
    stream.submit().wait();
    CHECK(out.download()[0] == static_cast<int32_t>(5 + each));
    CHECK(gpu.memory().allocated >= allocated);
  }
}

TEST_CASE("random streams that are cleared, extended, changed and profiled act as their commands do on the host") {
  using Numbers = std::vector<uint32_t>;
  constexpr uint32_t size = 16;
  const Device& gpu = test::device();
  const Kernel mix({}, [](UInt at, Span<const uint32_t> x, Span<uint32_t> y) {
    y[at] = y[at] * 3 + 1;
    y[0] += x[at];
  });
  struct Twins {
    Buffer<uint32_t> buffer;
    std::shared_ptr<Numbers> host;
  };
  const auto filled = [&](uint32_t value) {
    return Twins{Buffer(gpu, Numbers(size, value)), std::make_shared<Numbers>(size, value)};
  };
  std::mt19937 random(5);
  for (const bool profiled : {false, gpu.info().timestamps}) {
    std::array all{filled(1), filled(2), filled(3)};
    Changing<uint32_t> place(1), groups(1);
    Stream stream(gpu, {.profiled = profiled});
    std::vector<std::function<void()>> on_host;
    const auto add_command = [&] {
      Twins &from = all[random() % 3], &to = all[random() % 3];
      const uint32_t number = random() % size;
      const auto mix_at = [x = from.host, y = to.host](uint32_t at) {
        (*y)[at] = (*y)[at] * 3 + 1;
        (*y)[0] += (*x)[at];
      };
      switch (random() % 8) {
        case 0: to = filled(number); break;
        case 1: place.set(number); break;
        case 2:
          stream.upload(to.buffer, Numbers(size, number));
          on_host.emplace_back([y = to.host, number] { std::ranges::fill(*y, number); });
          break;
        case 3:
          stream.run(mix, Groups(groups), place, from.buffer, to.buffer);
          on_host.emplace_back([&place, &groups, mix_at] {
            if (groups.get() != 0) mix_at(place.get());
          });
          break;
        default:
          stream.run(mix, Groups(1), number, from.buffer, to.buffer);
          on_host.emplace_back([mix_at, number] { mix_at(number); });
      }
    };
    for (int round = 0; round < 60; ++round) {
      if (random() % 3 != 0) on_host.clear();
      on_host.empty() ? stream.clear() : stream.extend();
      for (size_t left = random() % 12; left != 0; --left) add_command();
      for (size_t left = 1 + random() % 3; left != 0; --left) {
        if (random() % 2 == 0) place.set(random() % size);
        if (random() % 3 == 0) groups.set(random() % 2);
        if (profiled && random() % 3 == 0) {
          stream.profile();
        } else {
          stream.submit();
        }
        for (const auto& command : on_host) command();
      }
      if (round % 3 != 2) continue;
      for (const Twins& each : all) REQUIRE(each.buffer.download() == *each.host);
    }
  }
}
