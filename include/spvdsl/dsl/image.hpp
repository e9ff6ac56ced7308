// Storage images, sampled textures and texel buffers, as parameters of kernels.
#pragma once

#include "spvdsl/dsl/internal/image.hpp"
#include "spvdsl/dsl/synchronize.hpp"

namespace spvdsl {

/// A kernel's parameter that is one level of an image of texels T, read-only if T is const. A position is integers in
/// braces or as a vector: x first, and the layer last if there are layers. Outside the image, a read or an atomic gives
/// zero and nothing is written.
template <class T, uint32_t Rank = 2, Layering Layers = Layering::none>
class ImageSpan : public detail::dsl::ImageBase<T, Rank, Layers> {
  static_assert(Layers <= Layering::array, "spvdsl: a cube's faces are written as the layers of a LayeredImageSpan");
  using Base = detail::dsl::ImageBase<T, Rank, Layers>;
  using typename Base::Position;
  using Texel = detail::dsl::Operand<typename Base::value_type>;

 public:
  /// What the kernel sees of a texel: as many channels of float, int32_t or uint32_t. sRGB is seen as linear light.
  using typename Base::value_type;
  /// `size()` is the width, height and depth, and `layers()` the number of layers.
  using Base::layers;
  using Base::size;
  /// `read(position)` gives a texel.
  using Base::read;

  /// For the library's own use.
  ImageSpan(const detail::dsl::Handle& image) : Base(image) {}
  /// A read-only view of the same image.
  template <class U>
    requires(std::is_const_v<T> && std::is_same_v<U, std::remove_const_t<T>>)
  ImageSpan(const ImageSpan<U, Rank, Layers>& other) : Base(handle_of(other)) {}

  /// Stores a texel.
  void write(const Position& position, const Texel& texel) const {
    static_assert(!std::is_const_v<T>, "spvdsl: an ImageSpan<const T> cannot be written");
    write_image(handle_of(*this), Base::texel_info(), position.args(), texel);
  }

  /// For texels that are one int32_t, uint32_t or float. Each gives the value that was there before.
#define SPVDSL_IMAGE_ATOMIC(name, glsl)                                                                 \
  Var<value_type> name(const Position& position, const Texel& x, const MemoryOrder& order = {}) const { \
    if constexpr (detail::dsl::has_texel_atomics<T>()) {                                                \
      SPVDSL_ROWS(name, glsl, 5);                                                                       \
      return image_atomic(rows, handle_of(*this), position.args(), {x}, flags_of(order));               \
    }                                                                                                   \
    return detail::dsl::Handle{};                                                                       \
  }
  SPVDSL_IMAGE_ATOMIC(atomic_add, "atomicAdd")
  SPVDSL_IMAGE_ATOMIC(atomic_min, "atomicMin")
  SPVDSL_IMAGE_ATOMIC(atomic_max, "atomicMax")
  SPVDSL_IMAGE_ATOMIC(atomic_and, "atomicAnd")
  SPVDSL_IMAGE_ATOMIC(atomic_or, "atomicOr")
  SPVDSL_IMAGE_ATOMIC(atomic_xor, "atomicXor")
  SPVDSL_IMAGE_ATOMIC(atomic_exchange, "atomicExchange")
#undef SPVDSL_IMAGE_ATOMIC

  /// Stores `desired` if the texel holds `expected`, and gives what it held before.
  Var<value_type> atomic_comp_swap(const Position& position, const Texel& expected, const Texel& desired) const {
    if constexpr (detail::dsl::has_texel_atomics<T>()) {
      SPVDSL_ROWS(atomic_comp_swap, "atomicCompSwap", 3);
      return image_atomic(rows, handle_of(*this), position.args(), {expected, desired}, {});
    }
    return detail::dsl::Handle{};
  }
};

/// A kernel's parameter that is an image of texels T, with all its levels and a sampler, which the launch chooses.
template <class T, uint32_t Rank = 2, Layering Layers = Layering::none>
class Texture : public detail::dsl::ImageBase<T, Rank, Layers> {
  using Base = detail::dsl::ImageBase<T, Rank, Layers>;
  using typename Base::Position;
  using Point = Var<detail::dsl::OneOrVector<float, Base::coordinates>>;

 public:
  /// What the kernel sees of a texel: as many channels of float, int32_t or uint32_t. sRGB is seen as linear light.
  using typename Base::value_type;
  /// `size()` is the width, height and depth of level 0, and `layers()` the number of layers, or of cubes.
  using Base::layers;
  using Base::size;
  /// `read(position)` gives a texel of level 0, as an ImageSpan does. A cube is only sampled.
  using Base::read;

  /// For the library's own use.
  Texture(const detail::dsl::Handle& texture) : Base(texture) {}

  /// The number of levels.
  UInt levels(SPVDSL_AT) const { return count_levels(handle_of(*this), at); }
  /// The size of a level; zero if there is no such level.
  Var<detail::dsl::OneOrVector<uint32_t, Rank>> size(const detail::dsl::Index& level) const {
    return level_extents(handle_of(*this), level);
  }
  /// A texel of a level; zero outside it, or if there is no such level.
  Var<value_type> read(const Position& position, const detail::dsl::Index& level) const {
    return Base::read_level(position, &level);
  }

  /// The filtered value of level 0. The image spans 0 to 1 along each axis, and a cube takes a direction. The number of
  /// the layer or of the cube comes last.
  Var<value_type> sample(const Point& point, SPVDSL_AT) const { return sample(point, {0, at}); }
  /// The same at a level, which is clamped to those that exist. The sampler says what a fraction means.
  Var<value_type> sample(const Point& point, const detail::dsl::Operand<float>& level) const {
    using detail::dsl::Arg;
    return sample_texture(handle_of(*this), Base::texel_info(), Arg::traced(handle_of(point), level.at), level);
  }
  /// One channel of the four texels of level 0 that linear filtering would mix, in the order of GLSL's textureGather.
  Vec<detail::dsl::ScalarOf<value_type>, 4> gather(const Point& point, uint32_t channel = 0, SPVDSL_AT) const
    requires(Rank == 2)
  {
    return gather_texture(handle_of(*this), detail::dsl::Arg::traced(handle_of(point), at), channel);
  }
};

/// These take an image with any number of layers.
template <class T, uint32_t Rank = 2>
using LayeredImageSpan = ImageSpan<T, Rank, Layering::array>;
template <class T, uint32_t Rank = 2>
using LayeredTexture = Texture<T, Rank, Layering::array>;
/// These take one cube, and any number of cubes.
template <class T>
using CubeTexture = Texture<T, 2, Layering::cube>;
template <class T>
using LayeredCubeTexture = Texture<T, 2, Layering::cube_array>;

/// A kernel's parameter that is a Buffer<T>, whose elements the device converts as it does an image's texels. It is
/// read-only if T is const. An index out of range is a fault, as in a Span.
template <class T>
class TexelSpan : public ImageSpan<T, 1> {
 public:
  /// For the library's own use.
  TexelSpan(const detail::dsl::Handle& buffer) : ImageSpan<T, 1>(buffer) {
    static_assert(!detail::is_srgb<T>, "spvdsl: Vulkan has no texel buffers of sRGB; use an image");
  }
  /// A read-only view of the same buffer.
  template <class U>
    requires(std::is_const_v<T> && std::is_same_v<U, std::remove_const_t<T>>)
  TexelSpan(const TexelSpan<U>& other) : ImageSpan<T, 1>(handle_of(other)) {}
};

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/image.ipp"
#endif
