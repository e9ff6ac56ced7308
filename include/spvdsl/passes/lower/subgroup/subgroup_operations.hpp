// Lowers subgroup operations that the target lacks, or lacks for a type. Only the basic ones must be there.
//
// An operation that the target has for 32 bits takes a narrow value widened, and a 64-bit one a word at a time.
// Otherwise the invocations read one another's values, as lane_exchange.hpp sets out, and each works out its own result
// in the order of their indices.
#pragma once

#include "spvdsl/feature.hpp"
#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// Whether any operation works on a type that the target's subgroups cannot take.
SPVDSL_INLINE bool has_subgroup_types_to_lower(const ir::Module& module, Features native);
/// The shared memory that lowered operations may take: three arrays with a slot for each invocation, and a count.
constexpr uint32_t most_words_for_subgroups(uint32_t invocations) {
  return (3 * ((invocations + 127) / 128 * 128)) + 4;
}
SPVDSL_INLINE ir::Module lower_subgroup_operations(const ir::Module& module, Features native);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/subgroup/subgroup_operations.ipp"
#endif
