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
    : instance_(options),
      physical_(chosen_device(instance_, options.name)),
      find_(SPVDSL_INSTANCE_FUNCTION(instance_, vkGetDeviceProcAddr)) {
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
  table_ = instance_.device_table(handle_);
  cleanup_.add([this] { table_.vkDestroyDevice(handle_, nullptr); });
}

}  // namespace spvdsl::detail::runtime
