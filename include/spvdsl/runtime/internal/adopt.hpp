// The untyped part of sharing buffers and images with an application.
#pragma once

#include "spvdsl/runtime/internal/raw_buffer.hpp"
#include "spvdsl/runtime/internal/raw_image.hpp"

namespace spvdsl {
struct VulkanBuffer;
struct VulkanImage;
}  // namespace spvdsl

namespace spvdsl::detail::runtime {

RawBuffer adopt_buffer(const Device& device, const VulkanBuffer& buffer);
VulkanBuffer vulkan_buffer(const RawBuffer& buffer);
RawImage adopt_image(const Device& device, const VulkanImage& image, TexelFormat format, uint32_t rank);
VulkanImage vulkan_image(const RawImage& image);

}  // namespace spvdsl::detail::runtime
