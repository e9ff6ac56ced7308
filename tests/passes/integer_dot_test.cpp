// Integer dot products, native and lowered, against the host.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "passes/shader.hpp"

using namespace spvdsl::test;

TEST_CASE("integer dot products agree with the host, and saturate exactly") {
  struct Form {
    Scalar a, b;
    int length;
    const char *a_type, *b_type, *packed;
  };
  using namespace scalars;
  const Form form = GENERATE(Form{i8, i8, 4, "int", "int", "Packed4x8"}, Form{u8, i8, 4, "uint", "int", "Packed4x8"},
                             Form{u8, u8, 4, "uint", "uint", "Packed4x8"}, Form{i8, u8, 4, "i8vec4", "u8vec4", ""},
                             Form{i16, i16, 2, "i16vec2", "i16vec2", ""}, Form{u16, i16, 3, "u16vec3", "i16vec3", ""},
                             Form{u32, u32, 4, "uvec4", "uvec4", ""});
  const Route route = GENERATE(Route::device_choice, Route::lowered);
  const Scalar sum = form.a.kind == Scalar::signed_whole || form.b.kind == Scalar::signed_whole ? i32 : u32;
  Shader shader(R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer As { A a[]; };
    layout(binding = 1) buffer Bs { B b[]; };
    layout(binding = 2) buffer Sums { SUM sums[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      sums[2 * i] = DOT(a[i], b[i]);
      sums[2 * i + 1] = DOT_ADD(a[i], b[i], sums[2 * i + 1]);
    })");
  shader.define("A", form.a_type).define("B", form.b_type).define("SUM", sum);
  shader.define("DOT", std::string("dot") + form.packed + "EXT")
      .define("DOT_ADD", std::string("dot") + form.packed + "AccSatEXT");
  INFO(shader.text());
  CAPTURE(route);

  constexpr int count = 256;
  const int stride = form.length == 2 ? 2 : 4;
  // Overflow before the last addition is undefined.
  const int most = form.a.bytes == 1 ? 127 : 23000;
  Dice dice(form.length);
  const auto a = dice.numbers(count * stride, form.a.lowest(most + 1),
                              form.a.kind == Scalar::unsigned_whole && most == 127 ? 255 : most);
  const auto b = dice.numbers(count * stride, form.b.lowest(most + 1), most);
  const double low = sum.kind == Scalar::signed_whole ? INT32_MIN : 0.0, high = low + UINT32_MAX;
  std::vector<double> before, expected;
  for (int i = 0; i < count; ++i) {
    const double total = dice.among({low + dice.between(0, 9999), high - dice.between(0, 9999), 5.0});
    double dot = 0;
    for (int lane = 0; lane < form.length; ++lane) dot += a[(i * stride) + lane] * b[(i * stride) + lane];
    before.insert(before.end(), {0, total});
    expected.insert(expected.end(), {dot, std::clamp(total + dot, low, high)});
  }
  const Memory after = shader.run(route, {Memory(form.a, a), Memory(form.b, b), Memory(sum, before)}, count / 64)[2];
  CHECK(after.numbers(sum, expected.size()) == expected);
}
