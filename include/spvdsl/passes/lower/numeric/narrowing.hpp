// Makes native conversions to narrow floats give the same results as lowered and folded ones. Drivers take a double to
// half by way of float, which rounds twice, and Vulkan lets them choose how to round to bfloat16 and fp8. But Vulkan
// promises that a conversion keeps any value which its result can hold. So this pass rounds first, on bit patterns, and
// leaves the conversion nothing to choose.
#pragma once

#include "spvdsl/feature.hpp"
#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// Whether the module has a conversion whose rounding a driver could choose. `needs` include the module's features, and
/// spare most modules the search.
SPVDSL_INLINE bool has_loose_narrowing(const ir::Module& module, Features needs);
SPVDSL_INLINE ir::Module round_before_narrowing(const ir::Module& module);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/numeric/narrowing.ipp"
#endif
