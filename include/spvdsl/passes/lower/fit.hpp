// Says whether a target that has a family of features can run the shapes and types that a module uses. Specialisation
// constants count with their defaults. Every type in the module counts, so it should hold no unused ones, which is how
// a Rewriter leaves it.
#pragma once

#include <string>
#include <vector>

#include "spvdsl/ir/ops/operation.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::passes {

struct Sides {
  uint32_t rows, columns;

  friend bool operator==(const Sides&, const Sides&) = default;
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

/// What a target's list says of a matrix.
struct MatrixKind {
  Sides sides;
  uint32_t use;
  Component element;
  bool in_workgroup;
};

/// Looks matrices up in a target's list, for a module's size of workgroup.
class MatrixJudge {
 public:
  SPVDSL_INLINE MatrixJudge(const ir::Module& module, const Target& target);

  SPVDSL_INLINE bool offers(const MatrixKind& kind) const;
  SPVDSL_INLINE bool multiplies(const MatrixKind& left, const MatrixKind& right, const MatrixKind& sum,
                                bool saturates) const;

 private:
  SPVDSL_INLINE bool suits(const MatrixSupport& entry, const MatrixKind& kind) const;

  const Target* target_;
  uint32_t workgroup_ = 1;
  /// Vulkan's rule for workgroup scope: whole subgroups along x, and a power of two of them in all.
  bool is_whole_subgroups_ = true;
};

inline uint32_t by_default(const ir::Module& module, ir::Value number) {
  return static_cast<uint32_t>(module.bits_of(module.default_of(number)));
}

/// Whether a scalar will be lowered to another type.
SPVDSL_INLINE bool is_lost(const ir::Type& scalar, const Target& target);
SPVDSL_INLINE std::vector<ir::TypeId> matrix_types(const ir::Module& module);
SPVDSL_INLINE bool matrices_fit(const ir::Module& module, const Target& target);
SPVDSL_INLINE bool vector_type_fits(const ir::Module& module, const ir::Type& vector, const Target& target);
/// Judges the instruction, but not its vectors' types.
SPVDSL_INLINE bool vector_operation_fits(const ir::Module& module, ir::Value id, const Target& target);
SPVDSL_INLINE bool cooperative_vectors_fit(const ir::Module& module, const Target& target);
/// Names something that a target with the features cannot run as it is; empty if there is nothing.
SPVDSL_INLINE std::string misfit_in(const ir::Module& module, const Target& target);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/fit.ipp"
#endif
