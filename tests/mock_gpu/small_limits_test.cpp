// Launches on a device whose limits are tiny. The validation layer fails any call that passes one.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numeric>

#include "mock.hpp"
#include "spvdsl/glsl.hpp"
#include "spvdsl/runtime.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

Device tiny_gpu(DeviceOptions options = {.cache_folder = ""}) {
  mock::fresh_controls().has_tiny_limits = true;
  Device gpu = test::make_device(mock::options(std::move(options)));
  mock::fresh_controls();
  return gpu;
}

Module shader(const std::string& text) { return glsl::compile("#version 460\n" + text); }

/// What an invocation sees of the grid, in twelve numbers.
std::vector<uint32_t> expected_ids(std::array<uint32_t, 3> groups, std::array<uint32_t, 3> size, uint32_t added) {
  std::vector<uint32_t> ids;
  for (uint32_t z = 0; z < groups[2] * size[2]; ++z) {
    for (uint32_t y = 0; y < groups[1] * size[1]; ++y) {
      for (uint32_t x = 0; x < groups[0] * size[0]; ++x) {
        const uint32_t index = x % size[0] + size[0] * (y % size[1] + size[1] * (z % size[2]));
        ids.insert(ids.end(), {x / size[0], y / size[1], z / size[2], groups[0], groups[1], groups[2], x % size[0],
                               y % size[1], z % size[2], index, size[1], added + 1});
      }
    }
  }
  return ids;
}

Module writes_ids(std::array<uint32_t, 3> size, uint32_t values) {
  return shader("layout(local_size_x = " + std::to_string(size[0]) + ", local_size_y = " + std::to_string(size[1]) +
                ", local_size_z = " + std::to_string(size[2]) + ") in;\nconst uint count = " + std::to_string(values) +
                R"(;
    layout(binding = 0) buffer Ids { uint ids[]; };
    layout(push_constant) uniform Push { uint values[count]; };
    uint calls = 0;
    void put(uint at, uvec3 v) { for (int i = 0; i < 3; ++i) ids[at + i] += v[i]; }
    void main() {
      uvec3 whole = gl_NumWorkGroups * gl_WorkGroupSize, id = gl_GlobalInvocationID;
      uint at = 12 * (id.x + whole.x * (id.y + whole.y * id.z));
      put(at, gl_WorkGroupID);
      put(at + 3, gl_NumWorkGroups);
      put(at + 6, gl_LocalInvocationID);
      put(at + 9, uvec3(gl_LocalInvocationIndex, gl_WorkGroupSize.y, values[count - 1] + ++calls));
    })");
}

}  // namespace

TEST_CASE("a kernel sees one grid and its own workgroup, however they are cut up and wherever its values are") {
  const Device gpu = tiny_gpu();
  using Three = std::array<uint32_t, 3>;
  // 26 words leave room for a piece's place in 128 bytes, 32 fill them, and 33 pass them.
  const auto [groups, size, count] = GENERATE(table<Three, Three, uint32_t>({{{11, 1, 1}, {4, 1, 1}, 1},
                                                                             {{1, 9, 1}, {2, 3, 1}, 26},
                                                                             {{2, 1, 7}, {1, 2, 2}, 27},
                                                                             {{10, 8, 6}, {2, 1, 2}, 32},
                                                                             {{5, 4, 3}, {2, 1, 1}, 33},
                                                                             {{6, 5, 4}, {1, 1, 1}, 700},
                                                                             {{2, 2, 1}, {300, 1, 1}, 1},
                                                                             {{7, 1, 2}, {7, 5, 9}, 40},
                                                                             {{1, 1, 1}, {1, 3, 64}, 1}}));
  CAPTURE(groups, size, count);
  std::vector<uint32_t> values(count);
  values.back() = 1000;
  const std::vector<uint32_t> expected = expected_ids(groups, size, 1000);
  Buffer<uint32_t> ids(gpu, expected.size());
  const Module kernel = writes_ids(size, count);
  gpu.run(kernel, Threads(groups[0] * size[0], groups[1] * size[1], groups[2] * size[2]),
          {{"ids", ids}, {"Push", std::as_bytes(std::span(values))}});
  CHECK(ids.download() == expected);
  CHECK(gpu.prepare(kernel).workgroup_size == size);
}

