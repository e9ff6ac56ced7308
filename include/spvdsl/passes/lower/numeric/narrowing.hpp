// Makes native conversions to narrow floats give what lowered and folded ones do. Drivers take a double to half by way
// of float, and Vulkan leaves the rounding of bfloat16 and fp8 to them. But it promises that a value which the result
// can hold is kept, so the rounding is done first, and the conversion has nothing left to choose.
#pragma once

#include "spvdsl/feature.hpp"
#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// `needs` are the module's, and spare most modules the search.
SPVDSL_INLINE bool has_loose_narrowing(const ir::Module& module, Features needs);
SPVDSL_INLINE ir::Module round_before_narrowing(const ir::Module& module);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/numeric/narrowing.ipp"
#endif
