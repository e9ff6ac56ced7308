#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "spvdsl/runtime/internal/vulkan.hpp"
#include "spvdsl/runtime/vulkan.hpp"

/// An instance's entry point, by its name without quotes.
#define SPVDSL_INSTANCE_FUNCTION(instance, name) reinterpret_cast<PFN_##name>((instance).find(#name))

namespace spvdsl::detail::runtime {

/// A VkInstance, with the validation layer if the options ask for it. Each Device has its own, or borrows an
/// application's.
class Instance {
 public:
  explicit Instance(const DeviceOptions& options);
  explicit Instance(const VulkanDevice& adopted);

  VkInstance handle() const { return handle_; }
  /// No device of this instance may be used as a newer Vulkan than 1.this.
  uint32_t vulkan_minor() const { return vulkan_minor_; }
  PFN_vkGetInstanceProcAddr finder() const { return find_; }
  PFN_vkVoidFunction find(const char* name) const { return find_(handle_, name); }
  bool has_debug_utils() const { return has_debug_utils_; }
  VolkDeviceTable device_table(VkDevice device) const;

 private:
  std::function<void(std::string_view)> on_message_;
  uint32_t vulkan_minor_;
  bool has_debug_utils_ = false;
  PFN_vkGetInstanceProcAddr find_ = nullptr;
  VkInstance handle_ = VK_NULL_HANDLE;
  Cleanup cleanup_;
};

bool lists(const std::vector<VkExtensionProperties>& extensions, std::string_view name);

}  // namespace spvdsl::detail::runtime
