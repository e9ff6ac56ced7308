#pragma once

#include <cstddef>
#include <vector>

#include "spvdsl/runtime/internal/logical_device.hpp"

namespace spvdsl::detail::runtime {

/// Readings of the device's clock, for commands that run once. The device must have timestamps.
class Timestamps {
 public:
  Timestamps(const LogicalDevice& device, size_t count);

  /// Records the next reading, which is taken when all earlier commands have ended.
  void write(VkCommandBuffer commands);
  /// When all have been taken: the seconds from the first to each.
  std::vector<double> read() const;

 private:
  /// Metal's buffers of counters hold 4,096.
  static constexpr size_t most_in_pool = 2048;

  uint32_t size_of_pool(size_t pool) const;

  const LogicalDevice& device_;
  size_t count_;
  size_t written_ = 0;
  std::vector<VkQueryPool> pools_;
  Cleanup cleanup_;
};

}  // namespace spvdsl::detail::runtime
