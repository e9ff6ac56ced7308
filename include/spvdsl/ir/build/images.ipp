#include "spvdsl/ir/build/images.hpp"

namespace spvdsl::detail::ir {

namespace images {

inline Image image_of(const Builder& b, Value image) {
  const std::optional<Image> found = image_in(b.module, b.module.type_id(image));
  if (!found) b.refuse_type(image, "an image", "the first operand");
  return *found;
}

/// Vulkan wants NonUniform on the very operand that an access goes through, so each step towards it repeats the mark.
inline Value derive(Builder& b, spv::Op op, TypeId type, Operands operands) {
  const Value result = b.emit(op, type, operands);
  for (const Operand operand : operands.size() > 2 ? Operands(operands.data(), 1) : operands) {
    b.module.edit(result).marks |= b.module[operand.value()].marks & mark_non_uniform;
  }
  return result;
}

/// An OpSampledImage must stand in the block that uses it, which computing the other operands may have left.
inline Value with_sampler(Builder& b, Value image) {
  if (b.module[image].op() != spv::OpSampledImage || b.cursor.after == image) return image;
  const Value copy = b.emit(spv::OpSampledImage, b.module.type_id(image), b.module.operands(image).copy());
  b.module.edit(copy).marks = b.module[image].marks;
  return copy;
}

inline Value without_sampler(Builder& b, Value image) {
  if (!image_of(b, image).has_sampler) return image;
  return derive(b, spv::OpImage, b.module.operands(b.module.type_id(image))[0].type(), {with_sampler(b, image)});
}

inline void append_options(const Module& module, const Lookup& lookup, SmallList<Operand>& operands) {
  const bool offset_is_static = lookup.offset && module.is_static(lookup.offset);
  const std::pair<uint32_t, Value> options[] = {
      {spv::ImageOperandsBiasMask, lookup.bias},
      {spv::ImageOperandsLodMask, lookup.lod},
      {spv::ImageOperandsGradMask, lookup.dx},
      {spv::ImageOperandsGradMask, lookup.dy},
      {offset_is_static ? spv::ImageOperandsConstOffsetMask : spv::ImageOperandsOffsetMask, lookup.offset},
      {spv::ImageOperandsConstOffsetsMask, lookup.offsets},
      {spv::ImageOperandsSampleMask, lookup.sample},
      {spv::ImageOperandsMinLodMask, lookup.min_lod},
  };
  uint32_t mask = 0;
  for (const auto& [bit, value] : options) mask |= value ? bit : 0;
  const uint16_t access =
      lookup.access & (access_any_coherent | access_non_private | access_volatile | access_non_temporal);
  if (mask != 0 || access != 0) operands.push_back(literal(mask));
  for (const auto& [bit, value] : options) {
    if (value) operands.push_back(value);
  }
  if (access != 0) operands.push_back({Operand::Kind::texel_access, access});
}

inline Texel look_up(Builder& b, spv::Op op, TypeId type, Value image, const Lookup& lookup) {
  SmallList<Operand> operands{image, lookup.coordinates};
  if (const Value third = lookup.reference ? lookup.reference : lookup.component) operands.push_back(third);
  append_options(b.module, lookup, operands);
  if (!lookup.sparse) return {b.emit_checked(op, type, operands)};
  const Value pair = b.emit_checked(op, b.module.structure({.members = {{int_type}, {type}}}), operands);
  return {b.extract(pair, 1), b.extract(pair, 0)};
}

}  // namespace images

SPVDSL_INLINE TypeId scalar_or_vector(Module& module, TypeId scalar, uint32_t length) {
  return length == 1 ? scalar : module.vector(scalar, length);
}

SPVDSL_INLINE Value combine(Builder& b, TypeId type, Value image, Value sampler) {
  return images::derive(b, spv::OpSampledImage, type, {image, sampler});
}

SPVDSL_INLINE Texel sample_image(Builder& b, Value image, const Lookup& lookup) {
  // Both runs of eight opcodes count up through explicit, depth and projective, in that order.
  const int first = lookup.sparse ? spv::OpImageSparseSampleImplicitLod : spv::OpImageSampleImplicitLod;
  const int step = (lookup.lod || lookup.dx ? 1 : 0) + (lookup.reference ? 2 : 0) + (lookup.projective ? 4 : 0);
  const TypeId type = scalar_or_vector(b.module, images::image_of(b, image).scalar, lookup.reference ? 1 : 4);
  return images::look_up(b, static_cast<spv::Op>(first + step), type, images::with_sampler(b, image), lookup);
}

SPVDSL_INLINE Texel gather_texels(Builder& b, Value image, const Lookup& lookup) {
  const spv::Op op = lookup.reference ? (lookup.sparse ? spv::OpImageSparseDrefGather : spv::OpImageDrefGather)
                                      : (lookup.sparse ? spv::OpImageSparseGather : spv::OpImageGather);
  const TypeId type = b.module.vector(images::image_of(b, image).scalar, 4);
  return images::look_up(b, op, type, images::with_sampler(b, image), lookup);
}

SPVDSL_INLINE Texel read_texel(Builder& b, Value image, const Lookup& lookup) {
  const Image kind = images::image_of(b, image);
  const spv::Op op = kind.storage ? (lookup.sparse ? spv::OpImageSparseRead : spv::OpImageRead)
                                  : (lookup.sparse ? spv::OpImageSparseFetch : spv::OpImageFetch);
  return images::look_up(b, op, b.module.vector(kind.scalar, 4), images::without_sampler(b, image), lookup);
}

SPVDSL_INLINE void write_texel(Builder& b, Value image, const Lookup& lookup, Value texel) {
  SmallList<Operand> operands{image, lookup.coordinates, texel};
  images::append_options(b.module, lookup, operands);
  b.emit(spv::OpImageWrite, {}, operands);
}

SPVDSL_INLINE Value texel_pointer(Builder& b, Value image_pointer, const Lookup& lookup) {
  const std::optional<Image> kind = image_in(b.module, b.module.type_of(image_pointer).element);
  if (!kind) b.refuse_type(image_pointer, "a pointer to an image", "the first operand");
  return images::derive(b, spv::OpImageTexelPointer,
                        b.module.pointer(kind->scalar, spv::StorageClassImage, lookup.access),
                        {image_pointer, lookup.coordinates, lookup.sample ? lookup.sample : b.module.i32(0)});
}

SPVDSL_INLINE Value image_size(Builder& b, Value image, Value lod) {
  const Image kind = images::image_of(b, image);
  const TypeId type =
      scalar_or_vector(b.module, int_type, (kind.dim == spv::DimCube ? 2 : kind.axes()) + (kind.arrayed ? 1 : 0));
  image = images::without_sampler(b, image);
  return lod ? b.emit(spv::OpImageQuerySizeLod, type, {image, lod}) : b.emit(spv::OpImageQuerySize, type, {image});
}

SPVDSL_INLINE Value image_count(Builder& b, spv::Op query, Value image) {
  return b.emit(query, int_type, {images::without_sampler(b, image)});
}

SPVDSL_INLINE Value image_lod(Builder& b, Value image, Value coordinates) {
  return b.emit(spv::OpImageQueryLod, b.module.vector(float_type, 2), {images::with_sampler(b, image), coordinates});
}

}  // namespace spvdsl::detail::ir
