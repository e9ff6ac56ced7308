// Launches are checked by default: by the host where it can, and on the device where it cannot.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "runtime/kernels.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

using Words = std::vector<uint32_t>;

/// With 8 invocations a workgroup, the sizes `n` and `m`, and the buffers `x` and `y`.
Module kernel_of(const std::string& text) {
  return test::shader(R"(layout(local_size_x = 8) in;
    layout(push_constant) uniform Sizes { uint n, m; };
    layout(binding = 0) coherent buffer X { uint x[]; };
    layout(binding = 1) buffer Y { uint y[]; };
    #define ID gl_GlobalInvocationID.x
    #define LOCAL gl_LocalInvocationID.x
    #define GROUP gl_WorkGroupID.x
    )" + text);
}

Module gather() { return kernel_of("void main() { y[ID] = x[x[ID]]; }"); }

/// Keeps the last module that the driver was given.
struct WatchedDevice {
  Words last;
  Device gpu = test::make_device(
      {.on_module = [this](std::span<const uint32_t> words) { last.assign(words.begin(), words.end()); }});
};

std::string fault_of(const Device& gpu, const Module& kernel, const Grid& grid, uint32_t n, uint32_t m,
                     Buffer<uint32_t> x, Buffer<uint32_t> y, const RunOptions& options = {}) {
  try {
    gpu.run(kernel, options, grid, {{"n", n}, {"m", m}, {"x", x}, {"y", y}});
  } catch (const KernelFault& fault) {
    return fault.what();
  }
  return "";
}

}  // namespace

TEST_CASE("checks: the host makes those that follow from the grid, the values and the lengths, to the last element") {
  struct Case {
    const char* statements;
    /// What `y` needs for 3 workgroups, with n = 21 and m = 5.
    uint32_t length;
  };
  const auto [statements, length] = GENERATE(
      Case{"y[ID] = 1u;", 24}, Case{"if (ID >= n) return; y[ID * 3u + 2u] = 1u;", 63},
      Case{"for (uint i = ID; i < n * m; i += gl_NumWorkGroups.x * 8u) y[i] = 1u;", 105},
      Case{"for (uint k = 0u; k < n; k += 8u) if (k + LOCAL < n) y[GROUP * n + k + LOCAL] = 1u;", 63},
      Case{"for (uint k = 0u; k < n; k += 4u) for (uint i = LOCAL; i < min(n - k, 4u) * 2u; i += 8u) y[k * 2u + i] = "
           "1u;",
           42},
      Case{"for (int i = int(n) - 1; i >= 0; i -= 2) y[i] = 1u;", 21},
      Case{"uint at = LOCAL; for (uint i = 0u; i < m; ++i, at += n) y[at] = 1u;", 92},
      Case{"uvec2 p = uvec2(ID, LOCAL); if (any(greaterThanEqual(p, uvec2(n, m)))) return; y[p.y * n + p.x] = 1u;",
           105},
      Case{"if (ID >= m && ID < n && x[0] == 0u) y[ID - m] = 1u;", 16},
      Case{"y[uint(clamp(int(ID) - 2, 0, int(m) - 1))] = 1u;", 5},
      Case{"if (m > 9u) y[x.length() * 99] = 1u; y[0] = 1u;", 1});
  CAPTURE(statements);
  WatchedDevice watched;
  const Module kernel = kernel_of(std::string("void main() {") + statements + "}");
  const auto run = [&](size_t size) {
    return fault_of(watched.gpu, kernel, Groups(3), 21, 5, {watched.gpu, 1}, {watched.gpu, size});
  };
  const Words unchecked = watched.gpu.prepare(kernel, {.checked = false}).spirv;
  CHECK(run(length).empty());
  CHECK(watched.last == unchecked);
  CHECK(watched.gpu.statistics().pipelines_created == 1);
  if (length > 1) CHECK_THAT(run(length - 1), ContainsSubstring("index " + std::to_string(length - 1) + " is out of"));
}

TEST_CASE("checks: a launch that the host cannot vouch for, and that stays in range, runs as any other") {
  const Device& gpu = test::device();
  // LOCAL * (7 - LOCAL) is at most 12, and intervals say 49.
  const Module kernel = kernel_of("void main() { atomicAdd(y[LOCAL * (7u - LOCAL)], 1u); }");
  Buffer<uint32_t> y(gpu, 13);
  CHECK(fault_of(gpu, kernel, Groups(1), 0, 0, {gpu, 1}, y.slice(0, 13)).empty());
  CHECK(y.download() == Words{2, 0, 0, 0, 0, 0, 2, 0, 0, 0, 2, 0, 2});
}

