// Barriers and atomics, with GLSL's defaults or with the scopes and semantics of the Vulkan memory model.
#pragma once

#include "spvdsl/dsl/internal/builtin_call.hpp"
#include "spvdsl/dsl/memory.hpp"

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

template <class Flags>
  requires detail::dsl::is_one_of<Flags, Storage, Semantics>
constexpr Flags operator|(Flags a, Flags b) {
  return static_cast<Flags>(static_cast<uint32_t>(a) | static_cast<uint32_t>(b));
}

struct MemoryOrder {
  Scope scope = Scope::device;
  Storage storage = Storage::none;
  Semantics semantics = Semantics::relaxed;
};

namespace detail::dsl {

/// Scope, storage and semantics, as the built-in table takes them.
inline std::array<uint32_t, 3> flags_of(const MemoryOrder& order, CallSite at) {
  constexpr Semantics of_the_model = Semantics::make_available | Semantics::make_visible | Semantics::volatile_;
  const auto semantics = static_cast<uint32_t>(order.semantics);
  if (order.scope == Scope::queue_family || (semantics & static_cast<uint32_t>(of_the_model)) != 0)
    use_memory_model(at);
  // What is relaxed orders no storage, and Vulkan forbids naming any there.
  const bool is_relaxed = (order.semantics | Semantics::volatile_) == Semantics::volatile_;
  return {static_cast<uint32_t>(order.scope), is_relaxed ? 0 : static_cast<uint32_t>(order.storage), semantics};
}

}  // namespace detail::dsl

#define SPVDSL_BARRIER(name, glsl) \
  inline void name(SPVDSL_AT) { call_barrier(detail::ir::builtin(glsl), {}, at); }
SPVDSL_BARRIER(workgroup_barrier, "barrier")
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

inline void memory_barrier(const MemoryOrder& order, SPVDSL_AT) {
  call_barrier(detail::ir::builtin("memoryBarrier"), flags_of(order, at), at);
}

/// Waits for every invocation of the `execution` scope.
inline void control_barrier(Scope execution, const MemoryOrder& order, SPVDSL_AT) {
  const auto [scope, storage, semantics] = flags_of(order, at);
  call_barrier(detail::ir::builtin("controlBarrier"), {static_cast<uint32_t>(execution), scope, storage, semantics},
               at);
}

// Each gives the value that the place held before.
#define SPVDSL_ATOMIC(name, glsl)                                                                                \
  template <class T>                                                                                             \
  Var<T> name(Var<T>& place, const detail::dsl::Operand<std::type_identity_t<T>>& x) {                           \
    SPVDSL_ROWS(name, glsl, 2);                                                                                  \
    return call_atomic(rows, handle_of(place), {x}, {}, x.at);                                                   \
  }                                                                                                              \
  template <class T>                                                                                             \
  Var<T> name(Var<T>& place, const detail::dsl::Operand<std::type_identity_t<T>>& x, const MemoryOrder& order) { \
    SPVDSL_ROWS(name, glsl, 5);                                                                                  \
    return call_atomic(rows, handle_of(place), {x}, flags_of(order, x.at), x.at);                                \
  }
SPVDSL_ATOMIC(atomic_add, "atomicAdd")
SPVDSL_ATOMIC(atomic_min, "atomicMin")
SPVDSL_ATOMIC(atomic_max, "atomicMax")
SPVDSL_ATOMIC(atomic_and, "atomicAnd")
SPVDSL_ATOMIC(atomic_or, "atomicOr")
SPVDSL_ATOMIC(atomic_xor, "atomicXor")
SPVDSL_ATOMIC(atomic_exchange, "atomicExchange")
#undef SPVDSL_ATOMIC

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
  const auto equal = flags_of(order, expected.at);
  if ((order.semantics | Semantics::volatile_) == order.semantics) otherwise = otherwise | Semantics::volatile_;
  const auto unequal = flags_of({order.scope, order.storage, otherwise}, expected.at);
  return call_atomic(rows, handle_of(place), {expected, desired},
                     {equal[0], equal[1], equal[2], unequal[1], unequal[2]}, expected.at);
}

template <class T>
Var<T> atomic_load(const Var<T>& place, const MemoryOrder& order = {}, SPVDSL_AT) {
  SPVDSL_ROWS(atomic_load, "atomicLoad", 4);
  return call_atomic(rows, handle_of(place), {}, flags_of(order, at), at);
}
template <class T>
void atomic_store(Var<T>& place, const detail::dsl::Operand<std::type_identity_t<T>>& x,
                  const MemoryOrder& order = {}) {
  SPVDSL_ROWS(atomic_store, "atomicStore", 5);
  call_atomic(rows, handle_of(place), {x}, flags_of(order, x.at), x.at);
}

}  // namespace spvdsl
