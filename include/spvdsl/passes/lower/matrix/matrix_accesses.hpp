// Reads the operands of a matrix's loads and stores, for the passes that make them an element at a time.
#pragma once

#include "spvdsl/passes/lower/fit.hpp"
#include "spvdsl/passes/lower/matrix/decoding.hpp"
#include "spvdsl/passes/lower/matrix/strided_matrix.hpp"
#include "spvdsl/passes/lower/matrix/tensor_addressing.hpp"

namespace spvdsl::detail::passes {

/// Where a load or a store with a stride finds its matrix.
SPVDSL_INLINE StridedMatrix strided_matrix_of(Rewriter& pass, BufferAliases& aliases, Value access, TypeId scalar,
                                              Sides sides);

inline bool is_addressing(const ir::Type& type) {
  return type.op() == spv::OpTypeTensorLayoutNV || type.op() == spv::OpTypeTensorViewNV;
}

SPVDSL_INLINE TypeId lowered_addressing_type(Rewriter& pass, TypeId old);
/// For an instruction that makes or changes a tensor layout or view.
SPVDSL_INLINE Value lowered_addressing(Rewriter& pass, Value old);

SPVDSL_INLINE TensorAccess tensor_access_of(Rewriter& pass, Value old);
/// What the tensor load `old` gives at a place within its view.
SPVDSL_INLINE Expr tensor_element(Rewriter& pass, BlockDecoder& decoder, Value old, const TensorAccess& access,
                                  const RawMemory& memory, const TensorPosition& place);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/matrix_accesses.ipp"
#endif
