#pragma once

#include "spvdsl/runtime/internal/allocator.hpp"
#include "spvdsl/runtime/internal/commands.hpp"

namespace spvdsl::detail::runtime {

/// What buffers and pipelines need of their device. They share it, so it outlives them all.
struct Context {
  explicit Context(const DeviceOptions& options) : device(options), allocator(device), queue(device) {
    const DeviceKind kind = device.physical().info.kind;
    if (!options.always_stage && (kind == DeviceKind::integrated || kind == DeviceKind::cpu)) {
      kernel_memory = MemoryUse::unified;
    }
  }

  LogicalDevice device;
  Allocator allocator;
  Queue queue;
  MemoryUse kernel_memory = MemoryUse::device;
};

constexpr uint64_t round_up(uint64_t value, uint64_t multiple) { return (value + multiple - 1) / multiple * multiple; }

}  // namespace spvdsl::detail::runtime
