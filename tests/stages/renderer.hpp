// A Vulkan device that draws and traces small pictures, under the validation layer.
#pragma once

#include <volk.h>

#include <array>
#include <span>
#include <vector>

#include "examples/plain_vulkan.hpp"

namespace spvdsl::test {

inline constexpr uint32_t picture_side = 16;
/// Row by row.
using Picture = std::array<uint32_t, size_t{picture_side} * picture_side>;

struct StageCode {
  VkShaderStageFlagBits stage;
  std::vector<uint32_t> words;
};

enum class Pipeline : uint8_t { geometry, tessellation, meshes, rays };

class Renderer {
 public:
  /// Skips the running test if the device lacks this kind of pipeline.
  explicit Renderer(Pipeline kind);

  /// Draws four points or one patch of four vertices, or launches one task, into a picture of zeros. The fragment
  /// shader gives a uint.
  Picture draw(std::span<const StageCode> stages);

  /// Launches an invocation for each pixel. `stages` are in the order: ray generation, miss, callable, closest-hit,
  /// any-hit, intersection. Binding 0 is the scene, and binding 1 the picture.
  ///
  /// The scene lies at z = 1, with a unit for a pixel. Its left half is two triangles, which have the any-hit shader,
  /// and whose instance has the custom index 5. Its right half is a box, whose instance has the index 6 and is moved
  /// there from the left. The nth record of the shader binding table holds the uint n.
  Picture trace(std::span<const StageCode> stages);

 private:
  struct Features {
    explicit Features(Pipeline kind);

    VkPhysicalDeviceFeatures core{};
    VkPhysicalDeviceMeshShaderFeaturesEXT meshes{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT};
    VkPhysicalDeviceAccelerationStructureFeaturesKHR scenes{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR};
    VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR};
    VkPhysicalDeviceVulkan12Features vulkan12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceVulkan13Features vulkan13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    std::vector<const char*> extensions;
  };

  /// Memory that the host sees and that has a device address.
  struct Memory {
    example::PlainVulkan::Buffer buffer;
    VkDeviceAddress address = 0;
    std::byte* bytes = nullptr;
  };

  struct Structure {
    VkAccelerationStructureKHR handle = VK_NULL_HANDLE;
    VkDeviceAddress address = 0;
  };

  static example::PlainVulkan::Options options_for(Features& features);
  std::vector<VkPipelineShaderStageCreateInfo> load(std::span<const StageCode> stages);
  VkPipelineLayout make_layout(VkDescriptorSetLayout set);
  /// Submits the commands, once their writes to the buffer are visible to the host.
  Picture finish(const example::PlainVulkan::Buffer& pixels);

  VkImageView make_canvas(VkImage& image);
  VkPipeline make_graphics_pipeline(std::span<const StageCode> stages);

  Memory make_memory(VkDeviceSize size, VkBufferUsageFlags usage);
  Structure build(VkGeometryTypeKHR type, std::span<const std::byte> data, uint32_t count);
  VkAccelerationStructureKHR make_scene();
  VkDescriptorSet make_set(VkDescriptorSetLayout& layout, VkBuffer pixels);

  Pipeline kind_;
  Features features_;
  example::PlainVulkan vulkan_;
};

}  // namespace spvdsl::test
