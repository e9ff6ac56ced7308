#pragma once

#include "spvdsl/runtime/device.hpp"
#include "spvdsl/runtime/internal/pipeline_cache.hpp"

namespace spvdsl::detail::runtime {

/// What the copies of a Device share.
struct DeviceState {
  explicit DeviceState(const DeviceOptions& options);

  std::shared_ptr<Context> context;
  Target target;  // without the masked features
  Lowering lowering;
  std::function<void(std::span<const uint32_t>)> on_module;
  PipelineCache cache;
};

}  // namespace spvdsl::detail::runtime
