// Where the device addresses that a module follows come from.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spvdsl/passes/limits/launch_layout.hpp"

namespace spvdsl::detail::runtime {

struct AddressOrigins {
  /// The offsets of the push constants that it takes addresses from.
  std::vector<uint32_t> push_constants;
  /// Some come from elsewhere, such as a table in memory or a constant, or could not be traced.
  bool has_others = false;
  /// The same two, for the addresses that it reads through.
  std::vector<uint32_t> read_push_constants;
  bool reads_others = false;
};

/// Push constants that have moved to a buffer count as push constants still.
AddressOrigins address_origins(std::span<const uint32_t> words, const LaunchLayout& layout);

}  // namespace spvdsl::detail::runtime
