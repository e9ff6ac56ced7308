// Barriers and atomics, with GLSL's defaults or with the scopes and semantics of the Vulkan memory model.
#pragma once

#include "spvdsl/dsl/internal/synchronize.hpp"

namespace spvdsl {

/// The kinds of memory that an operation orders. Combine them with |.
enum class Storage : uint32_t {
  none = 0,
  buffer = spv::MemorySemanticsUniformMemoryMask,
  shared = spv::MemorySemanticsWorkgroupMemoryMask,
  image = spv::MemorySemanticsImageMemoryMask,
};

/// One of the first four, with any of the others added by |.
enum class Semantics : uint32_t {
  relaxed = 0,
  acquire = spv::MemorySemanticsAcquireMask,
  release = spv::MemorySemanticsReleaseMask,
  acquire_release = spv::MemorySemanticsAcquireReleaseMask,
  make_available = spv::MemorySemanticsMakeAvailableMask,
  make_visible = spv::MemorySemanticsMakeVisibleMask,
  volatile_ = spv::MemorySemanticsVolatileMask,
};

/// Combines two Storage or two Semantics values.
template <class Flags>
  requires detail::dsl::is_one_of<Flags, Storage, Semantics>
constexpr Flags operator|(Flags a, Flags b) {
  return static_cast<Flags>(static_cast<uint32_t>(a) | static_cast<uint32_t>(b));
}

/// Which invocations an operation is ordered with, for which kinds of memory, and how strongly.
struct MemoryOrder {
  Scope scope = Scope::device;
  Storage storage = Storage::none;
  Semantics semantics = Semantics::relaxed;
};

#define SPVDSL_BARRIER(name, glsl) \
  inline void name(SPVDSL_AT) { call_barrier(detail::ir::builtin(glsl), {}, at); }
/// GLSL's barrier(): waits for the whole workgroup, and orders its shared memory. All invocations must reach it.
SPVDSL_BARRIER(workgroup_barrier, "barrier")
/// These are GLSL's functions of the same names in camelCase. Of them, only subgroup_barrier() waits.
SPVDSL_BARRIER(memory_barrier, "memoryBarrier")
SPVDSL_BARRIER(memory_barrier_buffer, "memoryBarrierBuffer")
SPVDSL_BARRIER(memory_barrier_shared, "memoryBarrierShared")
SPVDSL_BARRIER(memory_barrier_image, "memoryBarrierImage")
SPVDSL_BARRIER(group_memory_barrier, "groupMemoryBarrier")
SPVDSL_BARRIER(subgroup_barrier, "subgroupBarrier")
SPVDSL_BARRIER(subgroup_memory_barrier, "subgroupMemoryBarrier")
SPVDSL_BARRIER(subgroup_memory_barrier_buffer, "subgroupMemoryBarrierBuffer")
SPVDSL_BARRIER(subgroup_memory_barrier_shared, "subgroupMemoryBarrierShared")
SPVDSL_BARRIER(subgroup_memory_barrier_image, "subgroupMemoryBarrierImage")
#undef SPVDSL_BARRIER

/// Orders this invocation's accesses, and waits for no other.
inline void memory_barrier(const MemoryOrder& order, SPVDSL_AT) {
  call_barrier(detail::ir::builtin("memoryBarrier"), detail::dsl::flags_of(order), at);
}

/// Waits for every invocation of the `execution` scope, and orders memory as `order` says.
inline void control_barrier(Scope execution, const MemoryOrder& order, SPVDSL_AT) {
  const auto [scope, storage, semantics] = detail::dsl::flags_of(order);
  call_barrier(detail::ir::builtin("controlBarrier"), {static_cast<uint32_t>(execution), scope, storage, semantics},
               at);
}

/// The two halves of workgroup_barrier(). What an invocation wrote to shared memory before it arrived, the others see
/// once they have waited. All must call both, in turn. They are recorded as a memory barrier and a whole barrier.
inline void control_barrier_arrive(SPVDSL_AT) {
  memory_barrier({Scope::workgroup, Storage::shared, Semantics::release}, at);
}
inline void control_barrier_wait(SPVDSL_AT) { workgroup_barrier(at); }
/// The two halves of control_barrier(). Arriving can only release, and waiting can only acquire.
inline void control_barrier_arrive(Scope execution, const MemoryOrder& order, SPVDSL_AT) {
  record_half_barrier(spv::OpControlBarrierArriveINTEL, execution, order, at);
}
inline void control_barrier_wait(Scope execution, const MemoryOrder& order, SPVDSL_AT) {
  record_half_barrier(spv::OpControlBarrierWaitINTEL, execution, order, at);
}

/// Each takes a reference into a buffer or shared memory, an operand and optionally a MemoryOrder, and gives the value
/// that was there before. All but atomic_exchange take vectors too, where each component is an atomic of its own.
#define SPVDSL_ATOMIC(name, glsl, Unit)                                                            \
  template <class Whole>                                                                           \
  Var<Whole> name(Var<Whole>& place, const detail::dsl::Operand<std::type_identity_t<Whole>>& x) { \
    using T = Unit<Whole>;                                                                         \
    SPVDSL_ROWS(name, glsl, 2);                                                                    \
    return call_atomic(rows, handle_of(place), {x}, {}, x.at);                                     \
  }                                                                                                \
  template <class Whole>                                                                           \
  Var<Whole> name(Var<Whole>& place, const detail::dsl::Operand<std::type_identity_t<Whole>>& x,   \
                  const MemoryOrder& order) {                                                      \
    using T = Unit<Whole>;                                                                         \
    SPVDSL_ROWS(name, glsl, 5);                                                                    \
    return call_atomic(rows, handle_of(place), {x}, flags_of(order), x.at);                        \
  }
SPVDSL_ATOMIC(atomic_add, "atomicAdd", detail::dsl::AtomicUnit)
SPVDSL_ATOMIC(atomic_min, "atomicMin", detail::dsl::AtomicUnit)
SPVDSL_ATOMIC(atomic_max, "atomicMax", detail::dsl::AtomicUnit)
SPVDSL_ATOMIC(atomic_and, "atomicAnd", detail::dsl::AtomicUnit)
SPVDSL_ATOMIC(atomic_or, "atomicOr", detail::dsl::AtomicUnit)
SPVDSL_ATOMIC(atomic_xor, "atomicXor", detail::dsl::AtomicUnit)
SPVDSL_ATOMIC(atomic_exchange, "atomicExchange", std::type_identity_t)
#undef SPVDSL_ATOMIC

/// Stores `desired` if `place` holds `expected`, and gives what it held before.
template <class T>
Var<T> atomic_comp_swap(Var<T>& place, const detail::dsl::Operand<std::type_identity_t<T>>& expected,
                        const detail::dsl::Operand<std::type_identity_t<T>>& desired) {
  SPVDSL_ROWS(atomic_comp_swap, "atomicCompSwap", 3);
  return call_atomic(rows, handle_of(place), {expected, desired}, {}, expected.at);
}
/// `order` holds if the swap happens, and `otherwise` if it does not. If `order` is volatile, both are.
template <class T>
Var<T> atomic_comp_swap(Var<T>& place, const detail::dsl::Operand<std::type_identity_t<T>>& expected,
                        const detail::dsl::Operand<std::type_identity_t<T>>& desired, const MemoryOrder& order,
                        Semantics otherwise = Semantics::relaxed) {
  SPVDSL_ROWS(atomic_comp_swap, "atomicCompSwap", 8);
  const auto equal = flags_of(order);
  if ((order.semantics | Semantics::volatile_) == order.semantics) otherwise = otherwise | Semantics::volatile_;
  const auto unequal = flags_of({order.scope, order.storage, otherwise});
  return call_atomic(rows, handle_of(place), {expected, desired},
                     {equal[0], equal[1], equal[2], unequal[1], unequal[2]}, expected.at);
}

/// Reads `place` in one piece.
template <class T>
Var<T> atomic_load(const Var<T>& place, const MemoryOrder& order = {}, SPVDSL_AT) {
  SPVDSL_ROWS(atomic_load, "atomicLoad", 4);
  return call_atomic(rows, handle_of(place), {}, flags_of(order), at);
}
/// Writes `place` in one piece.
template <class T>
void atomic_store(Var<T>& place, const detail::dsl::Operand<std::type_identity_t<T>>& x,
                  const MemoryOrder& order = {}) {
  SPVDSL_ROWS(atomic_store, "atomicStore", 5);
  call_atomic(rows, handle_of(place), {x}, flags_of(order), x.at);
}

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/synchronize.ipp"
#endif
