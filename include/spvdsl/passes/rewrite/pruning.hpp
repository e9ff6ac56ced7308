// Leaves out the parts of a construct that a known condition or selector rules out. The functions that change a module
// put what is left where the construct stood, and turn its phis into copies of the values that they get.
#pragma once

#include "spvdsl/ir/build/builder.hpp"
#include "spvdsl/ir/core/regions.hpp"

namespace spvdsl::detail::passes {

/// What a switch does for one selector.
struct LiveCases {
  struct Case {
    ir::RegionId body;
    /// From the yield or the break that ends the body to the next live case or the results. It has no source if the
    /// body has no such end.
    ir::Edge onward;
  };

  /// From the switch to the first live case, or to the results if there is none.
  ir::Edge entry;
  /// The chosen case, and those that it falls into.
  ir::Pool<Case> cases;
  /// They break from within a branch, so they still need a switch around them.
  bool needs_switch = false;
};

SPVDSL_INLINE LiveCases live_cases(const ir::Module& module, ir::Value switch_id, int64_t selector);

// The construct is the instruction that follows `at`.
SPVDSL_INLINE void prune_branch(ir::Module& module, ir::Cursor at, bool condition);
/// Says whether the switch is gone. If not, it is left with one case.
SPVDSL_INLINE bool prune_switch(ir::Module& module, ir::Cursor at, int64_t selector);
/// For a loop that is left in its first pass by `test`, which stands in its body ahead of any other exit from it.
SPVDSL_INLINE void prune_loop(ir::Module& module, ir::Cursor at, ir::Value test);

/// Drops what stands behind the instruction that follows `at`, which ends its region.
SPVDSL_INLINE void prune_unreachable(ir::Module& module, ir::Cursor at);

/// Moves the variables without an initial value out of a region, to `at`: code after the region may use them.
SPVDSL_INLINE void hoist_variables(ir::Module& module, ir::RegionId from, ir::Cursor& at);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/rewrite/pruning.ipp"
#endif
