// The shared memory through which native matrices meet plain code. Which invocation holds which element of a native
// matrix is the driver's secret, so a matrix is stored to be read by position, and loaded after it is written so.
//
// Each subgroup has a part of one array, which all operations reuse. They work in rounds, and each round starts with a
// wait, so that nobody still reads what an earlier round, or an earlier turn of a loop, left there.
#pragma once

#include <functional>
#include <vector>

#include "spvdsl/passes/lower/matrix/matrix_forms.hpp"
#include "spvdsl/passes/lower/matrix/matrix_team.hpp"

namespace spvdsl::detail::passes {

/// What a team holds of a matrix.
struct TiledMatrix {
  MatrixForm form;
  TypeId tile_type;
  /// Row after row.
  std::vector<Expr> tiles{};
};

/// Whole tiles of a matrix. A plain matrix has only one.
struct MatrixBlock {
  uint32_t row, column;
  Sides sides;
};

/// Where a block lies in the stage, for the rest of a round. Its lines are rows, or else columns.
struct StagedBlock {
  TypeId scalar;
  Expr words, first;
  /// In words.
  uint32_t stride;
  /// Packed elements can be loaded natively. Otherwise each has a word to itself, so that any invocation may write it.
  bool is_packed;
  bool by_rows = true;

  /// The rows from `row` on, of a block that lies by rows.
  StagedBlock from_row(Expr row) const { return {scalar, words, first + (row * stride), stride, is_packed, by_rows}; }
  StagedBlock transposed() const { return {scalar, words, first, stride, is_packed, !by_rows}; }
};

class MatrixStage {
 public:
  /// Takes a row and a column within a block.
  using ElementAt = std::function<Expr(Expr row, Expr column)>;

  /// A workgroup holds `teams` teams of `size` invocations. If that is not certain, they have at least so many.
  MatrixStage(ir::Builder& builder, bool is_workgroup, uint32_t size, bool is_certain, uint32_t teams)
      : b(builder), is_workgroup_(is_workgroup), is_certain_(is_certain), size_(size), teams_(teams) {}

  ir::Builder& b;

  Expr u32(uint32_t number) const { return {b, b.module.u32(number)}; }
  TypeId scalar_of(const TiledMatrix& matrix) const { return b.module[matrix.tile_type].element; }
  /// The shared memory that has been needed so far.
  uint64_t words() const { return uint64_t{(most_used_ + 3) / 4 * 4} * teams_; }
  /// The length of the array that holds this many elements of a plain matrix.
  uint32_t slots_for(uint32_t elements) const { return (elements + size_ - 1) / size_; }
  /// How many of them this invocation has.
  SPVDSL_INLINE Expr share_of(uint32_t elements) const;
  /// Deals the numbers below `count` to the invocations, and calls `body(number, slot)` with each.
  SPVDSL_INLINE void deal(uint32_t count, bool needs_registers, const std::function<void(Expr, Expr)>& body) const;

  SPVDSL_INLINE void begin_round();
  /// Waits for the team, and orders its accesses to shared memory, or to buffers too.
  SPVDSL_INLINE void wait(bool orders_buffers = false) const;
  SPVDSL_INLINE StagedBlock allot(TypeId scalar, Sides sides, bool is_packed, bool by_rows = true);

  /// Copies a block to the stage. Wait before reading it.
  SPVDSL_INLINE StagedBlock publish(const TiledMatrix& matrix, const MatrixBlock& block, bool by_rows = true);
  /// The same, to room that may be in another team's stage. It must be packed just if the matrix is native.
  SPVDSL_INLINE void publish_to(const StagedBlock& to, const TiledMatrix& matrix, const MatrixBlock& block) const;
  SPVDSL_INLINE Expr read(const StagedBlock& from, Expr row, Expr column) const;
  /// For a block that is not packed.
  SPVDSL_INLINE void write(const StagedBlock& to, Expr row, Expr column, Expr element) const;
  /// These two set the tiles of a block. `element` is recorded so that it runs once for each position.
  SPVDSL_INLINE void fetch(TiledMatrix& matrix, const MatrixBlock& block, const StagedBlock& from);
  SPVDSL_INLINE void generate(TiledMatrix& matrix, const MatrixBlock& block, const ElementAt& element);

 private:
  SPVDSL_INLINE Expr lane() const;
  SPVDSL_INLINE Expr lanes() const;

  bool is_workgroup_, is_certain_;
  uint32_t size_, teams_;
  uint32_t used_ = 0, most_used_ = 0;
  Scratch scratch_{Scratch::Unit::word};
};

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/matrix_stage.ipp"
#endif
