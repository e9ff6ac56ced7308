// What ImageSpan and Texture share.
#pragma once

#include "spvdsl/dsl/internal/builtin_call.hpp"
#include "spvdsl/dsl/internal/texel_format.hpp"

namespace spvdsl::detail::dsl {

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

}  // namespace spvdsl::detail::dsl