TEST_CASE("checks: a kernel is compiled only a few times, whichever of its checks fail") {
  const Device gpu = test::make_device({});
  const Module kernel = kernel_of("void main() { y[n & 1u] = 1u; y[n & 2u] = 1u; y[n & 4u] = 1u; y[n & 8u] = 1u; }");
  for (uint32_t n = 0; n < 16; ++n)
    CHECK(fault_of(gpu, kernel, Groups(1), n, 0, {gpu, 1}, {gpu, 1}).empty() == (n == 0));
  CHECK(gpu.statistics().pipelines_created <= 4);
  CHECK(gpu.statistics().kernels_compiled == 1);
}

TEST_CASE("checks: an indirect grid is checked, though the host cannot see it") {
  const Device& gpu = test::device();
  const Module kernel = kernel_of("void main() { y[ID] = 1u; }");
  Buffer<uint32_t> y(gpu, 24);
  const Buffer two(gpu, Words{2, 1, 1}), three(gpu, Words{3, 1, 1});
  CHECK(fault_of(gpu, kernel, Indirect(two), 0, 0, {gpu, 1}, y.slice(0, 16)).empty());
  CHECK_THAT(fault_of(gpu, kernel, Indirect(three), 0, 0, {gpu, 1}, y.slice(0, 16)), ContainsSubstring("length of 16"));
  CHECK(y.slice(16, 8).download() == Words(8));
}

TEST_CASE("checks: they can be turned off for a launch or a device, and robust launches have none") {
  const Words plain = test::device().prepare(gather(), {.checked = false}).spirv;
  const Device trusting = test::make_device({.checked = false});
  CHECK(test::device().prepare(gather()).spirv != plain);
  CHECK(trusting.prepare(gather()).spirv == plain);
  CHECK(trusting.prepare(gather(), {.checked = true}).spirv != plain);
  if (!trusting.info().robust_kernels) return;
  CHECK(test::device().prepare(gather(), {.robust = true}).spirv == plain);
  CHECK(test::device().prepare(gather(), {.robust = true, .checked = true}).spirv != plain);
}

TEST_CASE("checks: an invocation's first fault is the one reported") {
  const Device& gpu = test::device();
  const Module kernel = kernel_of("void main() {\nuint far = x[x[0]];\ny[far + x[0]] = 1u; }");
  CHECK_THAT(fault_of(gpu, kernel, Groups(1), 0, 0, {gpu, Words{70, 0}}, {gpu, 3}),
             ContainsSubstring("index 70 is out of range for a length of 2") && ContainsSubstring("8 failures"));
}

TEST_CASE("checks: a read of an empty or a misaligned slice touches nothing") {
  const Device& gpu = test::device();
  Buffer<uint32_t> pool(gpu, Words(4, 7)), y(gpu, 8);
  const Module kernel = kernel_of("void main() { y[ID] = x[n]; }");
  CHECK_THAT(fault_of(gpu, kernel, Groups(1), 0, 0, pool.slice(4, 0), y.slice(0, 8)), ContainsSubstring("length of 0"));
  CHECK_THAT(fault_of(gpu, kernel, Groups(1), 1U << 29U, 0, pool.slice(1, 2), y.slice(0, 8)),
             ContainsSubstring("index 536870912 is out of range for a length of 2"));
}

TEST_CASE("checks: an index that specialising puts out of range is a fault where it runs") {
  const Device& gpu = test::device();
  const Module kernel = kernel_of(R"(layout(constant_id = 0) const int at = 0;
    void main() { uint few[2] = {x[0], 5u}; if (x[0] != 0u) y[0] = few[at] + uvec2(x[0])[at]; })");
  const RunOptions options{.specialize = {{0, 2}}, .optimize = GENERATE(false, true)};
  CHECK(fault_of(gpu, kernel, Groups(1), 0, 0, {gpu, 1}, {gpu, 1}, options).empty());
  CHECK_THAT(fault_of(gpu, kernel, Groups(1), 0, 0, {gpu, Words{1}}, {gpu, 1}, options),
             ContainsSubstring("index 2 is out of range for a length of 2"));
}

