// Compiles with the passes that only a launch needs.
#pragma once

#include "spvdsl/compiler/compile.hpp"
#include "spvdsl/passes/launch_needs.hpp"

namespace spvdsl::detail {

/// Throws as compile() does.
SPVDSL_INLINE Compiled compile_for_launch(const ir::Module& module, const Target& target, const EmitOptions& options,
                                          const LaunchNeeds& launch);

}  // namespace spvdsl::detail

#ifndef SPVDSL_COMPILED
#include "spvdsl/compiler/compile_for_launch.ipp"
#endif
