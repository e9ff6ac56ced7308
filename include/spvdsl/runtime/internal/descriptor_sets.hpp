#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "spvdsl/runtime/internal/logical_device.hpp"

namespace spvdsl::detail::runtime {

class Pipeline;

/// What one descriptor refers to.
struct DescriptorValue {
  /// The id of the Resource. A Vulkan handle would not do, since it may be reused for another object.
  uint64_t owner = 0;
  VkBuffer buffer = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;
  VkDeviceSize range = VK_WHOLE_SIZE;
  VkImageView image = VK_NULL_HANDLE;
  VkSampler sampler = VK_NULL_HANDLE;
  VkTensorViewARM tensor = VK_NULL_HANDLE;
  VkBufferView texels = VK_NULL_HANDLE;

  friend bool operator==(const DescriptorValue&, const DescriptorValue&) = default;
};

/// Descriptor sets, each written once and then found by what it holds, as programs launch the same kernels on the same
/// buffers again and again. One that refers to something destroyed is never found again. For one thread at a time.
class DescriptorSets {
 public:
  explicit DescriptorSets(const LogicalDevice& device) : device_(device) {}

  /// `values` has one entry for each of the pipeline's descriptors. The result is valid until the next trim().
  std::span<const VkDescriptorSet> find(const Pipeline& pipeline, std::span<const DescriptorValue> values);
  /// Starts afresh if there are many sets, or most have gone out of use. No pending work may use any. `reuses`
  /// counts the uses that did not call find(). True if it started afresh.
  bool trim(size_t reuses);

 private:
  struct Written {
    uint64_t pipeline;
    std::vector<DescriptorValue> values;
    std::vector<VkDescriptorSet> sets;
  };
  struct Pool {
    VkDescriptorPool handle;
    uint32_t capacity;  // in sets, and in descriptors of each type
    uint32_t used;
  };

  void add_pool(uint32_t capacity);
  std::vector<VkDescriptorSet> allocate(const Pipeline& pipeline);
  void write(const Pipeline& pipeline, const Written& written) const;

  const LogicalDevice& device_;
  std::unordered_multimap<uint64_t, Written> written_;  // by hash
  size_t allocated_ = 0;
  size_t finds_since_trim_ = 0;
  std::vector<Pool> pools_;
  size_t current_ = 0;  // the pools before it are full
  Cleanup cleanup_;
};

}  // namespace spvdsl::detail::runtime
