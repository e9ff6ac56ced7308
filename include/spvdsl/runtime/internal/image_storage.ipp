#include "spvdsl/runtime/internal/image_storage.hpp"

#include <algorithm>
#include <string>

namespace spvdsl::detail::runtime {

inline constexpr VkImageSubresourceRange whole_image{VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS, 0,
                                                     VK_REMAINING_ARRAY_LAYERS};

VkFormat vulkan_format(TexelFormat texel) {
  const bool is_srgb = texel.kind == TexelFormat::Kind::srgb;
  if (texel.is_bgra) return is_srgb ? VK_FORMAT_B8G8R8A8_SRGB : VK_FORMAT_B8G8R8A8_UNORM;
  if (is_srgb) return VK_FORMAT_R8G8B8A8_SRGB;
  // By kind, then width, then channels.
  constexpr VkFormat formats[4][3][3] = {
      {{},
       {VK_FORMAT_R16_SFLOAT, VK_FORMAT_R16G16_SFLOAT, VK_FORMAT_R16G16B16A16_SFLOAT},
       {VK_FORMAT_R32_SFLOAT, VK_FORMAT_R32G32_SFLOAT, VK_FORMAT_R32G32B32A32_SFLOAT}},
      {{VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM, VK_FORMAT_R8G8B8A8_UNORM},
       {VK_FORMAT_R16_UNORM, VK_FORMAT_R16G16_UNORM, VK_FORMAT_R16G16B16A16_UNORM},
       {}},
      {{VK_FORMAT_R8_SINT, VK_FORMAT_R8G8_SINT, VK_FORMAT_R8G8B8A8_SINT},
       {VK_FORMAT_R16_SINT, VK_FORMAT_R16G16_SINT, VK_FORMAT_R16G16B16A16_SINT},
       {VK_FORMAT_R32_SINT, VK_FORMAT_R32G32_SINT, VK_FORMAT_R32G32B32A32_SINT}},
      {{VK_FORMAT_R8_UINT, VK_FORMAT_R8G8_UINT, VK_FORMAT_R8G8B8A8_UINT},
       {VK_FORMAT_R16_UINT, VK_FORMAT_R16G16_UINT, VK_FORMAT_R16G16B16A16_UINT},
       {VK_FORMAT_R32_UINT, VK_FORMAT_R32G32_UINT, VK_FORMAT_R32G32B32A32_UINT}}};
  return formats[static_cast<int>(texel.kind)][texel.bits / 16][texel.channels / 2];
}

VkFormatProperties format_properties(const LogicalDevice& device, TexelFormat texel) {
  VkFormatProperties offered{};
  const auto ask = SPVDSL_INSTANCE_FUNCTION(device.instance(), vkGetPhysicalDeviceFormatProperties);
  ask(device.physical().handle, vulkan_format(texel), &offered);
  return offered;
}

ImageStorage::ImageStorage(std::shared_ptr<Context> context, TexelFormat format, std::span<const uint32_t> sizes,
                           const ImageOptions& options)
    : context_(std::move(context)),
      format_(format),
      info_{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
            .format = vulkan_format(format),
            .samples = VK_SAMPLE_COUNT_1_BIT,
            .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT} {
  const LogicalDevice& device = context_->device;
  const VolkDeviceTable& vk = device.vk();
  find_features();
  require_feature(format, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT | VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT, "make");
  if ((features_ & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT) != 0) info_.usage |= VK_IMAGE_USAGE_SAMPLED_BIT;
  if ((stored_features_ & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT) != 0) info_.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
  if (stored_as(format) != format)
    info_.flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;
  choose_shape(sizes, options);
  check_size();

  check(vk.vkCreateImage(device.handle(), &info_, nullptr, &handle_), "create an image");
  cleanup_.add([this, &device] { device.vk().vkDestroyImage(device.handle(), handle_, nullptr); });
  const ByteRange all = range(0, 0, info_.mipLevels * info_.arrayLayers);
  context_->spoiled.forget(all);
  cleanup_.add([this, all] { context_->spoiled.forget(all); });
  VkMemoryRequirements needs{};
  vk.vkGetImageMemoryRequirements(device.handle(), handle_, &needs);
  allocation_.emplace(context_->allocator, needs, MemoryUse::device, false).bind_image(handle_);
}

ImageStorage::ImageStorage(std::shared_ptr<Context> context, TexelFormat format, VkImage handle,
                           const VkImageCreateInfo& info, VkImageLayout resting)
    : context_(std::move(context)), format_(format), info_(info), resting_(resting), handle_(handle) {
  // They point into the application's memory.
  info_.pNext = nullptr;
  info_.pQueueFamilyIndices = nullptr;
  info_.queueFamilyIndexCount = 0;
  find_features();
}

void ImageStorage::find_features() {
  const auto features_of = [&](TexelFormat texel) {
    const VkFormatProperties offered = format_properties(context_->device, texel);
    return info_.tiling == VK_IMAGE_TILING_LINEAR ? offered.linearTilingFeatures : offered.optimalTilingFeatures;
  };
  features_ = features_of(format_);
  stored_features_ = features_of(stored_as(format_));
}

void ImageStorage::choose_shape(std::span<const uint32_t> sizes, const ImageOptions& options) {
  info_.imageType = static_cast<VkImageType>(sizes.size() - 1);
  info_.extent = {sizes[0], rank() > 1 ? sizes[1] : 1, rank() > 2 ? sizes[2] : 1};
  const auto most_levels = static_cast<uint32_t>(std::bit_width((std::ranges::max)(sizes) | 1U));
  info_.mipLevels = options.levels == all_levels ? most_levels : options.levels;
  info_.arrayLayers = options.layers;
  if (info_.mipLevels == 0 || info_.mipLevels > most_levels) {
    throw Error("an image of this size cannot have " + std::to_string(options.levels) + " levels: it may have 1 to " +
                std::to_string(most_levels));
  }
  if (rank() == 3 && options.layers != 1) throw Error("an image of 3 dimensions cannot have layers");
  if (!options.cube) return;
  if (rank() != 2 || sizes[0] != sizes[1]) throw Error("a cube's faces must be squares of 2 dimensions");
  if (options.layers == 0 || options.layers % 6 != 0) {
    throw Error("an image of cubes has 6 layers for each, so it cannot have " + std::to_string(options.layers));
  }
  info_.flags |= VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT;
}

void ImageStorage::check_size() const {
  const LogicalDevice& device = context_->device;
  VkImageFormatProperties most{};
  const auto ask = SPVDSL_INSTANCE_FUNCTION(device.instance(), vkGetPhysicalDeviceImageFormatProperties);
  check(ask(device.physical().handle, info_.format, info_.imageType, info_.tiling, info_.usage, info_.flags, &most),
        "make an image of this format and rank");
  const auto require_count = [](uint32_t count, uint32_t limit, const std::string& verb, const std::string& noun,
                                const std::string& limit_name) {
    if (count != 0 && count <= limit) return;
    throw Error("an image cannot " + verb + ' ' + std::to_string(count) + ' ' + noun + ": the device allows 1 to " +
                std::to_string(limit) + " (" + limit_name + ')');
  };
  const std::pair<uint32_t, uint32_t> axes[] = {{info_.extent.width, most.maxExtent.width},
                                                {info_.extent.height, most.maxExtent.height},
                                                {info_.extent.depth, most.maxExtent.depth}};
  const std::string shape = has_cubes() ? "Cube" : std::to_string(rank()) + 'D';
  for (const auto& [size, limit] : axes) require_count(size, limit, "be", "texels across", "maxImageDimension" + shape);
  require_count(info_.arrayLayers, most.maxArrayLayers, "have", "layers", "maxImageArrayLayers");
  require_count(info_.mipLevels, most.maxMipLevels, "have", "levels", "maxMipLevels");

  const std::shared_ptr<const ImageStorage> unowned(std::shared_ptr<void>(), this);
  const uint64_t bytes = bytes_in(whole(unowned));
  if (const uint64_t limit = (std::min)(most.maxResourceSize, device.physical().info.limits.buffer_bytes);
      bytes > limit) {
    throw Error("an image of " + std::to_string(bytes) + " bytes is larger than the device's limit of " +
                std::to_string(limit) + " (maxResourceSize, maxMemoryAllocationSize)");
  }
}

VkExtent3D ImageStorage::extent(uint32_t level) const {
  const auto halved = [&](uint32_t size) { return (std::max)(size >> level, 1U); };
  return {halved(info_.extent.width), halved(info_.extent.height), halved(info_.extent.depth)};
}

void ImageStorage::require_feature(TexelFormat seen_as, VkFormatFeatureFlags feature, const char* what) const {
  if (((seen_as == format_ ? features_ : stored_features_) & feature) != 0) return;
  throw Error(std::string("the device cannot ") + what + " images of this texel type");
}

void ImageStorage::require(VkImageUsageFlagBits usage) const {
  if ((info_.usage & usage) != 0) return;
  const char* name = "STORAGE";
  switch (usage) {
    case VK_IMAGE_USAGE_TRANSFER_SRC_BIT: name = "TRANSFER_SRC"; break;
    case VK_IMAGE_USAGE_TRANSFER_DST_BIT: name = "TRANSFER_DST"; break;
    case VK_IMAGE_USAGE_SAMPLED_BIT: name = "SAMPLED"; break;
    default: break;
  }
  throw Error(std::string("this use of an adopted image needs VK_IMAGE_USAGE_") + name + "_BIT");
}

VkImageView ImageStorage::view(const ImagePart& part, VkImageViewType type, TexelFormat seen_as,
                               VkImageUsageFlagBits usage) const {
  const std::scoped_lock lock(mutex_);
  VkImageView& known = views_[{part.first_level, part.levels, part.first_layer, part.layers,
                               static_cast<uint32_t>(type), static_cast<uint32_t>(seen_as.kind), usage}];
  if (known != VK_NULL_HANDLE) return known;

  if (usage == VK_IMAGE_USAGE_STORAGE_BIT) {
    require_feature(seen_as, VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT, "load from and store to");
  } else {
    require_feature(seen_as, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT, "sample");
  }
  require(usage);
  if (vulkan_format(seen_as) != info_.format && (info_.flags & VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT) == 0) {
    throw Error(std::string("this use of an adopted image needs a view in its ") +
                (seen_as.kind == TexelFormat::Kind::srgb ? "SRGB" : "UNORM") +
                " format: create the image with VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT, and with that format in any list "
                "of formats");
  }
  const LogicalDevice& device = context_->device;
  // The image may have other usages, which the view's format lacks.
  const VkImageViewUsageCreateInfo only{VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, nullptr, usage};
  const VkImageViewCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
      .pNext = &only,
      .image = handle_,
      .viewType = type,
      .format = vulkan_format(seen_as),
      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, part.first_level, part.levels, part.first_layer, part.layers}};
  VkImageView made = VK_NULL_HANDLE;
  check(device.vk().vkCreateImageView(device.handle(), &info, nullptr, &made), "create an image view");
  cleanup_.add([made, &device] { device.vk().vkDestroyImageView(device.handle(), made, nullptr); });
  return known = made;
}

