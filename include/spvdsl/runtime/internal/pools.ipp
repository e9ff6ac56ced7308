#include "spvdsl/runtime/internal/pools.hpp"

namespace spvdsl::detail::runtime {

Fence::Fence(const LogicalDevice& device) : device_(device) {
  const VkFenceCreateInfo info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  check(device.vk().vkCreateFence(device.handle(), &info, nullptr, &handle_), "create a fence");
  cleanup_.add([this] { device_.vk().vkDestroyFence(device_.handle(), handle_, nullptr); });
}

void Fence::reset() { check(device_.vk().vkResetFences(device_.handle(), 1, &handle_), "reset a fence"); }

CommandSpace::CommandSpace(const LogicalDevice& device) : device_(device) {
  const VolkDeviceTable& vk = device.vk();
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = device.physical().queue_family};
  check(vk.vkCreateCommandPool(device.handle(), &pool, nullptr, &pool_), "create a command pool");
  cleanup_.add([this] { device_.vk().vkDestroyCommandPool(device_.handle(), pool_, nullptr); });

  const VkCommandBufferAllocateInfo buffer{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                           VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  check(vk.vkAllocateCommandBuffers(device.handle(), &buffer, &commands_), "allocate a command buffer");
}

void CommandSpace::trim() {
  constexpr size_t spare = 1024;
  const size_t reuses = known_launches_.take_finds(), known = known_launches_.size();
  const size_t uses = reuses + (known - std::exchange(known_at_trim_, known));
  if (!descriptor_sets_.trim(reuses) && known <= spare + 2 * uses) return;
  known_launches_.clear();
  known_at_trim_ = 0;
}

void CommandSpace::reset() {
  touches_.clear();
  check(device_.vk().vkResetCommandPool(device_.handle(), pool_, 0), "reset a command pool");
}

VkSampler Samplers::find(Sampler sampler, bool of_integers) {
  const auto filter = static_cast<size_t>(sampler.filter), edge = static_cast<size_t>(sampler.edge);
  const bool mixes_levels = sampler.between_levels == Sampler::Filter::linear;
  const std::scoped_lock lock(mutex_);
  VkSampler& known = handles_.at(8 * edge + (mixes_levels ? 4 : 0) + 2 * filter + (of_integers ? 1 : 0));
  if (known != VK_NULL_HANDLE) return known;

  constexpr VkSamplerAddressMode modes[] = {VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, VK_SAMPLER_ADDRESS_MODE_REPEAT,
                                            VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
                                            VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER};
  const VkFilter filtering = sampler.filter == Sampler::Filter::linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
  const VkSamplerCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
      .magFilter = filtering,
      .minFilter = filtering,
      .mipmapMode = mixes_levels ? VK_SAMPLER_MIPMAP_MODE_LINEAR : VK_SAMPLER_MIPMAP_MODE_NEAREST,
      .addressModeU = modes[edge],
      .addressModeV = modes[edge],
      .addressModeW = modes[edge],
      .maxLod = VK_LOD_CLAMP_NONE,
      .borderColor = of_integers ? VK_BORDER_COLOR_INT_TRANSPARENT_BLACK : VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK};
  VkSampler made = VK_NULL_HANDLE;
  check(device_.vk().vkCreateSampler(device_.handle(), &info, nullptr, &made), "create a sampler");
  cleanup_.add([this, made] { device_.vk().vkDestroySampler(device_.handle(), made, nullptr); });
  return known = made;
}

}  // namespace spvdsl::detail::runtime
