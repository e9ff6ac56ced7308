// Runs the tutorial's own helper, as extract.cmake takes it from the page.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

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
