// A matrix in memory, read and written in runs of neighbouring elements. Vulkan has each row (or column, if the matrix
// lies by columns) start on a multiple of 16 bytes, or of its own size if that is less, so a run can be one access.
#pragma once

#include "spvdsl/passes/lower/matrix/matrix_team.hpp"
#include "spvdsl/passes/lower/memory/raw_memory.hpp"

namespace spvdsl::detail::passes {

struct StridedMatrix {
  RawMemory memory;
  TypeId scalar;
  bool by_rows;
  /// The elements in a line, which is a row or else a column, and the bytes from one line to the next.
  uint32_t line_length;
  Expr stride;

  Expr offset_of(Expr line, Expr position) const {
    const Expr start = line * stride;
    return start + (position * bytes_of(stride.module()[scalar]));
  }
};

/// Reaches runs of one length, from an element of the matrix onwards.
class MatrixRuns {
 public:
  /// The runs have at most `wanted` elements. That is a power of two, and divides `position`.
  SPVDSL_INLINE MatrixRuns(const StridedMatrix& matrix, uint32_t wanted, Expr line, Expr position);

  uint32_t length() const { return length_; }
  /// False if the elements are accessed one by one, and so may share a unit of shared memory with those of others.
  bool is_whole() const { return is_whole_; }

  /// The run at this distance from the first, converted to a scalar type. Its length divides `positions`.
  SPVDSL_INLINE Elements load(Expr lines, Expr positions, TypeId as) const;
  SPVDSL_INLINE void store(Expr lines, Expr positions, ir::List<Expr> elements) const;

 private:
  SPVDSL_INLINE Expr place_of(Expr lines, Expr positions) const;

  StridedMatrix matrix_;
  uint32_t length_, bytes_;
  bool is_whole_;
  /// These count whole runs from the start of the buffer or array; or else bytes from the start of the matrix.
  Expr first_, stride_;
};

SPVDSL_INLINE Share load_share(const Team& team, const StridedMatrix& matrix, uint32_t height, uint32_t width);
/// Stores nothing, and gives false, if the runs would not be whole.
SPVDSL_INLINE bool store_share_in_runs(const Team& team, const StridedMatrix& matrix, const Share& share);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/strided_matrix.ipp"
#endif
