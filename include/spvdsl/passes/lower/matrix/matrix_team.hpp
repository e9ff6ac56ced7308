// The invocations that share a lowered matrix, and how they see each other's elements: a subgroup by shuffles, a
// workgroup through shared memory.
#pragma once

#include <vector>

#include "spvdsl/passes/lower/matrix/matrix_grid.hpp"
#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

/// One invocation's share of a matrix: a variable that holds its slots.
struct Share {
  Expr slots;
  Expr height, width;
};

/// One of an invocation's elements. Its row and column differ between invocations; the rest does not.
struct Cell {
  Expr slot, row, column;
  /// Where the grid's first invocation has its element in this slot.
  Expr first_row, first_column;
};

/// A range of rows or columns that is the same in all invocations. It starts on a multiple of its count, or of the
/// grid's side.
struct Band {
  Expr first, count;
};

/// The shared arrays that workgroups exchange values through. Each grows to the largest need.
class Scratch {
 public:
  SPVDSL_INLINE Expr reserve(ir::Builder& b, TypeId word, uint32_t length);

 private:
  std::vector<Value> arrays_;
};

struct TeamShape {
  bool is_workgroup = false;
  uint32_t size = 0;
  /// Shares have the slots that a team of this size needs, so that code for several sizes agrees on their types.
  uint32_t smallest_size = 0;
  uint32_t width_limit = widest_grid;

  uint32_t capacity(uint32_t height, uint32_t width) const {
    return slots_for(smallest_size, width_limit, height, width);
  }
};

class Team {
 public:
  /// Records, at the cursor, what finds this invocation's place.
  SPVDSL_INLINE Team(ir::Builder& builder, const TeamShape& shape, Scratch& scratch);

  ir::Builder& b;
  Grid<Expr> grid;
  Expr invocation, own_row, own_column;

  Expr u32(uint32_t number) const { return {b, b.module.u32(number)}; }
  /// Whether this much work on slots is little enough to unroll. `work` is for the whole team.
  bool unrolls(uint64_t work, uint32_t limit) const { return work <= uint64_t{limit} * shape_.size; }
  SPVDSL_INLINE Share new_share(TypeId scalar, uint32_t height, uint32_t width) const;
  /// Whether a row is in the matrix. It is the constant true if the grid's height divides the matrix's.
  SPVDSL_INLINE Expr has_row(const Share& share, Expr row) const;
  SPVDSL_INLINE Expr length(uint32_t height, uint32_t width) const;
  /// Waits for the team, and orders its accesses to shared memory.
  SPVDSL_INLINE void wait() const;

  /// Calls `body(cell)` for each slot, those beyond the matrix too, in all invocations alike.
  template <class Body>
  void each_cell(const Share& share, Body&& body) const {
    const bool unroll =
        unrolls(static_cast<uint64_t>(share.height.known().value_or(1) * share.width.known().value_or(1)), 128);
    const Expr across = grid.slot_columns(share.width);
    repeat(grid.slot_rows(share.height), unroll, [&](Expr i) {
      repeat(across, unroll, [&](Expr j) {
        const Expr first_row = i * grid.rows;
        const Expr first_column = j * grid.columns;
        body(Cell{(i * across) + j, first_row + own_row, first_column + own_column, first_row, first_column});
      });
    });
  }

  /// A part of a matrix that every invocation may read until the next wait().
  struct Window {
    Share share;
    Band rows, columns;
    /// For a workgroup: where the part was copied to.
    Expr scratch{}, start{};
  };

  /// Opens windows, in all invocations alike. `body` reads them.
  template <class Body>
  void look_at(ir::SmallList<Window, 2> windows, Body&& body) const {
    if (shape_.is_workgroup) publish(windows);
    body(windows);
    if (shape_.is_workgroup) wait();
  }

  /// An element of a window. Every invocation asks for one in `rows` and `columns`. Beyond the matrix it is undefined.
  SPVDSL_INLINE Expr read(const Window& window, Expr row, Expr column, const Band& rows, const Band& columns) const;
  /// The element in one's own row or column, which for a narrow grid needs no other invocation.
  SPVDSL_INLINE Expr read_in_own_row(const Window& window, Expr first_row, Expr column) const;
  SPVDSL_INLINE Expr read_in_own_column(const Window& window, Expr row, Expr first_column) const;

 private:
  SPVDSL_INLINE void publish(ir::SmallList<Window, 2>& windows) const;
  SPVDSL_INLINE Expr shuffle(Expr x, Expr from) const;
  template <class Body>
  void each_slot_in(const Share& share, const Band& rows, const Band& columns, Body&& body) const;

  TeamShape shape_;
  Scratch& scratch_;
};

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/matrix_team.ipp"
#endif
