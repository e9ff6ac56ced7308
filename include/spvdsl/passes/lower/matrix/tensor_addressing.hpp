// Lowers tensor layouts and views to arrays of uints, and finds where in memory an element of a matrix lies. It takes
// the steps that GL_NV_cooperative_matrix2 gives, in the same order.
#pragma once

#include <optional>

#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

/// The length of the array that stands for a layout or view.
constexpr uint32_t addressing_length(bool is_view, uint32_t rank) { return is_view ? (2 * rank) + 4 : (5 * rank) + 1; }

SPVDSL_INLINE Expr initial_addressing(ir::Builder& b, bool is_view, uint32_t rank);
SPVDSL_INLINE Expr changed_addressing(spv::Op setter, Expr old, uint32_t rank, ir::Values numbers);

struct TensorAccess {
  Expr layout;
  uint32_t rank = 0;
  spv::TensorClampMode clamp = spv::TensorClampModeUndefined;
  /// There is no view when `permutation` is empty.
  Expr view{};
  bool view_has_dimensions = false;
  ir::SmallList<uint32_t> permutation{};
  bool writes = false;
};

/// What a layout says of one dimension.
struct TensorAxis {
  Expr block_size, size, stride, offset, span;
};

SPVDSL_INLINE TensorAxis axis_of(const TensorAccess& access, uint32_t dimension);

struct TensorPosition {
  /// False where the view clips the element, and where it is outside a tensor that clamps to a constant.
  Expr in_view, in_tensor;
  /// Counts components, or blocks.
  Expr index;
  ir::SmallList<Value> block, within_block;
};

SPVDSL_INLINE TensorPosition locate(const TensorAccess& access, Expr row, Expr column, Expr width);
/// Rows of a matrix that may lie in a tensor just as a load or a store with a stride would find them.
struct StridedRows {
  /// Whether they do: nothing is clipped, clamped or in blocks, and the elements of a line are neighbours.
  Expr holds;
  /// These count components.
  Expr first, stride;
  bool by_rows;
};

/// Nothing if the access's types rule that out.
SPVDSL_INLINE std::optional<StridedRows> as_strided(const TensorAccess& access, Expr first_row, uint32_t rows,
                                                    uint32_t width);
/// The layout's constant, as a bit pattern in the low bits of a uint.
SPVDSL_INLINE Expr clamp_bits(const TensorAccess& access);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/tensor_addressing.ipp"
#endif
