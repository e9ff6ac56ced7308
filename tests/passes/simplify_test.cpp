// The simplifier: what it removes, what it must keep, and that results do not change.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "passes/shader.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;

namespace {

std::string optimized(const Shader& shader, std::vector<SpecValue> values = {}) {
  const auto words = shader.compile().spirv(Target::vulkan(1, 3), {.optimize = true, .specialize = std::move(values)});
  require_valid(words);
  return disassemble(words);
}

}  // namespace

TEST_CASE("a specialised kernel loses the branches, cases, loops and functions that cannot run") {
  const Shader shader(R"(
    layout(constant_id = 0) const int MODE = 0;
    layout(binding = 0) buffer Data { float x; };
    float wave(float t) { return sin(t); }
    void main() {
      const int twice = 2 * MODE;
      int copy = twice + 1;
      if (copy > 4) x = wave(x);
      switch (MODE) {
        case 0: x = exp(x); break;
        case 1: x += 1;
        case 2: x *= 3; break;
        default: x = log(x);
      }
      while (MODE == 0 && x < 100) x = cosh(x);
      for (int i = 0; i < MODE - 1; ++i) x = tanh(x);
      x = MODE != 1 ? sqrt(x) : -x;
    })");
  const std::string open = optimized(shader), fixed = optimized(shader, {{0, 1}});
  for (const char* gone :
       {" Sin ", " Exp ", " Log ", " Cosh ", " Tanh ", " Sqrt ", "OpFunctionCall", "OpLoopMerge", "OpSwitch"}) {
    CHECK_THAT(open, ContainsSubstring(gone));
    CHECK_THAT(fixed, !ContainsSubstring(gone));
  }
  const Memory after = shader.run(Route::device_choice, {Memory(scalars::f32, {4})}, 1, {.specialize = {{0, 1}}})[0];
  CHECK(after.get(scalars::f32, 0) == -15);
}

TEST_CASE("a variable that is declared after a return asks for no feature") {
  const Shader shader(R"(
    layout(binding = 0) buffer Data { float x; };
    void main() {
      x = 1;
      return;
      coopvecNV<float, 5> late;
      for (int i = 0; i < 5; ++i) late[i] = x;
      x = late[int(x)];
    })");
  CHECK_THAT(optimized(shader), !ContainsSubstring("Cooperative"));
}

TEST_CASE("dead code goes, but effects, hints, shared arrays and open constants stay") {
  const Shader shader(R"(
    #extension GL_EXT_control_flow_attributes : require
    layout(constant_id = 3) const int UNUSED = 1;
    layout(binding = 0) buffer Data { float x; int count; volatile int flag; };
    shared float spare[64];
    void main() {
      float unread = exp(x);
      unread += 1;
      int old = atomicAdd(count, 1) + flag;
      [[dont_unroll]] for (int i = 0; i < 4; ++i) x *= 2;
    })");
  CHECK_THAT(disassemble(shader.compile().spirv(Target::vulkan(1, 3))), ContainsSubstring(" Exp "));
  CHECK_THAT(optimized(shader), !ContainsSubstring(" Exp ") && ContainsSubstring("OpAtomicIAdd") &&
                                    ContainsSubstring("Volatile") && ContainsSubstring("DontUnroll") &&
                                    ContainsSubstring("%spare = OpVariable") && ContainsSubstring("SpecId 3"));
}

