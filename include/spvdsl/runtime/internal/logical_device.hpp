#pragma once

#include "spvdsl/runtime/internal/describe.hpp"

/// A device's entry point that volk's table may be too old to have, by its name without quotes.
#define SPVDSL_DEVICE_FUNCTION(device, name) reinterpret_cast<PFN_##name>((device).find(#name))

namespace spvdsl::detail::runtime {

/// The VkDevice that the options choose.
class LogicalDevice {
 public:
  explicit LogicalDevice(const DeviceOptions& options);

  const Instance& instance() const { return instance_; }
  const PhysicalDevice& physical() const { return physical_; }
  VkDevice handle() const { return handle_; }
  const VolkDeviceTable& vk() const { return table_; }
  PFN_vkVoidFunction find(const char* name) const { return find_(handle_, name); }
  /// Whether it is turned on in Vulkan. Masks do not change that.
  bool has(Feature feature) const { return physical_.features->features().has(feature); }

 private:
  Instance instance_;
  PhysicalDevice physical_;
  VkDevice handle_ = VK_NULL_HANDLE;
  VolkDeviceTable table_{};
  PFN_vkGetDeviceProcAddr find_;
  Cleanup cleanup_;
};

std::vector<DeviceInfo> infos_of(const std::vector<PhysicalDevice>& devices);

}  // namespace spvdsl::detail::runtime
