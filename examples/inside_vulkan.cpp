// spvdsl inside a plain Vulkan program, which links the loader: on the program's device and queue, with its buffer,
// and among its own commands in its command buffer.
#include <vulkan/vulkan.h>

#include <spvdsl/runtime/vulkan.hpp>

#include "common.hpp"
#include "plain_vulkan.hpp"

using namespace spvdsl;

int main() try {
  constexpr uint32_t count = 1000, bytes = count * sizeof(int32_t);
  constexpr VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  example::PlainVulkan program({.api_version = VK_API_VERSION_1_1});
  const example::PlainVulkan::Buffer buffer = program.make_buffer(bytes, usage);

  const Device gpu = adopt_device({.get_instance_proc_addr = vkGetInstanceProcAddr,
                                   .instance = program.instance,
                                   .api_version = VK_API_VERSION_1_1,
                                   .physical_device = program.physical_device,
                                   .device = program.device,
                                   .create_info = &program.device_info,
                                   .queue_family = program.queue_family,
                                   .queue = program.queue});
  Buffer<int32_t> values = adopt_buffer<int32_t>(gpu, {.buffer = buffer.handle, .size = bytes, .usage = usage});
  std::printf("on %s\n", gpu.info().name.c_str());

  // The program turned on no features, so the dot product is lowered.
  const Kernel kernel({.workgroup = {64}}, [](Span<int32_t> v) {
    UInt i = global_id().x;
    if_(i < v.size(), [&] { v[i] = dot_packed4x8(v[i], v[i]) * Int(i); });
  });
  example::print_report(gpu.prepare(kernel));

  program.begin_commands();
  vkCmdFillBuffer(program.commands, buffer.handle, 0, bytes, 0x01020304);
  const RecordedCommands recorded =
      record_into(gpu, program.commands, [&](Stream& stream) { stream.run(kernel, Threads(count), values); });
  example::must(vkEndCommandBuffer(program.commands));
  program.submit_and_wait();

  std::vector<int32_t> expected;
  for (uint32_t i = 0; i < count; ++i) expected.push_back(static_cast<int32_t>((1 + 4 + 9 + 16) * i));
  const auto* results = static_cast<const int32_t*>(buffer.contents);
  example::expect_close("the program's buffer", std::vector(results, results + count), expected, 0);
  return example::exit_status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
