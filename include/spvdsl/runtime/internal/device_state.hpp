#pragma once

#include "spvdsl/runtime/device.hpp"
#include "spvdsl/runtime/internal/pipeline_cache.hpp"
#include "spvdsl/runtime/internal/queue.hpp"

namespace spvdsl::detail::runtime {

/// What the copies of a Device share with the buffers and streams made from it. Nothing that work in flight holds may
/// own it, since it owns that work.
struct DeviceState {
  DeviceState(std::shared_ptr<Context> opened, const DeviceOptions& options);

  std::shared_ptr<Context> context;
  MemoryUse kernel_memory;
  PipelineCache cache;
  std::shared_ptr<FaultBlocks> fault_blocks = std::make_shared<FaultBlocks>();
  Queue queue;
};

/// These come after all work that uses the slice, and are finished when they return.
void upload(DeviceState& device, const Slice& to, const std::byte* from);
void download(DeviceState& device, const Slice& from, std::byte* to);
Slice allocate_zeros(DeviceState& device, uint64_t size, MemoryUse use);

/// The buffer's address; throws if it has none.
uint64_t address_of(const DeviceState& device, const Slice& slice);

}  // namespace spvdsl::detail::runtime
