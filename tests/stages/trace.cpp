#include <cstring>

#include "renderer.hpp"

namespace spvdsl::test {
namespace {

using example::must;

/// It meets every alignment that Vulkan lets a device ask for, and is the size of a record in the table.
constexpr VkDeviceSize alignment = 256;
constexpr uint32_t handle_size = 32;

VkRayTracingShaderGroupCreateInfoKHR group(VkRayTracingShaderGroupTypeKHR type, uint32_t general,
                                           uint32_t closest_hit = VK_SHADER_UNUSED_KHR,
                                           uint32_t any_hit = VK_SHADER_UNUSED_KHR,
                                           uint32_t intersection = VK_SHADER_UNUSED_KHR) {
  return {VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
          nullptr,
          type,
          general,
          closest_hit,
          any_hit,
          intersection};
}

}  // namespace

Renderer::Memory Renderer::make_memory(VkDeviceSize size, VkBufferUsageFlags usage) {
  const auto buffer = vulkan_.make_buffer(size + alignment, usage | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
  const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer.handle};
  const VkDeviceAddress start = vkGetBufferDeviceAddress(vulkan_.device, &info);
  const VkDeviceSize padding = (alignment - (start % alignment)) % alignment;
  return {buffer, start + padding, static_cast<std::byte*>(buffer.contents) + padding};
}

Renderer::Structure Renderer::build(VkGeometryTypeKHR type, std::span<const std::byte> data, uint32_t count) {
  VkDevice device = vulkan_.device;
  const Memory input = make_memory(data.size(), VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR);
  std::memcpy(input.bytes, data.data(), data.size());
  VkAccelerationStructureGeometryKHR geometry{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR, nullptr, type};
  if (type == VK_GEOMETRY_TYPE_TRIANGLES_KHR) {
    geometry.geometry.triangles = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
                                   nullptr,
                                   VK_FORMAT_R32G32B32_SFLOAT,
                                   {input.address},
                                   3 * sizeof(float),
                                   (3 * count) - 1,
                                   VK_INDEX_TYPE_NONE_KHR};
  } else if (type == VK_GEOMETRY_TYPE_AABBS_KHR) {
    geometry.geometry.aabbs = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR,
                               nullptr,
                               {input.address},
                               sizeof(VkAabbPositionsKHR)};
  } else {
    geometry.geometry.instances = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR, nullptr, VK_FALSE, {input.address}};
  }
  VkAccelerationStructureBuildGeometryInfoKHR info{
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
      .type = type == VK_GEOMETRY_TYPE_INSTANCES_KHR ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR
                                                     : VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
      .geometryCount = 1,
      .pGeometries = &geometry};
  VkAccelerationStructureBuildSizesInfoKHR sizes{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
  vkGetAccelerationStructureBuildSizesKHR(device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &info, &count,
                                          &sizes);
  const Memory storage =
      make_memory(sizes.accelerationStructureSize, VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR);
  const VkAccelerationStructureCreateInfoKHR creation{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                                                      nullptr,
                                                      0,
                                                      storage.buffer.handle,
                                                      0,
                                                      sizes.accelerationStructureSize,
                                                      info.type};
  VkAccelerationStructureKHR made = VK_NULL_HANDLE;
  must(vkCreateAccelerationStructureKHR(device, &creation, nullptr, &made));
  vulkan_.at_exit([=] { vkDestroyAccelerationStructureKHR(device, made, nullptr); });
  info.dstAccelerationStructure = made;
  info.scratchData.deviceAddress = make_memory(sizes.buildScratchSize, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT).address;
  const VkAccelerationStructureBuildRangeInfoKHR range{count};
  const VkAccelerationStructureBuildRangeInfoKHR* ranges = &range;
  vulkan_.begin_commands();
  vkCmdBuildAccelerationStructuresKHR(vulkan_.commands, 1, &info, &ranges);
  must(vkEndCommandBuffer(vulkan_.commands));
  vulkan_.submit_and_wait();
  const VkAccelerationStructureDeviceAddressInfoKHR which{
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, nullptr, made};
  return {made, vkGetAccelerationStructureDeviceAddressKHR(device, &which)};
}

VkAccelerationStructureKHR Renderer::make_scene() {
  constexpr float corners[] = {0, 0, 1, 8, 0, 1, 0, 16, 1, 8, 0, 1, 8, 16, 1, 0, 16, 1};
  constexpr VkAabbPositionsKHR box[] = {{0, 0, 1, 8, 16, 2}};
  const Structure triangles = build(VK_GEOMETRY_TYPE_TRIANGLES_KHR, std::as_bytes(std::span(corners)), 2);
  const Structure boxes = build(VK_GEOMETRY_TYPE_AABBS_KHR, std::as_bytes(std::span(box)), 1);
  const VkAccelerationStructureInstanceKHR instances[] = {
      {{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}, 5, 0xff, 0, 0, triangles.address},
      {{{{1, 0, 0, 8}, {0, 1, 0, 0}, {0, 0, 1, 0}}}, 6, 0xff, 1, 0, boxes.address}};
  return build(VK_GEOMETRY_TYPE_INSTANCES_KHR, std::as_bytes(std::span(instances)), 2).handle;
}

