// How a lowered matrix is spread over the invocations of its scope. They form a grid, and element (row, column) belongs
// to the invocation at (row % grid rows, column % grid columns). Every matrix of one scope in a module uses one grid,
// so a change of use or type moves nothing, and a multiply needs only values from its own grid row and column.
//
// `Number` is a recorded uint, or a host one: the same arithmetic can be checked for any subgroup size.
#pragma once

#include <cstdint>

namespace spvdsl::detail::passes {

/// The widest that a grid gets. Wider ones would read memory in longer runs, but share fewer operands in a multiply.
inline constexpr uint32_t widest_grid = 8;

/// The greatest power of two that is at most `limit` (itself a power of two) and divides `count`.
constexpr uint32_t grid_width_for(uint32_t limit, uint32_t count) {
  const uint32_t either = limit | count;
  return either & (0 - either);
}

template <class Number>
struct Grid {
  Number rows, columns;

  constexpr Number invocation(Number row, Number column) const { return (row % rows * columns) + (column % columns); }
  constexpr Number row_of(Number invocation) const { return invocation / columns; }
  constexpr Number column_of(Number invocation) const { return invocation % columns; }

  /// An invocation keeps its share of a matrix row after row, in slots. The grid's width divides every matrix's, so
  /// only the last row of slots can be partly beyond the matrix.
  constexpr Number slot_rows(Number height) const { return (height + (rows - 1)) / rows; }
  constexpr Number slot_columns(Number width) const { return width / columns; }
  constexpr Number slot(Number row, Number column, Number width) const {
    return (row / rows * slot_columns(width)) + (column / columns);
  }
  /// How many elements of the matrix an invocation holds: they are its first slots.
  constexpr Number length(Number invocation, Number height, Number width) const {
    return (height + (rows - 1) - row_of(invocation)) / rows * slot_columns(width);
  }
};

/// The slots that an invocation needs in a group of `size`, whose grid is at most `width_limit` wide.
constexpr uint32_t slots_for(uint32_t size, uint32_t width_limit, uint32_t height, uint32_t width) {
  const uint32_t columns = grid_width_for(width_limit, size);
  const Grid<uint32_t> grid{size / columns, columns};
  return grid.slot_rows(height) * grid.slot_columns(width);
}

}  // namespace spvdsl::detail::passes
