// Vulkan objects that cost too much to make for each launch.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <vector>

#include "spvdsl/runtime/image.hpp"
#include "spvdsl/runtime/internal/descriptor_sets.hpp"
#include "spvdsl/runtime/internal/faults.hpp"
#include "spvdsl/runtime/internal/known_launches.hpp"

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

/// A command buffer, the list of what its commands touch, and the descriptor sets and launches that it has seen.
class CommandSpace {
 public:
  explicit CommandSpace(const LogicalDevice& device);

  VkCommandBuffer commands() const { return commands_; }
  DescriptorSets& descriptor_sets() { return descriptor_sets_; }
  KnownLaunches& known_launches() { return known_launches_; }
  std::vector<Touch>& touches() { return touches_; }
  /// How many fault slots its last recording had. The next is likely to have as many.
  size_t& last_slot_count() { return last_slot_count_; }
  /// Drops the sets and launches if most have gone out of use. No pending work may use any.
  void trim();
  void reset();

 private:
  const LogicalDevice& device_;
  DescriptorSets descriptor_sets_{device_};
  KnownLaunches known_launches_;
  size_t known_at_trim_ = 0;
  size_t last_slot_count_ = 0;
  std::vector<Touch> touches_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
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
  std::array<VkSampler, 32> handles_{};
  Cleanup cleanup_;
};

}  // namespace spvdsl::detail::runtime
