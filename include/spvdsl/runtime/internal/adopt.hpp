// The untyped part of sharing buffers with an application.
#pragma once

#include "spvdsl/runtime/internal/raw_buffer.hpp"

namespace spvdsl {
struct VulkanBuffer;
}  // namespace spvdsl

namespace spvdsl::detail::runtime {

RawBuffer adopt_buffer(const Device& device, const VulkanBuffer& buffer);
VulkanBuffer vulkan_buffer(const RawBuffer& buffer);

}  // namespace spvdsl::detail::runtime
