#include "spvdsl/runtime/internal/surplus_buffers.hpp"

#include <algorithm>

#include "spvdsl/error.hpp"

namespace spvdsl::detail::runtime {

std::vector<AddressedBuffer> surplus_of(const Interface& kernel, const BuildFacts& facts,
                                        const PhysicalDevice& device) {
  const uint64_t excess = kernel.surplus_buffers(device);
  if (excess == 0 || !facts.has_addresses) return {};
  std::vector<AddressedBuffer> surplus;
  for (const Descriptor& each : kernel.descriptors) {
    if (each.vulkan_type() != VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || each.count != 1 || each.is_constant) continue;
    if (std::ranges::count(facts.must_bind, std::pair(each.set, each.binding)) != 0) continue;
    surplus.push_back({.set = each.set, .binding = each.binding, .alignment = each.alignment, .shares_table = true});
    // Their table takes one binding.
    if (surplus.size() > excess) return surplus;
  }
  return {};
}

/// A sentence for each.
inline std::string added_buffers(const Interface& kernel, const BuildFacts& facts) {
  const auto is_moved_block = [](const Descriptor& each) {
    return each.is_constant && each.type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  };
  std::string text;
  if (facts.log) {
    text += ". One is for checks, prints and assertions: to free it, launch with {.checked = false}";
    text += facts.shadow ? " and no sanitizer" : "";
    text += ", and neither print nor assert";
  }
  if (facts.shadow) text += ". One is the sanitizer's";
  if (facts.tables) text += ". One holds constant tables";
  if (std::ranges::any_of(kernel.descriptors, &Descriptor::is_for_values)) {
    text += ". One holds values that pass maxPushConstantsSize";
  }
  if (const auto moved = std::ranges::count_if(kernel.descriptors, is_moved_block); moved != 0) {
    text += ". Uniform blocks that pass the device's limits take " + std::to_string(moved);
  }
  return text;
}

void refuse_surplus(const Interface& kernel, const BuildFacts& facts, const RunOptions& options,
                    const PhysicalDevice& device) {
  const char* obstacle = "arrays of buffers, or coherent buffers without memory_model";
  if (!facts.has_addresses) {
    obstacle = options.robust ? "a robust launch" : "precompiled SPIR-V, or without buffer_device_address";
  }
  throw Error(kernel.describe_surplus(device) + added_buffers(kernel, facts) +
              ". Device addresses cannot take the place of bindings for " + obstacle);
}

}  // namespace spvdsl::detail::runtime
