#include "spvdsl/ir/build/synchronization.hpp"

#include <bit>

#include "spvdsl/ir/ops/type_rules.hpp"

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

struct Given {
  uint32_t storage, flags;
  bool has(uint32_t bits) const { return (flags & bits) != 0; }
};

inline const char* fault_in(spv::Op op, Given given) {
  if ((given.storage & ~storage) != 0) return "takes only kinds of storage as its storage semantics";
  if (given.has(~(ordering | available | visible | is_volatile))) return "takes only memory semantics as semantics";
  if (std::popcount(given.flags & ordering) > 1) return "takes only one of acquire, release and acquire-release";
  if ((op == spv::OpAtomicLoad || op == spv::OpControlBarrierWaitINTEL) && given.has(release | both))
    return "cannot release";
  if ((op == spv::OpAtomicStore || op == spv::OpControlBarrierArriveINTEL) && given.has(acquire | both))
    return "cannot acquire";
  if (op == spv::OpMemoryBarrier && !given.has(ordering)) return "must acquire or release";
  if (given.has(ordering) && given.storage == 0) return "needs storage semantics when it acquires or releases";
  if (!given.has(ordering) && given.storage != 0) return "must acquire or release when it has storage semantics";
  if (given.has(available) && !given.has(release | both)) return "must release to make writes available";
  if (given.has(visible) && !given.has(acquire | both)) return "must acquire to make writes visible";
  return operation(op).group != Group::atomic && given.has(is_volatile) ? "cannot be volatile" : nullptr;
}

inline const char* fault_in_unequal(Given equal, Given unequal) {
  if (unequal.has(release | both)) return "cannot release when the values are unequal";
  if (equal.has(is_volatile) != unequal.has(is_volatile)) return "must be volatile in both outcomes or in neither";
  const bool stronger = (unequal.has(acquire) && !equal.has(acquire | both)) ||
                        (unequal.has(visible) && !equal.has(visible)) || (unequal.storage & ~equal.storage) != 0;
  return stronger ? "cannot have stronger semantics when the values are unequal than when they are equal"
                  : fault_in(spv::OpAtomicCompareExchange, unequal);
}
}  // namespace semantics

inline uint32_t known_flags(const Module& module, Value flags) {
  const auto known = module.known(flags);
  if (!known) module.refuse("scopes and semantics must be constants");
  return static_cast<uint32_t>(*known);
}

SPVDSL_INLINE const char* fault_in_scope(const Module& module, int64_t scope, bool of_execution) {
  if (scope < spv::ScopeDevice || scope > spv::ScopeShaderCallKHR) return "was given a number that is not a scope";
  if (of_execution && scope != spv::ScopeWorkgroup && scope != spv::ScopeSubgroup) {
    return "can wait only for a workgroup or a subgroup";
  }
  const Header& header = module.header;
  if (scope == spv::ScopeShaderCallKHR && !header.is_ray_stage())
    return "has shader call scope only in a ray tracing shader";
  const bool has_workgroups = header.has_workgroups() || header.stage == spv::ExecutionModelTessellationControl;
  if (scope != spv::ScopeWorkgroup || has_workgroups) return nullptr;
  return "has workgroup scope only in a compute, task, mesh or tessellation control shader";
}

SPVDSL_INLINE const char* fault_in_semantics(const Module& module, spv::Op op, Values pairs) {
  const auto pair = [&](size_t i) {
    return semantics::Given{known_flags(module, pairs[2 * i]), known_flags(module, pairs[(2 * i) + 1])};
  };
  const char* fault = semantics::fault_in(op, pair(0));
  return fault == nullptr && pairs.size() == 4 ? semantics::fault_in_unequal(pair(0), pair(1)) : fault;
}

inline void refuse_synchronization(const Module& module, spv::Op op, const char* fault) {
  if (fault != nullptr) module.refuse({operation(op).group == Group::atomic ? "this atomic " : "this barrier ", fault});
}

