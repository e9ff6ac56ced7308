// Storage images and sampled textures, of 1 to 3 dimensions and one level.
#pragma once

#include "spvdsl/dsl/internal/image.hpp"

namespace spvdsl {

/// A kernel's parameter that is a storage image of texels T, read-only if T is const.
template <class T, uint32_t Rank = 2>
class ImageSpan : public detail::dsl::ImageBase<T, Rank> {
  using Base = detail::dsl::ImageBase<T, Rank>;

 public:
  /// What the kernel sees of a texel: as many channels of float, int32_t or uint32_t.
  using typename Base::value_type;
  /// `size()` is the width, height and depth.
  using Base::size;
  /// `read(position)` takes integers, x first, in braces or as a vector. Outside the image it gives zero.
  using Base::read;

  /// For the library's own use.
  ImageSpan(const detail::dsl::Handle& image) : Base(image) {}
  /// A read-only view of the same image.
  template <class U>
    requires(std::is_const_v<T> && std::is_same_v<U, std::remove_const_t<T>>)
  ImageSpan(const ImageSpan<U, Rank>& other) : Base(handle_of(other)) {}

  /// Stores a texel. Outside the image it does nothing.
  void write(const detail::dsl::TexelPosition<Rank>& position, const detail::dsl::Operand<value_type>& texel) const {
    static_assert(!std::is_const_v<T>, "spvdsl: an ImageSpan<const T> cannot be written");
    write_image(handle_of(*this), detail::dsl::type_info<value_type>, position.args(), texel);
  }
};

/// A kernel's parameter that is an image of texels T with a sampler, which the launch chooses.
template <class T, uint32_t Rank = 2>
class Texture : public detail::dsl::ImageBase<T, Rank> {
  using Base = detail::dsl::ImageBase<T, Rank>;
  using Position = Var<detail::dsl::OneOrVector<float, Rank>>;

 public:
  /// What the kernel sees of a texel: as many channels of float, int32_t or uint32_t.
  using typename Base::value_type;
  /// `size()` is the width, height and depth.
  using Base::size;
  /// `read(position)` takes integers, x first, in braces or as a vector. Outside the image it gives zero.
  using Base::read;

  /// For the library's own use.
  Texture(const detail::dsl::Handle& texture) : Base(texture) {}

  /// The filtered value at a position. The image spans 0 to 1 along each axis.
  Var<value_type> sample(const Position& position, SPVDSL_AT) const {
    using namespace detail::dsl;
    return sample_texture(handle_of(*this), type_info<value_type>, Arg::traced(handle_of(position), at));
  }
  /// One channel of the four texels that linear filtering would mix, in the order of GLSL's textureGather.
  Vec<detail::dsl::ScalarOf<value_type>, 4> gather(const Position& position, uint32_t channel = 0, SPVDSL_AT) const
    requires(Rank == 2)
  {
    return gather_texture(handle_of(*this), detail::dsl::Arg::traced(handle_of(position), at), channel);
  }
};

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/image.ipp"
#endif
