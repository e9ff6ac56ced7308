// Chooses how each matrix type is held where a device has some, but not all, of what a module asks of its matrices.
// A type is held in native tiles if the device has a shape that divides it. Otherwise it is *plain*: an array in each
// invocation, where slot s of invocation i is element s * invocations + i, counted row after row.
//
// A matrix of workgroup scope that the device lacks is *dealt out* to the subgroups: each holds a band of the rows of
// an A matrix or an accumulator, and all of a B matrix. It can then make its band of a product by itself. A band is
// whole tiles, so a short matrix has fewer bands than there are subgroups, and subgroup s holds a copy of band s mod
// that.
#pragma once

#include <vector>

#include "spvdsl/passes/lower/fit.hpp"

namespace spvdsl::detail::passes {

struct MatrixForm {
  /// What one team holds, and the parts that it is cut into. A plain matrix is one part.
  Sides held{}, tile{};
  uint32_t use = 0;
  bool is_native = false;
  /// The team is the workgroup, and not a subgroup.
  bool in_workgroup = false;
  bool is_dealt_out = false;
  /// Into how many bands of rows it is dealt, and how many subgroups hold each.
  uint32_t bands = 1, copies = 1;

  uint32_t down() const { return held.rows / tile.rows; }
  uint32_t across() const { return held.columns / tile.columns; }
  uint32_t count() const { return down() * across(); }
  bool is_as_written() const { return is_native && count() == 1 && !is_dealt_out; }
};

class MatrixForms {
 public:
  /// Tiles have the rows and columns of this multiply's result. Without one, each matrix is native whole or not at all.
  SPVDSL_INLINE MatrixForms(const ir::Module& module, const Target& target, const MatrixSupport* tile);

  const MatrixForm& of(ir::TypeId matrix) const { return forms_[matrix.index]; }
  SPVDSL_INLINE bool multiplies_natively(ir::Value mul_add) const;
  /// Whether the device has the tiles of this form for another scalar too.
  SPVDSL_INLINE bool offers(const MatrixForm& form, ir::TypeId scalar) const;
  /// An instruction that indexes a matrix of which subgroups would hold copies. If there is one, nothing is dealt out.
  ir::Value indexing_of_copies() const { return indexing_of_copies_; }

 private:
  SPVDSL_INLINE MatrixForm choose_form(ir::TypeId matrix, const MatrixSupport* tile, uint32_t subgroups) const;
  SPVDSL_INLINE void choose_forms(const MatrixSupport* tile, uint32_t subgroups);
  SPVDSL_INLINE bool tells_copies_apart(ir::Value id) const;
  SPVDSL_INLINE MatrixKind kind_of(const MatrixForm& form, ir::TypeId scalar) const;

  const ir::Module* module_;
  const Target* target_;
  MatrixJudge judge_;
  std::vector<MatrixForm> forms_;
  ir::Value indexing_of_copies_;
};

/// The ways in which some product stays native, or else all types do. The first keeps most.
SPVDSL_INLINE std::vector<MatrixForms> ways_to_keep_matrices(const ir::Module& module, const Target& target);

inline bool is_workgroup_matrix(const ir::Module& module, ir::TypeId matrix) {
  return by_default(module, module.shape_of(matrix).scope) == spv::ScopeWorkgroup;
}

/// The size of subgroup that the module is sure to run in; 0 if there is none.
inline uint32_t certain_subgroup_size(const ir::Module& module, const Target& target) {
  return target.subgroup_size_is_certain && target.subgroup_size != 0 ? target.subgroup_size
                                                                      : module.header.subgroup_size;
}

/// The invocations of a workgroup; 0 if a specialisation constant decides that, or the stage has no workgroups.
SPVDSL_INLINE uint32_t certain_invocations(const ir::Module& module);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/matrix_forms.ipp"
#endif