TEST_CASE("checks: a fault ends the loops that it would send spinning") {
  const char* const text = GENERATE(
      // A list whose last link is lost.
      "void main() { for (uint at = 1u; at != 0u; at = x[at + 8u]) {} }",
      "uint next(uint at) { return x[at + 8u]; } void main() { uint at = 1u; while (true) { at = next(at);"
      " if (at == 0u) break; } }",
      "void main() { uint at = 1u; do { if (at > 1u) continue; at = x[at + 8u]; } while (at != 0u); }",
      // The inner loop is skipped, and was to move the outer one on.
      "void main() { uint at = x[0], i = 0u; while (i < 9u) for (uint j = 0u; j < n + 2u; ++j) { x[at + j] = 1u; ++i; "
      "} }",
      "void main() { uint step = x[x[0] + 8u] - 1u; for (uint i = 0u; i <= n; i += step) barrier(); }",
      "void main() { while (x[x[0] + 8u] != 0u) { if (n == 0u) { barrier(); continue; } barrier(); } }",
      // One invocation's write is lost, and its workgroup waits at a barrier for what it would have changed.
      R"(shared uint done[2];
         void main() {
           done[LOCAL & 1u] = 0u;
           barrier();
           while (true) {
             if (LOCAL == 3u) done[x[0] + 1u] = 1u;
             barrier();
             bool stops = done[0] + done[1] != 0u;
             barrier();
             if (stops) break;
           }
         })",
      // Others wait for a flag whose write is lost. It comes first, as either arm of one branch may run first.
      "void main() { if (ID == 0u) atomicAdd(x[x[0] + 8u], 1u); while (ID != 0u && atomicAdd(x[1], 0u) == 0u) {} }");
  CAPTURE(text);
  const Device& gpu = test::device();
  CHECK_THAT(fault_of(gpu, kernel_of(text), Groups(3), 0, 0, {gpu, Words{1, 0}}, {gpu, 1}),
             ContainsSubstring("is out of range for a length of 2"));
}

TEST_CASE("checks: one before a loop stands for all its passes, and names the first bad index") {
  const Device& gpu = test::device();
  const auto [loop, length] = GENERATE(
      std::pair("for (uint i = x[0]; i < x[1]; ++i) y[i] = 1u;", 14U),
      std::pair("for (int i = int(x[0]); i <= int(x[1]); i += 4) y[2 * i + int(LOCAL)] = 1u;", 30U),
      std::pair("uint first = x[0] * n; for (uint i = 0u; i < m; i += 2u) y[first + i * 3u] = 1u;", 22U),
      std::pair("uint at = 0u; while (at < n) at += 2u; for (uint i = x[0]; i < x[1]; ++i) y[at + i] = 1u;", 18U),
      std::pair("for (uint i = x[0]; i < x[1]; ++i) { if (i > 9u) continue; y[i] = 1u; }", 10U),
      std::pair("for (uint i = x[0]; i < x[1]; ++i) { y[i] = 1u; if (i == 6u) break; }", 7U));
  // A bound that is read once counts. One that is read in each pass does not.
  std::string text = loop;
  if (const size_t at = text.find("x[1]"); at != std::string::npos && GENERATE(false, true))
    text = "uint end = x[1]; " + text.replace(at, 4, "end");
  CAPTURE(text);
  const Module kernel = kernel_of("void main() {" + text + "}");
  Buffer<uint32_t> y(gpu, 64);
  const auto run = [&](const Words& x, size_t size) {
    return fault_of(gpu, kernel, Groups(1), 3, 5, {gpu, x}, y.slice(0, size));
  };
  CHECK_THAT(run({3, 14}, length - 1), ContainsSubstring("index " + std::to_string(length - 1) + " is out of range"));
  CHECK(y.slice(length - 1, 8).download() == Words(8));
  CHECK(run({3, 14}, length).empty());
  CHECK(y.download()[length - 1] == 1);
  if (text.find("< m") == std::string::npos) CHECK(run({99, 5}, 1).empty());
}

TEST_CASE("checks: no write escapes through a step that never runs, a bad component or a swizzle") {
  const char* const statements = GENERATE(
      "uint at = 40u; for (uint i = 0u; i < m; ++i) { y[at] = 1u; if (LOCAL < 64u) break; at += uint(bitCount(LOCAL)); "
      "}",
      "for (uint i = 40u; i < m * 9u; i += uint(findMSB(LOCAL))) { y[i] = 1u; if (LOCAL < 64u) break; }",
      "uvec2 a = uvec2(x[0], 0u); uint k = x[1]; for (uint i = 0u; i < m; ++i) y[(a + n)[k] + i] = 1u;",
      "quads[0].zy[x[1]] = 1u;");
  CAPTURE(statements);
  const Device& gpu = test::device();
  const Module kernel =
      kernel_of(std::string("layout(binding = 1) buffer Quads { uvec4 quads[]; }; void main() {") + statements + "}");
  Buffer<uint32_t> y(gpu, 64);
  CHECK_THAT(fault_of(gpu, kernel, Groups(1), 0, 5, {gpu, Words{40, 3}}, y.slice(0, 8)),
             ContainsSubstring("out of range"));
  CHECK(y.download() == Words(64));
}

