// Where lowering meets specialisation, initialisers, odd sizes and other stages.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "passes/shader.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;
using Numbers = std::vector<double>;

namespace {

Target portable() { return Target::vulkan(1, 3).lowering("all"); }

/// Runs a shader on `float data[]`, which starts as `given`.
Numbers run_on(const Numbers& given, const std::string& body, Route route = Route::lowered) {
  const Shader shader("layout(binding = 0) buffer Data { float data[]; };" + body);
  return shader.run(route, {Memory(scalars::f32, given)})[0].numbers(scalars::f32, given.size());
}

}  // namespace

TEST_CASE("a decoded block's size follows from its own packing") {
  const auto [packing, floats] = GENERATE(table<std::string, int>({{"scalar", 5}, {"std430", 8}}));
  Numbers given(256);
  for (size_t i = 0; i < given.size(); ++i) given[i] = static_cast<double>(i);
  const Numbers made = run_on(given, "layout(buffer_reference, buffer_reference_align = 4, " + packing + R"() buffer
    Block { vec4 four; float last; };
    layout(local_size_x = SUBGROUP) in;
    float decode(const in Block block, const in uint at[2], const in uint within[2]) { return block.last; }
    void main() {
      coopmat<float, gl_ScopeSubgroup, 4, 4, gl_MatrixUseAccumulator> m;
      coopMatLoadTensorNV(m, data, 16, setTensorLayoutDimensionNV(createTensorLayoutNV(2), 4, 4), decode);
      coopMatStore(m, data, 0, 4, gl_CooperativeMatrixLayoutRowMajor);
    })");
  for (int i = 0; i < 16; ++i) CHECK(made[i] == 16 + (i * floats) + 4);
}

TEST_CASE("a workgroup of three grid rows transposes a matrix") {
  Numbers given(256);
  for (size_t i = 0; i < given.size(); ++i) given[i] = static_cast<double>(i);
  const Numbers made = run_on(given, R"(
    layout(local_size_x = 24) in;
    void main() {
      coopmat<float, gl_ScopeWorkgroup, 16, 16, gl_MatrixUseAccumulator> m;
      coopmat<float, gl_ScopeWorkgroup, 16, 16, gl_MatrixUseB> turned;
      coopMatLoad(m, data, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
      coopMatTransposeNV(turned, m);
      barrier();
      coopMatStore(turned, data, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
    })");
  Numbers wanted(256);
  for (size_t i = 0; i < wanted.size(); ++i) wanted[i] = given[(i % 16 * 16) + (i / 16)];
  CHECK(made == wanted);
}

TEST_CASE("a matrix's length in a global or a table is the one that code sees") {
  const Route route = GENERATE(Route::device_choice, Route::lowered, Route::portable);
  const Numbers made = run_on({0, 0, 0}, R"(
    layout(local_size_x = SUBGROUP) in;
    coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> m;
    int global = m.length();
    void main() {
      data[1] = float(subgroupAdd(global));
      data[2] = float(subgroupAdd(int[](m.length(), 3)[int(data[0])]));
    })",
                              route);
  CHECK(made == Numbers{0, 64, 64});
}

TEST_CASE("initialisers that lowering turns into code keep their specialisation constants") {
  const std::string body = R"(
    layout(constant_id = 0) const float F = 1.5;
    bfloat16_t global = bfloat16_t(F);
    const bfloat16_t table[2] = {bfloat16_t(3), bfloat16_t(F)};
    void main() { data[0] = float(global) + float(table[int(data[0])]); })";
  CHECK(run_on({1}, body, Route::portable) == Numbers{3});
  require_valid(Shader("layout(binding = 0) buffer Data { float data[]; };" + body).compile().spirv(portable()));
}

