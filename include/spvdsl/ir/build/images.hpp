// Images and samplers. An image is a value loaded from a UniformConstant variable. Operands are not checked here: a
// front end knows better which of them its user left out or mistyped.
#pragma once

#include "spvdsl/ir/build/builder.hpp"

namespace spvdsl::detail::ir {

inline bool is_texel_buffer(const Module& module, TypeId type) {
  return image_in(module, type).value_or(Image{}).dim == spv::DimBuffer;
}
/// A scalar for a length of 1.
SPVDSL_INLINE TypeId scalar_or_vector(Module& module, TypeId scalar, uint32_t length);

/// The operands of an access. Those that are left out are none.
struct Lookup {
  Value coordinates{};
  /// Makes it a depth comparison.
  Value reference{};
  /// Without `lod` or gradients, sampling takes the level from derivatives.
  Value bias{}, lod{}, dx{}, dy{}, min_lod{};
  Value offset{};
  /// A constant array, one for each texel of a gather.
  Value offsets{};
  Value sample{};
  /// Which one a gather takes.
  Value component{};
  /// The last coordinate divides the others.
  bool projective = false;
  /// Asks for the residency code too.
  bool sparse = false;
  /// A storage image's Access bits.
  uint16_t access = 0;
};

struct Texel {
  Value value{};
  Value residency{};
};

/// `type` is an image with a sampler.
SPVDSL_INLINE Value combine(Builder& b, TypeId type, Value image, Value sampler);
SPVDSL_INLINE Texel sample_image(Builder& b, Value image, const Lookup& lookup);
SPVDSL_INLINE Texel gather_texels(Builder& b, Value image, const Lookup& lookup);
/// By integer coordinates, from any kind of image.
SPVDSL_INLINE Texel read_texel(Builder& b, Value image, const Lookup& lookup);
SPVDSL_INLINE void write_texel(Builder& b, Value image, const Lookup& lookup, Value texel);
/// For atomics. Unlike the others, it takes a pointer to the image.
SPVDSL_INLINE Value texel_pointer(Builder& b, Value image_pointer, const Lookup& lookup);

/// `lod` is given exactly when the image has levels.
SPVDSL_INLINE Value image_size(Builder& b, Value image, Value lod = {});
/// OpImageQueryLevels or OpImageQuerySamples.
SPVDSL_INLINE Value image_count(Builder& b, spv::Op query, Value image);
SPVDSL_INLINE Value image_lod(Builder& b, Value image, Value coordinates);

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/build/images.ipp"
#endif
