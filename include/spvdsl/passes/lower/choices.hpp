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
/// Whether the target can run the matrices neither as they are nor cut into tiles. Native and lowered matrices could
/// meet only in memory, so all of a module's go one way.
SPVDSL_INLINE bool must_spread_matrices(const Compilation& work);
/// Throws if they must be lowered, but the weights lie in a layout that only the driver can read.
SPVDSL_INLINE bool must_lower_cooperative_vectors(const Compilation& work);
SPVDSL_INLINE bool must_lower_integer_dots(const Compilation& work);
SPVDSL_INLINE bool must_lower_long_vectors(const Compilation& work);
/// The target's features, less those of the small floats that must be lowered although it has them.
SPVDSL_INLINE Features native_small_floats(const Compilation& work);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/choices.ipp"
#endif
