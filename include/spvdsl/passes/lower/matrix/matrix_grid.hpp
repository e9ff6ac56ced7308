// How a lowered matrix is spread over the invocations of its scope. They form a grid. The matrix's rows are dealt to
// the grid's rows in short runs, and its columns to the grid's columns, so that an invocation reaches neighbours in
// memory with one access. The deal depends only on a side's length, so a change of use or type moves nothing, and a sum
// has the rows of its left factor and the columns of its right one.
//
// `Number` is a recorded uint, or a host one: the same arithmetic can be checked for any subgroup size.
#pragma once

#include <cstdint>

namespace spvdsl::detail::passes {

/// The widest that a grid gets. Wider ones would read memory in longer runs, but share fewer operands in a multiply.
inline constexpr uint32_t widest_grid = 8;
inline constexpr uint32_t longest_run = 4;

/// The greatest power of two that is at most `limit` (itself a power of two) and divides `count`.
constexpr uint32_t power_of_two_in(uint32_t limit, uint32_t count) {
  const uint32_t either = limit | count;
  return either & (0 - either);
}

/// Deals `length` rows or columns to `lanes` rows or columns of the grid. A lane keeps its own in slots, in order.
struct Axis {
  constexpr Axis() = default;
  constexpr Axis(uint32_t lane_count, uint32_t side)
      : lanes(lane_count), length(side), run(is_ragged() ? 1 : power_of_two_in(longest_run, side / lane_count)) {}

  uint32_t lanes = 1, length = 0, run = 1;

  /// Whether the last slot of some lanes is beyond the matrix.
  constexpr bool is_ragged() const { return length % lanes != 0; }
  constexpr uint32_t slots() const { return (length + lanes - 1) / lanes; }
  /// From the first lane's position in a slot to the last lane's.
  constexpr uint32_t reach() const { return (lanes - 1) * run; }

  /// The position that the first lane has in a slot.
  template <class Number>
  constexpr Number first(Number slot) const {
    return lanes == 1 ? slot : (slot / run * (run * lanes)) + (slot % run);
  }
  template <class Number>
  constexpr Number position(Number slot, Number lane) const {
    return first(slot) + (lane * run);
  }
  template <class Number>
  constexpr Number lane_of(Number at) const {
    return at / run % lanes;
  }
  template <class Number>
  constexpr Number slot_of(Number at) const {
    return lanes == 1 ? at : (at / (run * lanes) * run) + (at % run);
  }
};

/// The grid's width divides every matrix's, so only rows are ragged, and an invocation's elements are its first slots.
struct Grid {
  /// For a team of `size`, at most `width_limit` wide.
  constexpr Grid(uint32_t size, uint32_t width_limit)
      : rows(size / power_of_two_in(width_limit, size)), columns(size / rows) {}

  uint32_t rows, columns;

  constexpr Axis down(uint32_t height) const { return {rows, height}; }
  constexpr Axis across(uint32_t width) const { return {columns, width}; }
  constexpr uint32_t slots(uint32_t height, uint32_t width) const {
    return down(height).slots() * across(width).slots();
  }
};

}  // namespace spvdsl::detail::passes
