// Tells the driver which of a module's resources are the same memory. Otherwise it assumes that they are separate, and
// may reuse a value read through one after a store through another.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace spvdsl::detail::runtime {

/// The resources of one launch that share memory, where at least one of them is written.
struct Aliases {
  using Binding = std::pair<uint32_t, uint32_t>;  // set and binding

  std::vector<Binding> bindings{};
  /// Memory that is reached through device addresses is shared too.
  bool addresses = false;

  bool empty() const { return bindings.empty() && !addresses; }
  friend bool operator==(const Aliases&, const Aliases&) = default;
};

/// Also marks each binding that the module declares twice, once read-only and once not.
void mark_aliases(std::vector<uint32_t>& words, const Aliases& aliases);

}  // namespace spvdsl::detail::runtime
