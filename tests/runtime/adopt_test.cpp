// The runtime inside an application that has a volk of its own. examples/inside_vulkan.cpp links the loader instead.
#define VOLK_IMPLEMENTATION
#include <volk.h>

#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "examples/plain_vulkan.hpp"
#include "kernels.hpp"
#include "spvdsl/runtime.hpp"
#include "spvdsl/runtime/vulkan.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

VKAPI_ATTR VkBool32 VKAPI_CALL note_message(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                            VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                                            const VkDebugUtilsMessengerCallbackDataEXT* data, void* /*user*/) {
  test::report_validation_message(data->pMessage);
  return VK_FALSE;
}

example::PlainVulkan::Options validated(uint32_t api_version, const VkDeviceCreateInfo& features) {
  static const char* const layer = "VK_LAYER_KHRONOS_validation";
  static const char* const extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  example::must(volkInitialize());
  return {api_version, {{}, nullptr, 0, nullptr, 1, &layer, 1, &extension}, test::device().info().name, features};
}

/// With a buffer of 16 ints.
struct Application : example::PlainVulkan {
  explicit Application(uint32_t api_version, const VkDeviceCreateInfo& features = {})
      : PlainVulkan(validated(api_version, features)),
        vulkan{vkGetInstanceProcAddr, instance,     api_version, true, physical_device, device,
               &device_info,          queue_family, queue} {
    const VkDebugUtilsMessengerCreateInfoEXT listener{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                      .pfnUserCallback = note_message};
    VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
    example::must(vkCreateDebugUtilsMessengerEXT(instance, &listener, nullptr, &messenger));
    at_exit([this, messenger] { vkDestroyDebugUtilsMessengerEXT(instance, messenger, nullptr); });
    const Buffer made = make_buffer(buffer.size, buffer.usage);
    buffer.buffer = made.handle;
    contents = static_cast<int32_t*>(made.contents);
  }

  VulkanDevice vulkan;
  VulkanBuffer buffer{.size = 64,
                      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                               VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  int32_t* contents = nullptr;
};

}  // namespace

TEST_CASE("an adopted device uses only the features that its application turned on") {
  const Module dot = test::shader(R"(
    #extension GL_EXT_integer_dot_product : require
    layout(binding = 0) buffer B { int v; };
    void main() { v = dotPacked4x8EXT(v, v); })");
  const auto square = [&](const Device& gpu) {
    Buffer value(gpu, std::vector{0x0203});
    gpu.run(dot, Groups(1), {{"v", value}});
    return value.download()[0];
  };
  const Features offered = test::device().target().features;

  SECTION("the oldest way") {
    const VkPhysicalDeviceFeatures features{.shaderInt16 = offered.has(Feature::int16)};
    const Application application(VK_API_VERSION_1_1, {.pEnabledFeatures = &features});
    const Device gpu = adopt_device(application.vulkan, {.cache_folder = ""});
    CHECK(gpu.target().features.has(Feature::int16) == offered.has(Feature::int16));
    CHECK(!gpu.target().features.has(Feature::int64));
    CHECK(gpu.prepare(dot).lowered.has(Feature::integer_dot_product));
    CHECK(square(gpu) == 13);
    const Module gather = test::shader(R"(
      layout(binding = 0) uniform sampler2D t;
      layout(binding = 1) buffer B { vec4 v; ivec2 offset; };
      void main() { v = textureGatherOffset(t, v.xy, offset); })");
    CHECK_THROWS_WITH(gpu.prepare(gather), ContainsSubstring("shaderImageGatherExtended"));
    CHECK_THROWS_WITH(Buffer<int32_t>(gpu, 1).address(), ContainsSubstring("buffer_device_address"));
  }
  SECTION("in the structs of each version") {
    VkPhysicalDeviceVulkan13Features newest{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                            .shaderIntegerDotProduct = VK_TRUE};
    VkPhysicalDeviceVulkan12Features newer{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                           .pNext = &newest,
                                           .bufferDeviceAddress = VK_TRUE};
    const VkPhysicalDeviceFeatures2 head{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &newer, {.shaderInt64 = offered.has(Feature::int64)}};
    const Application application(VK_API_VERSION_1_3, {.pNext = &head});
    const Device gpu = adopt_device(application.vulkan, {.cache_folder = ""});
    const Features features = gpu.target().features;
    CHECK((features.has(Feature::buffer_device_address) && !features.has(Feature::int8)));
    for (const Feature each : {Feature::int64, Feature::integer_dot_product})
      CHECK(features.has(each) == offered.has(each));
    CHECK(square(gpu) == 13);

    // The application's buffer has no address, so a slice of it that cannot be bound is copied.
    Buffer<int32_t> theirs = adopt_buffer<int32_t>(gpu, application.buffer);
    application.contents[1] = 0x0405;
    gpu.run(dot, Groups(1), {{"v", theirs.slice(1, 1)}});
    CHECK(application.contents[1] == 41);
    CHECK_THROWS_WITH(theirs.address(), ContainsSubstring("VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT"));
  }
}

