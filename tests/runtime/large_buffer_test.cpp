// Buffers past maxStorageBufferRange, which are reached by address.
#include <catch2/catch_test_macros.hpp>

#include "spvdsl/glsl.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;

TEST_CASE("a buffer too large to bind is indexed to its end") {
  const Device& gpu = test::device();
  const DeviceLimits& limits = gpu.info().limits;
  const size_t count = size_t{limits.storage_binding_bytes} / sizeof(uint32_t) + 1000;
  if (count * sizeof(uint32_t) > limits.buffer_bytes) SKIP("every buffer of this device can be bound");
  Buffer<uint32_t> large(gpu, count), small(gpu, 2);
  const auto tail = [&] {
    std::array<uint32_t, 2> values{};
    large.download(values, count - 2);
    return values;
  };

  SECTION("from C++, through two views, by a kernel that takes small buffers too") {
    const Kernel mark_end({}, [](Span<uint32_t> values, Span<uint32_t> sizes) {
      const Span<uvec2> pairs = reinterpret<uvec2>(values);
      pairs[pairs.size() - 1].x = 5;
      atomic_add(values[values.size() - 1], 7);
      sizes[0] = values.size();
    });
    gpu.run(mark_end, Groups(1), large, small);
    CHECK(tail() == std::array<uint32_t, 2>{5, 7});
    CHECK(small.download()[0] == count);

    Buffer<uint32_t> sizes(gpu, 1);
    gpu.run(mark_end, Groups(1), small, sizes);
    CHECK(small.download() == std::vector<uint32_t>{5, 7});
  }

  SECTION("from GLSL, behind a header") {
    const Module module = glsl::compile(R"(#version 460
      struct Pair { uint first, second; };
      layout(binding = 0) coherent buffer Large { uint header[2]; Pair pairs[]; };
      void main() {
        header[1] = 9;
        pairs[pairs.length() - 1] = Pair(header[1], pairs.length());
      })");
    gpu.run(module, Groups(1), {{"Large", large}});
    CHECK(tail() == std::array<uint32_t, 2>{9, static_cast<uint32_t>(count / 2 - 1)});
  }
}
