// A Vulkan driver that dresses lavapipe as a GPU, so that the validation layer can judge the runtime's paths for
// hardware that CI lacks. It is a discrete device whose host-visible memory is not coherent, with a choice of subgroup
// sizes and with every machine-learning extension. Kernels that use those extensions are accepted and do nothing.
// It serves one thread.
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <vector>

// Each function of lavapipe's that we replace, by name.
#define REAL(name) reinterpret_cast<PFN_##name>(real_functions.at(#name))

namespace {

std::map<std::string, PFN_vkVoidFunction> real_functions;

constexpr const char* added_extensions[] = {
    "VK_ARM_tensors",       "VK_NV_cooperative_vector",  "VK_KHR_shader_bfloat16",
    "VK_EXT_shader_float8", "VK_EXT_shader_long_vector", "VK_EXT_shader_64bit_indexing"};

template <class Function>
Function from_lavapipe(const char* name) {
  static void* const library = dlopen(LAVAPIPE, RTLD_NOW | RTLD_LOCAL);
  return reinterpret_cast<Function>(dlsym(library, name));
}

/// Calls `visit` on the struct of this type in a chain, if it is there.
template <class Struct, class Visit>
void with(const void* chain, VkStructureType type, const Visit& visit) {
  for (auto* link = static_cast<VkBaseOutStructure*>(const_cast<void*>(chain)); link != nullptr; link = link->pNext) {
    if (link->sType == type) visit(*reinterpret_cast<Struct*>(link));
  }
}

template <class Item>
VkResult give(const std::vector<Item>& items, uint32_t* count, Item* out) {
  if (out != nullptr) std::copy_n(items.begin(), std::min<size_t>(*count, items.size()), out);
  *count = static_cast<uint32_t>(items.size());
  return VK_SUCCESS;
}

// What the device says of itself

VkResult list_extensions(VkPhysicalDevice device, const char* layer, uint32_t* count, VkExtensionProperties* out) {
  uint32_t real_count = 1000;
  std::vector<VkExtensionProperties> all(real_count);
  REAL(vkEnumerateDeviceExtensionProperties)(device, layer, &real_count, all.data());
  all.resize(real_count);
  for (const char* name : added_extensions)
    std::strcpy(all.emplace_back(VkExtensionProperties{{}, 1}).extensionName, name);
  return give(all, count, out);
}

void get_features(VkPhysicalDevice device, VkPhysicalDeviceFeatures2* features) {
  REAL(vkGetPhysicalDeviceFeatures2)(device, features);
  const std::map<VkStructureType, size_t> booleans = {
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TENSOR_FEATURES_ARM, 6},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_VECTOR_FEATURES_NV, 2},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR, 2},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT8_FEATURES_EXT, 1},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_LONG_VECTOR_FEATURES_EXT, 1},
      {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_64_BIT_INDEXING_FEATURES_EXT, 1}};
  for (const auto& [type, count] : booleans) {
    with<VkBaseOutStructure>(
        features, type, [&](auto& header) { std::fill_n(reinterpret_cast<VkBool32*>(&header + 1), count, VK_TRUE); });
  }
}

void disguise(VkPhysicalDeviceProperties& properties) {
  std::strcpy(properties.deviceName, "Mock GPU");
  properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  properties.limits.nonCoherentAtomSize = 256;
}

void get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  REAL(vkGetPhysicalDeviceProperties)(device, properties);
  disguise(*properties);
}

void get_properties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2* head) {
  REAL(vkGetPhysicalDeviceProperties2)(device, head);
  disguise(head->properties);
  const auto widen_subgroups = [](auto& p) {
    p.minSubgroupSize = 4;
    p.maxSubgroupSize = 16;
    p.maxComputeWorkgroupSubgroups = 16;
  };
  with<VkPhysicalDeviceSubgroupSizeControlProperties>(
      head, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES, widen_subgroups);
  with<VkPhysicalDeviceVulkan13Properties>(head, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES,
                                           widen_subgroups);
  with<VkPhysicalDeviceTensorPropertiesARM>(head, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TENSOR_PROPERTIES_ARM, [](auto& p) {
    // The least that the specification allows.
    p = {p.sType, p.pNext, 4, 65536, 65536, 65536, 65536, 4, 4, 16, 16, 0, 0, VK_FALSE, VK_SHADER_STAGE_COMPUTE_BIT};
  });
  with<VkPhysicalDeviceCooperativeVectorPropertiesNV>(
      head, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_VECTOR_PROPERTIES_NV,
      [](auto& p) { p = {p.sType, p.pNext, VK_SHADER_STAGE_COMPUTE_BIT, VK_TRUE, VK_TRUE, 128}; });
  with<VkPhysicalDeviceShaderLongVectorPropertiesEXT>(
      head, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_LONG_VECTOR_PROPERTIES_EXT,
      [](auto& p) { p.maxVectorComponents = 1024; });
}