TEST_CASE("kernels are recorded among an application's own commands, on its buffer and ours") {
  Application application(VK_API_VERSION_1_2);
  std::mutex queue_mutex;
  application.vulkan.queue_mutex = &queue_mutex;
  const Device gpu = adopt_device(application.vulkan, {.cache_folder = ""});
  Buffer<int32_t> theirs = adopt_buffer<int32_t>(gpu, application.buffer), ours(gpu, 17);

  application.begin_commands();
  vkCmdFillBuffer(application.commands, application.buffer.buffer, 0, VK_WHOLE_SIZE, 7);
  const RecordedCommands recorded = record_into(gpu, application.commands, [&](Stream& stream) {
    const Buffer temporary(gpu, std::vector(16, 1));
    stream.run(test::axpy(), {.name = "ones"}, Threads(16), {{"a", 1}, {"x", temporary}, {"y", theirs}});
    stream.run(test::axpy(), {.checked = true}, Threads(17), {{"a", 10}, {"x", theirs}, {"y", ours}});
    CHECK_THROWS_WITH(stream.submit(), ContainsSubstring("submitted by the application"));
  });
  const VulkanBuffer result = vulkan_buffer(ours.slice(1, 2));
  const VkBufferCopy region{result.offset, 0, result.size};
  vkCmdCopyBuffer(application.commands, result.buffer, application.buffer.buffer, 1, &region);
  vkEndCommandBuffer(application.commands);
  application.submit_and_wait();
  application.submit_and_wait();

  CHECK(theirs.slice(0, 3).download() == std::vector{160, 160, 8});
  CHECK_THROWS_WITH(recorded.report(), ContainsSubstring("index 16"));
}

TEST_CASE("an adoption that cannot work says what is wrong") {
  const Application application(VK_API_VERSION_1_1);
  VulkanDevice wrong = application.vulkan;
  wrong.queue_family = 99;
  CHECK_THROWS_WITH(adopt_device(wrong), ContainsSubstring("queue family"));
  wrong.create_info = nullptr;
  CHECK_THROWS_WITH(adopt_device(wrong), ContainsSubstring("create_info"));
  CHECK_THROWS_WITH(adopt_device(application.vulkan, {.name = "0"}), ContainsSubstring("already chosen"));

  const Device gpu = adopt_device(application.vulkan);
  VulkanBuffer buffer = application.buffer;
  buffer.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
  CHECK_THROWS_WITH(adopt_buffer<float>(gpu, buffer).download(), ContainsSubstring("VK_BUFFER_USAGE_TRANSFER_SRC_BIT"));
  CHECK_THROWS_WITH(adopt_buffer<vec3>(gpu, buffer), ContainsSubstring("elements of 12"));
  buffer.size = VK_WHOLE_SIZE;
  CHECK_THROWS_WITH(adopt_buffer<float>(gpu, buffer), ContainsSubstring("size in bytes"));
}