TEST_CASE("what cannot be cut up is refused by the name of its limit") {
  const Device gpu = tiny_gpu();
  const Precompiled words(shader("void main() {}").spirv(Target::vulkan(1, 1)));
  CHECK_THROWS_WITH(gpu.run(words, Groups(6), {}), ContainsSubstring("maxComputeWorkGroupCount"));
  const Module large = shader("layout(push_constant) uniform P { vec4 v[9]; }; void main() {}");
  CHECK_THROWS_WITH(gpu.prepare(Precompiled(large.spirv(Target::vulkan(1, 1)))),
                    ContainsSubstring("maxPushConstantsSize"));
  CHECK_THROWS_WITH(gpu.run(shader("void main() {}"), Groups(1000, 1000, 1000), {}), ContainsSubstring("dispatches"));
  CHECK_THROWS_WITH(gpu.prepare(shader("layout(local_size_x = 256) in; void main() { barrier(); }")),
                    ContainsSubstring("maxComputeWorkGroupSize"));
}

TEST_CASE("a kernel may have more buffers, uniform blocks and descriptor sets than the device") {
  const Device gpu = tiny_gpu();
  constexpr uint32_t buffers = 12, blocks = 4;
  std::string text = "layout(set = 9, binding = 3) uniform Large { uvec4 large[2000]; };\n", body;
  for (uint32_t i = 0; i < buffers; ++i) {
    const std::string n = std::to_string(i);
    text +=
        "layout(set = " + std::to_string(i % 5) + ", binding = " + n + ") buffer B" + n + " { uint b" + n + "[]; };\n";
    body += "if (b" + n + ".length() > 0) b" + n + "[0] += 100 * b" + n + ".length() + u" + std::to_string(i % blocks) +
            " + large[1999].w;\n";
    if (i < blocks) text += "layout(set = 7, binding = " + n + ") uniform U" + n + " { uint u" + n + "; };\n";
  }
  const Module kernel = shader(text + "void main() {" + body + "}");
  const uint64_t before = (gpu.prepare(kernel), gpu.statistics().pipelines_created);

  Buffer<uint32_t> memory(gpu, 64 * buffers), large(gpu, 8000);
  large.fill(10000);
  // The second time, slices are not aligned, one is empty, and a uniform block is also written.
  const bool is_awkward = GENERATE(false, true);
  std::vector<Buffer<uint32_t>> owned;
  owned.reserve(buffers + blocks);
  std::vector<Argument> arguments = {{"large", large.as<std::byte>()}};
  std::vector<uint32_t> expected(memory.size());
  for (uint32_t i = 0; i < buffers; ++i) {
    const uint32_t first = 64 * i + (is_awkward ? i : 0), length = is_awkward && i % 10 == 1 ? 0 : i + 1;
    arguments.emplace_back("b" + std::to_string(i), owned.emplace_back(memory.slice(first, length)));
    const uint32_t uniform = is_awkward && i % blocks == 3 ? 0 : i % blocks + 1;
    if (length != 0) expected[first] = 100 * length + uniform + 10000;
  }
  for (uint32_t i = 0; i < blocks; ++i) {
    owned.push_back(is_awkward && i == 3 ? memory.slice(0, 1) : Buffer(gpu, std::vector{i + 1}));
    arguments.emplace_back("u" + std::to_string(i), owned.back());
  }
  gpu.run(kernel, Groups(1), arguments);
  CHECK(memory.download() == expected);
  if (!is_awkward) CHECK(gpu.statistics().pipelines_created == before);

  CHECK_THROWS_WITH(gpu.prepare(kernel, {.masked = {Feature::buffer_device_address}}),
                    ContainsSubstring("maxPerStageDescriptorStorageBuffers"));
}