inline Value semantics_of(Module& module, Value storage_flags, Value order_flags) {
  using namespace semantics;
  const uint32_t all = known_flags(module, storage_flags) | known_flags(module, order_flags);
  if ((all & (available | visible | is_volatile | output)) != 0) module.header.vulkan_memory_model = true;
  return module.u32(all);
}

inline Value scope_of(Module& module, spv::Op op, Value flags, bool of_execution = false) {
  const uint32_t scope = known_flags(module, flags);
  refuse_synchronization(module, op, fault_in_scope(module, scope, of_execution));
  // The older memory model has no scope for the memory of a patch.
  const bool of_patch = scope == spv::ScopeWorkgroup && !of_execution && !module.header.has_workgroups();
  if (scope == spv::ScopeQueueFamily || of_patch) module.header.vulkan_memory_model = true;
  return module.u32(scope);
}

/// Nothing is ordered within one invocation, and Vulkan forbids asking for it.
inline Value at_scope(Module& module, Operand scope, Value semantics) {
  return scope == Operand(module.u32(spv::ScopeInvocation)) ? module.u32(0) : semantics;
}

SPVDSL_INLINE Value atomic(Builder& b, spv::Op op, Values arguments) {
  Module& module = b.module;
  const Type pointer = module.type_of(arguments[0]);
  if (!has_atomics(pointer.storage)) module.refuse("an atomic needs a place in a buffer or in shared memory");
  const Operation& row = operation(op);
  if (row.has(writes_memory) && (pointer.access & access_read_only) != 0) module.refuse("this memory is read-only");
  const bool reads = row.has(reads_memory);
  const bool compares = row.takes(Role::comparator);
  const size_t value_count = count_of_atomic_values(op);
  const Values flags = arguments.from(1 + value_count);

  const Operand scope = flags.empty() ? default_scope : scope_of(module, op, flags[0]);
  if (!flags.empty()) refuse_synchronization(module, op, fault_in_semantics(module, op, flags.from(1)));
  SmallList<Operand> operands{arguments[0], scope};
  for (size_t i = 0; i < (compares ? 2U : 1U); ++i) {
    const Value order = flags.empty() ? module.u32(0) : semantics_of(module, flags[(2 * i) + 1], flags[(2 * i) + 2]);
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
  const Value scope = scope_of(module, op, memory[0]);
  refuse_synchronization(module, op, fault_in_semantics(module, op, memory.from(1)));
  const Value order = semantics_of(module, memory[1], memory[2]);
  if (op == spv::OpMemoryBarrier) {
    if (at_scope(module, scope, order) == order) b.emit(op, {}, {scope, order});
    return;
  }
  const Value execution = scope_of(module, op, arguments[0], true);
  b.emit(op, {}, {execution, scope, at_scope(module, scope, order)});
}

SPVDSL_INLINE void plain_barrier(Builder& b, spv::Op op, spv::Scope scope, uint32_t storage_semantics) {
  Module& module = b.module;
  if (scope == spv::ScopeWorkgroup && module.header.stage == spv::ExecutionModelTessellationControl) {
    // In this stage a control barrier orders the outputs by itself, unless the memory model is Vulkan's.
    const bool by_model = module.header.vulkan_memory_model;
    b.emit(op, {},
           {module.u32(scope), module.u32(by_model ? scope : spv::ScopeInvocation),
            module.u32(bit_if(by_model, semantics::output | semantics::both))});
    return;
  }
  const Operand reach = scope == spv::ScopeDevice ? default_scope : scope_of(module, op, module.u32(scope));
  const Value order = module.u32(storage_semantics | semantics::both);
  if (op == spv::OpControlBarrier) {
    b.emit(op, {}, {reach, reach, order});
  } else {
    b.emit(op, {}, {reach, order});
  }
}

}  // namespace spvdsl::detail::ir
