// Atomics and barriers, with the rules that Vulkan sets on their scopes and semantics.
#pragma once

#include "spvdsl/ir/build/builder.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::ir {

/// What is wrong with a scope, in words that follow the operation's name; null if nothing is.
SPVDSL_INLINE const char* fault_in_scope(const Module& module, int64_t scope, bool of_execution);
/// The same for the known storage semantics and semantics of an atomic or a barrier. Compare-and-swap has two pairs.
SPVDSL_INLINE const char* fault_in_semantics(const Module& module, spv::Op op, Values pairs);

/// How many values an atomic takes between its pointer and its scope.
inline uint32_t count_of_atomic_values(spv::Op op) {
  return bit_if(operation(op).takes(Role::value), 1) + bit_if(operation(op).takes(Role::comparator), 1);
}

/// `arguments` are as in GLSL: the pointer, the values, then optionally a scope and pairs of storage semantics and
/// semantics. Gives the old value, or none for a store.
SPVDSL_INLINE Value atomic(Builder& b, spv::Op op, Values arguments);

/// `arguments` are as in GLSL's controlBarrier, either half of it, or memoryBarrier, and static.
SPVDSL_INLINE void barrier_with(Builder& b, spv::Op op, Values arguments);
/// Acquires and releases these kinds of storage. Device scope stands for the default one.
SPVDSL_INLINE void plain_barrier(Builder& b, spv::Op op, spv::Scope scope, uint32_t storage_semantics);

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/build/synchronization.ipp"
#endif
