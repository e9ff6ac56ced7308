// Which of a kernel's checks the device must make. A check is named by its instruction in the specialised module.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spvdsl/analysis/launch/formula.hpp"
#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// Checks that no launch can fail are in neither list.
struct CheckPlan {
  /// Those that depend on what the kernel reads. In order.
  std::vector<uint32_t> on_device;
  /// Those that the host can make for all invocations at once, in order, and the formula's verdict on each.
  std::vector<uint32_t> on_host;
  std::vector<analysis::Formula::Node> verdicts;
  analysis::Formula formula;

  /// The checks of `on_host` that this launch may fail, so that the device must make them after all.
  SPVDSL_INLINE std::vector<uint32_t> unproven(std::span<const analysis::Interval> inputs) const;
};

/// `survey` is the kernel with a note for each check: an OpFailure whose values are the check's name and a bool that
/// is true if it passes.
SPVDSL_INLINE CheckPlan plan_checks(ir::Module survey);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/safety/checks/check_plan.ipp"
#endif