VkDescriptorSet Renderer::make_set(VkDescriptorSetLayout& layout, VkBuffer pixels) {
  VkDevice device = vulkan_.device;
  const VkDescriptorSetLayoutBinding bindings[] = {
      {0, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, 1, VK_SHADER_STAGE_RAYGEN_BIT_KHR},
      {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_RAYGEN_BIT_KHR}};
  const VkDescriptorSetLayoutCreateInfo layout_info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 2,
                                                    bindings};
  must(vkCreateDescriptorSetLayout(device, &layout_info, nullptr, &layout));
  const VkDescriptorPoolSize sizes[] = {{bindings[0].descriptorType, 1}, {bindings[1].descriptorType, 1}};
  const VkDescriptorPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 2, sizes};
  VkDescriptorPool pool = VK_NULL_HANDLE;
  must(vkCreateDescriptorPool(device, &pool_info, nullptr, &pool));
  vulkan_.at_exit([=] {
    vkDestroyDescriptorPool(device, pool, nullptr);
    vkDestroyDescriptorSetLayout(device, layout, nullptr);
  });
  const VkDescriptorSetAllocateInfo allocation{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1,
                                               &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  must(vkAllocateDescriptorSets(device, &allocation, &set));
  VkAccelerationStructureKHR scene = make_scene();
  const VkWriteDescriptorSetAccelerationStructureKHR of_scene{
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, nullptr, 1, &scene};
  const VkDescriptorBufferInfo of_pixels{pixels, 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet writes[] = {
      {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, &of_scene, set, 0, 0, 1, bindings[0].descriptorType},
      {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, 1, 0, 1, bindings[1].descriptorType, nullptr, &of_pixels}};
  vkUpdateDescriptorSets(device, 2, writes, 0, nullptr);
  return set;
}

Picture Renderer::trace(std::span<const StageCode> stages) {
  VkDevice device = vulkan_.device;
  const auto pixels = vulkan_.make_buffer(sizeof(Picture), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
  VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
  VkDescriptorSet set = make_set(set_layout, pixels.handle);
  const std::vector loaded = load(stages);
  constexpr uint32_t group_count = 5;
  const VkRayTracingShaderGroupCreateInfoKHR groups[group_count] = {
      group(VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, 0), group(VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, 1),
      group(VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, 2),
      group(VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR, VK_SHADER_UNUSED_KHR, 3, 4),
      group(VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR, VK_SHADER_UNUSED_KHR, 3, VK_SHADER_UNUSED_KHR,
            5)};
  const VkRayTracingPipelineCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                               .stageCount = static_cast<uint32_t>(loaded.size()),
                                               .pStages = loaded.data(),
                                               .groupCount = group_count,
                                               .pGroups = groups,
                                               .maxPipelineRayRecursionDepth = 1,
                                               .layout = make_layout(set_layout)};
  VkPipeline pipeline = VK_NULL_HANDLE;
  must(vkCreateRayTracingPipelinesKHR(device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  vulkan_.at_exit([=] { vkDestroyPipeline(device, pipeline, nullptr); });

  const Memory table = make_memory(group_count * alignment, VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR);
  for (uint32_t i = 0; i < group_count; ++i) {
    must(vkGetRayTracingShaderGroupHandlesKHR(device, pipeline, i, 1, handle_size, table.bytes + (i * alignment)));
    std::memcpy(table.bytes + (i * alignment) + handle_size, &i, sizeof i);
  }
  const auto records = [&](uint32_t first, uint32_t count) {
    return VkStridedDeviceAddressRegionKHR{table.address + (first * alignment), alignment, count * alignment};
  };
  const VkStridedDeviceAddressRegionKHR generation = records(0, 1), miss = records(1, 1), callable = records(2, 1),
                                        hits = records(3, 2);
  vulkan_.begin_commands();
  vkCmdBindPipeline(vulkan_.commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline);
  vkCmdBindDescriptorSets(vulkan_.commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, info.layout, 0, 1, &set, 0,
                          nullptr);
  vkCmdTraceRaysKHR(vulkan_.commands, &generation, &miss, &hits, &callable, picture_side, picture_side, 1);
  return finish(pixels);
}

}  // namespace spvdsl::test
