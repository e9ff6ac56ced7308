#include <algorithm>
#include <span>
#include <string>

#include "spvdsl/runtime/internal/image_storage.hpp"
#include "spvdsl/runtime/internal/stream_state.hpp"
#include "spvdsl/runtime/vulkan.hpp"

namespace spvdsl {
namespace detail::runtime {

RawBuffer adopt_buffer(const Device& device, const VulkanBuffer& buffer) {
  if (buffer.buffer == VK_NULL_HANDLE) throw Error("adopt_buffer needs a VkBuffer");
  if (buffer.size == VK_WHOLE_SIZE || buffer.size > UINT64_MAX - buffer.offset) {
    throw Error("adopt_buffer needs the size in bytes, since Vulkan does not tell a buffer's size");
  }
  const std::shared_ptr<DeviceState>& state = Access::state(device);
  auto storage = make_storage(state->context, buffer.buffer, buffer.offset + buffer.size, buffer.usage);
  storage->take_address();  // The application may have taken its address already.
  return {state, {std::move(storage), buffer.offset, buffer.size}};
}

VulkanBuffer vulkan_buffer(const RawBuffer& buffer) {
  buffer.device();
  const Slice& slice = buffer.slice();
  slice.storage->take_address();  // The application can now take its address.
  return {slice.storage->handle(), slice.offset, slice.size, slice.storage->usage()};
}

/// False if the image was created with a list of formats that leaves this one out.
inline bool lists_format(const VkImageCreateInfo& info, VkFormat format) {
  for (const auto* next = static_cast<const VkBaseInStructure*>(info.pNext); next != nullptr; next = next->pNext) {
    if (next->sType != VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO) continue;
    const auto* list = reinterpret_cast<const VkImageFormatListCreateInfo*>(next);
    const std::span formats(list->pViewFormats, list->viewFormatCount);
    return formats.empty() || std::ranges::count(formats, format) != 0;
  }
  return true;
}

inline std::string wanted_format(TexelFormat texel, VkFormat given) {
  const bool is_bgra = given == VK_FORMAT_B8G8R8A8_UNORM || given == VK_FORMAT_B8G8R8A8_SRGB;
  return "VkFormat " + std::to_string(vulkan_format(texel)) + " for this texel type, and was given " +
         std::to_string(given) + (is_bgra && !texel.is_bgra ? ", whose texels are bgra<unorm8> or bgra<srgb8>" : "");
}

RawImage adopt_image(const Device& device, const VulkanImage& image, TexelFormat format, uint32_t rank) {
  VkImageCreateInfo info = image.info;
  const auto [width, height, depth] = info.extent;
  // The two differ only for sRGB. A swapchain that kernels store to mostly has sRGB's codes in a UNORM format.
  const VkFormat sampled = vulkan_format(format), stored = vulkan_format(stored_as(format));
  const std::pair<bool, std::string> needs[] = {
      {image.image != VK_NULL_HANDLE, "a VkImage"},
      {width != 0 && height != 0 && depth != 0 && info.mipLevels - 1 < 32 && info.arrayLayers != 0,
       "the info that the image was created with"},
      {info.format == sampled || info.format == stored, wanted_format(format, info.format)},
      {info.imageType + 1U == rank, "VK_IMAGE_TYPE_" + std::to_string(rank) + "D for this rank"},
      {info.samples == VK_SAMPLE_COUNT_1_BIT, "an image of one sample"},
      {info.tiling <= VK_IMAGE_TILING_LINEAR, "optimal or linear tiling"},
      {image.layout != VK_IMAGE_LAYOUT_UNDEFINED && image.layout != VK_IMAGE_LAYOUT_PREINITIALIZED,
       "a layout to leave the image in; if it has none yet, set is_new too"}};
  for (const auto& [is_met, what] : needs) {
    if (!is_met) throw Error("adopt_image needs " + what);
  }
  if (!lists_format(info, info.format == sampled ? stored : sampled)) {
    info.flags &= ~VkImageCreateFlags{VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT};
  }
  const std::shared_ptr<DeviceState>& state = Access::state(device);
  const auto storage = std::make_shared<const ImageStorage>(state->context, format, image.image, info, image.layout);
  if (image.is_new) state->queue.execute([&](Recording& commands) { storage->give_first_layout(commands.commands()); });
  return {state, storage};
}

VulkanImage vulkan_image(const RawImage& image) {
  image.device();
  return {image.storage()->handle(), image.storage()->info(), image.storage()->resting_layout()};
}

}  // namespace detail::runtime

Device adopt_device(const VulkanDevice& device, const DeviceOptions& options) {
  using namespace detail::runtime;
  const std::pair<bool, const char*> members[] = {
      {device.get_instance_proc_addr != nullptr, "get_instance_proc_addr"},
      {device.instance != VK_NULL_HANDLE, "instance"},
      {device.api_version >= VK_API_VERSION_1_1, "api_version of 1.1 or later"},
      {device.physical_device != VK_NULL_HANDLE, "physical_device"},
      {device.device != VK_NULL_HANDLE, "device"},
      {device.create_info != nullptr, "create_info"},
      {device.queue != VK_NULL_HANDLE, "queue"}};
  for (const auto& [is_given, name] : members) {
    if (!is_given) throw Error(std::string("adopt_device needs the ") + name);
  }
  if (!options.name.empty() || options.vulkan_minor != DeviceOptions{}.vulkan_minor || options.on_validation_message) {
    throw Error("an adopted device is already chosen and made: leave out name, vulkan_minor and on_validation_message");
  }
  return Access::make<Device>(std::make_shared<DeviceState>(std::make_shared<Context>(device), options));
}

RecordedCommands record_into(const Device& device, VkCommandBuffer commands,
                             const std::function<void(Stream&)>& record) {
  using namespace detail::runtime;
  if (commands == VK_NULL_HANDLE) throw Error("record_into needs a VkCommandBuffer");
  const auto recording = std::make_shared<Recording>(Access::state(device)->context, commands);
  Stream stream(device);
  StreamState& state = *Access::state(stream);
  state.recordings = {recording};
  state.last_is_open = state.is_borrowed = true;
  record(stream);
  if (Access::state(stream).get() != &state) throw Error("the stream of record_into must not be moved");
  recording->end();
  // The application submits these commands, so this is the last chance.
  Recording::settle_layouts(state.recordings);
  return Access::make<RecordedCommands>(std::move(stream));
}

void RecordedCommands::report() const {
  if (const auto& state = detail::runtime::Access::state(stream_)) {
    const auto failures = state->recordings.front()->read_logs(state->device->queue.print());
    if (!failures.empty()) std::rethrow_exception(failures.front().error);
  }
}

}  // namespace spvdsl
