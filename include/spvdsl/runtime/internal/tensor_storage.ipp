#include "spvdsl/runtime/internal/tensor_storage.hpp"

#include <algorithm>
#include <bit>
#include <string>

#include "spvdsl/error.hpp"
#include "spvdsl/runtime/internal/device_state.hpp"

namespace spvdsl::detail::runtime {

/// VK_FORMAT_UNDEFINED if no format is sure to exist on a device with tensors.
inline VkFormat tensor_format(const Element& element) {
  constexpr VkFormat signed_formats[] = {VK_FORMAT_R8_SINT, VK_FORMAT_R16_SINT, VK_FORMAT_R32_SINT, VK_FORMAT_R64_SINT};
  constexpr VkFormat unsigned_formats[] = {VK_FORMAT_R8_UINT, VK_FORMAT_R16_UINT, VK_FORMAT_R32_UINT,
                                           VK_FORMAT_R64_UINT};
  if (element.kind == Element::Kind::boolean) return VK_FORMAT_R8_BOOL_ARM;
  if (element.kind == Element::Kind::sint) return signed_formats[std::countr_zero(element.size)];
  if (element.kind == Element::Kind::uint) return unsigned_formats[std::countr_zero(element.size)];
  switch (element.format) {
    case FloatFormat::f16: return VK_FORMAT_R16_SFLOAT;
    case FloatFormat::f32: return VK_FORMAT_R32_SFLOAT;
    case FloatFormat::f64: return VK_FORMAT_R64_SFLOAT;
    // These three are newer than the oldest Vulkan-Headers that we accept.
    case FloatFormat::bf16: return static_cast<VkFormat>(1000460001);
    case FloatFormat::e4m3: return static_cast<VkFormat>(1000460002);
    case FloatFormat::e5m2: return static_cast<VkFormat>(1000460003);
    default: return VK_FORMAT_UNDEFINED;
  }
}

inline bool has_tensor_format(const LogicalDevice& device, const Element& element) {
  const VkFormat format = tensor_format(element);
  if (format == VK_FORMAT_UNDEFINED) return false;
  // Asking about a format needs the extension that brings it.
  if (format > VK_FORMAT_R8_BOOL_ARM && !device.has(element.width == 16 ? Feature::bfloat16 : Feature::float8))
    return false;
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

class NativeTensor {
 public:
  NativeTensor(const std::shared_ptr<Context>& context, const Element& element, std::span<const uint32_t> sizes,
               uint64_t bytes) {
    const LogicalDevice& device = context->device;
    const std::vector<int64_t> dimensions(sizes.begin(), sizes.end());
    const VkTensorDescriptionARM description{.sType = VK_STRUCTURE_TYPE_TENSOR_DESCRIPTION_ARM,
                                             .tiling = VK_TENSOR_TILING_LINEAR_ARM,
                                             .format = tensor_format(element),
                                             .dimensionCount = static_cast<uint32_t>(sizes.size()),
                                             .pDimensions = dimensions.data(),
                                             .usage = VK_TENSOR_USAGE_SHADER_BIT_ARM};
    const VkTensorCreateInfoARM info{.sType = VK_STRUCTURE_TYPE_TENSOR_CREATE_INFO_ARM, .pDescription = &description};
    VkTensorARM tensor = VK_NULL_HANDLE;
    check(SPVDSL_DEVICE_FUNCTION(device, vkCreateTensorARM)(device.handle(), &info, nullptr, &tensor),
          "create a tensor");
    cleanup_.add([&device, tensor] {
      SPVDSL_DEVICE_FUNCTION(device, vkDestroyTensorARM)(device.handle(), tensor, nullptr);
    });

    const VkTensorMemoryRequirementsInfoARM question{VK_STRUCTURE_TYPE_TENSOR_MEMORY_REQUIREMENTS_INFO_ARM, nullptr,
                                                     tensor};
    VkMemoryRequirements2 needs{VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
    SPVDSL_DEVICE_FUNCTION(device, vkGetTensorMemoryRequirementsARM)(device.handle(), &question, &needs);
    elements_ = std::make_unique<Storage>(context, bytes, MemoryUse::device, &needs.memoryRequirements);
    const VkBindTensorMemoryInfoARM bind{VK_STRUCTURE_TYPE_BIND_TENSOR_MEMORY_INFO_ARM, nullptr, tensor,
                                         elements_->memory(), 0};
    check(SPVDSL_DEVICE_FUNCTION(device, vkBindTensorMemoryARM)(device.handle(), 1, &bind), "give a tensor its memory");

    const VkTensorViewCreateInfoARM view{
        .sType = VK_STRUCTURE_TYPE_TENSOR_VIEW_CREATE_INFO_ARM, .tensor = tensor, .format = description.format};
    check(SPVDSL_DEVICE_FUNCTION(device, vkCreateTensorViewARM)(device.handle(), &view, nullptr, &view_),
          "create a tensor view");
    cleanup_.add([&device, this] {
      SPVDSL_DEVICE_FUNCTION(device, vkDestroyTensorViewARM)(device.handle(), view_, nullptr);
    });
  }

  const Storage& elements() const { return *elements_; }
  const VkTensorViewARM& view() const { return view_; }

 private:
  std::unique_ptr<Storage> elements_;
  VkTensorViewARM view_ = VK_NULL_HANDLE;
  Cleanup cleanup_;
};

TensorStorage::TensorStorage(std::shared_ptr<Context> context, Element element, std::span<const uint32_t> sizes,
                             bool prefer_native)
    : context_(std::move(context)), element_(element), sizes_(sizes.begin(), sizes.end()) {
  if (element.width < 8) throw Error("a Tensor cannot hold a type of fewer than 8 bits");
  for (const uint32_t size : sizes) {
    if (size != 0 && count_ > SIZE_MAX / 16 / size) throw Error("a Tensor cannot have so many elements");
    count_ *= size;
  }
  const LogicalDevice& device = context_->device;
  can_be_native_ = device.has(Feature::tensors) && has_tensor_format(device, element) &&
                   within_tensor_limits(device.physical().tensors, sizes, count_, element_bytes());
  if (can_be_native_ && prefer_native) {
    native_ = std::make_shared<NativeTensor>(context_, element_, sizes_, element_bytes());
    native_->elements().fill(0);
  } else {
    lowered_ = blank_lowered();
  }
}

std::shared_ptr<Storage> TensorStorage::blank_lowered() const {
  // Whole words, because lowered code may reach narrow elements through them.
  auto storage = std::make_shared<Storage>(context_, round_up(lowered_bytes(), 4), context_->kernel_memory);
  storage->fill(0);
  storage->upload(0, std::as_bytes(std::span(sizes_)));
  return storage;
}

void TensorStorage::upload(const void* from) {
  const std::scoped_lock lock(mutex_);
  const std::span bytes(static_cast<const std::byte*>(from), element_bytes());
  return native_ ? native_->elements().upload(0, bytes) : lowered_->upload(header_bytes(), bytes);
}

void TensorStorage::download(void* to) {
  const std::scoped_lock lock(mutex_);
  const std::span bytes(static_cast<std::byte*>(to), element_bytes());
  return native_ ? native_->elements().download(0, bytes) : lowered_->download(header_bytes(), bytes);
}

std::shared_ptr<const Storage> TensorStorage::lowered() {
  const std::scoped_lock lock(mutex_);
  if (native_) {
    auto moved = blank_lowered();
    moved->copy_from(native_->elements(), {0, header_bytes(), element_bytes()});
    lowered_ = std::move(moved);
    native_.reset();
  }
  return lowered_;
}

std::shared_ptr<const VkTensorViewARM> TensorStorage::native() {
  const std::scoped_lock lock(mutex_);
  if (lowered_) {
    auto moved = std::make_shared<NativeTensor>(context_, element_, sizes_, element_bytes());
    moved->elements().copy_from(*lowered_, {header_bytes(), 0, element_bytes()});
    native_ = std::move(moved);
    lowered_.reset();
  }
  return {native_, &native_->view()};
}

RawTensor::RawTensor(const Device& device, Element element, std::span<const uint32_t> sizes) {
  const DeviceState& state = *Access::state(device);
  const bool prefer_native = state.target.features.has(Feature::tensors) && state.lowering != Lowering::always;
  storage_ = std::make_shared<TensorStorage>(state.context, element, sizes, prefer_native);
}

TensorStorage& RawTensor::storage() const {
  if (!storage_) throw Error("this Tensor was moved from");
  return *storage_;
}

size_t RawTensor::count() const { return storage().count(); }
void RawTensor::download(void* to) const { storage().download(to); }

void RawTensor::upload(size_t count, const void* from) const {
  if (count != storage().count()) {
    throw Error("a Tensor of " + std::to_string(storage_->count()) + " elements was given " + std::to_string(count));
  }
  storage_->upload(from);
}

}  // namespace spvdsl::detail::runtime
