#include <bit>

#include "renderer.hpp"

namespace spvdsl::test {
namespace {

using example::must;

constexpr VkFormat format = VK_FORMAT_R32_UINT;
constexpr VkImageSubresourceRange whole_image{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
constexpr VkRect2D whole_area{{0, 0}, {picture_side, picture_side}};

void change_layout(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to) {
  const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                     .oldLayout = from,
                                     .newLayout = to,
                                     .image = image,
                                     .subresourceRange = whole_image};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr,
                       0, nullptr, 1, &barrier);
}

}  // namespace

VkImageView Renderer::make_canvas(VkImage& image) {
  VkDevice device = vulkan_.device;
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = format,
                               .extent = {picture_side, picture_side, 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
  must(vkCreateImage(device, &info, nullptr, &image));
  VkMemoryRequirements needs{};
  vkGetImageMemoryRequirements(device, image, &needs);
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                        static_cast<uint32_t>(std::countr_zero(needs.memoryTypeBits))};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  must(vkAllocateMemory(device, &allocation, nullptr, &memory));
  must(vkBindImageMemory(device, image, memory, 0));
  const VkImageViewCreateInfo view_info{
      VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, nullptr, 0, image, VK_IMAGE_VIEW_TYPE_2D, format, {}, whole_image};
  VkImageView view = VK_NULL_HANDLE;
  must(vkCreateImageView(device, &view_info, nullptr, &view));
  vulkan_.at_exit([=] {
    vkDestroyImageView(device, view, nullptr);
    vkDestroyImage(device, image, nullptr);
    vkFreeMemory(device, memory, nullptr);
  });
  return view;
}

VkPipeline Renderer::make_graphics_pipeline(std::span<const StageCode> stages) {
  const std::vector loaded = load(stages);
  const VkPipelineRenderingCreateInfo rendering{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, 0, 1,
                                                &format};
  const VkPipelineVertexInputStateCreateInfo no_vertices{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, nullptr, 0,
      kind_ == Pipeline::tessellation ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST : VK_PRIMITIVE_TOPOLOGY_POINT_LIST};
  const VkPipelineTessellationStateCreateInfo patches{VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
                                                      nullptr, 0, 4};
  const VkViewport viewport{0, 0, picture_side, picture_side, 0, 1};
  const VkPipelineViewportStateCreateInfo viewports{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &whole_area};
  const VkPipelineRasterizationStateCreateInfo filled{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo one_sample{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                        nullptr, 0, VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineColorBlendAttachmentState written{.colorWriteMask = VK_COLOR_COMPONENT_R_BIT};
  const VkPipelineColorBlendStateCreateInfo blending{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                     .attachmentCount = 1,
                                                     .pAttachments = &written};
  const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          .pNext = &rendering,
                                          .stageCount = static_cast<uint32_t>(loaded.size()),
                                          .pStages = loaded.data(),
                                          .pVertexInputState = &no_vertices,
                                          .pInputAssemblyState = &assembly,
                                          .pTessellationState = &patches,
                                          .pViewportState = &viewports,
                                          .pRasterizationState = &filled,
                                          .pMultisampleState = &one_sample,
                                          .pColorBlendState = &blending,
                                          .layout = make_layout(VK_NULL_HANDLE)};
  VkPipeline pipeline = VK_NULL_HANDLE;
  must(vkCreateGraphicsPipelines(vulkan_.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  vulkan_.at_exit([device = vulkan_.device, pipeline] { vkDestroyPipeline(device, pipeline, nullptr); });
  return pipeline;
}

Picture Renderer::draw(std::span<const StageCode> stages) {
  VkImage image = VK_NULL_HANDLE;
  const VkRenderingAttachmentInfo canvas{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                         .imageView = make_canvas(image),
                                         .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                         .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
  const VkRenderingInfo rendering{VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, whole_area, 1, 0, 1, &canvas};
  const auto pixels = vulkan_.make_buffer(sizeof(Picture), VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  VkCommandBuffer commands = vulkan_.commands;
  vulkan_.begin_commands();
  change_layout(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
  vkCmdBeginRendering(commands, &rendering);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, make_graphics_pipeline(stages));
  kind_ == Pipeline::meshes ? vkCmdDrawMeshTasksEXT(commands, 1, 1, 1) : vkCmdDraw(commands, 4, 1, 0, 0);
  vkCmdEndRendering(commands);
  change_layout(commands, image, VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
  const VkBufferImageCopy all{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                              .imageExtent = {picture_side, picture_side, 1}};
  vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, pixels.handle, 1, &all);
  return finish(pixels);
}

}  // namespace spvdsl::test
