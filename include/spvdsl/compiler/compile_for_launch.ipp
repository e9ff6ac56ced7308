#include "spvdsl/compiler/compile_for_launch.hpp"

#include <memory>
#include <utility>

#include "spvdsl/passes/launch_passes.hpp"
#include "spvdsl/passes/limits/passes.hpp"
#include "spvdsl/passes/limits/resource_arrays.hpp"
#include "spvdsl/passes/lower/memory/buffer_addresses.hpp"
#include "spvdsl/passes/lower/memory/constant_tables.hpp"
#include "spvdsl/passes/lower/memory/ragged_buffers.hpp"
#include "spvdsl/passes/safety/address_phis.hpp"
#include "spvdsl/passes/safety/guard_loads.hpp"
#include "spvdsl/passes/safety/instrument.hpp"
#include "spvdsl/passes/safety/missed_barriers.hpp"
#include "spvdsl/passes/safety/resource_sizes.hpp"
#include "spvdsl/passes/safety/scalar_votes.hpp"
#include "spvdsl/passes/safety/spare_addends.hpp"
#include "spvdsl/passes/safety/subgroup_barriers.hpp"

namespace spvdsl::detail {
namespace passes::launch_rows {

using Work = Compilation;

inline bool has_limits(const Work& work) { return work.launch.limits && is_compute(work); }

inline void vote_before_exits(Work& work) {
  if (auto changed = check_barriers(work.module(), work.launch.shared_is_full)) work.replace(std::move(*changed));
}

inline void move_tables(Work& work) {
  const auto tables = std::make_shared<ConstantTables>();
  work.replace(move_large_constants(work.module(), work.target.features, *tables));
  if (!tables->words.empty()) work.tables = tables;
}

inline void fit_shared_memory(Work& work) {
  const LaunchLimits& limits = *work.launch.limits;
  const uint32_t reserved = work.needs(Feature::matrix_workgroup_scope) ? limits.reserved_shared_bytes : 0;
  reuse_shared_memory(work.edit(), work.target, limits.shared_bytes - reserved);
}

// clang-format off
inline constexpr LaunchPasses all = {
    .size_resource_arrays = {
        [](const Work& work) { return !work.launch.arrays.empty() && has_unsized_arrays_of_resources(work.module()); },
        [](Work& work) { work.replace(size_resource_arrays(work.module(), work.launch.arrays)); }},
    .check_barriers = {
        [](const Work& work) { return is_checked(work) && work.launch.checks_barriers && !work.launch.sanitize; },
        vote_before_exits},
    .instrument = {
        [](const Work& work) { return is_checked(work) || (work.launch.log && is_compute(work) && prints(work.module())); },
        instrument},
    .move_tables = {
        [](const Work& work) { return work.launch.move_tables && is_compute(work) && has_large_constants(work.module()); },
        move_tables},
    .take_turns = {
        [](const Work& work) { return has_limits(work) && must_take_turns(work.module(), *work.launch.limits); },
        [](Work& work) { work.replace(take_turns(work.module(), *work.launch.limits, work.layout)); }},
    .move_blocks = {
        [](const Work& work) { return has_limits(work) && must_move_blocks(work.module(), *work.launch.limits, work.launch.splits_grid); },
        [](Work& work) { work.replace(move_blocks(work.module(), *work.launch.limits, work.launch.splits_grid, work.layout)); }},
    .split_grid = {
        [](const Work& work) { return work.launch.splits_grid; },
        [](Work& work) { work.replace(split_grid(work.module(), work.layout)); }},
    .reach_by_address = {
        [](const Work& work) { return !work.launch.by_address.empty(); },
        [](Work& work) { work.replace(reach_by_address(work.module(), work.launch.by_address)); }},
    .measure_ragged_buffers = {
        [](const Work& work) { return !work.launch.ragged.empty(); },
        [](Work& work) { work.replace(measure_ragged_buffers(work.module(), work.launch.ragged)); }},
    .measure_each_resource = {
        [](const Work& work) {
          return work.launch.measure_each_buffer && measures_picked_resources(work.module(), work.launch.measure_each_image);
        },
        [](Work& work) { work.replace(measure_each_resource(work.module(), work.launch.measure_each_image)); }},
    .vote_by_component = {
        [](const Work& work) {
          return work.launch.vote_by_component && ir::has_instruction(work.module(), spv::OpGroupNonUniformAllEqual);
        },
        [](Work& work) { work.replace(vote_by_component(work.module())); }},
    .pass_addresses_as_words = {
        [](const Work& work) { return work.launch.pass_addresses_as_words && has_address_variables(work.module()); },
        [](Work& work) { work.replace(hold_addresses_as_words(work.module())); }},
    .reuse_shared_memory = {
        [](const Work& work) { return has_limits(work) && may_reuse_shared_memory(work.module()); },
        fit_shared_memory},
    .guard_loads = {
        [](const Work& work) { return work.launch.guard_address_loads && work.may_need().has(Feature::buffer_device_address); },
        [](Work& work) { work.replace(guard_address_loads(work.module(), work.target.features)); }},
    .relax_subgroup_barriers = {
        [](const Work& work) {
          return work.launch.relax_subgroup_barriers && work.may_need().has(Feature::subgroup_basic) &&
                 has_subgroup_barriers(work.module());
        },
        [](Work& work) { relax_subgroup_barriers(work.edit()); }},
    .spare_addends = {
        [](const Work& work) { return work.launch.spare_addends && work.may_need().has(Feature::cooperative_matrix); },
        [](Work& work) { spare_addends(work.edit()); }},
};
// clang-format on

}  // namespace passes::launch_rows

SPVDSL_INLINE Compiled compile_for_launch(const ir::Module& module, const Target& target, const EmitOptions& options,
                                          const LaunchNeeds& launch) {
  passes::Compilation work(module, target, options, launch);
  work.launch_passes = &passes::launch_rows::all;
  return compile(work);
}

}  // namespace spvdsl::detail
