// Works round a fault of lavapipe. It runs a short branch, or the rest of a loop's last pass, even if no invocation is
// active, and then still loads through any device address that all invocations share. That address may be null, or past
// the end. It does skip a branch that holds another, so each load through an address is put under two branches. Both
// are always taken, so no result changes.
#pragma once

#include "spvdsl/config.hpp"
#include "spvdsl/feature.hpp"
#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE ir::Module guard_address_loads(const ir::Module& module, Features available);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/drivers/guard_loads.ipp"
#endif
