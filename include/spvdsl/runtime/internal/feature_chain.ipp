#include "spvdsl/runtime/internal/feature_chain.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "spvdsl/runtime/internal/feature_table.hpp"

namespace spvdsl::detail::runtime {

FeatureChain::FeatureChain(const Instance& instance, VkPhysicalDevice device, uint32_t vulkan_minor,
                           const std::vector<VkExtensionProperties>& offered) {
  const auto query = SPVDSL_INSTANCE_FUNCTION(instance, vkGetPhysicalDeviceFeatures2);
  for (const FeatureStruct& row : feature_table()) {
    if (vulkan_minor < row.from || vulkan_minor > row.until) continue;
    if (vulkan_minor < row.core_from && !lists(offered, row.extension)) continue;
    const auto is_needed = [&](std::string_view name) { return name == row.needs_extension; };
    if (row.needs_extension != nullptr && std::ranges::none_of(extensions_, is_needed)) continue;

    AnyFeatures head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2}, link{row.type};
    if (row.type != head.sType) chain(head, link);
    query(device, reinterpret_cast<VkPhysicalDeviceFeatures2*>(&head));
    if (enable(row, row.type == head.sType ? &head : &link) && vulkan_minor < row.core_from) {
      extensions_.push_back(row.extension);
    }
  }
  enable_plain_extensions(vulkan_minor, [&](const char* name) { return lists(offered, name); });
}

FeatureChain::FeatureChain(const VkDeviceCreateInfo& created, uint32_t vulkan_minor) {
  VkPhysicalDeviceFeatures2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  if (created.pEnabledFeatures != nullptr) head.features = *created.pEnabledFeatures;
  head.pNext = const_cast<void*>(created.pNext);  // NOLINT(cppcoreguidelines-pro-type-const-cast): it is only read
  for (const FeatureStruct& row : feature_table()) {
    for (const void* link = &head; link != nullptr;) {
      VkBaseInStructure header{};
      std::memcpy(&header, link, sizeof header);
      if (header.sType == row.type) enable(row, link);
      link = header.pNext;
    }
  }
  const std::span names(created.ppEnabledExtensionNames, created.enabledExtensionCount);
  enable_plain_extensions(vulkan_minor, [&](std::string_view name) { return std::ranges::count(names, name) != 0; });
}

bool FeatureChain::enable(const FeatureStruct& row, const void* available) {
  if (row.needs && !features_.has(*row.needs)) return false;
  AnyFeatures wanted{row.type};
  Features present, absent;
  for (const FeatureBit& bit : row.bits) {
    VkBool32& is_on = wanted.bits.at((bit.offset - offsetof(AnyFeatures, bits)) / sizeof(VkBool32));
    std::memcpy(&is_on, static_cast<const std::byte*>(available) + bit.offset, sizeof is_on);
    if (bit.feature) (is_on != VK_FALSE ? present : absent).add(*bit.feature);
    if (is_on == VK_FALSE) continue;
    if (bit.extra != nullptr) extras_.*bit.extra = true;
    if (bit.capability) capabilities_.push_back(*bit.capability);
  }
  if (wanted.bits == AnyFeatures{}.bits) return false;

  features_ = features_ | (present - absent);
  if (row.spirv != nullptr) spirv_extensions_.emplace_back(row.spirv);
  if (row.type == structs_.front().sType) {
    structs_.front().bits = wanted.bits;
  } else {
    chain(structs_.front(), structs_.emplace_back(wanted));
  }
  return true;
}

void FeatureChain::enable_plain_extensions(uint32_t vulkan_minor, const std::function<bool(const char*)>& is_offered) {
  for (const PromotedExtension& extension : promoted_spirv_extensions) {
    if (vulkan_minor >= extension.core_from) spirv_extensions_.push_back(extension.spirv);
  }
  for (const PlainExtension& extension : plain_extensions) {
    const bool is_core = vulkan_minor >= extension.core_from;
    if (!is_core && !is_offered(extension.name)) continue;
    if (!is_core) extensions_.push_back(extension.name);
    if (extension.spirv != nullptr) spirv_extensions_.emplace_back(extension.spirv);
    if (extension.extra != nullptr) extras_.*extension.extra = true;
  }
}

bool FeatureChain::allows(std::string_view spirv_extension) const {
  return std::ranges::count(accounted_spirv_extensions, spirv_extension) != 0 ||
         std::ranges::count(spirv_extensions_, spirv_extension) != 0;
}

std::string FeatureChain::lacking_for(spv::Capability capability) const {
  if (std::ranges::count(capabilities_, capability) != 0) return {};
  for (const FeatureStruct& row : feature_table()) {
    const auto bit = std::ranges::find(row.bits, std::optional(capability), &FeatureBit::capability);
    if (bit != row.bits.end()) return bit->feature ? to_string(*bit->feature) : bit->name;
  }
  return {};
}

}  // namespace spvdsl::detail::runtime
