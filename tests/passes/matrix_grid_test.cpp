// The map from a lowered matrix's elements to invocations, at sizes that no device here has.
#include "spvdsl/passes/lower/matrix/matrix_grid.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <vector>

using namespace spvdsl::detail::passes;

namespace {

/// Whether the elements fill exactly the first `length` slots of each invocation, and lie where loops over slots and
/// the multiply's shuffles expect them.
bool is_sound(uint32_t size, uint32_t width_limit, uint32_t height, uint32_t width) {
  const uint32_t columns = grid_width_for(width_limit, size);
  const Grid<uint32_t> grid{size / columns, columns};
  const uint32_t capacity = slots_for(size, width_limit, height, width);
  // Code for an unknown size reserves what a subgroup of 4 needs.
  if (capacity > slots_for(4, width_limit, height, width)) return false;
  std::vector<int> holders(size_t{size} * capacity);
  for (uint32_t i = 0; i < height * width; ++i) {
    const uint32_t row = i / width, column = i % width;
    const uint32_t owner = grid.invocation(row, column), slot = grid.slot(row, column, width);
    const uint32_t across = grid.slot_columns(width);
    if (owner >= size || slot >= capacity || (slot / across * grid.rows) + grid.row_of(owner) != row ||
        (slot % across * grid.columns) + grid.column_of(owner) != column) {
      return false;
    }
    ++holders[(owner * capacity) + slot];
  }
  for (uint32_t i = 0; i < holders.size(); ++i) {
    if (holders[i] != (i % capacity < grid.length(i / capacity, height, width) ? 1 : 0)) return false;
  }
  return true;
}

}  // namespace

TEST_CASE("each element has one slot of one invocation, at every group size") {
  // The last three are sizes of workgroups.
  const uint32_t size = GENERATE(4, 8, 16, 32, 64, 128, 24, 96, 256);
  for (const uint32_t height : {1, 2, 3, 7, 8, 12, 16, 17, 32, 64, 100}) {
    for (const uint32_t width : {1, 2, 3, 4, 6, 8, 12, 16, 32, 40, 64}) {
      // Another matrix of the module may narrow the grid.
      for (uint32_t limit = grid_width_for(widest_grid, width); limit != 0; limit /= 2) {
        CAPTURE(size, height, width, limit);
        REQUIRE(is_sound(size, limit, height, width));
      }
    }
  }
}
