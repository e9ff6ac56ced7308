#include "spvdsl/runtime/internal/vulkan.hpp"

#include <string>

#include "spvdsl/runtime/errors.hpp"
#include "spvdsl/runtime/internal/private_volk_source.hpp"

namespace spvdsl::detail::runtime {

inline std::string explain(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "the host is out of memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "the device is out of memory";
    case VK_ERROR_DEVICE_LOST: return "the device was lost, perhaps to a kernel that hung or went out of bounds";
    case VK_ERROR_INITIALIZATION_FAILED: return "the driver failed to initialise";
    case VK_ERROR_INCOMPATIBLE_DRIVER: return "no Vulkan driver was found: install your GPU's, or Mesa's lavapipe";
    case VK_ERROR_LAYER_NOT_PRESENT: return "the Khronos validation layer is not installed";
    case VK_ERROR_EXTENSION_NOT_PRESENT: return "an extension is missing";
    case VK_ERROR_FEATURE_NOT_PRESENT: return "a feature is missing";
    case VK_ERROR_MEMORY_MAP_FAILED: return "memory could not be mapped";
    case VK_ERROR_TOO_MANY_OBJECTS: return "the driver has too many objects";
    case VK_ERROR_FORMAT_NOT_SUPPORTED: return "the device lacks the format";
    case VK_ERROR_INVALID_EXTERNAL_HANDLE: return "the driver does not take this memory";
    default: return "the driver failed";
  }
}

void fail(VkResult result, std::string_view action) {
  const std::string message =
      "cannot " + std::string(action) + ": " + explain(result) + " (VkResult " + std::to_string(result) + ")";
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY) throw OutOfMemory(message);
  if (result == VK_ERROR_DEVICE_LOST) throw DeviceLost(message);
  throw Error(message);
}

}  // namespace spvdsl::detail::runtime
