#include "spvdsl/runtime/internal/logical_device.hpp"

#include <cstdlib>

namespace spvdsl::detail::runtime {

std::vector<DeviceInfo> infos_of(const std::vector<PhysicalDevice>& devices) {
  std::vector<DeviceInfo> infos;
  infos.reserve(devices.size());
  for (const PhysicalDevice& device : devices) infos.push_back(device.info);
  return infos;
}

inline PhysicalDevice chosen_device(const Instance& instance, std::string_view name) {
  if (const char* from_environment = std::getenv("SPVDSL_DEVICE"); name.empty() && from_environment != nullptr) {
    name = from_environment;
  }
  std::vector<PhysicalDevice> devices = usable_devices(instance);
  return std::move(devices[choose_device(infos_of(devices), name)]);
}

LogicalDevice::LogicalDevice(const DeviceOptions& options)
    : instance_(options), physical_(chosen_device(instance_, options.name)) {
  physical_.info.kind = options.as_kind.value_or(physical_.info.kind);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = physical_.queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const std::vector<const char*>& extensions = physical_.features->extensions();
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = physical_.features->head(),
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()};
  check(SPVDSL_INSTANCE_FUNCTION(instance_, vkCreateDevice)(physical_.handle, &info, nullptr, &handle_),
        "open " + physical_.info.name);
  load_functions();
  cleanup_.add([this] { table_.vkDestroyDevice(handle_, nullptr); });
  table_.vkGetDeviceQueue(handle_, physical_.queue_family, 0, &queue_);
}

LogicalDevice::LogicalDevice(const VulkanDevice& adopted)
    : instance_(adopted),
      physical_(adopted_device(instance_, adopted)),
      handle_(adopted.device),
      queue_(adopted.queue),
      queue_mutex_(adopted.queue_mutex) {
  load_functions();
}

void LogicalDevice::load_functions() {
  find_ = SPVDSL_INSTANCE_FUNCTION(instance_, vkGetDeviceProcAddr);
  table_ = instance_.device_table(handle_);
  if (!instance_.has_debug_utils()) return;
  begin_label_ = SPVDSL_INSTANCE_FUNCTION(instance_, vkCmdBeginDebugUtilsLabelEXT);
  end_label_ = SPVDSL_INSTANCE_FUNCTION(instance_, vkCmdEndDebugUtilsLabelEXT);
}

std::unique_lock<std::mutex> LogicalDevice::lock_queue() const {
  return queue_mutex_ != nullptr ? std::unique_lock(*queue_mutex_) : std::unique_lock<std::mutex>();
}

VkResult LogicalDevice::submit(const VkSubmitInfo& info, VkFence fence) const {
  const auto lock = lock_queue();
  return table_.vkQueueSubmit(queue_, 1, &info, fence);
}

void LogicalDevice::wait_idle() const {
  const auto lock = lock_queue();
  table_.vkQueueWaitIdle(queue_);
}

void LogicalDevice::name_object(VkObjectType type, uint64_t handle, const std::string& name) const {
  if (name.empty() || !instance_.has_debug_utils()) return;
  const VkDebugUtilsObjectNameInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr, type, handle,
                                           name.c_str()};
  SPVDSL_INSTANCE_FUNCTION(instance_, vkSetDebugUtilsObjectNameEXT)(handle_, &info);
}

}  // namespace spvdsl::detail::runtime
