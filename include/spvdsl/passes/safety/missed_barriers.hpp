// Reports a workgroup's barrier that some of its invocations have gone round, by a return, a break or a continue.
#pragma once

#include <optional>

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// Nothing if uniformity rules that out. The module is as a front end made it, with no phis.
SPVDSL_INLINE std::optional<ir::Module> check_barriers(const ir::Module& module, bool shared_is_full);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/safety/missed_barriers.ipp"
#endif