TEST_CASE("checks: a uniform block's unsized array has its buffer's length") {
  const Device& gpu = test::device();
  const Module kernel = test::shader(R"(#extension GL_EXT_uniform_buffer_unsized_array : require
    layout(push_constant) uniform Sizes { uint n, m; };
    layout(binding = 0) uniform X { uvec4 x[]; };
    layout(binding = 1) buffer Y { uint y[]; };
    void main() { y[0] = x[n].w + uvec4[2](x[0], x[1])[0].x * x[m].length(); })");
  Buffer<uint32_t> y(gpu, 1);
  const Words fives(size_t{4} * 6000, 5);
  CHECK(fault_of(gpu, kernel, Groups(1), 5999, 9999, {gpu, fives}, y.slice(0, 1)).empty());
  CHECK(y.download()[0] == 25);
  CHECK_THAT(fault_of(gpu, kernel, Groups(1), 6000, 0, {gpu, fives}, y.slice(0, 1)),
             ContainsSubstring("length of 6000"));
}

TEST_CASE("checks: long loops that watch for faults run to their end without one") {
  const Device& gpu = test::device();
  const Module kernel = kernel_of(R"(shared uint left;
    void main() {
      if (LOCAL == 0u) left = x[x[0]];
      barrier();
      uint passes = 0u;
      for (; left != 0u; ++passes) {
        barrier();
        if (LOCAL == 0u) --left;
        barrier();
      }
      while (atomicAdd(x[2u + ID], 1u) < 600u) ++passes;
      y[ID] = passes;
    })");
  Words start(18);
  start[0] = 1;
  start[1] = 700;
  Buffer<uint32_t> y(gpu, 16);
  CHECK(fault_of(gpu, kernel, Groups(2), 0, 0, {gpu, start}, y.slice(0, 16)).empty());
  CHECK(y.download() == Words(16, 1300));
}

TEST_CASE("checks: what a loop that a fault ended leaves behind is checked too") {
  const Device& gpu = test::device();
  // Had the loop run to its end, `left` would be below 4.
  const Module kernel =
      kernel_of("void main() { uint left = x[x[0] + 8u]; while (left >= 4u) left -= x[1]; y[left] = 1u; }");
  Buffer<uint32_t> y(gpu, 64);
  CHECK_FALSE(fault_of(gpu, kernel, Groups(1), 0, 0, {gpu, Words{40, 1}}, y.slice(0, 4)).empty());
  CHECK(y.slice(4, 60).download() == Words(60));
}

TEST_CASE("checks: dispatches that may fault add no barrier or memory, and the one that does is named") {
  const Device gpu = test::make_device({});
  Buffer<uint32_t> good(gpu, 8), bad(gpu, Words(8, 8)), y(gpu, 64 * 700);
  const uint64_t before = gpu.memory().allocated;
  Stream stream(gpu);
  const Module reads = test::shader(R"(layout(local_size_x = 8) in;
    layout(binding = 0) readonly buffer X { uint x[]; };
    layout(binding = 1) buffer Y { uint y[]; };
    void main() { y[gl_LocalInvocationID.x] = 1u + x[x[gl_LocalInvocationID.x]]; })");
  for (size_t i = 0; i < 700; ++i) {
    stream.run(reads, {.name = "step " + std::to_string(i)}, Groups(1),
               {{"x", i == 600 ? bad : good}, {"y", y.slice(64 * i, 8)}});
  }
  CHECK(stream.barriers() == 0);
  CHECK(gpu.memory().allocated - before < 700 * 512);
  const Submission work = stream.submit();
  CHECK(y.slice(size_t{64} * 599, 8).download() == Words(8, 1));
  CHECK_THROWS_WITH(y.slice(size_t{64} * 600, 8).download(), ContainsSubstring("step 600: "));

  bad.upload(Words(8));
  CHECK_NOTHROW(stream.submit().wait());
  stream.clear();
  CHECK(gpu.memory().allocated == before);
}

TEST_CASE("checks: replays that overlap report a fault, and are sound again once it is mended") {
  const Device& gpu = test::device();
  Buffer<uint32_t> x(gpu, Words(8, 8)), y(gpu, 8);
  Stream stream(gpu);
  stream.run(gather(), Groups(1), {{"n", 0}, {"m", 0}, {"x", x}, {"y", y}});
  const Submission first = stream.submit(), second = stream.submit(), third = stream.submit();
  for (const Submission* each : {&first, &second, &third}) CHECK_THROWS_AS(each->wait(), KernelFault);
  x.upload(Words(8));
  stream.submit();
  CHECK_NOTHROW(stream.submit().wait());
}

TEST_CASE("checks: an index in a global variable is not taken for its initial value") {
  const Device& gpu = test::device();
  const Module kernel = kernel_of("uint k = 0; void main() { k = x[0] + 100; y[k] = 1; }");
  CHECK_THAT(fault_of(gpu, kernel, Groups(1), 0, 0, Buffer<uint32_t>(gpu, 4), Buffer<uint32_t>(gpu, 4)),
             ContainsSubstring("index 100 is out of range"));
}
