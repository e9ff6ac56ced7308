// Works round a fault of lavapipe and SwiftShader. Where invocations pick different resources of an array and ask their
// size, all get the first one's, or the driver crashes. So each resource is measured, and each invocation picks a size.
//
//   before:  n = length(buffers[nonuniform i])
//   after:   n = i == 2 ? length(buffers[2]) : i == 1 ? length(buffers[1]) : length(buffers[0])
#pragma once

#include "spvdsl/config.hpp"
#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// Both look at buffers, and at images too if `images` is set.
SPVDSL_INLINE bool measures_picked_resources(const ir::Module& module, bool images);
SPVDSL_INLINE ir::Module measure_each_resource(const ir::Module& module, bool images);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/drivers/resource_sizes.ipp"
#endif
