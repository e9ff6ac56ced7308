// What the subgroups do together when a matrix of workgroup scope is dealt out to them in bands of rows, as
// matrix_forms.hpp describes. Bands meet in the workgroup's stage, a strip of columns at a time.
#pragma once

#include "spvdsl/passes/lower/matrix/staged_algebra.hpp"

namespace spvdsl::detail::passes {

class MatrixBands {
 public:
  MatrixBands(MatrixStage& subgroup, MatrixStage& workgroup) : subgroup_(subgroup), workgroup_(workgroup) {}

  /// That of this subgroup's band, and 0 for a matrix that is not dealt out.
  SPVDSL_INLINE Expr first_row(const MatrixForm& form) const;
  /// Whether this subgroup is the one that acts for all that hold its band.
  SPVDSL_INLINE Expr is_first_copy(const MatrixForm& form) const;

  /// The same elements in other bands, or transposed into one band. Only the first copy of `source` is read.
  SPVDSL_INLINE void move(TiledMatrix& result, const TiledMatrix& source, bool transposes) const;
  /// The same matrix in the same tiles, in a number of bands that leaves those whole.
  SPVDSL_INLINE TiledMatrix regrouped(const TiledMatrix& source, uint32_t bands) const;
  /// A matrix in one band that has few rows, and whose columns combine to what those of `source` do.
  SPVDSL_INLINE TiledMatrix folded(const TiledMatrix& source, const StagedAlgebra::ByElement& combine) const;
  /// Has the first copy alone set the tiles of `result`, and hands them to the others.
  SPVDSL_INLINE void make_once(TiledMatrix& result, const std::function<void()>& make) const;

 private:
  SPVDSL_INLINE Expr subgroup_id() const;

  MatrixStage& subgroup_;
  MatrixStage& workgroup_;
};

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/matrix_bands.ipp"
#endif
