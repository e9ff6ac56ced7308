// The map from a lowered matrix's elements to invocations, for many more shapes than the other tests can run.
#include "spvdsl/passes/lower/matrix/matrix_grid.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <vector>

using namespace spvdsl::detail::passes;

namespace {

/// Whether each position has a slot of its own, a lane's positions fill its first slots, and runs are neighbours that
/// start on a multiple of their length.
bool is_sound(const Axis& axis) {
  std::vector<uint32_t> held(axis.lanes);
  for (uint32_t at = 0; at < axis.length; ++at) {
    const uint32_t lane = axis.lane_of(at), slot = axis.slot_of(at);
    if (lane >= axis.lanes || slot >= axis.slots() || slot != held[lane]++ || axis.position(slot, lane) != at ||
        at % axis.run != slot % axis.run || at - axis.first(slot) > axis.reach()) {
      return false;
    }
  }
  return axis.slots() % axis.run == 0;
}

}  // namespace

TEST_CASE("each element has one slot of one invocation, at every group size") {
  // The last three are sizes of workgroups.
  const uint32_t size = GENERATE(4, 8, 16, 32, 64, 128, 24, 96, 256);
  for (const uint32_t height : {1, 2, 3, 7, 8, 12, 16, 17, 32, 64, 100}) {
    for (const uint32_t width : {1, 2, 3, 4, 6, 8, 12, 16, 32, 40, 64}) {
      // Another matrix of the module may narrow the grid.
      for (uint32_t limit = power_of_two_in(widest_grid, width); limit != 0; limit /= 2) {
        CAPTURE(size, height, width, limit);
        const Grid grid(size, limit);
        REQUIRE(grid.rows * grid.columns == size);
        REQUIRE(is_sound(grid.down(height)));
        REQUIRE(is_sound(grid.across(width)));
        REQUIRE(!grid.across(width).is_ragged());
        // An array that a matrix's length sizes has what a subgroup of 4 needs.
        REQUIRE(grid.slots(height, width) <= Grid(4, limit).slots(height, width));
      }
    }
  }
}