/// Tensors hold float or int8.
void get_format(VkPhysicalDevice device, VkFormat format, VkFormatProperties2* head) {
  if (format < VK_FORMAT_R8_BOOL_ARM) REAL(vkGetPhysicalDeviceFormatProperties2)(device, format, head);
  with<VkTensorFormatPropertiesARM>(head, VK_STRUCTURE_TYPE_TENSOR_FORMAT_PROPERTIES_ARM, [&](auto& p) {
    const bool is_offered = format == VK_FORMAT_R32_SFLOAT || format == VK_FORMAT_R8_SINT;
    p.linearTilingTensorFeatures = p.optimalTilingTensorFeatures =
        is_offered ? VK_FORMAT_FEATURE_2_TENSOR_SHADER_BIT_ARM : 0;
  });
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* device) {
  std::vector<const char*> names(info->ppEnabledExtensionNames,
                                 info->ppEnabledExtensionNames + info->enabledExtensionCount);
  std::erase_if(names, [](std::string_view name) { return std::ranges::count(added_extensions, name) != 0; });
  VkDeviceCreateInfo plain = *info;
  plain.pNext = nullptr;  // lavapipe does without being asked what it would refuse to be asked
  plain.enabledExtensionCount = static_cast<uint32_t>(names.size());
  plain.ppEnabledExtensionNames = names.data();
  return REAL(vkCreateDevice)(physical, &plain, allocator, device);
}

// Memory. The host maps a copy, which meets the device's only in flushes and invalidations.

struct Memory {
  VkDeviceSize size;
  std::byte* device_side;
  std::vector<std::byte> host_side;
};
std::map<VkDeviceMemory, Memory> memories;

void get_memory_types(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties* memory) {
  REAL(vkGetPhysicalDeviceMemoryProperties)(device, memory);
  memory->memoryTypeCount = 3;
  memory->memoryTypes[0] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0};
  memory->memoryTypes[1] = {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, 0};
  memory->memoryTypes[2] = {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                            0};  // for no buffer
}

void get_memory_types2(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties2* head) {
  get_memory_types(device, &head->memoryProperties);
}

void get_buffer_needs(VkDevice device, VkBuffer buffer, VkMemoryRequirements* needs) {
  REAL(vkGetBufferMemoryRequirements)(device, buffer, needs);
  needs->memoryTypeBits = 0b11;
}

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* allocator,
                  VkDeviceMemory* memory) {
  VkMemoryAllocateInfo only_type = *info;
  only_type.memoryTypeIndex = 0;
  const VkResult result = REAL(vkAllocateMemory)(device, &only_type, allocator, memory);
  memories[*memory] = {info->allocationSize};
  return result;
}

VkResult map(VkDevice device, VkDeviceMemory handle, VkDeviceSize offset, VkDeviceSize /*size*/, VkMemoryMapFlags flags,
             void** data) {
  Memory& memory = memories.at(handle);
  memory.host_side.resize(memory.size);
  *data = &memory.host_side[offset];
  return REAL(vkMapMemory)(device, handle, 0, VK_WHOLE_SIZE, flags, reinterpret_cast<void**>(&memory.device_side));
}

template <bool ToDevice>
VkResult synchronise(VkDevice /*device*/, uint32_t count, const VkMappedMemoryRange* ranges) {
  for (const VkMappedMemoryRange& range : std::span(ranges, count)) {
    Memory& memory = memories.at(range.memory);
    std::byte *host = &memory.host_side[range.offset], *device = memory.device_side + range.offset;
    std::memcpy(ToDevice ? device : host, ToDevice ? host : device, std::min(range.size, memory.size - range.offset));
  }
  return VK_SUCCESS;
}

// Tensors are only their size. lavapipe is told that their descriptors are buffers, and never sees them written.

VkResult create_tensor(VkDevice /*device*/, const VkTensorCreateInfoARM* info,
                       const VkAllocationCallbacks* /*allocator*/, VkTensorARM* tensor) {
  auto* bytes = new VkDeviceSize(info->pDescription->format == VK_FORMAT_R32_SFLOAT ? 4 : 1);
  for (const int64_t size : std::span(info->pDescription->pDimensions, info->pDescription->dimensionCount))
    *bytes *= size;
  *tensor = reinterpret_cast<VkTensorARM>(bytes);
  return VK_SUCCESS;
}