TEST_CASE("an index that turns out to be beyond a lowered type harms nothing where it does not run") {
  CHECK(run_on({0, 2}, R"(
    layout(local_size_x = SUBGROUP) in;
    #define Matrix coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>
    void main() {
      int far = 9;
      if (data[0] != 0) data[1] = (Matrix(data[1]) + Matrix(1))[100] + (vector<float, 5>(data[1]) * 2.0)[far];
    })") == Numbers{0, 2});
}

TEST_CASE("a constructor's arguments are counted again once its length is fixed") {
  const Module module = Shader(R"(
    layout(constant_id = 0) const int N = 5;
    layout(binding = 0) buffer Data { float x; };
    void main() { x = length(vector<float, N>(x, x, x, x, 1)); })")
                            .compile();
  require_valid(module.spirv(portable(), {.specialize = {{0, 5}}}));
  CHECK_THROWS_WITH(module.spirv(portable(), {.specialize = {{0, 6}}}), ContainsSubstring("made of 5 components"));
}

TEST_CASE("long vectors of bools live in buffers") {
  const Shader shader(R"(
    layout(binding = 0) buffer Data { vector<bool, 5> flags; };
    void main() { flags = not(flags); })");
  const auto made = shader.run(Route::lowered, {Memory(scalars::u32, {1, 0, 7, 0, 0})});
  CHECK(made[0].numbers(scalars::u32, 5) == Numbers{0, 1, 0, 1, 1});
}

TEST_CASE("long vectors of bfloat16 have a dot product, whichever of the two is lowered") {
  const Shader shader(R"(
    layout(binding = 0) buffer Data { float x; };
    void main() { x = float(dot(vector<bfloat16_t, 9>(bfloat16_t(x)), vector<bfloat16_t, 9>(bfloat16_t(2)))); })");
  require_valid(shader.compile().spirv(Target::vulkan(1, 3).lowering("long-vector")));
  CHECK(shader.run(Route::lowered, {Memory(scalars::f32, {3})})[0].get(scalars::f32, 0) == 54);
}

TEST_CASE("float atomics reach the elements of a shared matrix") {
  CHECK(run_on({0, 0}, R"(
    layout(local_size_x = 16) in;
    shared mat2x3 m;
    void main() {
      if (gl_LocalInvocationIndex == 0) m = mat2x3(1, 2, 3, 4, 5, 6);
      barrier();
      atomicAdd(m[1][2], 0.5);
      barrier();
      data[0] = m[1][2];
      data[1] = (m * vec2(1, 1)).x;
    })") == Numbers{14, 5});
}

TEST_CASE("doubles and wide integers round to a small float once") {
  // Each lies just beyond a tie, by less than a float can hold.
  const Shader shader(R"(
    layout(binding = 0) buffer Data { double reals[2]; int64_t wide; int whole[2]; float made[6]; };
    void main() {
      made = float[](float(floate4m3_t(reals[0])), float(floate4m3_t(reals[1])), float(bfloat16_t(wide)),
                     float(bfloat16_t(whole[0])), float(bfloat16_t(whole[1])), float(bfloat16_t(uint(whole[0]))));
    })");
  Memory memory(56);
  memory.set(scalars::f64, 0, 1.0625 + 1e-12);
  memory.set(scalars::f64, 8, -1.1875 + 1e-12);
  memory.set_bits(8, 16, (uint64_t{257} << 53U) + 1);
  memory.set(scalars::i32, 24, (257 << 22) + 1);
  memory.set(scalars::i32, 28, -(259 << 22) + 1);
  const Numbers all = shader.run(Route::lowered, {memory})[0].numbers(scalars::f32, 14);
  CHECK(Numbers(all.begin() + 8, all.end()) ==
        Numbers{1.125, -1.125, std::ldexp(258, 53), 258 << 22, -(258 << 22), 258 << 22});
}

TEST_CASE("a fragment shader's long derivatives are lowered, and its helpers leave a swap loop") {
  const std::string exit = GENERATE("", "discard;", "demote;");
  const Module module = glsl::compile(R"(#version 460
    #extension GL_EXT_long_vector : require
    #extension GL_EXT_shader_atomic_float : require
    #extension GL_EXT_demote_to_helper_invocation : require
    layout(binding = 0) buffer Data { float total; };
    void main() {
      atomicAdd(total, length(fwidth(vector<float, 6>(gl_FragCoord.x))));
      if (total > 1) {)" + exit + "}}",
                                      {.stage = glsl::Stage::fragment});
  const auto words = module.spirv(portable());
  require_valid(words);
  CHECK_THAT(disassemble(words), ContainsSubstring(exit == "demote;" ? "OpIsHelper" : "BuiltIn HelperInvocation"));
}
