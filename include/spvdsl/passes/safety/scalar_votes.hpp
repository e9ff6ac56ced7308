// Works round a fault of SwiftShader. Asked whether a vector is equal across a subgroup, it compares only the first
// components. So each component gets a vote of its own. Lowered 64-bit integers are such vectors too.
#pragma once

#include "spvdsl/config.hpp"
#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE ir::Module vote_by_component(const ir::Module& module);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/safety/scalar_votes.ipp"
#endif
