// Chooses and orders the lowering passes for a target.
#pragma once

#include <vector>

#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/passes/lower/memory/addressed_buffer.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::passes {

struct LoweringReport {
  /// What the module used, and now does without.
  Features lowered{};
  /// Its matrices need every invocation of each subgroup.
  bool full_subgroups = false;
};

/// False if the target is sure to run a module with these needs as it is.
SPVDSL_INLINE bool may_need_lowering(Features needs, const Target& target);

/// `by_address` is as in LaunchNeeds. What cannot be lowered stays, for the caller to refuse.
SPVDSL_INLINE ir::Module lower(const ir::Module& module, const Target& target,
                               const std::vector<AddressedBuffer>& by_address, LoweringReport& report);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/lower.ipp"
#endif
