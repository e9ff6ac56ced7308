// The barriers that order shared memory for a whole workgroup, and the statements that stand beside them.
//
// A statement is beside a barrier if the two are in one region with no jump in between. By Vulkan's rule the whole
// workgroup then reaches both, even where the analysis of uniformity cannot tell.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::detail::analysis {

class SharedBarriers {
 public:
  explicit SharedBarriers(const ir::Module& module) : facts_(module.value_count()) {
    for (const ir::FunctionId function : module.reachable_functions()) survey(module, module[function].body);
  }

  /// A barrier that a check may skip counts, since a launch that skips one has a fault and no result.
  bool is_barrier(ir::Value id) const { return facts_[id.index].is_barrier; }
  bool is_beside_barrier(ir::Value id) const { return facts_[id.index].is_beside_any; }
  /// Beside one that not even a fault skips, so a new barrier there cannot hang.
  bool is_beside_certain_barrier(ir::Value id) const { return facts_[id.index].is_beside_certain; }
  /// Whether it may go elsewhere than to the next statement.
  bool jumps(ir::Value id) const { return facts_[id.index].jumps; }

 private:
  struct Facts {
    bool is_barrier = false, is_beside_any = false, is_beside_certain = false, jumps = false;
  };

  static bool is_certain_barrier(const ir::Module& module, ir::Value id) {
    if (ir::operation_of(module, id).op() != spv::OpControlBarrier) return false;
    const auto known = [&](ir::Role role) {
      const ir::Operand given = ir::operand(module, id, role);
      return given.is_value() ? module.known(given.value()).value_or(-1) : int64_t{spv::ScopeDevice};
    };
    const int64_t reach = known(ir::Role::memory_scope), semantics = known(ir::Role::semantics);
    return known(ir::Role::execution_scope) == spv::ScopeWorkgroup && semantics > 0 &&
           (reach == spv::ScopeWorkgroup || reach == spv::ScopeDevice || reach == spv::ScopeQueueFamily) &&
           (semantics & spv::MemorySemanticsWorkgroupMemoryMask) != 0 &&
           (semantics & spv::MemorySemanticsAcquireReleaseMask) != 0;
  }

  static bool is_checked_barrier(const ir::Module& module, ir::Value id) {
    if (ir::operation_of(module, id).op() != spv::OpSelectionMerge || (module[id].marks & ir::mark_check) == 0)
      return false;
    const ir::Value first = module.following(module.regions_of(id)[0], {});
    return first && is_certain_barrier(module, first);
  }

  /// Gives the regions that its jumps name. None stands for a return.
  std::vector<ir::RegionId> survey(const ir::Module& module, ir::RegionId region) {
    std::vector<ir::Value> stretch;
    std::vector<ir::RegionId> all_targets;
    bool has_any = false, has_certain = false;
    const auto end_stretch = [&] {
      for (const ir::Value each : stretch) {
        facts_[each.index].is_beside_any = has_any;
        facts_[each.index].is_beside_certain = has_certain;
      }
      stretch.clear();
      has_any = has_certain = false;
    };
    module.for_each(region, [&](ir::Value id) {
      const std::vector<ir::RegionId> targets = targets_of(module, id);
      const bool is_certain = is_certain_barrier(module, id);
      facts_[id.index] = {.is_barrier = is_certain || is_checked_barrier(module, id), .jumps = !targets.empty()};
      stretch.push_back(id);
      has_any |= facts_[id.index].is_barrier;
      has_certain |= is_certain;
      if (!targets.empty()) end_stretch();
      for (const ir::RegionId target : targets) {
        if (std::ranges::count(all_targets, target) == 0) all_targets.push_back(target);
      }
    });
    end_stretch();
    return all_targets;
  }

  /// Surveys what a statement holds, and gives the targets of the jumps that leave it.
  std::vector<ir::RegionId> targets_of(const ir::Module& module, ir::Value id) {
    const spv::Op op = ir::operation_of(module, id).op();
    if (op == spv::OpReturn || op == spv::OpReturnValue) return {ir::RegionId{}};
    if (ir::is_exit_or_test(module, id) && !ir::is_yield(module, id)) return {ir::target_of(module, id)};
    std::vector<ir::RegionId> targets;
    if (module.type_id(id)) return targets;
    const std::array<ir::RegionId, 2> own = module.regions_of(id);
    for (const ir::RegionId inner : own) {
      if (!inner) continue;
      for (const ir::RegionId target : survey(module, inner)) {
        if (target != own[0]) targets.push_back(target);
      }
    }
    return targets;
  }

  std::vector<Facts> facts_;
};

}  // namespace spvdsl::detail::analysis
