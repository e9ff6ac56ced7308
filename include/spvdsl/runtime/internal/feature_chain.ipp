#include "spvdsl/runtime/internal/feature_chain.hpp"

#include <algorithm>

#include "spvdsl/runtime/internal/feature_table.hpp"

namespace spvdsl::detail::runtime {

FeatureChain::FeatureChain(const Instance& instance, VkPhysicalDevice device, uint32_t vulkan_minor,
                           const std::vector<VkExtensionProperties>& offered) {
  structs_.push_back({VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2});
  const auto query = SPVDSL_INSTANCE_FUNCTION(instance, vkGetPhysicalDeviceFeatures2);
  for (const FeatureStruct& row : feature_table()) {
    if (vulkan_minor < row.from || vulkan_minor > row.until || (row.needs && !features_.has(*row.needs))) continue;
    if (vulkan_minor < row.core_from && !lists(offered, row.extension)) continue;
    const auto is_needed = [&](std::string_view name) { return name == row.needs_extension; };
    if (row.needs_extension != nullptr && std::ranges::none_of(extensions_, is_needed)) continue;

    AnyFeatures head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2}, link{row.type};
    if (row.type != head.sType) chain(head, link);
    query(device, reinterpret_cast<VkPhysicalDeviceFeatures2*>(&head));
    enable(row, row.type == head.sType ? head : link, vulkan_minor);
  }
  for (const PlainExtension& extension : plain_extensions) {
    const bool is_core = vulkan_minor >= extension.core_from;
    if (!is_core && !lists(offered, extension.name)) continue;
    if (!is_core) extensions_.push_back(extension.name);
    if (extension.spirv != nullptr) spirv_extensions_.emplace_back(extension.spirv);
  }
}

void FeatureChain::enable(const FeatureStruct& row, const AnyFeatures& supported, uint32_t vulkan_minor) {
  AnyFeatures wanted{row.type};
  Features present, absent;
  for (const FeatureBit& bit : row.bits) {
    const size_t index = (bit.offset - offsetof(AnyFeatures, bits)) / sizeof(VkBool32);
    wanted.bits.at(index) = supported.bits.at(index);
    const bool is_on = wanted.bits[index] != VK_FALSE;
    if (bit.feature) (is_on ? present : absent).add(*bit.feature);
    if (bit.extra != nullptr) extras_.*bit.extra = is_on;
  }
  if (wanted.bits == AnyFeatures{}.bits) return;

  features_ = features_ | (present - absent);
  if (vulkan_minor < row.core_from) extensions_.push_back(row.extension);
  if (row.spirv != nullptr) spirv_extensions_.emplace_back(row.spirv);
  if (row.type == structs_.front().sType) {
    structs_.front().bits = wanted.bits;
  } else {
    chain(structs_.front(), structs_.emplace_back(wanted));
  }
}

bool FeatureChain::allows(std::string_view spirv_extension) const {
  return std::ranges::count(accounted_spirv_extensions, spirv_extension) != 0 ||
         std::ranges::count(spirv_extensions_, spirv_extension) != 0;
}

}  // namespace spvdsl::detail::runtime
