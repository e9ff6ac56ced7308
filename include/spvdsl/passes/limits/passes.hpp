// The passes that fit a kernel within a device's small limits. They need its specialisation constants fixed.
#pragma once

#include "spvdsl/config.hpp"
#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/passes/limits/launch_layout.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::passes {

/// Whether the workgroup is too large, and its invocations never work together, so that they can take turns.
SPVDSL_INLINE bool must_take_turns(const ir::Module& module, const LaunchLimits& limits);
SPVDSL_INLINE ir::Module take_turns(const ir::Module& module, const LaunchLimits& limits, LaunchLayout& layout);

/// Whether the push constants or the uniform blocks pass a limit. A split grid needs room for its GridPiece.
SPVDSL_INLINE bool must_move_blocks(const ir::Module& module, const LaunchLimits& limits, bool splits_grid);
SPVDSL_INLINE ir::Module move_blocks(const ir::Module& module, const LaunchLimits& limits, bool splits_grid,
                                     LaunchLayout& layout);

SPVDSL_INLINE ir::Module split_grid(const ir::Module& module, LaunchLayout& layout);

/// Whether it has two shared variables or more, and leaves their layout to the driver.
SPVDSL_INLINE bool may_reuse_shared_memory(const ir::Module& module);
/// Adds barriers only if the module would otherwise need more than `room` bytes.
SPVDSL_INLINE void reuse_shared_memory(ir::Module& module, const Target& target, uint32_t room);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/limits/move_blocks.ipp"
#include "spvdsl/passes/limits/reuse_shared_memory.ipp"
#include "spvdsl/passes/limits/split_grid.ipp"
#include "spvdsl/passes/limits/take_turns.ipp"
#endif
