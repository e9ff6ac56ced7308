#pragma once

#include <array>
#include <bit>
#include <memory>
#include <optional>
#include <span>

#include "spvdsl/runtime/internal/storage.hpp"

namespace spvdsl::detail::runtime {

/// A VkImage with its memory and view. It is made for every use that the device offers for its format.
class ImageStorage final : public Resource {
 public:
  /// The image keeps this layout once initialize() has run.
  static constexpr VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;

  ImageStorage(std::shared_ptr<Context> context, TexelFormat format, std::span<const uint32_t> sizes);

  /// Records its change of layout, and clears it.
  void initialize(VkCommandBuffer commands) const;

  VkImage handle() const { return handle_; }
  VkImageView view() const { return view_; }
  TexelFormat format() const { return format_; }
  bool of_integers() const { return format_.kind >= TexelFormat::Kind::sint; }
  uint32_t rank() const { return rank_; }
  uint64_t count() const { return uint64_t{extent_.width} * extent_.height * extent_.depth; }
  uint64_t bytes() const { return count() * texel_bytes(); }
  ByteRange range() const { return ByteRange::in(std::bit_cast<uint64_t>(handle_), 0, 1); }

  /// Throws unless the device has this feature for the format. `what` completes "the device cannot ... images".
  void require(VkFormatFeatureFlags feature, const char* what) const;
  /// The region for copying all texels to or from a slice. Throws if the slice does not suit that.
  VkBufferImageCopy region_at(const Slice& slice) const;

 private:
  uint32_t texel_bytes() const { return format_.bits / 8U * format_.channels; }
  void check_size(const VkImageCreateInfo& info) const;

  std::shared_ptr<Context> context_;
  TexelFormat format_;
  uint32_t rank_;
  VkExtent3D extent_;
  VkFormatFeatureFlags features_ = 0;
  VkImage handle_ = VK_NULL_HANDLE;
  VkImageView view_ = VK_NULL_HANDLE;
  std::optional<Allocation> allocation_;
  Cleanup cleanup_;
};

}  // namespace spvdsl::detail::runtime