TEST_CASE("a variable's contents are not assumed past a branch, a loop, a call or a store to a part") {
  const Shader shader(R"(
    layout(binding = 0) buffer Data { int one, results[]; };
    void bump(inout int x) { ++x; }
    void main() {
      int a = 1, b = 1, c = 1, d = 1, sum = 0, tests = 0;
      ivec2 v = ivec2(1, 2);
      if (one == 0) a = 5; else results[0] = a;
      if (one == 1) b = 7;
      results[1] = b;
      for (int i = 0; i < 3; ++i) { for (int j = 0; j < 2; ++j) sum += c; c *= 10; }
      results[2] = sum;
      bump(d);
      v[one] = 9;
      results[3] = 10 * d + v.y;
      while (++tests < 1) results[9] = 1;
      while (++tests < 5) {}
      results[4] = tests;
      int e = 1;
      switch (one) { case 0: e = 2; case 1: results[5] = e; }
      switch (3) { case 3: e = 4; if (one == 1) break; default: e = 5; }
      results[6] = e;
    })");
  const Memory before(scalars::i32, {1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  CHECK(shader.run(Route::device_choice, {before})[0].numbers(scalars::i32, 11) ==
        std::vector<double>{1, 1, 7, 222, 29, 5, 1, 4, 0, 0, 0});
}

TEST_CASE("a value for a specialisation constant must name one, and fit it") {
  const Shader shader("layout(constant_id = 0) const uint N = 1; void main() {}");
  CHECK_THROWS_WITH(optimized(shader, {{1, 1}}), ContainsSubstring("no specialisation constant 1"));
  CHECK_THROWS_WITH(optimized(shader, {{0, GENERATE(-1.0, 0.5, 5e9)}}), ContainsSubstring("does not fit in uint"));
}

TEST_CASE("the two zeros are different specialisations") {
  const Module module = Shader(R"(
    layout(constant_id = 0) const float X = 1;
    layout(binding = 0) buffer Data { float x; };
    void main() { x = X; })")
                            .compile();
  Buffer<float> x(device(), 1);
  for (const float zero : {0.0F, -0.0F}) {
    device().run(module, {.specialize = {{0, zero}}}, Groups(1), {{0, x}});
    CHECK(std::signbit(x.download()[0]) == std::signbit(zero));
  }
}

TEST_CASE("folding gives what the device computes", "[slow]") {
  const Scalar type = GENERATE(scalars::i8, scalars::u16, scalars::i32, scalars::u32, scalars::i64, scalars::f16,
                               scalars::f32, scalars::f64);
  std::vector<std::string> expressions = {
      "a + b",       "a - b",        "a * b",     "-a",        "T(a < b)",
      "T(a >= b)",   "T(a != b)",    "min(a, b)", "max(a, b)", "clamp(a, -T(0), T(50))",
      "T(float(a))", "T(int8_t(a))", "T(bool(a))"};
  if (type.kind == Scalar::real) {
    expressions.insert(expressions.end(), {"a / T(8)", "floor(a / T(4))", "roundEven(a / T(2))", "fract(a / T(4))",
                                           "step(a, b)", "sign(a)"});
  } else {
    expressions.insert(expressions.end(), {"a / (b | T(1))", "(a & T(127)) % (b & T(63) | T(1))", "a >> (b & T(7))",
                                           "a << (b & T(7))", "~a ^ b", "T(uint64_t(a) >> 33)"});
  }
  Dice dice(type.bytes);
  const auto operands = dice.numbers(16, type.lowest(120), 120);
  std::string body, literals;
  for (const std::string& each : expressions) body += "results[at++] = " + each + ";";
  for (size_t i = 0; i < operands.size(); i += 2) {
    literals +=
        "{ const T a = T(" + std::to_string(operands[i]) + "), b = T(" + std::to_string(operands[i + 1]) + "); BODY }";
  }
  Shader shader(R"(
    layout(binding = 0) buffer Operands { T operands[]; };
    layout(binding = 1) buffer Results { T results[]; };
    void main() {
      int at = 0;
      for (int i = 0; i < 16; i += 2) { T a = operands[i], b = operands[i + 1]; BODY }
      LITERALS
    })");
  shader.define("T", type).define("BODY", body).define("LITERALS", literals);
  const size_t count = 8 * expressions.size();
  const auto results =
      shader.run(Route::device_choice, {Memory(type, operands), Memory(static_cast<int>(2 * count) * type.bytes)})[1]
          .numbers(type);
  for (size_t i = 0; i < count; ++i) {
    CAPTURE(type.glsl, expressions[i % expressions.size()], operands[i / expressions.size() * 2],
            operands[(i / expressions.size() * 2) + 1]);
    CHECK(results[count + i] == results[i]);
  }
}

TEST_CASE("a vector made of a vector and a scalar is a valid constant once both are known") {
  const Shader shader(R"(
    layout(constant_id = 0) const int FIRST = 0;
    layout(binding = 0) buffer Data { ivec4 known, half_open; };
    void main() {
      ivec3 rest = ivec3(2, 3, 4);
      known = ivec4(1, rest);
      half_open = ivec4(FIRST, rest.zyx);
    })");
  CHECK_THAT(optimized(shader), !ContainsSubstring("OpVectorShuffle"));
  const Memory after = shader.run(Route::device_choice, {Memory(scalars::i32, {0, 0, 0, 0, 0, 0, 0, 0})})[0];
  CHECK(after.bytes == Memory(scalars::i32, {1, 2, 3, 4, 0, 4, 3, 2}).bytes);
}

TEST_CASE("a long computation on a specialisation constant stays code, and so has no limit on its depth") {
  std::string steps;
  uint32_t expected = 2;
  for (int i = 0; i < 300; ++i, expected = (expected * 3) + 1) steps += "x = x * 3u + 1u;";
  const Shader shader(R"(
    #extension GL_EXT_expect_assume : require
    layout(constant_id = 0) const uint N = 2u;
    layout(binding = 0) buffer Data { uint result; };
    void main() { uint x = N; )" +
                      steps + " result = expectEXT(x, 1u); }");
  const auto words = shader.compile().spirv(Target::vulkan(1, 3).lowering("all"), {.optimize = true});
  require_valid(words);
  CHECK_THAT(disassemble(words), !ContainsSubstring("OpSpecConstantOp"));
  Buffer<uint32_t> result(device(), 1);
  device().run(Precompiled(words), Groups(1), {{0, result}});
  CHECK(result.download()[0] == expected);
}

TEST_CASE("the optimiser refuses a bad constant only in a loop that can run") {
  const auto storing = [](const std::string& count) {
    return Shader(R"(
      #extension GL_KHR_cooperative_matrix : require
      #extension GL_KHR_memory_scope_semantics : require
      layout(local_size_x = 32) in;
      layout(binding = 0) buffer Data { float data[]; };
      #define Tile coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>
      void main() {
        uint stride = 0u, count = )" +
                  count + R"(;
        for (uint i = 0u; i < count; ++i) coopMatStore(Tile(1.0), data, 0, stride, gl_CooperativeMatrixLayoutRowMajor);
      })");
  };
  CHECK_THAT(optimized(storing("0u")), !ContainsSubstring("OpCooperativeMatrixStoreKHR"));
  CHECK_THROWS_WITH(optimized(storing("1u")), ContainsSubstring("a stride of 0"));
}

TEST_CASE("an unused read of a volatile image stays") {
  const Shader shader(R"(
    #pragma use_vulkan_memory_model
    #extension GL_KHR_memory_scope_semantics : require
    layout(binding = 0, r32ui) volatile uniform uimage2D flags;
    void main() { imageLoad(flags, ivec2(0)); })");
  CHECK_THAT(optimized(shader), ContainsSubstring("OpImageRead"));
}

TEST_CASE("an interleaved matrix takes only the strides that SPIR-V allows") {
  const auto with_stride = [](const char* stride) {
    Shader shader(R"(
      layout(binding = 0) buffer Data { uint n; float x[]; };
      void main() {
        coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> m;
        coopMatLoad(m, x, 0, STRIDE, gl_CooperativeMatrixLayoutRowBlockedInterleavedARM);
        coopMatStore(m, x, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
      })");
    return optimized(shader.define("STRIDE", stride));
  };
  CHECK_THAT(with_stride("2"), ContainsSubstring("OpCooperativeMatrixLoadKHR"));
  CHECK_THROWS_WITH(with_stride("4"), ContainsSubstring("a multiple of 4 rows and of 16 columns"));
  CHECK_THROWS_WITH(with_stride("3"), ContainsSubstring("1, 2 or 4"));
  CHECK_THROWS_WITH(with_stride("n"), ContainsSubstring("1, 2 or 4"));
}
