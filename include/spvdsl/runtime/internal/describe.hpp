// Finds the physical devices, and what each can do.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "spvdsl/passes/drivers/driver_faults.hpp"
#include "spvdsl/runtime/internal/feature_chain.hpp"

namespace spvdsl::detail::runtime {

struct PhysicalDevice {
  VkPhysicalDevice handle = VK_NULL_HANDLE;
  uint32_t queue_family = 0;
  std::unique_ptr<FeatureChain> features;
  DeviceInfo info;
  Target target;
  VkPhysicalDeviceLimits limits{};
  VkPhysicalDeviceTensorPropertiesARM tensors{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TENSOR_PROPERTIES_ARM};
  /// The most subgroups in a workgroup whose subgroup size is required; 0 if none can be.
  uint32_t max_sized_subgroups = 0;
  /// Shared memory that the driver takes from a kernel with matrices of workgroup scope.
  uint32_t reserved_shared_bytes = 0;
  VkPhysicalDeviceFloatControlsProperties float_controls{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES};
  uint64_t import_alignment = 0;
  /// The most descriptor sets that one command buffer may use.
  size_t max_descriptor_sets = SIZE_MAX;
  DriverFaults faults;
  /// How deep branches may nest before the driver gets them wrong; 0 for no known limit.
  uint32_t max_branch_depth = 0;
  /// The valid bits of the queue's timestamps; 0 if it has none.
  uint32_t timestamp_bits = 0;
  /// It changes whenever the code that the driver compiles may change.
  std::string driver_identity;

  bool subgroup_size_varies() const { return info.limits.min_subgroup_size != info.limits.max_subgroup_size; }
};

/// What our buffers are created with.
inline VkBufferUsageFlags buffer_usage(bool has_addresses) {
  const VkBufferUsageFlags always = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                    VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                                    VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT;
  return has_addresses ? always | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : always;
}

/// Describes an application's device, with only the features that the application turned on.
PhysicalDevice adopted_device(const Instance& instance, const VulkanDevice& adopted);

/// Those with Vulkan 1.1 and a compute queue, in the loader's order.
std::vector<PhysicalDevice> usable_devices(const Instance& instance);

/// The index that `name` gives, by number or by part of a name in any case; the best device's if it is empty.
size_t choose_device(const std::vector<DeviceInfo>& devices, std::string_view name);

}  // namespace spvdsl::detail::runtime
