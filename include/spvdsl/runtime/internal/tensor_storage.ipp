#include "spvdsl/runtime/internal/tensor_storage.hpp"

#include <algorithm>
#include <bit>
#include <string>

#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::detail::runtime {

/// VK_FORMAT_UNDEFINED if no format is sure to exist on a device with tensors.
inline VkFormat tensor_format(const Element& element) {
  constexpr VkFormat signed_formats[] = {VK_FORMAT_R8_SINT, VK_FORMAT_R16_SINT, VK_FORMAT_R32_SINT, VK_FORMAT_R64_SINT};
  constexpr VkFormat unsigned_formats[] = {VK_FORMAT_R8_UINT, VK_FORMAT_R16_UINT, VK_FORMAT_R32_UINT,
                                           VK_FORMAT_R64_UINT};
  if (element.kind == Element::Kind::boolean) return VK_FORMAT_R8_BOOL_ARM;
  if (element.kind == Element::Kind::sint) return signed_formats[std::countr_zero(element.size)];
  if (element.kind == Element::Kind::uint) return unsigned_formats[std::countr_zero(element.size)];
  return static_cast<VkFormat>(row_of(element.format).vulkan.tensor_format);
}

inline bool has_tensor_format(const LogicalDevice& device, const Element& element) {
  const VkFormat format = tensor_format(element);
  if (format == VK_FORMAT_UNDEFINED) return false;

  VkTensorFormatPropertiesARM uses{VK_STRUCTURE_TYPE_TENSOR_FORMAT_PROPERTIES_ARM};
  VkFormatProperties2 head{VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2, &uses};
  SPVDSL_INSTANCE_FUNCTION(device.instance(), vkGetPhysicalDeviceFormatProperties2)
  (device.physical().handle, format, &head);
  return (uses.linearTilingTensorFeatures & VK_FORMAT_FEATURE_2_TENSOR_SHADER_BIT_ARM) != 0;
}

inline bool within_tensor_limits(const VkPhysicalDeviceTensorPropertiesARM& limits, std::span<const uint32_t> sizes,
                                 uint64_t count, uint64_t bytes) {
  return count != 0 && sizes.size() <= limits.maxTensorDimensionCount && count <= limits.maxTensorElements &&
         (std::ranges::max)(sizes) <= limits.maxPerDimensionTensorElements && bytes <= limits.maxTensorSize &&
         static_cast<int64_t>(bytes / sizes[0]) <= limits.maxTensorStride;
}

TensorStorage::TensorStorage(DeviceState& device, Element element, std::span<const uint32_t> sizes)
    : element_(element), sizes_(sizes.begin(), sizes.end()) {
  if (element.width < 8) throw Error("a Tensor cannot hold a type of fewer than 8 bits");
  if (sizes.empty()) throw Error("a Tensor has at least one dimension");
  for (const uint32_t size : sizes) {
    if (size != 0 && count_ > SIZE_MAX / 16 / size) throw Error("a Tensor cannot have so many elements");
    count_ *= size;
  }
  const BuildSettings& settings = device.cache.settings();
  const bool is_small = element.kind == Element::Kind::floating && row_of(element.format).kind != FloatKind::ieee;
  const Features needs{Feature::tensors, is_small ? feature_of(element.format) : Feature::tensors};
  if ((needs - settings.target.features).empty() && settings.lowering != Lowering::always &&
      has_tensor_format(device.context->device, element) &&
      within_tensor_limits(settings.device.tensors, sizes, count_, element_bytes())) {
    create_native(device.context);
    device.queue.execute([&](Recording& commands) { commands.zero(elements_); });
  } else {
    lowered_ = allocate_zeros(device, lowered_bytes(), device.kernel_memory);
    elements_ = lowered_.part(elements_offset(), element_bytes());
    upload(device, lowered_.part(0, header().size()), header().data());
  }
}