void get_tensor_needs(VkDevice /*device*/, const VkTensorMemoryRequirementsInfoARM* info,
                      VkMemoryRequirements2* needs) {
  needs->memoryRequirements = {(*reinterpret_cast<VkDeviceSize*>(info->tensor) + 1023) / 1024 * 1024, 1024, 0b1};
}

VkResult create_view(VkDevice /*device*/, const VkTensorViewCreateInfoARM* /*info*/,
                     const VkAllocationCallbacks* /*allocator*/, VkTensorViewARM* view) {
  *view = reinterpret_cast<VkTensorViewARM>(new VkDeviceSize());
  return VK_SUCCESS;
}

void destroy_tensor_or_view(VkDevice /*device*/, VkDeviceSize* object, const VkAllocationCallbacks* /*allocator*/) {
  delete object;
}
VkResult bind_tensors(VkDevice /*device*/, uint32_t /*count*/, const VkBindTensorMemoryInfoARM* /*infos*/) {
  return VK_SUCCESS;
}

template <class Item>
std::vector<Item> without_tensors(const Item* items, uint32_t count, VkDescriptorType Item::* type) {
  std::vector<Item> copy(items, items + count);
  for (Item& item : copy) {
    if (item.*type == VK_DESCRIPTOR_TYPE_TENSOR_ARM) item.*type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  }
  return copy;
}

VkResult create_set_layout(VkDevice device, const VkDescriptorSetLayoutCreateInfo* info,
                           const VkAllocationCallbacks* allocator, VkDescriptorSetLayout* layout) {
  const auto bindings =
      without_tensors(info->pBindings, info->bindingCount, &VkDescriptorSetLayoutBinding::descriptorType);
  VkDescriptorSetLayoutCreateInfo plain = *info;
  plain.pBindings = bindings.data();
  return REAL(vkCreateDescriptorSetLayout)(device, &plain, allocator, layout);
}

void update_sets(VkDevice device, uint32_t count, const VkWriteDescriptorSet* writes, uint32_t /*copy_count*/,
                 const VkCopyDescriptorSet* /*copies*/) {
  for (const VkWriteDescriptorSet& write : std::span(writes, count)) {
    if (write.descriptorType != VK_DESCRIPTOR_TYPE_TENSOR_ARM)
      REAL(vkUpdateDescriptorSets)(device, 1, &write, 0, nullptr);
  }
}

// Cooperative vectors are of half. An optimal layout is the rows' elements backwards, after a gap.

VkResult list_vectors(VkPhysicalDevice /*device*/, uint32_t* count, VkCooperativeVectorPropertiesNV* out) {
  constexpr VkComponentTypeKHR half = VK_COMPONENT_TYPE_FLOAT16_KHR;
  return give({{VK_STRUCTURE_TYPE_COOPERATIVE_VECTOR_PROPERTIES_NV, nullptr, half, half, half, half, half, VK_TRUE}},
              count, out);
}

VkResult convert_matrix(VkDevice /*device*/, const VkConvertCooperativeVectorMatrixInfoNV* info) {
  const size_t size = info->srcComponentType == VK_COMPONENT_TYPE_FLOAT32_KHR ? 4 : 2,
               count = size_t{info->numRows} * info->numColumns;
  constexpr size_t gap = 100;
  const auto offset = [&](VkCooperativeVectorMatrixLayoutNV layout, size_t stride, size_t i) {
    const size_t row = i / info->numColumns, column = i % info->numColumns;
    if (layout == VK_COOPERATIVE_VECTOR_MATRIX_LAYOUT_ROW_MAJOR_NV) return row * stride + column * size;
    if (layout == VK_COOPERATIVE_VECTOR_MATRIX_LAYOUT_COLUMN_MAJOR_NV) return column * stride + row * size;
    return gap + (count - 1 - i) * size;
  };
  *info->pDstSize =
      size + std::max(offset(info->dstLayout, info->dstStride, 0), offset(info->dstLayout, info->dstStride, count - 1));
  for (size_t i = 0; i < count && info->dstData.hostAddress != nullptr; ++i) {
    std::memcpy(static_cast<std::byte*>(info->dstData.hostAddress) + offset(info->dstLayout, info->dstStride, i),
                static_cast<const std::byte*>(info->srcData.hostAddress) + offset(info->srcLayout, info->srcStride, i),
                size);
  }
  return VK_SUCCESS;
}

// Pipelines

