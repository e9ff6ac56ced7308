// Slices, and memory that the host can reach.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numeric>

#include "kernels.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

template <class T>
std::vector<T> counting(size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{});
  return values;
}

/// With addresses, a slice that cannot be bound is reached where it is. Without, it is copied.
RunOptions with_or_without_addresses() {
  return {.masked = GENERATE(Features{}, Features{Feature::buffer_device_address})};
}

template <class T>
void check_fills(const Device& gpu, const T& value) {
  Buffer<uint8_t> memory(gpu, 80);
  for (size_t offset = 0; offset < 5; ++offset) {
    for (size_t count = 0; count < 7; ++count) {
      std::vector<uint8_t> expected = counting<uint8_t>(80);
      memory.upload(expected);
      memory.slice(offset, count * sizeof(T)).template as<T>().fill(value);
      for (size_t i = 0; i < count; ++i) std::memcpy(&expected[offset + i * sizeof(T)], &value, sizeof(T));
      CAPTURE(sizeof(T), offset, count);
      REQUIRE(memory.download() == expected);
    }
  }
}

}  // namespace

TEST_CASE("a kernel sees a slice that starts at any element as a whole buffer") {
  const Device& gpu = test::device();
  const RunOptions options = with_or_without_addresses();
  const auto [type, size] = GENERATE(table<std::string, size_t>({{"uint8_t", 1}, {"uint16_t", 2}, {"uvec4", 16}}));
  const Module add_length = test::shader("layout(binding = 0) buffer B { " + type + " v[]; };" +
                                         "void main() { v[gl_GlobalInvocationID.x] += " + type + "(v.length()); }");
  for (const size_t first_byte : {0, 1, 2, 4, 6, 16, 48, 256}) {
    std::vector<uint8_t> expected(400, 1);
    Buffer memory(gpu, expected);
    gpu.run(add_length, options, Groups(3), {{"v", memory.slice(first_byte, 3 * size).as<std::byte>()}});
    for (size_t at = 0; at < 3 * size; at += std::min<size_t>(size, 4)) expected[first_byte + at] += 3;
    CAPTURE(type, first_byte);
    CHECK(memory.download() == expected);
  }
}

TEST_CASE("slices of any alignment serve as uniform blocks, and as input and output at once") {
  const Device& gpu = test::device();
  const RunOptions options = with_or_without_addresses();
  Buffer memory(gpu, counting<int32_t>(12));
  const Module pick = test::shader(R"(
    layout(binding = 0) uniform U { ivec3 from; };
    layout(binding = 1) buffer B { int to; };
    void main() { to = from.z; })");
  gpu.run(pick, options, Groups(1), {{"from", memory.slice(9, 3)}, {"to", memory.slice(0, 1)}});
  gpu.run(test::axpy(), options, Groups(1), {{"a", 9}, {"x", memory.slice(1, 2)}, {"y", memory.slice(1, 2)}});
  CHECK(memory.slice(0, 4).download() == std::vector{11, 10, 20, 3});
}

TEST_CASE("slices that must be copied may not partly overlap") {
  const Device& gpu = test::device();
  if (gpu.info().limits.storage_binding_alignment <= 4) SKIP("every slice of ints can be bound");
  Buffer<int32_t> memory(gpu, 4);
  CHECK_THROWS_WITH(gpu.run(Precompiled(test::axpy().spirv(gpu.target())), Groups(1),
                            {{"a", 1}, {"x", memory}, {"y", memory.slice(1, 2)}}),
                    ContainsSubstring("overlap"));
}

TEST_CASE("a lowered atomic reaches the last half of a buffer, and leaves its neighbours and its length alone") {
  const Device& gpu = test::device();
  const Module add_length = test::shader(R"(
    #extension GL_EXT_shader_atomic_float2 : require
    layout(local_size_x = 4) in;
    layout(binding = 0) buffer B { float16_t v[]; };
    void main() { atomicAdd(v[gl_WorkGroupID.x], float16_t(v.length())); })");
  const size_t first = GENERATE(0, 1, 2);
  Buffer<half> memory(gpu, first + GENERATE(3, 4));
  gpu.run(add_length, {.lowering = Lowering::always}, Groups(3), {{"v", memory.slice(first, 3)}});
  std::vector<half> expected(memory.size());
  std::fill_n(&expected[first], 3, half(12));
  CHECK(memory.download() == expected);
}

