#include "spvdsl/ir/synchronization.hpp"

#include <bit>

namespace spvdsl::detail::ir {

namespace semantics {
inline constexpr uint32_t acquire = spv::MemorySemanticsAcquireMask;
inline constexpr uint32_t release = spv::MemorySemanticsReleaseMask;
inline constexpr uint32_t both = spv::MemorySemanticsAcquireReleaseMask;
inline constexpr uint32_t ordering = acquire | release | both;
inline constexpr uint32_t available = spv::MemorySemanticsMakeAvailableMask;
inline constexpr uint32_t visible = spv::MemorySemanticsMakeVisibleMask;
inline constexpr uint32_t is_volatile = spv::MemorySemanticsVolatileMask;
inline constexpr uint32_t output = spv::MemorySemanticsOutputMemoryMask;
inline constexpr uint32_t storage = uint32_t{spv::MemorySemanticsUniformMemoryMask} |
                                    spv::MemorySemanticsWorkgroupMemoryMask | spv::MemorySemanticsImageMemoryMask |
                                    output;
}  // namespace semantics

/// `reads` and `writes` say what an atomic does; a barrier does neither.
inline const char* fault_in_semantics(uint32_t storage, uint32_t order, bool reads, bool writes) {
  using namespace semantics;
  if ((storage & ~semantics::storage) != 0) return "these are not storage semantics";
  if ((order & ~(ordering | available | visible | is_volatile)) != 0) return "these are not memory semantics";
  if (std::popcount(order & ordering) > 1) return "semantics take only one of acquire, release and acquire-release";
  if (reads && !writes && (order & (release | both)) != 0) return "an atomic that only reads cannot release";
  if (writes && !reads && (order & (acquire | both)) != 0) return "an atomic store cannot acquire";
  if ((order & ordering) != 0 && storage == 0) return "acquiring or releasing needs storage semantics";
  if ((order & available) != 0 && (order & (release | both)) == 0) return "making writes available needs a release";
  if ((order & visible) != 0 && (order & (acquire | both)) == 0) return "making writes visible needs an acquire";
  if ((order & is_volatile) != 0 && !reads && !writes) return "a barrier cannot be volatile";
  return nullptr;
}

inline uint32_t known_flags(const Module& module, Value flags) {
  const auto known = module.known(flags);
  if (!known) module.refuse("scopes and semantics must be constants");
  return static_cast<uint32_t>(*known);
}

inline Value semantics_of(Module& module, Value storage_flags, Value order_flags, bool reads, bool writes) {
  using namespace semantics;
  const uint32_t storage = known_flags(module, storage_flags);
  const uint32_t order = known_flags(module, order_flags);
  if (const char* fault = fault_in_semantics(storage, order, reads, writes)) module.refuse(fault);
  // Storage semantics mean nothing to what is relaxed, and Vulkan forbids them there.
  const uint32_t all = (order & ordering) == 0 ? order : order | storage;
  if ((all & (available | visible | is_volatile | output)) != 0) module.header.vulkan_memory_model = true;
  return module.u32(all);
}

inline Value scope_of(Module& module, Value flags) {
  const uint32_t scope = known_flags(module, flags);
  if (scope < spv::ScopeDevice || scope > spv::ScopeQueueFamily)
    module.refuse(std::to_string(scope) + " is not a scope");
  if (scope == spv::ScopeWorkgroup && module.header.stage != spv::ExecutionModelGLCompute) {
    module.refuse("this stage has no workgroup scope");
  }
  if (scope == spv::ScopeQueueFamily) module.header.vulkan_memory_model = true;
  return module.u32(scope);
}

/// Nothing is ordered within one invocation, and Vulkan forbids asking for it.
inline Value at_scope(Module& module, Operand scope, Value semantics) {
  return scope == Operand(module.u32(spv::ScopeInvocation)) ? module.u32(0) : semantics;
}

SPVDSL_INLINE Value atomic(Builder& b, spv::Op op, Values arguments) {
  Module& module = b.module;
  const Type pointer = module.type_of(arguments[0]);
  if (pointer.storage != spv::StorageClassStorageBuffer && pointer.storage != spv::StorageClassWorkgroup &&
      pointer.storage != spv::StorageClassImage && !pointer.is_address()) {
    module.refuse("an atomic needs a place in a buffer or in shared memory");
  }
  const bool reads = op != spv::OpAtomicStore;
  const bool writes = op != spv::OpAtomicLoad;
  if (writes && (pointer.access & access_read_only) != 0) module.refuse("this memory is read-only");
  const bool compares = op == spv::OpAtomicCompareExchange;
  const size_t value_count = (writes ? 1U : 0U) + (compares ? 1U : 0U);
  const Values flags = arguments.from(1 + value_count);

  const Operand scope = flags.empty() ? default_scope : scope_of(module, flags[0]);
  SmallList<Operand> operands{arguments[0], scope};
  for (size_t i = 0; i < (compares ? 2U : 1U); ++i) {
    const Value order = flags.empty()
                            ? module.u32(0)
                            : semantics_of(module, flags[(2 * i) + 1], flags[(2 * i) + 2], reads, writes && i == 0);
    operands.push_back(at_scope(module, scope, order));
  }
  // GLSL gives the comparator first, and SPIR-V last.
  for (size_t i = value_count; i > 0; --i) operands.push_back(arguments[i]);
  const Value made = b.emit(op, reads ? pointer.element : TypeId{}, operands);
  return reads ? made : Value{};
}

SPVDSL_INLINE void barrier_with(Builder& b, spv::Op op, Values arguments) {
  Module& module = b.module;
  const Values memory = arguments.from(arguments.size() - 3);
  const Value scope = scope_of(module, memory[0]);
  const Value order = semantics_of(module, memory[1], memory[2], false, false);
  if (op == spv::OpMemoryBarrier) {
    if (module.known(order) == 0) module.refuse("a memory barrier must acquire or release");
    if (at_scope(module, scope, order) == order) b.emit(op, {}, {scope, order});
    return;
  }
  const Value execution = scope_of(module, arguments[0]);
  if (module.known(execution) != spv::ScopeWorkgroup && module.known(execution) != spv::ScopeSubgroup) {
    module.refuse("a barrier waits for a workgroup or a subgroup");
  }
  b.emit(op, {}, {execution, scope, at_scope(module, scope, order)});
}

SPVDSL_INLINE void plain_barrier(Builder& b, spv::Op op, spv::Scope scope, uint32_t storage_semantics) {
  Module& module = b.module;
  const Operand reach = scope == spv::ScopeDevice ? default_scope : scope_of(module, module.u32(scope));
  const Value order = module.u32(storage_semantics | semantics::both);
  if (op == spv::OpControlBarrier) {
    b.emit(op, {}, {reach, reach, order});
  } else {
    b.emit(op, {}, {reach, order});
  }
}

}  // namespace spvdsl::detail::ir
