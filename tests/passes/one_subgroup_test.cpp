// A launch on lavapipe fixes the number of subgroups where it is sure to be one.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "passes/shader.hpp"

using namespace spvdsl::test;

TEST_CASE("a kernel learns how many subgroups its workgroup has", "[subgroups]") {
  const int subgroups = GENERATE(1, 2);
  Shader shader(R"(
    layout(local_size_x = SUBGROUP * COUNT) in;
    layout(binding = 0) buffer Counts { uint counts[]; };
    void main() {
      if (gl_NumSubgroups > 1) atomicAdd(counts[0], 1);
      counts[1] = gl_NumSubgroups;
    })");
  const Memory after = shader.define("COUNT", subgroups).run(Route::device_choice, {Memory(scalars::u32, {0, 0})})[0];
  CHECK((after.get(scalars::u32, 0) > 0) == (subgroups > 1));
  CHECK(after.get(scalars::u32, 4) == subgroups);
}