TEST_CASE("a slice keeps its memory alive, and stays within it") {
  const Device& gpu = test::device();
  Buffer<int32_t> inner = Buffer(gpu, counting<int32_t>(10)).slice(2, 6).slice(1, 2);
  CHECK(inner.download() == std::vector{3, 4});
  CHECK(inner.slice(1, 1).address() == inner.address() + 1);
  CHECK(inner.slice(2, 0).size() == 0);
  CHECK_THROWS_WITH(inner.slice(1, 2), ContainsSubstring("2 elements from index 1 do not fit a buffer of 2"));
  CHECK_THROWS_AS(inner.slice(SIZE_MAX, 2), Error);
}

TEST_CASE("a fill of any element at any byte touches nothing else") {
  const Device& gpu = test::device();
  check_fills(gpu, uint8_t{200});
  check_fills(gpu, uint16_t{0xa1b2});
  check_fills(gpu, uint32_t{0xa1b2c3d4});
  check_fills(gpu, vec<uint8_t, 3>{201, 202, 203});
  check_fills(gpu, uint64_t{0xa1b2c3d4a1b2c3d4});
  check_fills(gpu, uint64_t{0xa1b2c3d4e5f60718});

  Buffer<ivec3> large(gpu, 200000);
  large.fill({1, 2, 3});
  CHECK((large.download() == std::vector<ivec3>(200000, {1, 2, 3})));
}

TEST_CASE("the host reads and writes a buffer that is placed with it, in place") {
  const Device gpu = test::make_device({.always_stage = true});
  Buffer<int32_t> x(gpu, 2, Placement::host);
  Buffer y(gpu, std::vector{1, 2}, Placement::host);
  x.slice(1, 1).mapped()[0] = 5;
  gpu.run(test::axpy(), Groups(1), {{"a", 10}, {"x", x}, {"y", y}});
  CHECK(std::ranges::equal(std::as_const(y).mapped(), std::vector{1, 52}));
  CHECK_THROWS_WITH(Buffer<int32_t>(test::device(), 1).mapped(), ContainsSubstring("Placement::host"));
  CHECK_THROWS_WITH(x.as<uint8_t>().slice(1, 4).as<int32_t>().mapped(), ContainsSubstring("not aligned"));
}

TEST_CASE("a kernel works on the host's own memory") {
  const Device& gpu = test::device();
  if (!gpu.info().imports_host_memory) SKIP("the device cannot import memory");
  std::vector<int32_t> values = counting<int32_t>(3000), expected = values;
  Buffer<int32_t> middle = Buffer<int32_t>::imported(gpu, std::span(values).subspan(1, 2990));
  gpu.run(test::axpy(), Threads(2990), {{"a", 1}, {"x", middle}, {"y", middle}});
  for (size_t i = 1; i <= 2990; ++i) expected[i] *= 2;
  CHECK(values == expected);
  CHECK(middle.mapped().data() == &values[1]);
  CHECK(Buffer<int32_t>::imported(gpu, {}).download().empty());
}

TEST_CASE("the budget follows what is allocated") {
  const Device gpu = test::make_device({});
  CHECK(gpu.memory().allocated == 0);
  {
    const Buffer<uint8_t> megabyte(gpu, 1 << 20);
    const MemoryBudget memory = gpu.memory();
    CHECK((memory.allocated >= 1 << 20 && memory.allocated < 2 << 20));
    CHECK((memory.used >= memory.allocated && memory.budget > memory.allocated));
  }
  CHECK(gpu.memory().allocated == 0);
}

TEST_CASE("buffers overlap if they share a byte") {
  const Buffer<float> whole(test::device(), 8), other(test::device(), 8);
  CHECK(whole.slice(0, 5).overlaps(whole.as<uint8_t>().slice(19, 1)));
  CHECK(!whole.slice(0, 5).overlaps(whole.slice(5, 3)));
  CHECK(!whole.overlaps(whole.slice(2, 0)));
  CHECK(!whole.overlaps(other));
}
