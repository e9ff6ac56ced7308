// The invocations that share a lowered matrix, and how they see each other's elements: through shared memory where
// they have room in it, and else by shuffles.
#pragma once

#include <vector>

#include "spvdsl/passes/lower/matrix/matrix_grid.hpp"
#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

/// A matrix's rows or columns, as one invocation holds them.
struct Side {
  Axis axis;
  Expr lane;

  Expr position(Expr slot) const { return axis.position(slot, lane); }
  /// Whether a slot is in the matrix. It is the constant true unless the side is ragged.
  Expr has(Expr slot) const {
    const bool is_sure = !axis.is_ragged() || slot.known().value_or(axis.slots()) + 1 < axis.slots();
    return is_sure ? lane.with(lane.module().boolean(true)) : position(slot) < axis.length;
  }
  /// origin() + step(slot) is the slot's position, or 0 if that is beyond the matrix. All slots share the origin, and a
  /// step is mostly a constant, which a driver folds into the access.
  Expr origin() const { return axis.is_ragged() ? lane.like(0) : lane * axis.run; }
  Expr step(Expr slot) const {
    return axis.is_ragged() ? choose(has(slot), position(slot), lane.like(0)) : axis.first(slot);
  }
};

/// One of an invocation's elements, by its slot among the rows and among the columns. That is the same in all
/// invocations.
struct Cell {
  Expr down, across;
};

/// One invocation's share of a matrix.
struct Share {
  /// A variable that holds the slots, row after row.
  Expr slots;
  Side rows, columns;

  uint32_t height() const { return rows.axis.length; }
  uint32_t width() const { return columns.axis.length; }
  uint32_t slot_count() const { return rows.axis.slots() * columns.axis.slots(); }
  TypeId scalar() const { return slots.module()[slots.type().element].element; }
  Expr slot_of(const Cell& cell) const { return (cell.down * columns.axis.slots()) + cell.across; }
  Expr operator[](const Cell& cell) const { return slots[slot_of(cell)]; }
};

/// Consecutive rows or columns of a matrix, the same in all invocations.
struct Band {
  Expr first;
  uint32_t count;
};

using Elements = ir::SmallList<Expr, 16>;

/// A band of a matrix that every invocation may read for a while.
struct Window {
  Share share;
  /// Whether the band is of columns, and not of rows.
  bool of_columns;
  Band band;
  /// The array that the band was copied to, and its first uvec4 there. None if it is read by shuffles.
  Expr scratch{}, start{};

  const Side& cut() const { return of_columns ? share.columns : share.rows; }
  const Side& whole() const { return of_columns ? share.rows : share.columns; }
};

/// The shared array through which teams exchange values. It grows to the largest need.
class Scratch {
 public:
  enum class Unit : uint8_t { word, quad };

  explicit Scratch(Unit unit = Unit::quad) : unit_(unit) {}

  /// Gives the array, once each of `teams` has this many elements in it.
  SPVDSL_INLINE Expr reserve(ir::Builder& b, uint32_t length, uint32_t teams);
  /// Where the elements of the invocation's subgroup start.
  SPVDSL_INLINE Expr start_of_subgroup(ir::Builder& b);
  /// The code that follows is for another size of team, and never runs together with the code before.
  void start_anew() {
    length_each_ = 0;
    starts_.clear();
  }

 private:
  Unit unit_;
  Value array_;
  uint32_t length_each_ = 0;
  /// Multiplications by `length_each_`, which must follow it as it grows.
  std::vector<Value> starts_;
};

/// Subgroups this small are the lanes of a CPU's vector.
inline constexpr uint32_t largest_cpu_team = 8;

struct TeamShape {
  bool is_workgroup = false;
  uint32_t size = 0;
  uint32_t width_limit = widest_grid;
  /// How many such teams a workgroup holds, and how many words of shared memory each should keep within.
  uint32_t count = 1, room = 0;
  /// Without shuffles, a team takes more than its room if it must.
  bool can_shuffle = false;
  /// The target has dot products of packed bytes, and they are fast.
  bool has_integer_dot = false;
  /// Short loops are written out, where they would otherwise be left for the driver to unroll.
  bool writes_out_loops = false;
  /// The team is the lanes of one vector, so to keep order it need not wait.
  bool is_in_step = false;

