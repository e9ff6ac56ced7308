// Where an invocation stands in its subgroup, its workgroup and the grid.
#pragma once

#include "spvdsl/dsl/internal/builtin_call.hpp"

namespace spvdsl {

#define SPVDSL_INPUT(name, which, T) \
  inline Var<T> name(SPVDSL_AT) { return read_builtin(spv::BuiltIn##which, detail::dsl::type_info<T>, at); }
SPVDSL_INPUT(global_id, GlobalInvocationId, uvec3)
SPVDSL_INPUT(local_id, LocalInvocationId, uvec3)
SPVDSL_INPUT(group_id, WorkgroupId, uvec3)
SPVDSL_INPUT(group_count, NumWorkgroups, uvec3)
SPVDSL_INPUT(local_invocation_index, LocalInvocationIndex, uint32_t)
SPVDSL_INPUT(subgroup_size, SubgroupSize, uint32_t)
SPVDSL_INPUT(subgroup_invocation_id, SubgroupLocalInvocationId, uint32_t)
SPVDSL_INPUT(subgroup_id, SubgroupId, uint32_t)
SPVDSL_INPUT(num_subgroups, NumSubgroups, uint32_t)
SPVDSL_INPUT(subgroup_eq_mask, SubgroupEqMask, uvec4)
SPVDSL_INPUT(subgroup_ge_mask, SubgroupGeMask, uvec4)
SPVDSL_INPUT(subgroup_gt_mask, SubgroupGtMask, uvec4)
SPVDSL_INPUT(subgroup_le_mask, SubgroupLeMask, uvec4)
SPVDSL_INPUT(subgroup_lt_mask, SubgroupLtMask, uvec4)
#undef SPVDSL_INPUT

inline UVec3 workgroup_size(SPVDSL_AT) { return read_workgroup_size(at); }

}  // namespace spvdsl
