// Launches of GLSL modules, with arguments by name.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kernels.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;
using test::shader;

namespace {

Module saxpy() {
  return shader(R"(
    layout(local_size_x = 4) in;
    layout(push_constant) uniform Push { float a; uint n; };
    layout(binding = 0) readonly buffer X { float x[]; };
    layout(binding = 2) buffer Y { float values[]; } y;
    void main() {
      uint i = gl_GlobalInvocationID.x;
      if (i < n) y.values[i] += a * x[i];
    })");
}

}  // namespace

TEST_CASE("arguments go by variable, block, member or binding") {
  const Device& gpu = test::device();
  const Module module = saxpy();
  const Buffer x(gpu, std::vector<float>{1, 2, 3});
  Buffer<float> y(gpu, 3);
  const struct {
    float a;
    uint32_t n;
  } push = {100, 1};

  gpu.run(module, Threads(3), {{"y", y}, {"n", 3}, {"a", 1}, {"x", x}});
  gpu.run(module, Threads(3), {{"X", x}, {2, y}, {"a", 10.0}, {"n", size_t{2}}});
  gpu.run(module, Threads(3), {{0, x}, {"Y", y}, {"Push", push}});
  CHECK(y.download() == std::vector<float>{111, 22, 3});
}

TEST_CASE("a wrong argument is named, beside the kernel's interface") {
  const Device& gpu = test::device();
  const Module module = saxpy();
  Buffer<float> x(gpu, 1), y(gpu, 1);
  Buffer<int32_t> integers(gpu, 1);
  const auto run = [&](const std::vector<Argument>& arguments) { gpu.run(module, Groups(1), arguments); };

  CHECK_THROWS_WITH(run({{"x", x}, {"a", 1}, {"n", 1}}),
                    ContainsSubstring("'y' is missing") &&
                        ContainsSubstring("x: read-only float[] at set 0, binding 0") && ContainsSubstring("n: uint"));
  CHECK_THROWS_WITH(run({{"x", x}, {"y", y}, {"a", 1}}), ContainsSubstring("'n' is missing"));
  CHECK_THROWS_WITH(run({{"z", x}}), ContainsSubstring("'z' is not in the kernel"));
  CHECK_THROWS_WITH(run({{"x", x}, {0, x}}), ContainsSubstring("binding 0 is given twice"));
  CHECK_THROWS_WITH(run({{"x", 1.0}}), ContainsSubstring("'x' takes a Buffer"));
  CHECK_THROWS_WITH(run({{"a", x}}), ContainsSubstring("'a' takes plain data"));
  CHECK_THROWS_WITH(run({{"y", std::as_const(y)}}), ContainsSubstring("'y' is const"));
  CHECK_THROWS_WITH(run({{"x", integers}}), ContainsSubstring("'x' has elements of another type"));
  CHECK_THROWS_WITH(run({{"n", 1.5}}), ContainsSubstring("'n' cannot be made from this number"));
  CHECK_THROWS_WITH(run({{"x", x}, {"y", y}, {"a", 1}, {"n", -1}}), ContainsSubstring("'n' is -1, which is outside"));
  CHECK_NOTHROW(run({{"x", integers.as<std::byte>()}, {"y", y}, {"a", 1}, {"n", 1}}));
}

TEST_CASE("layouts that differ from the host's are refused") {
  const Device& gpu = test::device();
  const Module module = shader(R"(
    layout(push_constant) uniform Push { mat3 turn; };
    layout(binding = 0) buffer Points { vec3 points[]; };
    void main() { points[0] = turn * points[0]; })");
  Buffer<vec3> packed(gpu, 4);
  CHECK_THROWS_WITH(gpu.run(module, Groups(1), {{"points", packed}}), ContainsSubstring("stride"));
  CHECK_THROWS_WITH(gpu.run(module, Groups(1), {{"turn", mat3{}}}),
                    ContainsSubstring("36 bytes, and the kernel declares 44"));
}

TEST_CASE("uniform buffers, later sets, vectors, narrow numbers and addresses arrive") {
  const Device& gpu = test::device();
  const Module module = shader(R"(
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) readonly buffer Far { float value; };
    layout(push_constant) uniform Push { vec2 pair; Far far; float16_t small; int8_t tiny; bool flag; };
    layout(set = 0, binding = 1) uniform Settings { vec4 offsets; float scale; };
    layout(set = 2, binding = 0) buffer Out { float results[]; };
    void main() {
      results[0] = pair.y;  results[1] = far.value;  results[2] = float(small);  results[3] = float(tiny);
      results[4] = flag ? offsets.w * scale : 0;
    })");
  const Buffer far(gpu, std::vector<float>{7});
  Buffer<float> results(gpu, 5);
  const auto run = [&](const Buffer<float>& settings) {
    gpu.run(module, Groups(1),
            {{"pair", vec2{1, 2}},
             {"far", far},
             {"small", 0.25},
             {"tiny", -128},
             {"flag", true},
             {"Settings", settings},
             {"results", results}});
  };
  run(Buffer(gpu, std::vector<float>{0, 0, 0, 3, 5}));
  CHECK(results.download() == std::vector<float>{2, 7, 0.25, -128, 15});
  CHECK_THROWS_WITH(run(Buffer<float>(gpu, 4)),
                    ContainsSubstring("'Settings' has 16 bytes, and the kernel declares 20"));
}

TEST_CASE("specialisation constants are fixed at launch, and limits are judged afterwards") {
  const Device& gpu = test::device();
  const Module module = shader(R"(
    layout(local_size_x_id = 0) in;
    layout(constant_id = 1) const int length = 1;
    layout(constant_id = 2) const float value = 1.5;
    layout(binding = 0) buffer Out { float results[]; };
    shared float staged[length];
    void main() {
      if (gl_LocalInvocationID.x == 0) staged[length - 1] = value;
      barrier();
      results[gl_GlobalInvocationID.x] = staged[length - 1];
    })");
  Buffer<float> results(gpu, 5);
  gpu.run(module, {.specialize = {{0, 4}, {2, 8.0}}}, Threads(1), {{"results", results}});
  gpu.run(module, Threads(1), {{"results", results}});
  CHECK(results.download() == std::vector<float>{1.5, 8, 8, 8, 0});

  CHECK(gpu.prepare(module, {.specialize = {{1, 10}}}).shared_bytes == 40);
  CHECK_THROWS_WITH(gpu.prepare(module, {.specialize = {{1, 1 << 24}}}),
                    ContainsSubstring("maxComputeSharedMemorySize"));
  CHECK_THROWS_WITH(gpu.prepare(module, {.specialize = {{0, 1 << 20}}}), ContainsSubstring("maxComputeWorkGroupSize"));
}

TEST_CASE("what a launch cannot supply is refused by name") {
  const Device& gpu = test::device();
  const auto [source, message] = GENERATE(table<std::string, std::string>({
      {"layout(binding = 3) uniform sampler2DShadow picture; void main() {}", "sampler2DShadow"},
      {"#extension GL_EXT_nonuniform_qualifier : require\nlayout(binding = 0) buffer B { int i; } many[]; void main() "
       "{ many[many[0].i].i = 1; }",
       "array of resources"},
      {"#pragma shader_stage(vertex)\nvoid main() {}", "compute shader"},
  }));
  CHECK_THROWS_WITH(gpu.prepare(shader(source), {.optimize = false}), ContainsSubstring(message));
}
