#include "spvdsl/runtime/internal/instance.hpp"

#include <algorithm>
#include <mutex>

#include "spvdsl/error.hpp"

namespace spvdsl::detail::runtime {

/// volk keeps what it loads in globals, so only one thread may load at a time.
inline std::mutex volk_mutex;

inline void require_loader() {
  if (vkCreateInstance == nullptr && volkInitialize() != VK_SUCCESS) {
    throw Error("no Vulkan loader was found: install your system's Vulkan package (libvulkan1 on Debian) and a driver");
  }
  if (volkGetInstanceVersion() < VK_API_VERSION_1_1) throw Error("the Vulkan loader is older than Vulkan 1.1");
}

inline VKAPI_ATTR VkBool32 VKAPI_CALL forward_message(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                                      VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                                                      const VkDebugUtilsMessengerCallbackDataEXT* data, void* handler) {
  (*static_cast<std::function<void(std::string_view)>*>(handler))(data->pMessage);
  return VK_FALSE;
}

bool lists(const std::vector<VkExtensionProperties>& extensions, std::string_view name) {
  return std::ranges::any_of(extensions, [&](const auto& each) { return name == each.extensionName; });
}

Instance::Instance(const DeviceOptions& options)
    : on_message_(options.on_validation_message), vulkan_minor_(options.vulkan_minor) {
  if (vulkan_minor_ < 1 || vulkan_minor_ > 4) throw Error("DeviceOptions::vulkan_minor must be 1 to 4");
  const std::scoped_lock lock(volk_mutex);
  require_loader();
  find_ = vkGetInstanceProcAddr;
  vulkan_minor_ = (std::min)(vulkan_minor_, VK_API_VERSION_MINOR(volkGetInstanceVersion()));

  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pEngineName = "spvdsl",
                                      .apiVersion = VK_MAKE_API_VERSION(0, 1, vulkan_minor_, 0)};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  std::vector<const char*> extensions;
  const auto offered = enumerate<VkExtensionProperties>(
      "list Vulkan's extensions", [](auto... out) { return vkEnumerateInstanceExtensionProperties(nullptr, out...); });
  if (lists(offered, VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME)) {
    extensions.push_back(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
    info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
  }

  has_debug_utils_ = on_message_ || lists(offered, VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
  if (has_debug_utils_) extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);

  const char* const layer = "VK_LAYER_KHRONOS_validation";
  const VkBool32 yes = VK_TRUE;
  const VkLayerSettingEXT setting{layer, "validate_sync", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &yes};
  VkLayerSettingsCreateInfoEXT layer_info{VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT, nullptr, 1, &setting};
  const VkDebugUtilsMessengerCreateInfoEXT messenger_info{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity =
          VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = forward_message,
      .pUserData = &on_message_};
  if (on_message_) {
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &layer;
    extensions.push_back(VK_EXT_LAYER_SETTINGS_EXTENSION_NAME);
    chain(info, layer_info);
  }
  info.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
  info.ppEnabledExtensionNames = extensions.data();
  check(vkCreateInstance(&info, nullptr, &handle_), "start Vulkan");
  cleanup_.add([this] { SPVDSL_INSTANCE_FUNCTION(*this, vkDestroyInstance)(handle_, nullptr); });

  if (!on_message_) return;
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  check(SPVDSL_INSTANCE_FUNCTION(*this, vkCreateDebugUtilsMessengerEXT)(handle_, &messenger_info, nullptr, &messenger),
        "listen to the validation layer");
  cleanup_.add([this, messenger] {
    SPVDSL_INSTANCE_FUNCTION(*this, vkDestroyDebugUtilsMessengerEXT)(handle_, messenger, nullptr);
  });
}

Instance::Instance(const VulkanDevice& adopted)
    : vulkan_minor_((std::min)(VK_API_VERSION_MINOR(adopted.api_version), 4U)),
      has_debug_utils_(adopted.debug_utils),
      find_(adopted.get_instance_proc_addr),
      handle_(adopted.instance) {}

VolkDeviceTable Instance::device_table(VkDevice device) const {
  const std::scoped_lock lock(volk_mutex);
  vkGetDeviceProcAddr = SPVDSL_INSTANCE_FUNCTION(*this, vkGetDeviceProcAddr);
  VolkDeviceTable table{};
  volkLoadDeviceTable(&table, device);
  return table;
}

}  // namespace spvdsl::detail::runtime
