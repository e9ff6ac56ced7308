#include "spvdsl/compiler/compile_for_launch.hpp"

#include <memory>
#include <string_view>
#include <utility>

#include "spvdsl/passes/drivers/address_phis.hpp"
#include "spvdsl/passes/drivers/early_loads.hpp"
#include "spvdsl/passes/drivers/guard_loads.hpp"
#include "spvdsl/passes/drivers/one_subgroup.hpp"
#include "spvdsl/passes/drivers/resource_sizes.hpp"
#include "spvdsl/passes/drivers/scalar_votes.hpp"
#include "spvdsl/passes/drivers/spare_addends.hpp"
#include "spvdsl/passes/drivers/special_values.hpp"
#include "spvdsl/passes/drivers/subgroup_barriers.hpp"
#include "spvdsl/passes/limits/passes.hpp"
#include "spvdsl/passes/limits/resource_arrays.hpp"
#include "spvdsl/passes/lower/matrix/gather_products.hpp"
#include "spvdsl/passes/lower/memory/buffer_addresses.hpp"
#include "spvdsl/passes/lower/memory/constant_tables.hpp"
#include "spvdsl/passes/lower/memory/ragged_buffers.hpp"
#include "spvdsl/passes/pass_table.hpp"
#include "spvdsl/passes/safety/instrument.hpp"
#include "spvdsl/passes/safety/missed_barriers.hpp"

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

inline void bring_products_together(Work& work) {
  if (auto changed = gather_products(work.module(), work.target, work.launch.buffers_overlap))
    work.replace(std::move(*changed));
}

inline void fit_shared_memory(Work& work) {
  const LaunchLimits& limits = *work.launch.limits;
  const uint32_t reserved = work.needs(Feature::matrix_workgroup_scope) ? limits.reserved_shared_bytes : 0;
  reuse_shared_memory(work.edit(), work.target, limits.shared_bytes - reserved);
}

// clang-format off
inline constexpr LaunchPass all[] = {
    {"Size arrays of resources",
     [](const Work& work) { return !work.launch.arrays.empty() && has_unsized_arrays_of_resources(work.module()); },
     [](Work& work) { work.replace(size_resource_arrays(work.module(), work.launch.arrays)); }},
    {"Check barriers",
     [](const Work& work) { return is_checked(work) && work.launch.checks_barriers && !work.launch.sanitize; },
     vote_before_exits},
    {"Instrument",
     [](const Work& work) { return is_checked(work) || (work.launch.log && is_compute(work) && prints(work.module())); },
     instrument},
    {"Move tables",
     [](const Work& work) { return work.launch.move_tables && is_compute(work) && has_large_constants(work.module()); },
     move_tables},
    {"Take turns",
     [](const Work& work) { return has_limits(work) && must_take_turns(work.module(), *work.launch.limits); },
     [](Work& work) { work.replace(take_turns(work.module(), *work.launch.limits, work.layout)); }},
    {"Move blocks",
     [](const Work& work) { return has_limits(work) && must_move_blocks(work.module(), *work.launch.limits, work.launch.splits_grid); },
     [](Work& work) { work.replace(move_blocks(work.module(), *work.launch.limits, work.launch.splits_grid, work.layout)); }},
    {"Split the grid",
     [](const Work& work) { return work.launch.splits_grid; },
     [](Work& work) { work.replace(split_grid(work.module(), work.layout)); }},
    {"Gather products",
     [](const Work& work) { return work.options.optimize && work.lacks({Feature::cooperative_vector}); },
     bring_products_together},
    {"Reach buffers by address",
     [](const Work& work) { return !work.launch.by_address.empty(); },
     [](Work& work) { work.replace(reach_by_address(work.module(), work.launch.by_address)); }},
    {"Measure ragged buffers",
     [](const Work& work) { return !work.launch.ragged.empty(); },
     [](Work& work) { work.replace(measure_ragged_buffers(work.module(), work.launch.ragged)); }},
    {"Measure each resource",
     [](const Work& work) {
       return work.launch.faults.mismeasures_buffers &&
              measures_picked_resources(work.module(), work.launch.faults.mismeasures_images);
     },
     [](Work& work) { work.replace(measure_each_resource(work.module(), work.launch.faults.mismeasures_images)); }},
    {"Vote by component",
     [](const Work& work) {
       return work.launch.faults.votes_on_first_component && ir::has_instruction(work.module(), spv::OpGroupNonUniformAllEqual);
     },
     [](Work& work) { work.replace(vote_by_component(work.module())); }},
    {"Keep special values",
     [](const Work& work) { return work.launch.faults.loses_special_values && may_lose_special_values(work.module()); },
     [](Work& work) { work.replace(keep_special_values(work.module())); }},
    {"Leave before loads",
     [](const Work& work) { return work.launch.faults.loses_early_loads && has_early_loads(work.module()); },
     [](Work& work) { leave_before_loads(work.edit()); }},
    {"Hold addresses as words",
     [](const Work& work) { return work.launch.faults.crashes_on_address_phis && has_address_variables(work.module()); },
     [](Work& work) { work.replace(hold_addresses_as_words(work.module())); }},
    {"Reuse shared memory",
     [](const Work& work) { return has_limits(work) && may_reuse_shared_memory(work.module()); },
     fit_shared_memory},
    {"Guard loads",
     [](const Work& work) { return work.launch.faults.loads_while_inactive && work.may_need().has(Feature::buffer_device_address); },
     [](Work& work) { work.replace(guard_address_loads(work.module(), work.target.features)); }},
    {"Assume one subgroup",
     [](const Work& work) {
       return work.launch.faults.compiles_for_many_subgroups && work.options.optimize &&
              counts_one_subgroup(work.module(), work.target.subgroup_size);
     },
     [](Work& work) { assume_one_subgroup(work.edit()); }},
    {"Relax subgroup barriers",
     [](const Work& work) {
       return work.launch.faults.abandons_waiting_subgroups && work.may_need().has(Feature::subgroup_basic) &&
              has_subgroup_barriers(work.module());
     },
     [](Work& work) { relax_subgroup_barriers(work.edit()); }},
    {"Spare addends",
     [](const Work& work) { return work.launch.faults.overwrites_addends && work.may_need().has(Feature::cooperative_matrix); },
     [](Work& work) { spare_addends(work.edit()); }},
};
// clang-format on

constexpr bool matches_the_table() {
  size_t next = 0;
  for (const Pass& row : pass_table) {
    if (row.is_at_launch && (next == std::size(all) || std::string_view(all[next++].name) != row.name)) return false;
  }
  return next == std::size(all);
}
static_assert(matches_the_table(), "these must be the table's at_launch rows, in its order");

}  // namespace passes::launch_rows

SPVDSL_INLINE Compiled compile_for_launch(const ir::Module& module, const Target& target, const EmitOptions& options,
                                          const LaunchNeeds& launch) {
  passes::Compilation work(module, target, options, launch);
  work.launch_passes = passes::launch_rows::all;
  work.overlap_shared_memory = [](ir::Module& edited, const Target& for_target) {
    if (passes::may_reuse_shared_memory(edited)) passes::reuse_shared_memory(edited, for_target, UINT32_MAX);
  };
  return compile(work);
}

}  // namespace spvdsl::detail
