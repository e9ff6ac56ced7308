#include "spvdsl/dsl/synchronize.hpp"

#include "spvdsl/dsl/internal/trace.hpp"
#include "spvdsl/ir/build/synchronization.hpp"

namespace spvdsl::detail::dsl {

SPVDSL_INLINE std::array<uint32_t, 3> flags_of(const MemoryOrder& order) {
  // A relaxed operation orders no memory, and Vulkan forbids it to name any kind of storage.
  const bool is_relaxed = (order.semantics | Semantics::volatile_) == Semantics::volatile_;
  return {static_cast<uint32_t>(order.scope), is_relaxed ? 0 : static_cast<uint32_t>(order.storage),
          static_cast<uint32_t>(order.semantics)};
}

// A release, then a control barrier that acquires, orders memory just as the two halves do.
SPVDSL_INLINE void record_half_barrier(spv::Op half, Scope execution, const MemoryOrder& order, CallSite at) {
  ir::Module& module = Trace::at(at).module;
  const auto [scope, storage, semantics] = flags_of(order);
  const char* fault = ir::fault_in_scope(module, static_cast<int64_t>(execution), true);
  if (fault == nullptr) fault = ir::fault_in_semantics(module, half, {module.u32(storage), module.u32(semantics)});
  if (fault != nullptr) module.refuse({"this barrier ", fault});
  if (half == spv::OpControlBarrierWaitINTEL) {
    control_barrier(execution, order, at);
  } else if (order.semantics != Semantics::relaxed) {
    memory_barrier(order, at);
  }
}

}  // namespace spvdsl::detail::dsl
