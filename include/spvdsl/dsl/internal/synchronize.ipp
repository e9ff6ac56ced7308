#include "spvdsl/dsl/synchronize.hpp"

namespace spvdsl::detail::dsl {

SPVDSL_INLINE std::array<uint32_t, 3> flags_of(const MemoryOrder& order) {
  // A relaxed operation orders no memory, and Vulkan forbids it to name any kind of storage.
  const bool is_relaxed = (order.semantics | Semantics::volatile_) == Semantics::volatile_;
  return {static_cast<uint32_t>(order.scope), is_relaxed ? 0 : static_cast<uint32_t>(order.storage),
          static_cast<uint32_t>(order.semantics)};
}

}  // namespace spvdsl::detail::dsl
