// The passes of pass_table.hpp that only a launch runs. The table reaches them through these pointers, so that a user
// of the headers alone does not spend compile time on them.
#pragma once

#include "spvdsl/passes/compilation.hpp"

namespace spvdsl::detail::passes {

struct LaunchPass {
  bool (*applies)(const Compilation&);
  void (*run)(Compilation&);
};

/// compiler/compile_for_launch.ipp has the one instance.
struct LaunchPasses {
  LaunchPass size_resource_arrays, check_barriers, instrument, move_tables, take_turns, move_blocks, split_grid,
      reach_by_address, measure_ragged_buffers, measure_each_resource, vote_by_component, pass_addresses_as_words,
      reuse_shared_memory, guard_loads, relax_subgroup_barriers, spare_addends;
};

inline bool is_compute(const Compilation& work) { return work.module().header.stage == spv::ExecutionModelGLCompute; }
inline bool is_checked(const Compilation& work) { return work.launch.checked && is_compute(work); }

}  // namespace spvdsl::detail::passes
