// What barriers and atomics share.
#pragma once

#include <array>

#include "spvdsl/dsl/internal/builtin_call.hpp"
#include "spvdsl/dsl/memory.hpp"

namespace spvdsl {
struct MemoryOrder;
}  // namespace spvdsl

namespace spvdsl::detail::dsl {

/// What one atomic operation on a T changes.
template <class T>
using AtomicUnit = std::conditional_t<kind_of<T> == TypeKind::vector && !Dynamic<T>, ScalarOf<T>, T>;

/// Scope, storage and semantics, as the built-in table takes them.
SPVDSL_INLINE std::array<uint32_t, 3> flags_of(const MemoryOrder& order);
/// Records one half of a split barrier in instructions that every device has.
SPVDSL_INLINE void record_half_barrier(spv::Op half, Scope execution, const MemoryOrder& order, CallSite at);

}  // namespace spvdsl::detail::dsl
