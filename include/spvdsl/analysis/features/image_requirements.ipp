// The rules for image types, and for the instructions that read and write images.
#include "spvdsl/analysis/features/requirements.hpp"

namespace spvdsl::detail::analysis {

constexpr bool is_extended_format(spv::ImageFormat format) {
  return (format >= spv::ImageFormatRg32f && format <= spv::ImageFormatR8Snorm) ||
         (format >= spv::ImageFormatRg32i && format <= spv::ImageFormatR8i) ||
         (format >= spv::ImageFormatRgb10a2ui && format <= spv::ImageFormatR8ui);
}

SPVDSL_INLINE void Requirements::note_image_type(const ir::Image& image) {
  const auto by_use = [&](spv::Capability sampled, spv::Capability storage) {
    need(image.storage ? storage : sampled);
  };
  if (image.dim == spv::DimSubpassData) return need(spv::CapabilityInputAttachment);
  if (image.dim == spv::DimTileImageDataEXT) return need(spv::CapabilityTileImageColorReadAccessEXT);
  if (image.dim == spv::Dim1D) by_use(spv::CapabilitySampled1D, spv::CapabilityImage1D);
  if (image.dim == spv::DimBuffer) by_use(spv::CapabilitySampledBuffer, spv::CapabilityImageBuffer);
  if (image.dim == spv::DimCube && image.arrayed)
    by_use(spv::CapabilitySampledCubeArray, spv::CapabilityImageCubeArray);
  if (image.dim == spv::DimRect) module_.refuse("Vulkan has no rectangle images", place);
  if (image.storage && image.multisampled) need(spv::CapabilityStorageImageMultisample);
  if (image.storage && image.multisampled && image.arrayed) need(spv::CapabilityImageMSArray);
  if (is_extended_format(image.format)) need(spv::CapabilityStorageImageExtendedFormats);
  if (module_[image.scalar].bits == 64) need(spv::CapabilityInt64ImageEXT);
}

SPVDSL_INLINE void Requirements::note_image_access(ir::Value id) {
  const std::optional<ir::Image> image =
      ir::image_in(module_, module_.type_id(ir::input(module_, id, ir::Role::image)));
  if (image && image->storage && image->format == spv::ImageFormatUnknown && image->dim != spv::DimSubpassData) {
    need(module_[id].op() == spv::OpImageWrite ? spv::CapabilityStorageImageWriteWithoutFormat
                                               : spv::CapabilityStorageImageReadWithoutFormat);
  }
  const uint32_t options = ir::flags_of(module_, id);
  if ((options & spv::ImageOperandsMinLodMask) != 0) need(spv::CapabilityMinLod);
  if ((options & (spv::ImageOperandsOffsetMask | spv::ImageOperandsConstOffsetsMask)) != 0) {
    need(spv::CapabilityImageGatherExtended);
  }
}

}  // namespace spvdsl::detail::analysis
