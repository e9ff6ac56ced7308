// The set-up of an ordinary Vulkan program, which knows nothing of spvdsl. Include <vulkan/vulkan.h> or <volk.h> first.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace example {

inline void must(VkResult result) {
  if (result < VK_SUCCESS) throw std::runtime_error("a Vulkan call failed with " + std::to_string(result));
}

/// An instance, a device with one queue, and one command buffer.
class PlainVulkan {
 public:
  struct Options {
    uint32_t api_version = VK_API_VERSION_1_1;
    /// Gives the layers, extensions and chain.
    VkInstanceCreateInfo instance{};
    /// Part of its name; the first device if empty.
    std::string device_name{};
    /// Gives the features and extensions.
    VkDeviceCreateInfo device{};
  };

  /// Visible to the host, and destroyed with the device.
  struct Buffer {
    VkBuffer handle = VK_NULL_HANDLE;
    void* contents = nullptr;
  };

  explicit PlainVulkan(const Options& options) : device_info(options.device) {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = options.api_version};
    VkInstanceCreateInfo info = options.instance;
    info.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO;
    info.pApplicationInfo = &application;
    must(vkCreateInstance(&info, nullptr, &instance));
#ifdef VOLK_H_
    volkLoadInstance(instance);
#endif
    at_exit([this] { vkDestroyInstance(instance, nullptr); });
    choose_device(options.device_name);
    open_device();
  }
  PlainVulkan(const PlainVulkan&) = delete;
  PlainVulkan& operator=(const PlainVulkan&) = delete;
  ~PlainVulkan() {
    for (; !at_exit_.empty(); at_exit_.pop_back()) at_exit_.back()();
  }

  void at_exit(std::function<void()> destroy) { at_exit_.push_back(std::move(destroy)); }

  Buffer make_buffer(VkDeviceSize size, VkBufferUsageFlags usage) {
    Buffer buffer;
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage};
    must(vkCreateBuffer(device, &info, nullptr, &buffer.handle));
    at_exit([this, buffer] { vkDestroyBuffer(device, buffer.handle, nullptr); });
    VkMemoryRequirements needs{};
    vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
    const VkMemoryAllocateFlagsInfo addressed{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                              VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const bool has_address = (usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0;
    const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, has_address ? &addressed : nullptr,
                                          needs.size, coherent_type(needs.memoryTypeBits)};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    must(vkAllocateMemory(device, &allocation, nullptr, &memory));
    at_exit([this, memory] { vkFreeMemory(device, memory, nullptr); });
    must(vkBindBufferMemory(device, buffer.handle, memory, 0));
    must(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &buffer.contents));
    return buffer;
  }

  void begin_commands() const {
    must(vkResetCommandPool(device, pool_, 0));
    const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    must(vkBeginCommandBuffer(commands, &info));
  }

  void submit_and_wait() const {
    const VkSubmitInfo info{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    must(vkQueueSubmit(queue, 1, &info, fence_));
    must(vkWaitForFences(device, 1, &fence_, VK_TRUE, UINT64_MAX));
    must(vkResetFences(device, 1, &fence_));
  }

  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical_device = VK_NULL_HANDLE;
  VkDeviceCreateInfo device_info;
  VkDevice device = VK_NULL_HANDLE;
  uint32_t queue_family = 0;
  VkQueue queue = VK_NULL_HANDLE;
  VkCommandBuffer commands = VK_NULL_HANDLE;

 private:
  void choose_device(const std::string& name) {
    uint32_t count = 16;
    std::vector<VkPhysicalDevice> devices(count);
    must(vkEnumeratePhysicalDevices(instance, &count, devices.data()));
    devices.resize(count);
    for (VkPhysicalDevice each : devices) {
      VkPhysicalDeviceProperties properties{};
      vkGetPhysicalDeviceProperties(each, &properties);
      if (std::string(properties.deviceName).find(name) == std::string::npos) continue;
      std::vector<VkQueueFamilyProperties> families(count = 16);
      vkGetPhysicalDeviceQueueFamilyProperties(each, &count, families.data());
      physical_device = each;
      for (queue_family = 0; queue_family < count; ++queue_family) {
        if ((families[queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) return;
      }
    }
    throw std::runtime_error("there is no such Vulkan device");
  }

  void open_device() {
    static constexpr float priority = 1;
    queue_info_ = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, queue_family, 1, &priority};
    device_info.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO;
    device_info.queueCreateInfoCount = 1;
    device_info.pQueueCreateInfos = &queue_info_;
    must(vkCreateDevice(physical_device, &device_info, nullptr, &device));
#ifdef VOLK_H_
    volkLoadDevice(device);
#endif
    at_exit([this] { vkDestroyDevice(device, nullptr); });
    vkGetDeviceQueue(device, queue_family, 0, &queue);

    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, queue_family};
    must(vkCreateCommandPool(device, &pool, nullptr, &pool_));
    at_exit([this] { vkDestroyCommandPool(device, pool_, nullptr); });
    const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_, {}, 1};
    must(vkAllocateCommandBuffers(device, &one, &commands));
    const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    must(vkCreateFence(device, &fence, nullptr, &fence_));
    at_exit([this] { vkDestroyFence(device, fence_, nullptr); });
  }

  /// Vulkan promises that a buffer has one.
  uint32_t coherent_type(uint32_t type_bits) const {
    VkPhysicalDeviceMemoryProperties memory{};
    vkGetPhysicalDeviceMemoryProperties(physical_device, &memory);
    uint32_t type = 0;
    while ((type_bits >> type & 1) == 0 ||
           (memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0) {
      ++type;
    }
    return type;
  }

  VkDeviceQueueCreateInfo queue_info_{};
  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkFence fence_ = VK_NULL_HANDLE;
  std::vector<std::function<void()>> at_exit_;
};

}  // namespace example
