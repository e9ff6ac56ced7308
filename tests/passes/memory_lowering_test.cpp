// The lowerings that change how memory is reached: float atomics, scalar layout, 64-bit indices and tensors.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <numeric>

#include "passes/shader.hpp"
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

TEST_CASE("float atomics lose no update and spare their neighbours") {
  const Scalar type = GENERATE(scalars::f16, scalars::f32, scalars::f64);
  Shader shader(R"(
    layout(local_size_x = 32) in;
    layout(binding = 0) buffer Totals { T sum, untouched, least, most, swapped, from_shared, returned; };
    shared struct { T other; T parts[2]; } local;
    void main() {
      T own = T(gl_GlobalInvocationID.x % 7);
      if (gl_LocalInvocationIndex == 0) local.parts = T[](T(1), T(2));
      barrier();
      atomicAdd(sum, own);
      atomicMin(least, -own);
      atomicMax(most, own);
      atomicAdd(local.parts[gl_LocalInvocationIndex % 2], T(1));
      barrier();
      if (gl_LocalInvocationIndex == 0) atomicAdd(from_shared, local.parts[0] * local.parts[1]);
      if (gl_GlobalInvocationID.x == 0) atomicAdd(returned, atomicExchange(swapped, T(9)));
    })");
  CAPTURE(type.glsl);
  const Memory after = shader.define("T", type).run(Route::lowered, {Memory(type, {1, 2, 3, 4, 5, 6, 7})}, 4)[0];
  // 128 invocations are 18 rounds of 0 to 6, then 0 and 1.
  CHECK(after.numbers(type, 7) == std::vector<double>{1 + (18 * 21) + 1, 2, -6, 6, 9, 6 + (4 * 17 * 18), 7 + 5});
}

TEST_CASE("a scalar block keeps its offsets without the feature") {
  const Shader shader(R"(
    struct Item { float tag; vec3 place; };
    layout(binding = 0, scalar) buffer Data {
      float first;
      vec4 straddles;
      Item items[2];
      layout(row_major) mat2x3 by_rows;
      mat2x3 by_columns;
      vec3 rest[];
    };
    void main() {
      uint one = uint(first) + 1;
      Item whole = items[one];
      items[0] = Item(whole.place.z, straddles.wzy);
      straddles.yw = vec2(rest.length(), by_rows[one][2]);
      by_columns = by_rows;
      by_rows[one] = rest[one];
      rest[0][one] = -1;
    })");
  std::vector<double> numbers(31);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Route route = GENERATE(Route::device_choice, Route::lowered);
  CHECK(shader.run(route, {Memory(scalars::f32, numbers)})[0].numbers(scalars::f32, 31) ==
        std::vector<double>{0,  1,  2,  3,  18, 12, 4,  3,  2,  9,  10, 11, 12, 13, 28, 15,
                            29, 17, 30, 13, 15, 17, 14, 16, 18, 25, -1, 27, 28, 29, 30});
  require_valid(shader.compile().spirv(Target::vulkan(1, 3).lowering("scalar-layout")), false);
}

TEST_CASE("a struct's tail padding may hold the next member, with or without scalar layout") {
  const Shader shader(R"(
    struct Padded { float wide; float16_t narrow; };
    layout(binding = 0, scalar) buffer Data { Padded padded; float16_t next; Padded more[]; };
    void main() {
      Padded copy = padded;
      more[1] = Padded(copy.wide + float(more.length()), next);
      next = copy.narrow;
    })");
  Memory before(24);
  before.set(scalars::f32, 0, 10);
  before.set(scalars::f16, 4, 2);
  before.set(scalars::f16, 6, 3);
  const Memory after = shader.run(GENERATE(Route::device_choice, Route::lowered), {before})[0];
  CHECK(std::vector{after.get(scalars::f16, 6), after.get(scalars::f32, 16), after.get(scalars::f16, 20)} ==
        std::vector<double>{2, 13, 3});
  require_valid(shader.compile().spirv(Target::vulkan(1, 3).lowering("scalar-layout")), false);
}

TEST_CASE("64-bit indices reach buffers and device addresses") {
  const Module module = Shader(R"(
    #extension GL_EXT_shader_64bit_indexing : require
    #pragma shader_64bit_indexing
    layout(buffer_reference) buffer Far { uint header; uvec2 pairs[]; };
    layout(push_constant) uniform Push { Far far; uint64_t at; };
    layout(binding = 0) buffer Near { uint near[]; };
    void main() { near[at] = uint(near.length64()) + far.pairs[at].y; far.pairs[int64_t(at) - 1].x = 7; })")
                            .compile();
  Buffer<uint32_t> near(device(), 3), far(device(), std::vector<uint32_t>{0, 1, 2, 3, 4, 5, 6, 70});
  device().run(module, {.lowering = Lowering::always}, Groups(1), {{"near", near}, {"far", far.address()}, {"at", 2}});
  CHECK(near.download() == std::vector<uint32_t>{0, 0, 73});
  CHECK(far.download() == std::vector<uint32_t>{0, 1, 2, 3, 7, 5, 6, 70});
}

TEST_CASE("tensor accesses check each coordinate, whole or split into the least that a device must offer") {
  Module module = Shader(R"(
    layout(local_size_x = 6, local_size_y = 4) in;
    layout(binding = 0) uniform tensorARM<int16_t, 2> source;
    layout(binding = 1) uniform tensorARM<int16_t, 3> runs;
    void main() {
      int16_t run[5];
      uvec3 id = gl_LocalInvocationID;
      tensorReadARM(source, uint[](id.y, id.x), run, gl_TensorOperandsOutOfBoundsValueARM, int16_t(-1));
      tensorWriteARM(runs, uint[](id.y, id.x, 1), run);
    })")
                      .compile();
  if (GENERATE(false, true)) {
    const Target least{.spirv_minor = 6, .max_tensor_access_length = 4, .max_tensor_access_bytes = 4};
    module = Module(detail::passes::split_tensor_accesses(*module.ir(), least));
    CHECK(disassemble(module.spirv(Target::vulkan(1, 3))).find("OpTensorReadARM %short ") != std::string::npos);
  }
  std::vector<int16_t> values(15), expected;
  std::iota(values.begin(), values.end(), 1);
  Tensor<int16_t, 2> source(device(), {3, 5}, values);
  Tensor<int16_t, 3> runs(device(), {4, 5, 5});
  device().run(module, {.lowering = Lowering::always}, Groups(1), {{"source", source}, {"runs", runs}});
  for (int i = 0; i < 4 * 5 * 5; ++i) {
    const int row = i / 25, column = (i / 5 % 5) + (i % 5) - 1;
    const int16_t read = row < 3 && column >= 0 && column < 5 ? values[(row * 5) + column] : int16_t{-1};
    expected.push_back(i % 5 == 0 ? int16_t{0} : read);
  }
  CHECK(runs.download() == expected);
}
