#include "spvdsl/runtime/internal/timestamps.hpp"

#include <algorithm>

namespace spvdsl::detail::runtime {

Timestamps::Timestamps(const LogicalDevice& device, size_t count) : device_(device), count_(count) {
  while (pools_.size() * most_in_pool < count) {
    const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = size_of_pool(pools_.size())};
    VkQueryPool pool = VK_NULL_HANDLE;
    check(device.vk().vkCreateQueryPool(device.handle(), &info, nullptr, &pool), "create a query pool");
    cleanup_.add([this, pool] { device_.vk().vkDestroyQueryPool(device_.handle(), pool, nullptr); });
    pools_.push_back(pool);
  }
}

uint32_t Timestamps::size_of_pool(size_t pool) const {
  return static_cast<uint32_t>((std::min)(count_ - pool * most_in_pool, most_in_pool));
}

void Timestamps::write(VkCommandBuffer commands) {
  // All are reset before the first reading, so that no command's time includes that.
  for (size_t pool = 0; written_ == 0 && pool < pools_.size(); ++pool)
    device_.vk().vkCmdResetQueryPool(commands, pools_[pool], 0, size_of_pool(pool));
  device_.vk().vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pools_[written_ / most_in_pool],
                                   static_cast<uint32_t>(written_ % most_in_pool));
  ++written_;
}

std::vector<double> Timestamps::read() const {
  std::vector<uint64_t> ticks(count_);
  for (size_t pool = 0; pool < pools_.size(); ++pool) {
    const uint32_t size = size_of_pool(pool);
    check(device_.vk().vkGetQueryPoolResults(device_.handle(), pools_[pool], 0, size, size * sizeof(uint64_t),
                                             &ticks[pool * most_in_pool], sizeof(uint64_t),
                                             VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "read timestamps");
  }
  // The clock wraps, so the steps are added up.
  const uint64_t valid = UINT64_MAX >> (64 - device_.physical().timestamp_bits);
  std::vector<double> seconds(count_);
  uint64_t elapsed = 0;
  for (size_t i = 1; i < count_; ++i) {
    elapsed += (ticks[i] - ticks[i - 1]) & valid;
    seconds[i] = static_cast<double>(elapsed) * device_.physical().limits.timestampPeriod * 1e-9;
  }
  return seconds;
}

}  // namespace spvdsl::detail::runtime