TEST_CASE("an application's image is used in place, and left in its layout") {
  Application app(VK_API_VERSION_1_1);
  VulkanImage theirs{.info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = VK_FORMAT_R32_SINT,
                              .extent = {2, 2, 1},
                              .mipLevels = 2,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                       VK_IMAGE_USAGE_SAMPLED_BIT}};
  example::must(vkCreateImage(app.device, &theirs.info, nullptr, &theirs.image));
  VkMemoryRequirements needs{};
  vkGetImageMemoryRequirements(app.device, theirs.image, &needs);
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                        static_cast<uint32_t>(std::countr_zero(needs.memoryTypeBits))};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  example::must(vkAllocateMemory(app.device, &allocation, nullptr, &memory));
  app.at_exit([&app, image = theirs.image, memory] {
    vkDestroyImage(app.device, image, nullptr);
    vkFreeMemory(app.device, memory, nullptr);
  });
  example::must(vkBindImageMemory(app.device, theirs.image, memory, 0));

  const Device gpu = adopt_device(app.vulkan);
  CHECK_THROWS_WITH(adopt_image<int32_t>(gpu, theirs), ContainsSubstring("a layout"));
  theirs.layout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  CHECK_THROWS_WITH(adopt_image<float>(gpu, theirs), ContainsSubstring("VkFormat"));
  CHECK_THROWS_WITH((adopt_image<int32_t, 3>(gpu, theirs)), ContainsSubstring("VK_IMAGE_TYPE_3D"));
  theirs.is_new = true;
  Image<int32_t> image = adopt_image<int32_t>(gpu, theirs);
  Image<int32_t> again = adopt_image<int32_t>(gpu, vulkan_image(image.level(1)));
  image.level(0).upload(std::vector{1, 2, 3, 10});
  const Module store = test::shader(
      "layout(binding = 0, r32i) uniform iimage2D to; void main() { imageStore(to, ivec2(0), ivec4(0)); }");
  CHECK_THROWS_WITH(gpu.run(store, Groups(1), {{"to", image.level(0)}}), ContainsSubstring("USAGE_STORAGE_BIT"));

  app.begin_commands();
  Buffer<int32_t> copied(gpu, 1);
  const RecordedCommands recorded =
      record_into(gpu, app.commands, [&](Stream& stream) { stream.make_levels(image).copy(again.level(1), copied); });
  // The layer knows the image's true layout.
  const VkBufferImageCopy region{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 1, 0, 1}, .imageExtent = {1, 1, 1}};
  vkCmdCopyImageToBuffer(app.commands, theirs.image, theirs.layout, app.buffer.buffer, 1, &region);
  example::must(vkEndCommandBuffer(app.commands));
  app.submit_and_wait();
  CHECK(app.contents[0] == 4);
  CHECK(copied.download()[0] == 4);
}

TEST_CASE("an adopted sRGB image is stored to only if it may be seen in another format") {
  using Srgba = vec<srgb8, 4>;
  const Device& gpu = test::device();
  const Module store = test::shader(R"(
    layout(binding = 0, rgba8) uniform image2D to;
    void main() { imageStore(to, ivec2(0), vec4(0.2)); })");
  const Image<Srgba> owner(gpu, {1, 1});
  VulkanImage shared = vulkan_image(owner);
  const auto run = [&] { gpu.run(store, Groups(1), {{"to", adopt_image<Srgba>(gpu, shared).as_unorm()}}); };
  run();
  CHECK(owner.download()[0].x.bits == 51);
  const VkImageFormatListCreateInfo only_srgb{VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO, nullptr, 1,
                                              &shared.info.format};
  shared.info.pNext = &only_srgb;
  CHECK_THROWS_WITH(run(), ContainsSubstring("MUTABLE_FORMAT"));
}

TEST_CASE("a swapchain's UNORM image is stored to as sRGB") {
  const Device& gpu = test::device();
  const Kernel paint({}, [](ImageSpan<bgra<srgb8>> to) { to.write({0, 0}, Vec4(1, 0.5, 0, 0.2)); });
  const Image<bgra<unorm8>> owner(gpu, {2, 1}, {.levels = 2});
  const VulkanImage shared = vulkan_image(owner);
  CHECK_THROWS_WITH((adopt_image<vec<srgb8, 4>>(gpu, shared)), ContainsSubstring("bgra<srgb8>"));
  Image<bgra<srgb8>> screen = adopt_image<bgra<srgb8>>(gpu, shared);
  gpu.run(paint, Groups(1), screen.level(0));
  CHECK(owner.download()[0] == bgra<unorm8>{{0}, {188}, {255}, {51}});
  // Sampling would need a view in another format.
  CHECK_THROWS_WITH(screen.make_levels(), ContainsSubstring("its SRGB format"));
}
