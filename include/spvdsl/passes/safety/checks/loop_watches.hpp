// After a fault, a loop that decides by what it reads may never end. Each such loop gets a call that can end it.
#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// The first argument of such a call. The second is the loop's number.
enum class Watch : uint8_t {
  /// Stands before a counted loop, where checks may be hoisted to.
  entrance,
  /// Is `own_faults` if any were, and true if not.
  hoisted_faults,
  /// These give whether the loop may go on: by this invocation's faults, or by those of any.
  own_faults,
  all_faults,
  /// A loop with a barrier must be left by the whole workgroup at once. This gives what was last agreed.
  agreement,
  /// These stand after a barrier in such a loop, and let the workgroup agree now and then.
  agree_on_own_faults,
  agree_on_all_faults,
};

struct LoopWatches {
  /// What is called: it stands for the code that the checking pass writes. None if no loop needs it.
  ir::FunctionId function;
  /// Some loop may wait for what another invocation writes.
  bool waits_for_others = false;
};

/// Emulated subgroups exchange values at barriers that only lowering adds, so a loop that may hold one gets no call.
SPVDSL_INLINE LoopWatches watch_loops(ir::Module& module, bool subgroups_are_emulated);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/safety/checks/loop_watches.ipp"
#endif
