// Runs the tutorial's own helpers, as extract.cmake takes them from the page.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <vector>

#include "support/device.hpp"
#include "tutorial_code.hpp"

TEST_CASE("the tutorial's combine_all is right in a loop, for a workgroup of any size") {
  const uint32_t group = GENERATE(1U, 7U, 64U, 96U);
  constexpr uint32_t passes = 3;
  const Kernel sums({.workgroup = {group}}, [&](Span<float> out) {
    const UInt t = local_id().x;
    for_(0, passes, [&](UInt pass) { out[t] += page_tutorial::combine_all(group, Float(t + pass), std::plus()); });
  });
  Buffer<float> out(test::device(), group);
  test::device().run(sums, Groups(1), out);
  float total = 0;
  for (uint32_t pass = 0; pass < passes; ++pass) {
    for (uint32_t t = 0; t < group; ++t) total += static_cast<float>(t + pass);
  }
  CHECK(out.download() == std::vector(group, total));
}

TEST_CASE("the tutorial's network learns a sine wave") {
  std::vector<vec2> samples;
  for (int i = -32; i <= 32; ++i) {
    const float x = static_cast<float>(i) / 32;
    samples.push_back({x, std::sin(3 * x)});
  }
  const std::vector<float> w = page_tutorial::train(test::device(), samples).download();
  REQUIRE(w.size() == 49);

  // The host runs the network, at places that it was not trained on.
  for (const float x : {-0.9F, -0.55F, -0.2F, 0.1F, 0.3F, 0.7F, 0.95F}) {
    float y = w[48];
    for (size_t unit = 0; unit < 16; ++unit) y += w[32 + unit] * std::tanh(w[unit] * x + w[16 + unit]);
    CAPTURE(x);
    CHECK(std::abs(y - std::sin(3 * x)) < 0.05F);
  }
}
