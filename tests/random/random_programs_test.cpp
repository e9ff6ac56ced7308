#include <catch2/catch_test_macros.hpp>
#include <iostream>
#include <stdexcept>

#include "random/comparison.hpp"
#include "random/seeds.hpp"
#include "support/device.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using namespace spvdsl::test::random;

namespace {

void compare(const std::vector<Way>& ways, Seeds seeds) {
  const uint64_t end = seeds.first + seeds.count;
  for (uint64_t seed = seeds.first; seed < end;) {
    std::vector<Program> programs;
    do {
      programs.push_back(make_program(seed++));
    } while (seed < end && seed % batch_size != 0);
    const std::vector<Disagreement> found = disagreements(ways, programs);
    for (Disagreement each : found) {
      // Reducing takes as long as running hundreds of programs.
      if (seeds.count == 1) each = reduced(ways, each);
      std::cout << "// seed " << each.programs[0].seed << ": " << each.kind << '\n' << each.details;
      std::cout << shader_of(each.programs) << '\n';
    }
    // A driver may crash or never finish, so this shows how far a run came.
    std::cout << "seeds " << programs[0].seed << " to " << seed - 1 << (found.empty() ? " agree" : " DISAGREE")
              << std::endl;
    CHECK(found.empty());
  }
}

/// Without the validation layer.
Device for_a_long_run(const std::string& name = "") {
  const auto validate = [](std::span<const uint32_t> words) {
    if (const std::string errors = test::validation_errors(words); !errors.empty()) throw std::logic_error(errors);
  };
  return Device({.name = name, .cache_folder = "", .on_module = validate});
}

std::vector<Way> on_two_drivers(const Device& first, const Device& second) {
  REQUIRE(first.info().name != second.info().name);
  std::vector<Way> ways = ways_to_launch(first);
  ways.push_back(on_another_driver(second));
  return ways;
}

}  // namespace

TEST_CASE("random programs give the same results from glslc and from us, with and without -O") {
  compare(ways_to_compile(test::device()), {3 * batch_size, 3 * batch_size});
}

TEST_CASE("random programs give the same results checked, unchecked and with their narrow and wide types lowered") {
  compare(ways_to_launch(test::device()), {0, 3 * batch_size});
}

TEST_CASE("the checked way of running a random program finds an index past its array") {
  const Program stray{
      .lines = {"void program0() { uint a[3] = uint[3](inputs.x, 2, 3); SEE(a[(inputs.y | 3u) % LENGTH(4u)]); }"}};
  const std::vector<Way> ways = ways_to_launch(test::device());
  const std::vector<Disagreement> found = disagreements(std::span(ways).subspan(1), {&stray, 1});
  REQUIRE(found.size() == 1);
  CHECK(found[0].kind == "checked failed");
  CHECK(found[0].details.find("index 3") != std::string::npos);
}

TEST_CASE("random programs give the same results on SwiftShader", "[.two-drivers]") {
  compare(on_two_drivers(test::device(), test::make_device({.name = "SwiftShader"})), {5 * batch_size, 2 * batch_size});
}

TEST_CASE("the seeds in SPVDSL_SEEDS give the same results from glslc and from us", "[.long]") {
  compare(ways_to_compile(for_a_long_run()), chosen_seeds());
}

TEST_CASE("the seeds in SPVDSL_SEEDS give the same results checked, lowered and on SwiftShader", "[.long-launches]") {
  compare(on_two_drivers(for_a_long_run(), for_a_long_run("SwiftShader")), chosen_seeds());
}