  Grid grid() const { return {size, width_limit}; }
};

enum class Unroll : uint8_t { never, by_driver, here };

class Team {
 public:
  /// Records, at the cursor, what finds this invocation's place.
  SPVDSL_INLINE Team(ir::Builder& builder, const TeamShape& of_shape, Scratch& scratch);

  ir::Builder& b;
  const TeamShape shape;
  const Grid grid;

  /// Finds the place again, in a way that a GPU's compiler cannot see through. It would otherwise keep each element's
  /// address and bounds in registers, from a load before a loop to a store of the same shape after it.
  SPVDSL_INLINE void forget_place();

  Expr u32(uint32_t number) const { return {b, b.module.u32(number)}; }
  /// `slots` may be none, for a share that is only a shape.
  Share share(Expr slots, uint32_t height, uint32_t width) const {
    return {slots, {grid.down(height), own_row_}, {grid.across(width), own_column_}};
  }
  SPVDSL_INLINE Share new_share(TypeId scalar, uint32_t height, uint32_t width) const;
  /// How many elements of such a matrix this invocation holds.
  SPVDSL_INLINE Expr length(uint32_t height, uint32_t width) const;
  /// Waits for the team, and orders its accesses to shared memory.
  SPVDSL_INLINE void wait() const;
  /// Keeps the team's accesses to buffers and shared memory in the order of the program.
  SPVDSL_INLINE void keep_order() const;

  /// Drivers keep slots in registers only if the loops over them unroll. Too many would not fit there anyway.
  Unroll unrolling(const Share& share) const {
    if (share.slot_count() > 128) return Unroll::never;
    return shape.writes_out_loops && share.slot_count() <= 32 ? Unroll::here : Unroll::by_driver;
  }
  /// Calls `body` with each uint below `count`.
  template <class Body>
  void each(uint32_t count, Unroll how, Body&& body) const {
    if (how != Unroll::here) return repeat(u32(count), how == Unroll::by_driver, body);
    for (uint32_t i = 0; i < count; ++i) body(u32(i));
  }
  /// Calls `body(cell)` for each slot, those beyond the matrix too, in all invocations alike.
  template <class Body>
  void each_cell(const Share& share, Body&& body) const {
    each(share.rows.axis.slots(), unrolling(share), [&](Expr down) {
      each(share.columns.axis.slots(), unrolling(share), [&](Expr across) { body(Cell{down, across}); });
    });
  }

  SPVDSL_INLINE bool has_room_for(TypeId scalar, uint32_t elements) const;
  /// Whether an exchange that needs at least this many elements at once goes through shared memory.
  SPVDSL_INLINE bool uses_memory_for(TypeId scalar, uint32_t elements) const;
  /// How many of `count` parts, each of this many elements, to exchange at once. It divides `count`.
  SPVDSL_INLINE uint32_t parts_at_once(TypeId scalar, uint32_t elements, uint32_t count) const;

  /// Opens windows while `body` reads them, in all invocations alike.
  template <class Body>
  void look_at(std::vector<Window>& windows, bool through_memory, Body&& body) const {
    if (through_memory) publish(windows);
    body();
    if (through_memory) wait();
  }

  /// The `count` elements from a position in the band on, in one of this invocation's own slots of the other side. All
  /// invocations ask for the same. The distance from the band's start is a multiple of `count`.
  SPVDSL_INLINE Elements read_own(const Window& window, Expr position, uint32_t count, Expr slot) const;
  /// Any element of a window in memory. Beyond the window it is undefined.
  SPVDSL_INLINE Expr read_any(const Window& window, Expr in_band, Expr along) const;
  /// The `x` of the invocation at a row and column of the grid.
  SPVDSL_INLINE Expr shuffle(Expr x, Expr row, Expr column) const;

 private:
  SPVDSL_INLINE void publish(std::vector<Window>& windows) const;

  Expr own_row_, own_column_;
  Scratch& scratch_;
};

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/matrix_team.ipp"
#endif
