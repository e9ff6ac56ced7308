// Decides what to lower where it takes more than asking whether the target has a feature. A target that has one may
// still lack a shape or a type, and lowering one thing can force the lowering of another.
#pragma once

#include "spvdsl/passes/compilation.hpp"

namespace spvdsl::detail::passes {

inline bool limits_tensor_accesses(const Target& target) {
  return target.max_tensor_access_length != 0 || target.max_tensor_access_bytes != 0;
}

/// False if the target is sure to run the module as it is.
SPVDSL_INLINE bool may_need_lowering(const Compilation& work);

// The rest count every type in the module, so it should hold no unused ones.

/// Throws if the target can run the module's tensors or matrices neither natively nor lowered.
SPVDSL_INLINE void refuse_what_cannot_be_lowered(const Compilation& work);
SPVDSL_INLINE bool has_subgroup_matrices(const ir::Module& module);
/// Whether the target cannot run the matrices as they are.
SPVDSL_INLINE bool must_change_matrices(const Compilation& work);
/// Whether it may yet be able to run some of them, in tiles or with some operations lowered.
SPVDSL_INLINE bool may_keep_matrices(const Compilation& work);
SPVDSL_INLINE bool must_lower_cooperative_vectors(const Compilation& work);
/// Whether a native access to a cooperative type would find that a later pass has changed its array's element type.
SPVDSL_INLINE bool loses_array(const Compilation& work, ir::Value access);
SPVDSL_INLINE bool must_lower_integer_dots(const Compilation& work);
SPVDSL_INLINE bool must_lower_long_vectors(const Compilation& work);
/// The target's features, less those of the small floats that must be lowered although it has them.
SPVDSL_INLINE Features native_small_floats(const Compilation& work);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/choices.ipp"
#endif
