#include <catch2/catch_test_macros.hpp>
#include <iostream>

#include "random/comparison.hpp"
#include "random/seeds.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using namespace spvdsl::test::random;

namespace {

/// Many programs share a shader, since starting glslc and making a pipeline cost more than one program does.
void compare(Comparison ways, const Device& device, uint64_t first, uint64_t count) {
  const uint64_t batch = ways == compare_lowerings ? lowered_together : 32;
  for (uint64_t start = first; start < first + count; start += batch) {
    std::vector<Program> programs;
    for (uint64_t seed = start; seed < std::min(start + batch, first + count); ++seed)
      programs.push_back(make_program(seed));
    const std::vector<Disagreement> found = disagreements(ways, device, programs);
    for (Disagreement each : found) {
      // Reducing takes as long as running hundreds of programs.
      if (count == 1) each = reduced(ways, device, each);
      std::cout << "// seed " << each.programs[0].seed << ": " << each.kind << '\n' << each.details;
      std::cout << shader_of(each.programs) << std::endl;
    }
    CAPTURE(start);
    CHECK(found.empty());
  }
}

}  // namespace

TEST_CASE("random programs give the same results from glslc and from us, with and without -O") {
  compare(compare_compilers, test::device(), 32, 64);
}

TEST_CASE("the same for the seeds in SPVDSL_SEEDS, without the validation layer", "[.long]") {
  const auto [first, count] = chosen_seeds();
  compare(compare_compilers, Device({.cache_folder = ""}), first, count);
}

TEST_CASE("random programs give the same results with their narrow and wide types lowered") {
  compare(compare_lowerings, test::device(), 0, 3 * lowered_together);
}

TEST_CASE("the same lowerings for the seeds in SPVDSL_SEEDS", "[.long-lowered]") {
  const auto [first, count] = chosen_seeds();
  compare(compare_lowerings, Device({.cache_folder = ""}), first, count);
}