void TensorStorage::create_native(const std::shared_ptr<Context>& context) {
  const LogicalDevice& device = context->device;
  const std::vector<int64_t> dimensions(sizes_.begin(), sizes_.end());
  const VkTensorDescriptionARM description{.sType = VK_STRUCTURE_TYPE_TENSOR_DESCRIPTION_ARM,
                                           .tiling = VK_TENSOR_TILING_LINEAR_ARM,
                                           .format = tensor_format(element_),
                                           .dimensionCount = rank(),
                                           .pDimensions = dimensions.data(),
                                           .usage = VK_TENSOR_USAGE_SHADER_BIT_ARM};
  const VkTensorCreateInfoARM info{.sType = VK_STRUCTURE_TYPE_TENSOR_CREATE_INFO_ARM, .pDescription = &description};
  VkTensorARM tensor = VK_NULL_HANDLE;
  check(SPVDSL_DEVICE_FUNCTION(device, vkCreateTensorARM)(device.handle(), &info, nullptr, &tensor), "create a tensor");
  cleanup_.add(
      [&device, tensor] { SPVDSL_DEVICE_FUNCTION(device, vkDestroyTensorARM)(device.handle(), tensor, nullptr); });

  const VkTensorMemoryRequirementsInfoARM question{VK_STRUCTURE_TYPE_TENSOR_MEMORY_REQUIREMENTS_INFO_ARM, nullptr,
                                                   tensor};
  VkMemoryRequirements2 needs{VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
  SPVDSL_DEVICE_FUNCTION(device, vkGetTensorMemoryRequirementsARM)(device.handle(), &question, &needs);
  elements_ = {make_storage(context, element_bytes(), MemoryUse::device, &needs.memoryRequirements), 0,
               element_bytes()};
  const VkBindTensorMemoryInfoARM bind{VK_STRUCTURE_TYPE_BIND_TENSOR_MEMORY_INFO_ARM, nullptr, tensor,
                                       elements_.storage->memory(), 0};
  check(SPVDSL_DEVICE_FUNCTION(device, vkBindTensorMemoryARM)(device.handle(), 1, &bind), "give a tensor its memory");

  const VkTensorViewCreateInfoARM view{
      .sType = VK_STRUCTURE_TYPE_TENSOR_VIEW_CREATE_INFO_ARM, .tensor = tensor, .format = description.format};
  check(SPVDSL_DEVICE_FUNCTION(device, vkCreateTensorViewARM)(device.handle(), &view, nullptr, &view_),
        "create a tensor view");
  cleanup_.add(
      [&device, this] { SPVDSL_DEVICE_FUNCTION(device, vkDestroyTensorViewARM)(device.handle(), view_, nullptr); });
}

RawTensor::RawTensor(const Device& device, Element element, std::span<const uint32_t> sizes)
    : device_(Access::state(device)), storage_(std::make_shared<TensorStorage>(*device_, element, sizes)) {}

DeviceState& RawTensor::device() const {
  if (!device_) throw Error("this Tensor was moved from");
  return *device_;
}

size_t RawTensor::count() const {
  device();
  return storage_->count();
}

RawBuffer RawTensor::elements() const {
  device();
  return {device_, storage_->elements()};
}

void RawTensor::download(void* to) const { elements().download(to); }

void RawTensor::upload(size_t given, const void* from) const {
  if (given != count()) {
    throw Error("a Tensor of " + std::to_string(count()) + " elements was given " + std::to_string(given));
  }
  elements().upload(from);
}

inline Element tensor_element(const Reflection& kernel, uint32_t index) {
  if (index >= kernel.types.size()) throw Error("the kernel has no type " + std::to_string(index));
  const Reflection::Type& type = kernel.types[index];
  const size_t size = type.width / 8;
  switch (type.kind) {
    case Reflection::TypeKind::boolean: return element_of<bool>();
    case Reflection::TypeKind::sint: return {size, Element::Kind::sint, type.width};
    case Reflection::TypeKind::uint: return {size, Element::Kind::uint, type.width};
    case Reflection::TypeKind::floating: return {size, Element::Kind::floating, type.width, type.format};
    default: throw Error("a Tensor holds scalars, not " + kernel.type_name(index));
  }
}

}  // namespace spvdsl::detail::runtime

namespace spvdsl {

AnyTensor::AnyTensor(const Device& device, const Reflection& kernel, uint32_t element, std::span<const uint32_t> sizes)
    : raw_(device, detail::runtime::tensor_element(kernel, element), sizes) {}

}  // namespace spvdsl
