// What native matrices lack, done in the stage a block at a time: so a large matrix needs no more shared memory than a
// small one. Each function sets all the tiles of `result`, which comes with its form and type.
#pragma once

#include "spvdsl/passes/lower/matrix/matrix_stage.hpp"

namespace spvdsl::detail::passes {

class StagedAlgebra {
 public:
  using Parts = ir::SmallList<Expr>;
  /// Takes one element of each matrix.
  using ByElement = std::function<Expr(const Parts&)>;
  using ByPosition = std::function<Expr(Expr row, Expr column, const Parts&)>;

  /// A block holds several tiles only while they have no more than `block_elements`.
  StagedAlgebra(MatrixStage& stage, uint32_t block_elements) : stage_(stage), block_elements_(block_elements) {}

  MatrixStage& stage() const { return stage_; }

  /// Blocks that cover a matrix, and have whole tiles both of its own and of these sides.
  SPVDSL_INLINE std::vector<MatrixBlock> blocks_of(const MatrixForm& form, Sides other) const;

  /// Combines tiles of one form in the invocations that hold them. A driver may hold an element twice.
  SPVDSL_INLINE Expr zip(const MatrixForm& form, TypeId result, const Parts& tiles, const ByElement& element) const;
  SPVDSL_INLINE void splat(TiledMatrix& result, Expr scalar) const;
  /// The sources have one form, and the result's size.
  SPVDSL_INLINE void map(TiledMatrix& result, const std::vector<TiledMatrix>& sources, const ByPosition& element) const;
  /// The same elements in another form, or transposed.
  SPVDSL_INLINE void move(TiledMatrix& result, const TiledMatrix& source, bool transposes) const;
  /// `mask` is spv::CooperativeMatrixReduceMask, and `combine` takes two elements.
  SPVDSL_INLINE void reduce(TiledMatrix& result, const TiledMatrix& source, uint32_t mask,
                            const ByElement& combine) const;
  /// Products are summed in at least 32 bits and rounded once, and only the addition of the addend saturates.
  SPVDSL_INLINE void multiply(TiledMatrix& result, const TiledMatrix& left, const TiledMatrix& right,
                              const TiledMatrix& addend, bool saturates) const;
  /// Combines some of a matrix's tiles into one, element by element.
  SPVDSL_INLINE Expr fold(const TiledMatrix& matrix, const Parts& tiles, const ByElement& combine) const;

 private:
  SPVDSL_INLINE void reduce_squares(TiledMatrix& result, const TiledMatrix& source, const ByElement& combine) const;
  SPVDSL_INLINE void reduce_lines(TiledMatrix& result, const TiledMatrix& source, bool by_rows,
                                  const ByElement& combine) const;
  SPVDSL_INLINE StagedBlock line_totals(const TiledMatrix& strip, bool by_rows, const ByElement& combine) const;

  MatrixStage& stage_;
  uint32_t block_elements_;
};

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/staged_algebra.ipp"
#endif
