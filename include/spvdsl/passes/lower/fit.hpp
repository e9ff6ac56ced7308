// Says whether a target that has a family of features can run the shapes and types that a module uses. Specialisation
// constants count with their defaults. Every type in the module counts, so it should hold no unused ones, which is how
// a Rewriter leaves it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spvdsl/ir/ops/operation.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::passes {

struct Sides {
  uint32_t rows, columns;
};

/// The shape of an A, B or accumulator matrix in one native multiply.
constexpr Sides sides_for(const MatrixSupport& support, uint32_t use) {
  return {use == spv::CooperativeMatrixUseMatrixBKHR ? support.k : support.m,
          use == spv::CooperativeMatrixUseMatrixAKHR ? support.k : support.n};
}

inline bool is_saturating(const ir::Module& module, ir::Value mul_add) {
  return (ir::flags_of(module, mul_add) & spv::CooperativeMatrixOperandsSaturatingAccumulationKHRMask) != 0;
}

/// Whether an instruction that gives a cooperative matrix computes each element by itself.
inline bool works_by_element(const ir::Module& module, ir::Value id) {
  return ir::operation_of(module, id).is_in(ir::Group::conversion, ir::Group::cast, ir::Group::arithmetic);
}

SPVDSL_INLINE std::vector<ir::TypeId> matrix_types(const ir::Module& module);
SPVDSL_INLINE bool matrices_fit(const ir::Module& module, const Target& target);
/// The largest native shape onto which every matrix of the module can be tiled.
SPVDSL_INLINE std::optional<MatrixSupport> tile_for(const ir::Module& module, const Target& target);
SPVDSL_INLINE bool cooperative_vectors_fit(const ir::Module& module, const Target& target);
/// Names something that a target with the features cannot run as it is; empty if there is nothing.
SPVDSL_INLINE std::string misfit_in(const ir::Module& module, const Target& target);
/// Whether weights lie in a layout that only the driver, or only our lowering, can read.
SPVDSL_INLINE bool uses_optimal_layouts(const ir::Module& module);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/fit.ipp"
#endif
