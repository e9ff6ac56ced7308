// Puts the runtime inside a Vulkan application: on its device and queue, with its buffers and images, in its
// command buffers. Include this after <volk.h>, if you use that. It works as well with the loader linked.
#pragma once

#include <vulkan/vulkan_core.h>

#include <functional>
#include <memory>
#include <mutex>

#include "spvdsl/runtime/internal/adopt.hpp"
#include "spvdsl/runtime/stream.hpp"

namespace spvdsl {

/// An application's device. It must outlive the Device and all that is made from that.
struct VulkanDevice {
  PFN_vkGetInstanceProcAddr get_instance_proc_addr = nullptr;
  VkInstance instance = VK_NULL_HANDLE;
  /// The instance's VkApplicationInfo::apiVersion: 1.1 or later.
  uint32_t api_version = 0;
  /// Whether the instance has VK_EXT_debug_utils, which names need.
  bool debug_utils = false;
  VkPhysicalDevice physical_device = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  /// What the device was created with. Kernels use only the features and extensions that it turns on, and the rest
  /// is lowered. It is read during adopt_device and not kept.
  const VkDeviceCreateInfo* create_info = nullptr;
  /// A queue that can compute, and its family.
  uint32_t queue_family = 0;
  VkQueue queue = VK_NULL_HANDLE;
  /// If set, it is held around each vkQueueSubmit, for an application that uses the queue on other threads.
  std::mutex* queue_mutex = nullptr;
};

/// A range of a VkBuffer, and the usage that the buffer was created with.
struct VulkanBuffer {
  VkBuffer buffer = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;
  VkDeviceSize size = 0;
  VkBufferUsageFlags usage = 0;
};

/// A VkImage, and what it was created with.
struct VulkanImage {
  VkImage image = VK_NULL_HANDLE;
  /// What its pointers lead to is read during adopt_image and not kept.
  VkImageCreateInfo info{};
  /// The layout that it is in whenever spvdsl's commands begin, and that they leave it in.
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
  /// It is still in `info.initialLayout`, so adopt_image is to give it `layout`, on the queue.
  bool is_new = false;
};

/// A Device on the application's own. Options that choose a device or start validation are errors here.
Device adopt_device(const VulkanDevice& device, const DeviceOptions& options = {});

/// A Buffer on the application's VkBuffer, which the application still owns. The VkBuffer must outlive the result and
/// the work that uses it.
template <class T>
Buffer<T> adopt_buffer(const Device& device, const VulkanBuffer& buffer) {
  using detail::runtime::Access;
  return Access::make<Buffer<std::byte>>(detail::runtime::adopt_buffer(device, buffer)).template as<T>();
}

/// Where a Buffer is, for the application's own commands.
template <class T>
VulkanBuffer vulkan_buffer(const Buffer<T>& buffer) {
  return detail::runtime::vulkan_buffer(detail::runtime::Access::raw(buffer));
}

/// An Image on the application's VkImage, which the application still owns. The VkImage must have its memory, and must
/// outlive the result and the work that uses it. Throws unless its format and type are those of T and Rank,
/// except that an sRGB type also takes an image in the UNORM format of its codes.
template <class T, uint32_t Rank = 2>
Image<T, Rank> adopt_image(const Device& device, const VulkanImage& image) {
  return detail::runtime::Access::make<Image<T, Rank>>(
      detail::runtime::adopt_image(device, image, detail::texel_format<T>, Rank));
}

/// The whole VkImage behind an Image or a view of one, for the application's own commands. They must leave it in the
/// layout that they found.
template <class T, uint32_t Rank>
VulkanImage vulkan_image(const Image<T, Rank>& image) {
  return detail::runtime::vulkan_image(detail::runtime::Access::raw(image));
}

/// Owns what some recorded commands use. Keep it until their command buffer has run for the last time.
class [[nodiscard]] RecordedCommands {
 public:
  /// Call it when a run has finished, to print what kernels printed and throw for a fault.
  void report() const;

 private:
  friend struct detail::runtime::Access;

  explicit RecordedCommands(Stream stream) : stream_(std::move(stream)) {}

  Stream stream_;
};

/// Adds what `record` records to a command buffer of the queue's family, which must be recording and outside any render
/// pass. Barriers order it after and before all other commands. It disturbs the compute pipeline, its descriptor sets
/// and the push constants.
RecordedCommands record_into(const Device& device, VkCommandBuffer commands,
                             const std::function<void(Stream&)>& record);

}  // namespace spvdsl
