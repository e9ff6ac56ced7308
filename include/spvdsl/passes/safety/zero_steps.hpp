// Reports a counted loop whose step is 0, and keeps it from spinning.
#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// Says whether a step can be 0. If so, it promotes the variables and puts a test before each such loop.
/// A GLSL loop that has another way to end is let be, since it may mean its counter to stand still.
SPVDSL_INLINE bool check_steps(ir::Module& module);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/safety/zero_steps.ipp"
#endif
