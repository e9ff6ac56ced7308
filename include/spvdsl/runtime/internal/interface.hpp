// What a launch needs to know of a module's words, and whether the device can run them.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "spvdsl/passes/limits/launch_layout.hpp"
#include "spvdsl/runtime/internal/context.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::detail::runtime {

struct SpecConstant {
  uint32_t id;
  uint32_t size;
  uint64_t bits;

  friend bool operator==(const SpecConstant&, const SpecConstant&) = default;
};

/// All that decides what the driver compiles.
struct PipelineSource {
  std::vector<uint32_t> words;
  Features needs;
  LaunchLayout layout{};
  /// Only precompiled words still have specialisation constants.
  std::vector<SpecConstant> constants{};
  /// The subgroup size that the words need; 0 if any will do.
  uint32_t subgroup_size = 0;
  bool full_subgroups = false;
  bool robust = false;
  /// The binding in set 0 of a small log, which is bound at a dynamic offset.
  std::optional<uint32_t> slot_binding{};

  friend bool operator==(const PipelineSource&, const PipelineSource&) = default;
};

/// One binding, with all of the module's views of it taken together.
struct Descriptor {
  uint32_t set;
  uint32_t binding;
  VkDescriptorType type;
  bool writes;
  /// The least that a buffer must hold.
  uint64_t least_bytes;
  /// The alignment that the code assumes of the buffer's start.
  uint32_t alignment;
  /// An array has a Descriptor for each element.
  uint32_t element = 0;
  uint32_t count = 1;
  bool is_slot = false;
  /// It holds what the source has as push constants, and is bound at a dynamic offset.
  bool is_for_values = false;
  /// The source declares it as a uniform block, so its values hold for the whole launch.
  bool is_constant = false;
  /// Of the array that a buffer ends in; 0 if it has none.
  uint32_t stride = 0;
  /// Of an image.
  VkImageViewType view_type = VK_IMAGE_VIEW_TYPE_2D;
  /// Of a storage image or texel buffer that is declared without a format: what the format that it gets must offer.
  VkFormatFeatureFlags2 formatless_needs = 0;

  bool is_texel_buffer() const {
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
  }
  VkDescriptorType vulkan_type() const {
    return is_slot || is_for_values ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC : type;
  }
};

struct Interface {
  /// Throws, naming the feature or the limit, if the device cannot run the module.
  Interface(const PhysicalDevice& device, const PipelineSource& source);

  /// Its set and binding in Vulkan. If the kernel has more sets than the device, all of them become one.
  std::pair<uint32_t, uint32_t> place_of(const Descriptor& descriptor) const {
    if (!has_joined_sets) return {descriptor.set, descriptor.binding};
    return {0, static_cast<uint32_t>(&descriptor - descriptors.data()) - descriptor.element};
  }
  /// How many storage buffers it has more than the device allows. The constructor lets that pass.
  uint64_t surplus_buffers(const PhysicalDevice& device) const;
  /// Names the limit that they pass.
  std::string describe_surplus(const PhysicalDevice& device) const;

  std::string entry_point;
  /// As the source has it.
  std::array<uint32_t, 3> workgroup_size{};
  uint64_t shared_bytes = 0;
  uint32_t push_bytes = 0;
  std::vector<Descriptor> descriptors;  // by set, binding and element
  /// Whether it asks the length of a buffer, which it then gets from the range that is bound.
  bool measures_buffers = false;
  bool has_joined_sets = false;
};

/// Of a binding that is an image or a texel buffer.
const Reflection::Image& image_of(const Reflection& module, const Reflection::Binding& binding);

std::vector<SpecBits> spec_bits(std::span<const SpecConstant> constants);

/// Of arrays of resources. A launch gives a Module those that its source leaves open.
enum class Lengths : uint8_t { known, may_be_open };

/// Throws unless the module is a compute shader whose resources are all of kinds that a launch can supply.
void require_launchable(const Reflection& module, Lengths lengths = Lengths::known);

[[noreturn]] void refuse_limit(uint64_t needed, uint64_t limit, std::string_view what, std::string_view limit_name);

/// Throws "the kernel needs N `what`, and the device allows LIMIT (`limit_name`)" if it is so.
inline void require_at_most(uint64_t needed, uint64_t limit, std::string_view what, std::string_view limit_name) {
  if (needed > limit) refuse_limit(needed, limit, what, limit_name);
}

}  // namespace spvdsl::detail::runtime
