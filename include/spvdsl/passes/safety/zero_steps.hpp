// Reports a loop whose step is 0, or in which a pass changes nothing that its exits depend on, and keeps it from
// spinning.
#pragma once

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// Says whether any loop can be stuck. If so, it promotes the variables and gives each such loop a test.
/// A GLSL loop that has another way to end is let be, since it may mean its counter to stand still.
SPVDSL_INLINE bool check_steps(ir::Module& module);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/safety/zero_steps.ipp"
#endif
