#pragma once

#include <mutex>

#include "spvdsl/runtime/internal/address_leases.hpp"
#include "spvdsl/runtime/internal/allocator.hpp"
#include "spvdsl/runtime/internal/faults.hpp"
#include "spvdsl/runtime/internal/live_addresses.hpp"
#include "spvdsl/runtime/internal/pools.hpp"

namespace spvdsl::detail::runtime {

/// What Vulkan objects need from their device. They all share ownership of it, so it outlives them. It owns none of
/// them.
struct Context {
  template <class Origin>
  explicit Context(const Origin& origin) : device(origin) {}

  LogicalDevice device;
  Allocator allocator{device};
  Spares<CommandSpace> command_spaces{device};
  Spares<Fence> fences{device};
  Samplers samplers{device};
  AddressLeases leases;
  LiveAddresses live_addresses;
  SpoiledMemory spoiled;
  /// Guards Storage::layouts.
  std::mutex layouts_mutex;
};

/// `multiple` is a power of two.
constexpr uint64_t round_up(uint64_t value, uint64_t multiple) { return (value + multiple - 1) & ~(multiple - 1); }

}  // namespace spvdsl::detail::runtime