VkResult create_shader(VkDevice device, const VkShaderModuleCreateInfo* info, const VkAllocationCallbacks* allocator,
                       VkShaderModule* shader) {
  // clang-format off
  constexpr uint32_t empty_main[] = {
      spv::MagicNumber, 0x10000, 0, 5, 0,
      2 << 16 | spv::OpCapability, spv::CapabilityShader,
      3 << 16 | spv::OpMemoryModel, spv::AddressingModelLogical, spv::MemoryModelGLSL450,
      5 << 16 | spv::OpEntryPoint, spv::ExecutionModelGLCompute, 1, 0x6e69616d, 0,
      6 << 16 | spv::OpExecutionMode, 1, spv::ExecutionModeLocalSize, 1, 1, 1,
      2 << 16 | spv::OpTypeVoid, 2,
      3 << 16 | spv::OpTypeFunction, 3, 2,
      5 << 16 | spv::OpFunction, 2, 1, 0, 3,
      2 << 16 | spv::OpLabel, 4,
      1 << 16 | spv::OpReturn,
      1 << 16 | spv::OpFunctionEnd};
  // clang-format on
  const std::string_view bytes(reinterpret_cast<const char*>(info->pCode), info->codeSize);
  constexpr const char* pretended[] = {"SPV_ARM_tensors", "SPV_NV_cooperative_vector", "SPV_KHR_bfloat16",
                                       "SPV_EXT_float8",  "SPV_EXT_long_vector",       "SPV_EXT_shader_64bit_indexing"};
  const auto is_declared = [&](const char* extension) { return bytes.find(extension) != std::string_view::npos; };
  const VkShaderModuleCreateInfo stand_in{info->sType, nullptr, 0, sizeof empty_main, empty_main};
  return REAL(vkCreateShaderModule)(device, std::ranges::any_of(pretended, is_declared) ? &stand_in : info, allocator,
                                    shader);
}

PFN_vkVoidFunction replaced(const char* name, PFN_vkVoidFunction real);

PFN_vkVoidFunction find_for_device(VkDevice device, const char* name) {
  return replaced(name, REAL(vkGetDeviceProcAddr)(device, name));
}

PFN_vkVoidFunction replaced(const char* name, PFN_vkVoidFunction real) {
  const auto any = [](auto* function) { return reinterpret_cast<PFN_vkVoidFunction>(function); };
  static const std::map<std::string, PFN_vkVoidFunction> ours = {
      {"vkEnumerateDeviceExtensionProperties", any(list_extensions)},
      {"vkGetPhysicalDeviceFeatures2", any(get_features)},
      {"vkGetPhysicalDeviceProperties", any(get_properties)},
      {"vkGetPhysicalDeviceProperties2", any(get_properties2)},
      {"vkGetPhysicalDeviceFormatProperties2", any(get_format)},
      {"vkGetPhysicalDeviceMemoryProperties", any(get_memory_types)},
      {"vkGetPhysicalDeviceMemoryProperties2", any(get_memory_types2)},
      {"vkGetPhysicalDeviceCooperativeVectorPropertiesNV", any(list_vectors)},
      {"vkCreateDevice", any(create_device)},
      {"vkGetDeviceProcAddr", any(find_for_device)},
      {"vkGetBufferMemoryRequirements", any(get_buffer_needs)},
      {"vkAllocateMemory", any(allocate)},
      {"vkMapMemory", any(map)},
      {"vkFlushMappedMemoryRanges", any(synchronise<true>)},
      {"vkInvalidateMappedMemoryRanges", any(synchronise<false>)},
      {"vkCreateTensorARM", any(create_tensor)},
      {"vkDestroyTensorARM", any(destroy_tensor_or_view)},
      {"vkGetTensorMemoryRequirementsARM", any(get_tensor_needs)},
      {"vkBindTensorMemoryARM", any(bind_tensors)},
      {"vkCreateTensorViewARM", any(create_view)},
      {"vkDestroyTensorViewARM", any(destroy_tensor_or_view)},
      {"vkCreateDescriptorSetLayout", any(create_set_layout)},
      {"vkUpdateDescriptorSets", any(update_sets)},
      {"vkConvertCooperativeVectorMatrixNV", any(convert_matrix)},
      {"vkCreateShaderModule", any(create_shader)}};
  const auto found = ours.find(name);
  if (found == ours.end()) return real;
  if (real != nullptr) real_functions[name] = real;
  return found->second;
}

}  // namespace

extern "C" VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  *version = std::min(*version, 5U);
  return from_lavapipe<VkResult (*)(uint32_t*)>("vk_icdNegotiateLoaderICDInterfaceVersion")(version);
}

extern "C" PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  return replaced(name, from_lavapipe<PFN_vkGetInstanceProcAddr>("vk_icdGetInstanceProcAddr")(instance, name));
}
