// Lowered long vectors against the host, at lengths that unroll and that loop.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_vector.hpp>
#include <cmath>
#include <functional>
#include <numeric>

#include "passes/shader.hpp"
#include "spvdsl/runtime.hpp"

using namespace spvdsl::test;

TEST_CASE("built-ins on long vectors agree with the host", "[slow]") {
  const int n = GENERATE(1, 5, 8, 67);
  Dice dice(n);
  const auto a = dice.numbers(n, 1, 9), b = dice.numbers(n, -9, 9);
  const auto dot = [](const auto& x, const auto& y) { return std::inner_product(x.begin(), x.end(), y.begin(), 0.0); };
  const double length = std::sqrt(dot(a, a)), ab = dot(a, b);
  const double k = 1 - (0.25 * (1 - (ab * ab / dot(a, a))));
  const std::vector<std::pair<std::string, std::function<double(int)>>> cases = {
      {"a * b - a / 2.0", [&](int i) { return (a[i] * b[i]) - (a[i] / 2); }},
      {"clamp(b, -2.0, 3.0) + sqrt(a)", [&](int i) { return std::clamp(b[i], -2.0, 3.0) + std::sqrt(a[i]); }},
      {"mix(a, b, lessThan(b, a - 4.0))", [&](int i) { return b[i] < a[i] - 4 ? b[i] : a[i]; }},
      {"V(vector<int, N>(a) << 2 ^ 5)", [&](int i) { return (static_cast<int>(a[i]) << 2) ^ 5; }},
      {"modf(a / 4.0, whole) - whole", [&](int i) { return (a[i] / 4) - (2 * std::floor(a[i] / 4)); }},
      {"V(dot(a, b))", [&](int) { return ab; }},
      {"normalize(a) * distance(a, b)",
       [&](int i) { return a[i] / length * std::sqrt(dot(a, a) - (2 * ab) + dot(b, b)); }},
      {"reflect(b, a)", [&](int i) { return b[i] - (2 * ab * a[i]); }},
      {"refract(b, normalize(a), 0.5)",
       [&](int i) { return (b[i] / 2) - (((ab / length / 2) + std::sqrt(k)) * a[i] / length); }},
      {"faceforward(a, a, b)", [&](int i) { return ab < 0 ? a[i] : -a[i]; }},
      {"V(float(all(greaterThan(a, V(0)))) + 2 * float(any(equal(a, V(0)))))", [](int) { return 1; }},
      {"V(b[uint(a[0]) % N])", [&](int) { return b[static_cast<int>(a[0]) % n]; }},
  };
  std::string statements;
  for (const auto& [expression, host] : cases) statements += "results[next++] = " + expression + ";";
  Shader shader(R"(
    #define V vector<float, N>
    layout(binding = 0) buffer A { V a; };
    layout(binding = 1) buffer B { V b; };
    layout(binding = 2) buffer Results { V results[]; };
    void main() { int next = 0; V whole; STATEMENTS })");
  shader.define("N", n).define("STATEMENTS", statements);
  const int stride = n == 1 ? 4 : round_up(4 * n, 16);
  const Memory after = shader.run(Route::lowered, {Memory(scalars::f32, a), Memory(scalars::f32, b),
                                                   Memory(stride * static_cast<int>(cases.size()))})[2];
  int offset = 0;
  for (const auto& [expression, host] : cases) {
    std::vector<double> made, expected;
    for (int i = 0; i < n; ++i) {
      made.push_back(after.get(scalars::f32, offset + (4 * i)));
      expected.push_back(host(i));
    }
    CAPTURE(n, expression);
    CHECK_THAT(made, Catch::Matchers::Approx(expected).epsilon(1e-4).margin(1e-4));
    offset += stride;
  }
}

TEST_CASE("a very long vector becomes loops, so the module does not grow with it") {
  const auto words = [](int n) {
    Shader shader("layout(binding = 0) buffer B { vector<float, N> a, b; }; void main() { a = exp(a) * dot(a, b); }");
    return shader.define("N", n).compile().spirv(spvdsl::Target::vulkan(1, 3).lowering("all")).size();
  };
  CHECK(words(1024) == words(128));
}
