// Works round a fault of lavapipe. It treats a subgroup's barrier as the workgroup's, and abandons a subgroup that
// still waits at one when another has finished. Its subgroups are the lanes of one CPU vector and cannot drift apart,
// so the barrier need only order memory.
#pragma once

#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::detail::passes {

inline bool is_subgroup_barrier(const ir::Module& module, ir::Value id) {
  return ir::operation_of(module, id).op() == spv::OpControlBarrier &&
         module.known(ir::input(module, id, ir::Role::execution_scope)) == spv::ScopeSubgroup;
}

inline bool has_subgroup_barriers(const ir::Module& module) {
  return ir::any_instruction(module, [&](ir::Value id) { return is_subgroup_barrier(module, id); });
}

inline void relax_subgroup_barriers(ir::Module& module) {
  for (ir::Value id{1}; id.index < module.value_count(); ++id.index) {
    if (!is_subgroup_barrier(module, id)) continue;
    ir::Operand scope = ir::operand(module, id, ir::Role::memory_scope);
    ir::Value semantics = ir::input(module, id, ir::Role::semantics);
    // Unlike a control barrier, a memory barrier must order some storage.
    const int64_t storage = spv::MemorySemanticsUniformMemoryMask | spv::MemorySemanticsWorkgroupMemoryMask |
                            spv::MemorySemanticsImageMemoryMask;
    if ((module.known(semantics).value_or(storage) & storage) == 0) {
      scope = module.u32(spv::ScopeSubgroup);
      semantics = module.u32(spv::MemorySemanticsAcquireReleaseMask | spv::MemorySemanticsWorkgroupMemoryMask);
    }
    module.change(id, spv::OpMemoryBarrier, {scope, semantics});
  }
}

}  // namespace spvdsl::detail::passes
