// Works out what a module needs of a device, without emitting it.
#pragma once

#include <vector>

#include "spvdsl/analysis/features/needs.hpp"
#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::analysis {

/// Gives what emitting the module for this target would report, though the capabilities may come in another order.
/// Code that cannot be reached, and types and constants that nothing uses, need nothing.
SPVDSL_INLINE Needs needs_of(const ir::Module& module, const Target& target);

/// Where the code that needs_of overlooks begins: behind a branch, loop or switch that control never comes out of.
struct DeadEnd {
  ir::RegionId region;
  ir::Value after;
};
SPVDSL_INLINE std::vector<DeadEnd> dead_ends_of(const ir::Module& module, const Target& target);

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/features.ipp"
#endif
