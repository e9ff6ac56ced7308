// What ImageSpan and Texture share.
#pragma once

#include "spvdsl/dsl/internal/builtin_call.hpp"
#include "spvdsl/dsl/internal/texel_format.hpp"
#include "spvdsl/dsl/layering.hpp"

namespace spvdsl::detail::dsl {

template <class T, uint32_t Rank>
using OneOrVector = std::conditional_t<Rank == 1, T, vec<T, Rank>>;

/// A texel's integer coordinates, x first: in braces, or as one vector.
template <uint32_t Rank>
struct TexelPosition {
  template <ValueLike U>
  TexelPosition(const U& whole, CallSite at = CallSite::current()) : parts{operand<HeldBy<U>>(whole, at)} {
    static_assert(
        has_integers<HeldBy<U>> && Traits<HeldBy<U>>::length == Rank,
        "spvdsl: a texel's position is one integer for each dimension, and one for the layer if there are layers");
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

struct TexelInfo {
  /// What the kernel sees.
  const TypeInfo* value;
  TexelFormat format;
};

SPVDSL_INLINE Handle image_extents(const Handle& image, CallSite at);
SPVDSL_INLINE Handle level_extents(const Handle& texture, const Arg& level);
SPVDSL_INLINE Handle count_levels(const Handle& texture, CallSite at);
SPVDSL_INLINE Handle count_layers(const Handle& image, CallSite at);
/// `level` is null for level 0.
SPVDSL_INLINE Handle read_image(const Handle& image, const TexelInfo& texel, Args position, const Arg* level);
SPVDSL_INLINE void write_image(const Handle& image, const TexelInfo& texel, Args position, const Arg& value);
SPVDSL_INLINE Handle image_atomic(ir::Overloads rows, const Handle& image, Args position,
                                  std::initializer_list<Arg> operands, ir::List<uint32_t> flags);
SPVDSL_INLINE Handle sample_texture(const Handle& texture, const TexelInfo& texel, const Arg& point, const Arg& level);
SPVDSL_INLINE Handle gather_texture(const Handle& texture, const Arg& point, uint32_t channel);

template <class T>
constexpr bool has_texel_atomics() {
  static_assert(is_one_of<T, int32_t, uint32_t, float>,
                "spvdsl: an atomic needs texels that are one int32_t, uint32_t or float, and not const");
  return is_one_of<T, int32_t, uint32_t, float>;
}

template <class T, uint32_t Rank, Layering Layers>
class ImageBase : public Cell {
  static constexpr bool is_cube = Layers >= Layering::cube;
  static_assert(Rank >= 1 && Rank <= 3, "spvdsl: an image has 1 to 3 dimensions");
  static_assert(Layers == Layering::none || Rank == 2 || (Rank == 1 && !is_cube),
                "spvdsl: layers have 1 or 2 dimensions, and a cube's faces have 2");

 public:
  /// What a kernel reads and writes.
  using value_type = TexelValue<std::remove_const_t<T>>;
  static constexpr uint32_t coordinates = Rank + (Layers == Layering::none         ? 0
                                                  : Layers == Layering::cube_array ? 2
                                                                                   : 1);
  using Position = TexelPosition<coordinates>;

  explicit ImageBase(const Handle& image) : Cell(image) {}
  ImageBase(const ImageBase&) = default;
  ImageBase& operator=(const ImageBase&) = delete;

  Var<OneOrVector<uint32_t, Rank>> size(SPVDSL_AT) const { return image_extents(handle_of(*this), at); }
  UInt layers(SPVDSL_AT) const { return count_layers(handle_of(*this), at); }
  Var<value_type> read(const Position& position) const { return read_level(position, nullptr); }

 protected:
  static constexpr TexelInfo texel_info() { return {&type_info<value_type>, texel_format<std::remove_const_t<T>>}; }

  Var<value_type> read_level(const Position& position, const Arg* level) const {
    static_assert(!is_cube, "spvdsl: a cube is only sampled; to read its texels, take it as a LayeredTexture");
    return read_image(handle_of(*this), texel_info(), position.args(), level);
  }
};

}  // namespace spvdsl::detail::dsl
