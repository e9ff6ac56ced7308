// Tells the driver which of a module's resources are the same memory. It takes them to be apart otherwise, and may keep
// what it read through one across a store through another.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace spvdsl::detail::runtime {

/// What shares memory in one launch, where one of those sharing it writes.
struct Aliases {
  using Binding = std::pair<uint32_t, uint32_t>;  // set and binding

  std::vector<Binding> bindings{};
  /// What is reached through device addresses does too.
  bool addresses = false;

  bool empty() const { return bindings.empty() && !addresses; }
  friend bool operator==(const Aliases&, const Aliases&) = default;
};

/// Also marks each binding that the module declares twice, once read-only and once not.
void mark_aliases(std::vector<uint32_t>& words, const Aliases& aliases);

}  // namespace spvdsl::detail::runtime
