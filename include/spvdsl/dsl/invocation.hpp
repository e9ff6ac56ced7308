// Where an invocation stands in its subgroup, its workgroup and the grid.
#pragma once

#include "spvdsl/dsl/internal/builtin_call.hpp"

namespace spvdsl {

#define SPVDSL_INPUT(name, which, T) \
  inline Var<T> name(SPVDSL_AT) { return read_builtin(spv::BuiltIn##which, detail::dsl::type_info<T>, at); }
/// This invocation's position in the whole grid.
SPVDSL_INPUT(global_id, GlobalInvocationId, uvec3)
/// Its position in its workgroup.
SPVDSL_INPUT(local_id, LocalInvocationId, uvec3)
/// Its workgroup's position in the grid.
SPVDSL_INPUT(group_id, WorkgroupId, uvec3)
/// The workgroups in the grid, along each axis.
SPVDSL_INPUT(group_count, NumWorkgroups, uvec3)
/// local_id() as one number, in which x changes fastest.
SPVDSL_INPUT(local_invocation_index, LocalInvocationIndex, uint32_t)
/// The invocations in a full subgroup.
SPVDSL_INPUT(subgroup_size, SubgroupSize, uint32_t)
/// This invocation's index in its subgroup.
SPVDSL_INPUT(subgroup_invocation_id, SubgroupLocalInvocationId, uint32_t)
/// Its subgroup's index in its workgroup.
SPVDSL_INPUT(subgroup_id, SubgroupId, uint32_t)
/// The subgroups in a workgroup.
SPVDSL_INPUT(num_subgroups, NumSubgroups, uint32_t)
/// Ballots with the bits of those invocations whose index is ==, >=, >, <= or < this one's.
SPVDSL_INPUT(subgroup_eq_mask, SubgroupEqMask, uvec4)
SPVDSL_INPUT(subgroup_ge_mask, SubgroupGeMask, uvec4)
SPVDSL_INPUT(subgroup_gt_mask, SubgroupGtMask, uvec4)
SPVDSL_INPUT(subgroup_le_mask, SubgroupLeMask, uvec4)
SPVDSL_INPUT(subgroup_lt_mask, SubgroupLtMask, uvec4)
/// Which device of a Vulkan device group this is; 0 outside one.
SPVDSL_INPUT(device_index, DeviceIndex, int32_t)
#undef SPVDSL_INPUT

/// The invocations in a workgroup, along each axis.
inline UVec3 workgroup_size(SPVDSL_AT) { return read_workgroup_size(at); }
/// Their number as a host value, to size a Shared array. With KernelOptions::subgroups it is an upper bound.
inline uint32_t max_workgroup_invocations(SPVDSL_AT) { return count_workgroup_invocations(at); }

}  // namespace spvdsl
