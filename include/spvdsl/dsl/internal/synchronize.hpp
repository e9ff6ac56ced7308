// What barriers and atomics share.
#pragma once

#include <array>

#include "spvdsl/dsl/internal/builtin_call.hpp"
#include "spvdsl/dsl/memory.hpp"

namespace spvdsl {
struct MemoryOrder;
}  // namespace spvdsl

namespace spvdsl::detail::dsl {

/// Scope, storage and semantics, as the built-in table takes them.
SPVDSL_INLINE std::array<uint32_t, 3> flags_of(const MemoryOrder& order);

}  // namespace spvdsl::detail::dsl
