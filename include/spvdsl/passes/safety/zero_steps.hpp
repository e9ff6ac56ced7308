// Reports a counted loop whose step is 0, and keeps it from spinning.
#pragma once

#include <optional>

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// Nothing if no step can be 0. Otherwise the module with its variables promoted, and a test before each such loop.
/// A GLSL loop that has another way to end is let be, since it may mean its counter to stand still.
SPVDSL_INLINE std::optional<ir::Module> check_steps(const ir::Module& module);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/safety/zero_steps.ipp"
#endif