TEST_CASE("checks, the sanitizer and constant tables leave a kernel all of the device's storage buffers") {
  const Device gpu = tiny_gpu();
  std::string squares = "0";
  for (int i = 1; i < 100; ++i) squares += ", " + std::to_string(i * i);
  const Module kernel = shader("const uint squares[100] = {" + squares + R"(};
    layout(binding = 0) buffer A { uint a[]; };
    layout(binding = 1) buffer B { uint b[]; };
    layout(binding = 2) buffer C { uint c[]; };
    layout(binding = 3) buffer D { uint d[]; };
    layout(binding = 4) buffer E { uint e[]; };
    layout(binding = 5) buffer F { uint f[]; };
    void main() { f[0] = a[b[0]] + c[0] + d[0] + squares[e[0]]; })");
  const auto run = [&](const RunOptions& options, uint32_t index) {
    Buffer a(gpu, std::vector{1U, 2U}), b(gpu, std::vector{index}), c(gpu, std::vector{10U});
    Buffer d(gpu, std::vector{100U}), e(gpu, std::vector{90U}), f(gpu, std::vector{0U});
    gpu.run(kernel, options, Groups(1), {{"a", a}, {"b", b}, {"c", c}, {"d", d}, {"e", e}, {"f", f}});
    return f.download()[0];
  };
  for (const bool sanitize : {false, true}) {
    CHECK(run({.sanitize = sanitize}, 1) == 8212);
    CHECK_THROWS_AS(run({.sanitize = sanitize}, 2), KernelFault);
  }

  RunOptions bound{.masked = {Feature::buffer_device_address}};
  CHECK_THROWS_WITH(run(bound, 1), ContainsSubstring("needs 7 storage buffers, and the device allows 6") &&
                                       ContainsSubstring("{.checked = false}") &&
                                       ContainsSubstring("without buffer_device_address"));
  bound.sanitize = true;
  CHECK_THROWS_WITH(run(bound, 1), ContainsSubstring("needs 8") && ContainsSubstring("One is the sanitizer's"));
  CHECK(run({.masked = bound.masked, .checked = false}, 1) == 8212);
}

TEST_CASE("an empty buffer has no elements on a device without null descriptors") {
  const Device gpu = test::make_device(mock::options({.masked = {Feature::buffer_device_address}}));
  const Module kernel = shader(R"(
    struct Wide { uint numbers[300]; };
    layout(binding = 0) buffer A { Wide a[]; };
    layout(binding = 1) buffer B { uint b[]; };
    layout(binding = 2) buffer Lengths { uint lengths[]; };
    layout(push_constant) uniform Push { bool strays; };
    void main() {
      lengths[0] = a.length();
      lengths[1] = b.length();
      if (strays) a[0].numbers[299] += 1;
    })");
  Buffer<uint32_t> some(gpu, 600), lengths(gpu, 2);
  const auto run = [&](const AnyKernel& which, size_t a, size_t b, RunOptions options = {}, bool strays = false) {
    Buffer<uint32_t> first = some.slice(600 - a, a), second(gpu, b);
    gpu.run(which, options, Groups(1), {{"0.0", first}, {"0.1", second}, {"0.2", lengths}, {"strays", strays}});
    return lengths.download();
  };
  for (const AnyKernel& each : {AnyKernel(kernel), AnyKernel(Precompiled(kernel.spirv(Target::vulkan(1, 1))))}) {
    CHECK(run(each, 0, 5) == std::vector{0U, 5U});
    CHECK(run(each, 600, 0) == std::vector{2U, 0U});
    CHECK(run(each, 0, 0) == std::vector{0U, 0U});
  }
  CHECK_THROWS_AS(run(kernel, 0, 5, {.checked = true}, true), KernelFault);
  CHECK(some.download() == std::vector<uint32_t>(600));
}
