#pragma once

#include <mutex>
#include <string>

#include "spvdsl/runtime/internal/describe.hpp"

/// A device's entry point that volk's table may be too old to have, by its name without quotes.
#define SPVDSL_DEVICE_FUNCTION(device, name) reinterpret_cast<PFN_##name>((device).find(#name))

namespace spvdsl::detail::runtime {

/// A VkDevice and one of its queues: the one that the options choose, or an application's.
class LogicalDevice {
 public:
  explicit LogicalDevice(const DeviceOptions& options);
  explicit LogicalDevice(const VulkanDevice& adopted);

  const Instance& instance() const { return instance_; }
  const PhysicalDevice& physical() const { return physical_; }
  VkDevice handle() const { return handle_; }
  const VolkDeviceTable& vk() const { return table_; }
  PFN_vkVoidFunction find(const char* name) const { return find_(handle_, name); }
  /// Whether it is turned on in Vulkan. Masks do not change that.
  bool has(Feature feature) const { return physical_.features->features().has(feature); }
  const Extras& extras() const { return physical_.features->extras(); }

  /// One thread at a time may call these.
  VkResult submit(const VkSubmitInfo& info, VkFence fence) const;
  void wait_idle() const;

  /// These do nothing for an empty name, or without VK_EXT_debug_utils.
  void name_object(VkObjectType type, uint64_t handle, const std::string& name) const;
  /// True if end_label() must follow.
  bool begin_label(VkCommandBuffer commands, const std::string& name) const {
    if (name.empty() || begin_label_ == nullptr) return false;
    const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, name.c_str()};
    begin_label_(commands, &label);
    return true;
  }
  void end_label(VkCommandBuffer commands) const { end_label_(commands); }

 private:
  void load_functions();
  std::unique_lock<std::mutex> lock_queue() const;

  Instance instance_;
  PhysicalDevice physical_;
  VkDevice handle_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  std::mutex* queue_mutex_ = nullptr;
  VolkDeviceTable table_{};
  PFN_vkGetDeviceProcAddr find_ = nullptr;
  PFN_vkCmdBeginDebugUtilsLabelEXT begin_label_ = nullptr;
  PFN_vkCmdEndDebugUtilsLabelEXT end_label_ = nullptr;
  Cleanup cleanup_;
};

std::vector<DeviceInfo> infos_of(const std::vector<PhysicalDevice>& devices);

}  // namespace spvdsl::detail::runtime
