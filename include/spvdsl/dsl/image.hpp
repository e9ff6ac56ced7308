// Storage images and sampled textures, of 1 to 3 dimensions and one level.
#pragma once

#include "spvdsl/dsl/internal/builtin_call.hpp"
#include "spvdsl/dsl/texel.hpp"

namespace spvdsl {
namespace detail::dsl {

template <class T, uint32_t Rank>
using OneOrVector = std::conditional_t<Rank == 1, T, vec<T, Rank>>;

/// A texel's integer coordinates, x first: in braces, or as one vector.
template <uint32_t Rank>
struct TexelPosition {
  template <ValueLike U>
  TexelPosition(const U& whole, CallSite at = CallSite::current()) : parts{operand<HeldBy<U>>(whole, at)} {
    static_assert(has_integers<HeldBy<U>> && Traits<HeldBy<U>>::length == Rank,
                  "spvdsl: a texel's position is one integer for each dimension");
  }
  TexelPosition(const Taken<Offset>& x, const Offset& y)
    requires(Rank == 2)
      : parts{x, y}, count(2) {}
  TexelPosition(const Taken<Offset>& x, const Taken<Offset>& y, const Offset& z)
    requires(Rank == 3)
      : parts{x, y, z}, count(3) {}

  Args args() const { return {parts, count}; }
  Arg parts[Rank];
  uint32_t count = 1;
};

SPVDSL_INLINE Handle image_extents(const Handle& image, CallSite at);
SPVDSL_INLINE Handle read_image(const Handle& image, const TypeInfo& texel, Args position);
SPVDSL_INLINE void write_image(const Handle& image, const TypeInfo& texel, Args position, const Arg& value);
SPVDSL_INLINE Handle sample_texture(const Handle& texture, const TypeInfo& texel, const Arg& position);
SPVDSL_INLINE Handle gather_texture(const Handle& texture, const Arg& position, uint32_t channel);

template <class T, uint32_t Rank>
class ImageBase : public Cell {
  static_assert(Rank >= 1 && Rank <= 3, "spvdsl: an image has 1 to 3 dimensions");

 public:
  /// What a kernel reads and writes.
  using value_type = TexelValue<std::remove_const_t<T>>;

  explicit ImageBase(const Handle& image) : Cell(image) {}
  ImageBase(const ImageBase&) = default;
  ImageBase& operator=(const ImageBase&) = delete;

  /// Width, height and depth.
  Var<OneOrVector<uint32_t, Rank>> size(SPVDSL_AT) const { return image_extents(handle_of(*this), at); }
  /// Zero outside the image.
  Var<value_type> read(const TexelPosition<Rank>& position) const {
    return read_image(handle_of(*this), type_info<value_type>, position.args());
  }
};

}  // namespace detail::dsl

/// A kernel's parameter that is a storage image of texels T, read-only if T is const.
template <class T, uint32_t Rank = 2>
class ImageSpan : public detail::dsl::ImageBase<T, Rank> {
  using Base = detail::dsl::ImageBase<T, Rank>;

 public:
  using typename Base::value_type;

  ImageSpan(const detail::dsl::Handle& image) : Base(image) {}
  template <class U>
    requires(std::is_const_v<T> && std::is_same_v<U, std::remove_const_t<T>>)
  ImageSpan(const ImageSpan<U, Rank>& other) : Base(handle_of(other)) {}

  /// Dropped outside the image.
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
  using typename Base::value_type;

  Texture(const detail::dsl::Handle& texture) : Base(texture) {}

  /// The image spans 0 to 1 along each axis.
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
