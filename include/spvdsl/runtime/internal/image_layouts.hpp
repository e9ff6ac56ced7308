#pragma once

#include <vector>

#include "spvdsl/runtime/internal/hazards.hpp"
#include "spvdsl/runtime/internal/raw_image.hpp"
#include "spvdsl/runtime/internal/vulkan.hpp"

namespace spvdsl::detail::runtime {

/// Gives an application's images our layout for the length of one recording. Each layer of each level changes before
/// its first use, so those that the recording does not use may be in any layout.
class ImageLayouts {
 public:
  void enter(const VolkDeviceTable& vk, VkCommandBuffer commands, const ImagePart& part);
  /// Records the changes back.
  void leave(const VolkDeviceTable& vk, VkCommandBuffer commands);

 private:
  ByteSet entered_;
  std::vector<VkImageMemoryBarrier> changes_;
};

}  // namespace spvdsl::detail::runtime
