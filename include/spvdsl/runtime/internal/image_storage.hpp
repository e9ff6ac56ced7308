#pragma once

#include <array>
#include <bit>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spvdsl/runtime/internal/storage.hpp"

namespace spvdsl::detail::runtime {

VkFormat vulkan_format(TexelFormat texel);
VkFormatProperties format_properties(const LogicalDevice& device, TexelFormat texel);

/// A VkImage with its memory and views. One of ours is made for every use that the device offers for its format.
class ImageStorage final : public Resource {
 public:
  /// All of our commands use an image in this layout.
  static constexpr VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;

  ImageStorage(std::shared_ptr<Context> context, TexelFormat format, std::span<const uint32_t> sizes,
               const ImageOptions& options);
  /// An application's image, which is in `resting` outside our commands.
  ImageStorage(std::shared_ptr<Context> context, TexelFormat format, VkImage handle, const VkImageCreateInfo& info,
               VkImageLayout resting);

  /// For an image that has just been made.
  void give_first_layout(VkCommandBuffer commands) const;
  void clear(VkCommandBuffer commands) const;

  VkImage handle() const { return handle_; }
  const VkImageCreateInfo& info() const { return info_; }
  VkImageLayout resting_layout() const { return resting_; }
  TexelFormat format() const { return format_; }
  uint32_t rank() const { return static_cast<uint32_t>(info_.imageType) + 1; }
  bool has_cubes() const { return (info_.flags & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT) != 0; }
  VkExtent3D extent(uint32_t level) const;
  /// In the ordering that ByteRange uses, each layer of each level counts as one byte.
  ByteRange range(uint32_t level, uint32_t first_layer, uint32_t layers) const {
    return ByteRange::in(std::bit_cast<uint64_t>(handle_), uint64_t{level} * info_.arrayLayers + first_layer, layers);
  }

  /// Throws unless the device has this feature for the format. `what` completes "the device cannot ... images".
  void require_feature(TexelFormat seen_as, VkFormatFeatureFlags feature, const char* what) const;
  /// Throws unless it was created with this one usage.
  void require(VkImageUsageFlagBits usage) const;
  /// For sampling or for storage. It is made when first asked for, and lives as long as the image. Any thread may ask.
  VkImageView view(const ImagePart& part, VkImageViewType type, TexelFormat seen_as, VkImageUsageFlagBits usage) const;

 private:
  void find_features();
  void choose_shape(std::span<const uint32_t> sizes, const ImageOptions& options);
  void check_size() const;

  std::shared_ptr<Context> context_;
  TexelFormat format_;
  VkImageCreateInfo info_;
  VkImageLayout resting_ = layout;
  /// Of its format, and of the one that it is stored as.
  VkFormatFeatureFlags features_ = 0, stored_features_ = 0;
  VkImage handle_ = VK_NULL_HANDLE;
  std::optional<Allocation> allocation_;
  mutable std::mutex mutex_;
  mutable std::map<std::array<uint32_t, 7>, VkImageView> views_;
  mutable Cleanup cleanup_;
};

inline ImagePart whole(std::shared_ptr<const ImageStorage> image) {
  const VkImageCreateInfo& info = image->info();
  return {std::move(image), 0, info.mipLevels, 0, info.arrayLayers};
}

/// `level` counts from the part's first.
inline ByteRange range_of(const ImagePart& part, uint32_t level) {
  return part.storage->range(part.first_level + level, part.first_layer, part.layers);
}

uint64_t texels_in(const ImagePart& part);
inline uint64_t bytes_in(const ImagePart& part) { return texels_in(part) * part.storage->format().bytes(); }
/// "an Image of 21 texels in 3 levels"
std::string describe(const ImagePart& part);
/// For copying all its texels to or from a slice. Throws if the slice does not suit that.
std::vector<VkBufferImageCopy> copy_regions(const ImagePart& part, const Slice& slice);

}  // namespace spvdsl::detail::runtime
