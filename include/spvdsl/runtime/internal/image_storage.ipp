#include "spvdsl/runtime/internal/image_storage.hpp"

#include <string>

#include "spvdsl/runtime/internal/device_state.hpp"

namespace spvdsl::detail::runtime {

inline constexpr VkImageSubresourceRange whole_image{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

inline VkFormat vulkan_format(TexelFormat texel) {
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

ImageStorage::ImageStorage(std::shared_ptr<Context> context, TexelFormat format, std::span<const uint32_t> sizes)
    : context_(std::move(context)),
      format_(format),
      rank_(static_cast<uint32_t>(sizes.size())),
      extent_{sizes[0], rank_ > 1 ? sizes[1] : 1, rank_ > 2 ? sizes[2] : 1} {
  const LogicalDevice& device = context_->device;
  const VolkDeviceTable& vk = device.vk();
  VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                         .imageType = static_cast<VkImageType>(rank_ - 1),
                         .format = vulkan_format(format),
                         .extent = extent_,
                         .mipLevels = 1,
                         .arrayLayers = 1,
                         .samples = VK_SAMPLE_COUNT_1_BIT,
                         .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  VkFormatProperties offered{};
  const auto ask = SPVDSL_INSTANCE_FUNCTION(device.instance(), vkGetPhysicalDeviceFormatProperties);
  ask(device.physical().handle, info.format, &offered);
  features_ = offered.optimalTilingFeatures;
  require(VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT | VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT, "make");
  if ((features_ & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT) != 0) info.usage |= VK_IMAGE_USAGE_SAMPLED_BIT;
  if ((features_ & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT) != 0) info.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
  check_size(info);

  check(vk.vkCreateImage(device.handle(), &info, nullptr, &handle_), "create an image");
  cleanup_.add([this, &device] { device.vk().vkDestroyImage(device.handle(), handle_, nullptr); });
  context_->spoiled.forget(range());
  cleanup_.add([this] { context_->spoiled.forget(range()); });
  VkMemoryRequirements needs{};
  vk.vkGetImageMemoryRequirements(device.handle(), handle_, &needs);
  allocation_.emplace(context_->allocator, needs, MemoryUse::device, false).bind_image(handle_);

  const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = handle_,
                                   .viewType = static_cast<VkImageViewType>(rank_ - 1),
                                   .format = info.format,
                                   .subresourceRange = whole_image};
  check(vk.vkCreateImageView(device.handle(), &view, nullptr, &view_), "create an image view");
  cleanup_.add([this, &device] { device.vk().vkDestroyImageView(device.handle(), view_, nullptr); });
}

void ImageStorage::check_size(const VkImageCreateInfo& info) const {
  const LogicalDevice& device = context_->device;
  VkImageFormatProperties most{};
  const auto ask = SPVDSL_INSTANCE_FUNCTION(device.instance(), vkGetPhysicalDeviceImageFormatProperties);
  check(ask(device.physical().handle, info.format, info.imageType, info.tiling, info.usage, 0, &most),
        "make an image of this format and rank");
  const std::pair<uint32_t, uint32_t> axes[] = {{extent_.width, most.maxExtent.width},
                                                {extent_.height, most.maxExtent.height},
                                                {extent_.depth, most.maxExtent.depth}};
  for (const auto& [size, limit] : axes) {
    if (size != 0 && size <= limit) continue;
    throw Error("an image cannot be " + std::to_string(size) + " texels across: the device allows 1 to " +
                std::to_string(limit) + " (maxImageDimension" + std::to_string(rank_) + "D)");
  }
  if (const uint64_t limit = (std::min)(most.maxResourceSize, device.physical().info.limits.buffer_bytes);
      bytes() > limit) {
    throw Error("an image of " + std::to_string(bytes()) + " bytes is larger than the device's limit of " +
                std::to_string(limit) + " (maxResourceSize, maxMemoryAllocationSize)");
  }
}

void ImageStorage::require(VkFormatFeatureFlags feature, const char* what) const {
  if ((features_ & feature) == 0) throw Error(std::string("the device cannot ") + what + " images of this texel type");
}

void ImageStorage::initialize(VkCommandBuffer commands) const {
  const VolkDeviceTable& vk = context_->device.vk();
  const VkImageMemoryBarrier change{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                    .newLayout = layout,
                                    .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .image = handle_,
                                    .subresourceRange = whole_image};
  constexpr VkPipelineStageFlags transfer = VK_PIPELINE_STAGE_TRANSFER_BIT;
  vk.vkCmdPipelineBarrier(commands, transfer, transfer, 0, 0, nullptr, 0, nullptr, 1, &change);
  const VkClearColorValue zeros{};
  vk.vkCmdClearColorImage(commands, handle_, layout, &zeros, 1, &whole_image);
}

VkBufferImageCopy ImageStorage::region_at(const Slice& slice) const {
  if (slice.size != bytes()) {
    throw Error("an Image of " + std::to_string(count()) + " texels cannot be copied to or from " +
                std::to_string(slice.size / texel_bytes()));
  }
  if (slice.offset % texel_bytes() != 0) throw Error("a Buffer copied to or from an Image must start at a whole texel");
  return {
      .bufferOffset = slice.offset, .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, .imageExtent = extent_};
}

RawImage::RawImage(const Device& device, TexelFormat format, std::span<const uint32_t> sizes)
    : device_(Access::state(device)), storage_(std::make_shared<ImageStorage>(device_->context, format, sizes)) {
  device_->queue.execute([&](Recording& commands) {
    commands.hold(storage_);
    storage_->initialize(commands.commands());
  });
}

DeviceState& RawImage::device() const {
  if (!device_) throw Error("this Image was moved from");
  return *device_;
}

size_t RawImage::count() const {
  device();
  return storage_->count();
}

RawImage RawImage::with(Sampler sampler) const {
  device();
  if (sampler.filter == Sampler::Filter::linear) {
    storage_->require(VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT, "filter");
  }
  RawImage sampled = *this;
  sampled.sampler_ = sampler;
  return sampled;
}

void RawImage::upload(size_t given, const void* from) const {
  if (given != count()) {
    throw Error("an Image of " + std::to_string(count()) + " texels was given " + std::to_string(given));
  }
  device_->queue.execute([&](Recording& commands) {
    commands.copy(commands.stage({static_cast<const std::byte*>(from), storage_->bytes()}), storage_);
  });
}

void RawImage::download(void* to) const {
  const Slice staging = allocate(device().context, storage_->bytes(), MemoryUse::staging);
  device_->queue.execute([&](Recording& commands) { commands.copy(storage_, staging); });
  device_->context->spoiled.require_sound(storage_->range());
  staging.storage->read(0, {static_cast<std::byte*>(to), staging.size});
}

}  // namespace spvdsl::detail::runtime
