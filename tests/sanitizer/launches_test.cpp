// The sanitizer in each way of launching a kernel.
#include <cstdlib>

#include "verdict.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {
/// Invocation i adds 1 to element i / sharers.
const auto& bump() {
  static const Kernel kernel({.workgroup = {64}},
                             [](UInt sharers, Span<uint32_t> y) { y[global_id().x / sharers] += 1; });
  return kernel;
}
}  // namespace

TEST_CASE("each dispatch of a stream, and each replay, starts with no records") {
  Buffer<uint32_t> y(device(), 1024);
  Stream stream(device());
  stream.run(bump(), sanitized, Groups(2), 1U, y.slice(64, 128)).run(bump(), sanitized, Groups(16), 1U, y);
  stream.run(bump(), sanitized, Groups(2), 1U, y.slice(1, 128));
  stream.submit();
  stream.submit().wait();
  CHECK(y.download()[100] == 6);

  stream.extend().run(bump(), {.sanitize = true, .name = "racy"}, Groups(1), 2U, y);
  for (int replay = 0; replay < 2; ++replay) {
    CHECK_THAT(fault_of([&] { stream.submit().wait(); }),
               ContainsSubstring("racy: ") && ContainsSubstring("data race"));
  }
}

TEST_CASE("an indirect grid is sanitized") {
  const Shader shader{"shared uint s[64];", "s[t] = t; barrier(); if (t == 0) y[g % 100] = s[1];"};
  Buffer<uint32_t> y(device(), 100);
  const auto fault = [&](uint32_t groups) {
    const Buffer counts(device(), std::vector<uint32_t>{groups, 1, 1});
    return fault_of([&] { device().run(shader.module(), sanitized, Indirect(counts), {{0, y}}); });
  };
  CHECK(fault(100) == "");
  CHECK_THAT(fault(101), ContainsSubstring("data race"));
}

TEST_CASE("a kernel that fills shared memory is sanitized, at its specialised size") {
  const uint32_t words = device().info().limits.shared_bytes / 4;
  Shader shader{"layout(constant_id = 0) const uint N = 1; shared uint s[N];",
                "for (uint i = t; i < N; i += 64) s[i] = i; //!\n@\nif (t == 0) y[g] = s[N - 1]; //!", 3};
  shader.options.specialize = {{0, words}};
  check_fault({shader.declarations, with(shader.body, ""), 3, shader.options});
  shader.body = with(shader.body, "barrier();");
  CHECK(shader.run()[2] == words - 1);
}

TEST_CASE("a long loop keeps its result and its order") {
  const Shader shader{
      "shared uvec4 s[64];",
      "uvec4 v = uvec4(t); for (uint i = 0; i < 20001; ++i) { s[t] = v; barrier(); v.x = s[63 - t].x + 1; barrier(); }"
      "y[t] = v.x;"};
  CHECK(shader.run()[0] == 63 + 20001);
}

TEST_CASE("SPVDSL_SANITIZE=1 sanitizes every launch but those of precompiled SPIR-V") {
  setenv("SPVDSL_SANITIZE", "1", 1);
  const Device gpu = make_device({});
  unsetenv("SPVDSL_SANITIZE");
  Buffer<uint32_t> y(gpu, 64);
  CHECK_THAT(fault_of([&] { gpu.run(bump(), Groups(1), 2U, y); }), ContainsSubstring("data race"));

  const Precompiled words(Shader{"", "y[t] = t;"}.module().spirv(Target::vulkan(1, 1)));
  gpu.run(words, Groups(1), {{0, y}});
  CHECK(y.download()[9] == 9);
  CHECK_THROWS_WITH(gpu.run(words, sanitized, Groups(1), {{0, y}}), ContainsSubstring("cannot be sanitized"));
}
