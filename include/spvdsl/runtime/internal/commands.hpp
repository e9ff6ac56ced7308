#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "spvdsl/runtime/internal/logical_device.hpp"

namespace spvdsl::detail::runtime {

/// A command buffer, with the fence and descriptors that live as long as its work. One thread uses it at a time.
class Batch {
 public:
  explicit Batch(const LogicalDevice& device);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  VkCommandBuffer commands() const { return commands_; }
  VkFence fence() const { return fence_; }

  /// What is recorded between these sees all earlier work on the queue, and the host sees its results.
  void begin();
  void end();

  /// Sets with `descriptors` descriptors in all, good until the next begin() or call.
  std::vector<VkDescriptorSet> allocate(std::span<const VkDescriptorSetLayout> layouts, uint32_t descriptors);

 private:
  void barrier(VkPipelineStageFlags stages, VkAccessFlags access) const;

  const LogicalDevice& device_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkFence fence_ = VK_NULL_HANDLE;
  VkDescriptorPool descriptors_ = VK_NULL_HANDLE;
  uint32_t capacity_ = 0;
  Cleanup cleanup_;
};

/// The device's one queue. Threads record and wait side by side; only submitting takes turns.
class Queue {
 public:
  explicit Queue(const LogicalDevice& device);

  /// Runs what `record` records, and waits for it.
  void execute(const std::function<void(Batch&)>& record);

 private:
  std::unique_ptr<Batch> idle_batch();

  const LogicalDevice& device_;
  VkQueue handle_ = VK_NULL_HANDLE;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Batch>> idle_;
};

}  // namespace spvdsl::detail::runtime
