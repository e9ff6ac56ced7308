#include "spvdsl/runtime/internal/image_layouts.hpp"

#include <span>
#include <utility>

#include "spvdsl/runtime/internal/image_storage.hpp"

namespace spvdsl::detail::runtime {

inline void change_layouts(const VolkDeviceTable& vk, VkCommandBuffer commands,
                           std::span<const VkImageMemoryBarrier> changes) {
  if (changes.empty()) return;
  constexpr VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  vk.vkCmdPipelineBarrier(commands, all, all, 0, 0, nullptr, 0, nullptr, static_cast<uint32_t>(changes.size()),
                          changes.data());
}

void ImageLayouts::enter(const VolkDeviceTable& vk, VkCommandBuffer commands, const ImagePart& part) {
  const ImageStorage& image = *part.storage;
  if (image.resting_layout() == ImageStorage::layout) return;
  const size_t earlier = changes_.size();
  for (uint32_t level = part.first_level; level < part.first_level + part.levels; ++level) {
    for (uint32_t layer = part.first_layer; layer < part.first_layer + part.layers; ++layer) {
      if (entered_.overlaps(image.range(level, layer, 1))) continue;
      changes_.push_back({.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                          .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                          .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                          .oldLayout = image.resting_layout(),
                          .newLayout = ImageStorage::layout,
                          .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                          .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                          .image = image.handle(),
                          .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, level, 1, layer, 1}});
    }
    entered_.add(image.range(level, part.first_layer, part.layers));
  }
  change_layouts(vk, commands, std::span(changes_).subspan(earlier));
}

void ImageLayouts::leave(const VolkDeviceTable& vk, VkCommandBuffer commands) {
  for (VkImageMemoryBarrier& change : changes_) std::swap(change.oldLayout, change.newLayout);
  change_layouts(vk, commands, changes_);
  changes_.clear();
  entered_.clear();
}

}  // namespace spvdsl::detail::runtime