void ImageStorage::give_first_layout(VkCommandBuffer commands) const {
  const VkImageMemoryBarrier change{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                    .oldLayout = info_.initialLayout,
                                    .newLayout = resting_,
                                    .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .image = handle_,
                                    .subresourceRange = whole_image};
  constexpr VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  context_->device.vk().vkCmdPipelineBarrier(commands, all, all, 0, 0, nullptr, 0, nullptr, 1, &change);
}

void ImageStorage::clear(VkCommandBuffer commands) const {
  const VkClearColorValue zeros{};
  context_->device.vk().vkCmdClearColorImage(commands, handle_, layout, &zeros, 1, &whole_image);
}

inline uint64_t texels_in_level(const ImagePart& part, uint32_t level) {
  const VkExtent3D extent = part.storage->extent(part.first_level + level);
  return uint64_t{extent.width} * extent.height * extent.depth * part.layers;
}

uint64_t texels_in(const ImagePart& part) {
  uint64_t count = 0;
  for (uint32_t level = 0; level < part.levels; ++level) count += texels_in_level(part, level);
  return count;
}

std::string describe(const ImagePart& part) {
  std::string text = "an Image of " + std::to_string(texels_in(part)) + " texels";
  if (part.levels > 1) text += " in " + std::to_string(part.levels) + " levels";
  if (part.layers > 1) text += (part.levels > 1 ? " and " : " in ") + std::to_string(part.layers) + " layers";
  return text;
}

std::vector<VkBufferImageCopy> copy_regions(const ImagePart& part, const Slice& slice) {
  const uint32_t texel_bytes = part.storage->format().bytes();
  if (slice.size != bytes_in(part)) {
    throw Error(describe(part) + " cannot be copied to or from " + std::to_string(slice.size / texel_bytes));
  }
  if (slice.offset % texel_bytes != 0) throw Error("a Buffer copied to or from an Image must start at a whole texel");
  std::vector<VkBufferImageCopy> regions;
  uint64_t offset = slice.offset;
  for (uint32_t i = 0; i < part.levels; ++i) {
    const uint32_t level = part.first_level + i;
    regions.push_back({.bufferOffset = offset,
                       .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level, part.first_layer, part.layers},
                       .imageExtent = part.storage->extent(level)});
    offset += texels_in_level(part, i) * texel_bytes;
  }
  return regions;
}

}  // namespace spvdsl::detail::runtime
