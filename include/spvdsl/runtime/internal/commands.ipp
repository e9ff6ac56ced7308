#include "spvdsl/runtime/internal/commands.hpp"

#include <algorithm>

namespace spvdsl::detail::runtime {

inline constexpr VkPipelineStageFlags our_stages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;

Batch::Batch(const LogicalDevice& device) : device_(device) {
  const VolkDeviceTable& vk = device.vk();
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                     .queueFamilyIndex = device.physical().queue_family};
  check(vk.vkCreateCommandPool(device.handle(), &pool, nullptr, &pool_), "create a command pool");
  cleanup_.add([this] { device_.vk().vkDestroyCommandPool(device_.handle(), pool_, nullptr); });

  const VkCommandBufferAllocateInfo buffer{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                           VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  check(vk.vkAllocateCommandBuffers(device.handle(), &buffer, &commands_), "allocate a command buffer");

  const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  check(vk.vkCreateFence(device.handle(), &fence, nullptr, &fence_), "create a fence");
  cleanup_.add([this] { device_.vk().vkDestroyFence(device_.handle(), fence_, nullptr); });
}

Batch::~Batch() { device_.vk().vkDestroyDescriptorPool(device_.handle(), descriptors_, nullptr); }

void Batch::begin() {
  const VolkDeviceTable& vk = device_.vk();
  check(vk.vkResetFences(device_.handle(), 1, &fence_), "reset a fence");
  check(vk.vkResetCommandPool(device_.handle(), pool_, 0), "reset a command pool");
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(vk.vkBeginCommandBuffer(commands_, &info), "record commands");
  barrier(our_stages, VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
}

void Batch::end() {
  barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
  check(device_.vk().vkEndCommandBuffer(commands_), "record commands");
}

void Batch::barrier(VkPipelineStageFlags stages, VkAccessFlags access) const {
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT, access};
  device_.vk().vkCmdPipelineBarrier(commands_, our_stages, stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

std::vector<VkDescriptorSet> Batch::allocate(std::span<const VkDescriptorSetLayout> layouts, uint32_t descriptors) {
  const VolkDeviceTable& vk = device_.vk();
  const auto set_count = static_cast<uint32_t>(layouts.size());
  if (const uint32_t needed = (std::max)({descriptors, set_count, 16U}); needed > capacity_) {
    vk.vkDestroyDescriptorPool(device_.handle(), std::exchange(descriptors_, {}), nullptr);
    capacity_ = 0;
    const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, needed},
                                          {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, needed},
                                          {VK_DESCRIPTOR_TYPE_TENSOR_ARM, needed}};
    const VkDescriptorPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                          .maxSets = needed,
                                          .poolSizeCount = device_.has(Feature::tensors) ? 3U : 2U,
                                          .pPoolSizes = sizes};
    check(vk.vkCreateDescriptorPool(device_.handle(), &pool, nullptr, &descriptors_), "create a descriptor pool");
    capacity_ = needed;
  } else {
    vk.vkResetDescriptorPool(device_.handle(), descriptors_, 0);
  }
  std::vector<VkDescriptorSet> sets(set_count);
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, descriptors_,
                                         set_count, layouts.data()};
  check(vk.vkAllocateDescriptorSets(device_.handle(), &info, sets.data()), "allocate descriptors");
  return sets;
}

Queue::Queue(const LogicalDevice& device) : device_(device) {
  device.vk().vkGetDeviceQueue(device.handle(), device.physical().queue_family, 0, &handle_);
}

std::unique_ptr<Batch> Queue::idle_batch() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return std::make_unique<Batch>(device_);
  std::unique_ptr<Batch> batch = std::move(idle_.back());
  idle_.pop_back();
  return batch;
}

void Queue::execute(const std::function<void(Batch&)>& record) {
  std::unique_ptr<Batch> batch = idle_batch();
  batch->begin();
  record(*batch);
  batch->end();

  VkCommandBuffer commands = batch->commands();
  VkFence fence = batch->fence();
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  std::unique_lock lock(mutex_);
  check(device_.vk().vkQueueSubmit(handle_, 1, &info, fence), "submit work");
  lock.unlock();
  check(device_.vk().vkWaitForFences(device_.handle(), 1, &fence, VK_TRUE, UINT64_MAX), "finish the work");
  lock.lock();
  idle_.push_back(std::move(batch));
}

}  // namespace spvdsl::detail::runtime
