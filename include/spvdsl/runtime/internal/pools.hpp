// Vulkan objects that cost too much to make for each launch.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "spvdsl/runtime/image.hpp"
#include "spvdsl/runtime/internal/logical_device.hpp"

namespace spvdsl::detail::runtime {

/// Lends objects, each to one borrower at a time, and makes more when all are out.
template <class Item>
class Spares {
  struct GiveBack {
    Spares* to;
    void operator()(Item* item) const {
      std::unique_ptr<Item> owned(item);
      const std::scoped_lock lock(to->mutex_);
      if (to->idle_.size() < most_idle) to->idle_.push_back(std::move(owned));
    }
  };

 public:
  using Loan = std::unique_ptr<Item, GiveBack>;

  explicit Spares(const LogicalDevice& device) : device_(device) { idle_.reserve(most_idle); }

  Loan borrow() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return Loan(std::make_unique<Item>(device_).release(), {this});
    }
    Loan loan(idle_.back().release(), {this});
    idle_.pop_back();
    lock.unlock();
    loan->reset();
    return loan;
  }

 private:
  static constexpr size_t most_idle = 64;

  const LogicalDevice& device_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Item>> idle_;
};

class Fence {
 public:
  explicit Fence(const LogicalDevice& device);

  VkFence handle() const { return handle_; }
  void reset();

 private:
  const LogicalDevice& device_;
  VkFence handle_ = VK_NULL_HANDLE;
  Cleanup cleanup_;
};

/// A command buffer, and the descriptor sets that its commands use.
class CommandSpace {
 public:
  explicit CommandSpace(const LogicalDevice& device);

  VkCommandBuffer commands() const { return commands_; }
  /// Fills `sets`, which have `descriptors` descriptors in all. They are good until reset().
  void allocate(std::span<const VkDescriptorSetLayout> layouts, uint32_t descriptors, VkDescriptorSet* sets);
  void reset();

 private:
  struct DescriptorPool {
    VkDescriptorPool handle;
    uint32_t capacity;  // in sets, and in descriptors of each type
    uint32_t used;
  };

  void add_descriptor_pool(uint32_t capacity);

  const LogicalDevice& device_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  std::vector<DescriptorPool> descriptor_pools_;
  size_t current_ = 0;  // the pools before it are full
  Cleanup cleanup_;
};

/// One VkSampler of each kind, made when first asked for.
class Samplers {
 public:
  explicit Samplers(const LogicalDevice& device) : device_(device) {}

  /// An image of integers needs a border of integers.
  VkSampler find(Sampler sampler, bool of_integers);

 private:
  const LogicalDevice& device_;
  std::mutex mutex_;
  std::array<VkSampler, 16> handles_{};
  Cleanup cleanup_;
};

}  // namespace spvdsl::detail::runtime
