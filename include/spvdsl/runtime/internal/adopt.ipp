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
  return Access::make<RecordedCommands>(std::move(stream));
}

void RecordedCommands::report() const {
  if (const auto& state = detail::runtime::Access::state(stream_)) {
    const auto failures = state->recordings.front()->read_logs(state->device->queue.print());
    if (!failures.empty()) std::rethrow_exception(failures.front().error);
  }
}

}  // namespace spvdsl
