// The seeds of a long run, which is started by hand.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <cstdint>
#include <cstdlib>
#include <sstream>

namespace spvdsl::test::random {

struct Seeds {
  uint64_t first = 0, count = 0;
};

inline Seeds chosen_seeds() {
  const char* range = std::getenv("SPVDSL_SEEDS");
  Seeds seeds;
  INFO("SPVDSL_SEEDS must be 'FIRST COUNT'");
  REQUIRE((range != nullptr && std::istringstream(range) >> seeds.first >> seeds.count));
  return seeds;
}

}  // namespace spvdsl::test::random
