// The part of Launcher that binds images, samplers and texel buffers.
#include <string>

#include "spvdsl/runtime/internal/image_storage.hpp"
#include "spvdsl/runtime/internal/launch.hpp"

namespace spvdsl::detail::runtime {

/// Why a descriptor cannot take these levels and layers; empty if it can.
inline std::string shape_mismatch(const Descriptor& descriptor, const ImagePart& part) {
  const auto has = [](uint32_t count, const char* rest) { return "has " + std::to_string(count) + rest; };
  if (descriptor.type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE && part.levels != 1) {
    return has(part.levels, " levels, and a storage image takes one: pass level(i)");
  }
  switch (descriptor.view_type) {
    case VK_IMAGE_VIEW_TYPE_1D_ARRAY:
    case VK_IMAGE_VIEW_TYPE_2D_ARRAY: return {};
    case VK_IMAGE_VIEW_TYPE_CUBE:
    case VK_IMAGE_VIEW_TYPE_CUBE_ARRAY:
      if (!part.storage->has_cubes()) return "was not made as a cube, and the kernel takes one";
      if (descriptor.view_type == VK_IMAGE_VIEW_TYPE_CUBE && part.layers != 6)
        return has(part.layers, " layers, and the kernel takes one cube of 6");
      return part.layers % 6 == 0 ? "" : has(part.layers, " layers, and the kernel takes cubes of 6");
    default: return part.layers == 1 ? "" : has(part.layers, " layers, and the kernel takes one: pass layer(i)");
  }
}

/// Why a descriptor without a format cannot take this one; empty if it can. `use` picks the features that apply.
inline std::string formatless_mismatch(const LogicalDevice& device, const Descriptor& descriptor, TexelFormat texel,
                                       VkFormatFeatureFlags2 VkFormatProperties3::* use) {
  // Before Vulkan 1.3, the device's own features speak for all formats.
  if (descriptor.formatless_needs == 0 || device.physical().info.vulkan_minor < 3) return {};
  VkFormatProperties3 offered{VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3};
  VkFormatProperties2 head{VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2, &offered};
  const auto ask = SPVDSL_INSTANCE_FUNCTION(device.instance(), vkGetPhysicalDeviceFormatProperties2);
  ask(device.physical().handle, vulkan_format(texel), &head);
  const VkFormatFeatureFlags2 lacking = descriptor.formatless_needs & ~(offered.*use);
  if (lacking == 0) return {};
  const bool is_read = (lacking & VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT) != 0;
  return std::string("has a texel type that the device cannot ") + (is_read ? "load" : "store") +
         " without a format in the kernel (VK_FORMAT_FEATURE_2_STORAGE_" + (is_read ? "READ" : "WRITE") +
         "_WITHOUT_FORMAT_BIT)";
}

void Launcher::route_image(Bound& bound) const {
  Samplers& samplers = device_->context->samplers;
  if (const auto* sampler = std::get_if<Sampler>(&bound.given->operand)) {
    bound.value.sampler = samplers.find(*sampler, false);
    return;
  }
  const Descriptor& descriptor = *bound.descriptor;
  const RawImage& image = *std::get<ImageOperand>(bound.given->operand).image;
  const ImagePart& part = image.part();
  if (const std::string why = shape_mismatch(descriptor, part); !why.empty()) refuse(*bound.given, why);
  const auto tiling = part.storage->info().tiling == VK_IMAGE_TILING_LINEAR
                          ? &VkFormatProperties3::linearTilingFeatures
                          : &VkFormatProperties3::optimalTilingFeatures;
  const std::string unfit =
      formatless_mismatch(device_->context->device, descriptor, stored_as(image.format()), tiling);
  if (!unfit.empty()) refuse(*bound.given, unfit);
  const bool is_storage = descriptor.type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
  bound.value = {
      .owner = part.storage->id(),
      .offset = range_of(part, 0).begin.second,  // only so that the views of one image hash apart
      .image = is_storage ? part.storage->view(part, descriptor.view_type, stored_as(image.format()),
                                               VK_IMAGE_USAGE_STORAGE_BIT)
                          : part.storage->view(part, descriptor.view_type, image.format(), VK_IMAGE_USAGE_SAMPLED_BIT)};
  if (descriptor.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) {
    bound.value.sampler = samplers.find(image.sampler(), image.format().of_integers());
  }
}

void Launcher::route_texels(Bound& bound, const BufferOperand& buffer) {
  const LogicalDevice& device = device_->context->device;
  const VkPhysicalDeviceLimits& limits = device.physical().limits;
  const bool is_storage = bound.descriptor->type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
  const Slice* slice = &buffer.buffer->slice();
  if (const uint64_t count = slice->size / buffer.texel.bytes(); count > limits.maxTexelBufferElements) {
    refuse(*bound.given, "has " + std::to_string(count) + " texels, and the device allows " +
                             std::to_string(limits.maxTexelBufferElements) + " (maxTexelBufferElements)");
  }
  if (slice->size == 0 && !device.extras().null_descriptor) {
    refuse(*bound.given, "is empty, and the device has no empty texel buffers (nullDescriptor)");
  }
  slice->storage->require(is_storage ? VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT
                                     : VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT);
  // Vulkan holds a view to each texel usage of its buffer, whichever the kernel needs.
  const VkFormatFeatureFlags offered = format_properties(device, buffer.texel).bufferFeatures;
  const auto lacks = [&](VkBufferUsageFlags usage, VkFormatFeatureFlags feature) {
    return (slice->storage->usage() & usage) != 0 && (offered & feature) == 0;
  };
  if (lacks(VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT, VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT) ||
      lacks(VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT, VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT)) {
    refuse(*bound.given, "has a texel type that the device lacks for texel buffers");
  }
  const std::string unfit =
      formatless_mismatch(device, *bound.descriptor, buffer.texel, &VkFormatProperties3::bufferFeatures);
  if (!unfit.empty()) refuse(*bound.given, unfit);
  if (slice->size != 0 && slice->offset % limits.minTexelBufferOffsetAlignment != 0) {
    slice = &stand_in(bound, *slice, slice->size, 0).copy;
  }
  bound.slice = slice;
  bound.range = slice->size;
  if (slice->size == 0) return;  // a null descriptor
  const auto view = slice->storage->texel_view(vulkan_format(buffer.texel), slice->offset, slice->size);
  commands_->hold(view);
  bound.value = {.owner = view->id(), .texels = view->handle()};
}

}  // namespace spvdsl::detail::runtime
