#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <functional>
#include <string_view>
#include <vector>

#include "spvdsl/feature.hpp"
#include "spvdsl/ir/core/spirv_enums.hpp"
#include "spvdsl/runtime/internal/instance.hpp"

namespace spvdsl::detail::runtime {

struct FeatureStruct;

/// What the runtime can use of a device besides the features that kernels ask for.
struct Extras {
  bool subgroup_size_control = false;
  bool full_subgroups = false;
  bool null_descriptor = false;
  bool pipeline_robustness = false;
  bool pipeline_statistics = false;
  bool memory_budget = false;
  bool host_memory_import = false;
  bool float_controls = false;
};

/// The features and extensions to create a device with: those that it has, of those that we can use.
class FeatureChain {
 public:
  /// `vulkan_minor` is the version that the device will be used as.
  FeatureChain(const Instance& instance, VkPhysicalDevice device, uint32_t vulkan_minor,
               const std::vector<VkExtensionProperties>& offered);
  /// The features and extensions that an application has turned on.
  FeatureChain(const VkDeviceCreateInfo& created, uint32_t vulkan_minor);
  FeatureChain(const FeatureChain&) = delete;
  FeatureChain& operator=(const FeatureChain&) = delete;

  /// For VkDeviceCreateInfo::pNext.
  const void* head() const { return &structs_.front(); }
  const std::vector<const char*>& extensions() const { return extensions_; }
  Features features() const { return features_; }
  const Extras& extras() const { return extras_; }
  /// Whether a module that declares this SPIR-V extension may run, given that it needs only features that are on.
  bool allows(std::string_view spirv_extension) const;
  /// The name of a Vulkan feature that a capability needs, if that is off; else empty.
  std::string lacking_for(spv::Capability capability) const;

 private:
  /// Room for any feature struct: they are all a header and then booleans.
  struct AnyFeatures {
    VkStructureType sType;
    void* pNext = nullptr;
    std::array<VkBool32, 60> bits{};
  };

  /// `available` is a struct of the row's type. False if it has none of the row's bits.
  bool enable(const FeatureStruct& row, const void* available);
  void enable_plain_extensions(uint32_t vulkan_minor, const std::function<bool(const char*)>& is_offered);

  std::deque<AnyFeatures> structs_{{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2}};
  std::vector<spv::Capability> capabilities_;
  std::vector<const char*> extensions_;
  std::vector<std::string_view> spirv_extensions_;
  Features features_;
  Extras extras_;
};

}  // namespace spvdsl::detail::runtime
