// C++ evaluates both arms of select() before the call. This moves an arm's reads under its condition afterwards.
#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// Stands for a value that is wanted only where a condition, or one component of it, is `truth`. The instruction is
/// `OpSelect condition, value, value`, which keeps both alive and is not valid for every type.
struct ArmMark {
  ir::Value instruction;
  bool truth;
};

/// Removes the marks. Where an arm reads at an index or an address that may be bad, all that only the arm needs moves
/// into a branch. Nothing moves across an effect, and the stores to `arrays` stay, so that a bad index there is
/// always reported. The module has no phis and no dead code.
SPVDSL_INLINE void guard_arms(ir::Module& module, ir::Pool<ArmMark> marks, ir::Values arrays);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/safety/guard_arms.ipp"
#endif
