// Loads and stores of tiled matrices. They are native where each tile lies in memory as the device needs it, which for
// a tensor layout is decided as the kernel runs. Otherwise the invocations move the elements, through the stage.
#pragma once

#include "spvdsl/passes/lower/matrix/matrix_accesses.hpp"
#include "spvdsl/passes/lower/matrix/staged_algebra.hpp"

namespace spvdsl::detail::passes {

/// Whether each tile of a load or a store with a stride starts on an element of its array.
SPVDSL_INLINE bool can_address_tiles(const ir::Module& module, Value access, TypeId matrix, const MatrixForm& form);

/// Records one load or store, `old`, whose matrix is `matrix`: its result, or what it stores.
class TiledAccess {
 public:
  /// `first_row` is that of the team's band.
  TiledAccess(Rewriter& pass, BufferAliases& aliases, const StagedAlgebra& algebra, Value old, TiledMatrix& matrix,
              Expr first_row)
      : pass_(pass), aliases_(aliases), algebra_(algebra), old_(old), matrix_(matrix), first_row_(first_row) {}

  SPVDSL_INLINE void strided_natively();
  SPVDSL_INLINE void strided_by_elements();
  /// The matrix comes with the tiles that a clipped load keeps. Aligned buffers start on 16 bytes.
  SPVDSL_INLINE void through_layout(BlockDecoder& decoder, bool has_aligned_buffers);

 private:
  /// Gives whether to store an element, and at which byte.
  using Locate = std::function<std::pair<Expr, Expr>(Expr row, Expr column)>;

  bool stores() const { return !pass_.in.type_id(old_); }
  uint32_t element_bytes() const { return pass_.out[matrix_.tile_type].bits / 8U; }
  /// `stride` counts what `pointer` points to.
  SPVDSL_INLINE void move_tiles(Expr pointer, Expr stride, bool by_rows, Expr first_row);
  SPVDSL_INLINE void store_elements(const RawMemory& memory, const Locate& place);
  SPVDSL_INLINE void layout_by_elements(BlockDecoder& decoder, const TensorAccess& access, const RawMemory& memory);

  Rewriter& pass_;
  BufferAliases& aliases_;
  const StagedAlgebra& algebra_;
  Value old_;
  TiledMatrix& matrix_;
  Expr first_row_;
};

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/tiled_accesses.ipp"
#endif
