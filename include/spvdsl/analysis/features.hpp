// Works out what a module needs of a device, without emitting it.
#pragma once

#include "spvdsl/analysis/features/needs.hpp"
#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::analysis {

/// Gives what emitting the module for this target would report, though the capabilities may come in another order.
/// Code that cannot be reached, and types and constants that nothing uses, need nothing.
SPVDSL_INLINE Needs needs_of(const ir::Module& module, const Target& target);

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/features.ipp"
#endif
