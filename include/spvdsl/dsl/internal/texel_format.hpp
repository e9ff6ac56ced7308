// The image format of each host type, and the type that a kernel sees of it.
#pragma once

#include <cstdint>

#include "spvdsl/dsl/internal/traits.hpp"
#include "spvdsl/dsl/texel.hpp"
#include "spvdsl/ir/core/spirv_enums.hpp"

namespace spvdsl::detail {

struct TexelFormat {
  enum class Kind : uint8_t { floating, unorm, sint, uint };
  Kind kind = Kind::floating;
  /// Of each channel.
  uint8_t bits = 0;
  uint8_t channels = 0;
  friend constexpr bool operator==(TexelFormat, TexelFormat) = default;
};

template <class T>
inline constexpr TexelFormat texel_format = [] {
  using namespace dsl;
  using Channel = ScalarOf<T>;
  constexpr bool is_unorm = is_one_of<Channel, unorm8, unorm16>;
  constexpr uint32_t channels = Traits<T>::length;
  static_assert((is_unorm || is_one_of<Channel, float, half> || (is_integer<Channel> && sizeof(Channel) <= 4)) &&
                    kind_of<T> != TypeKind::matrix && (channels == 1 || channels == 2 || channels == 4),
                "spvdsl: a texel is 1, 2 or 4 of float, half, unorm8, unorm16 or an integer of up to 32 bits");
  using Kind = TexelFormat::Kind;
  const Kind kind = is_unorm                    ? Kind::unorm
                    : !is_integer<Channel>      ? Kind::floating
                    : std::is_signed_v<Channel> ? Kind::sint
                                                : Kind::uint;
  return TexelFormat{kind, 8 * sizeof(Channel), channels};
}();

constexpr spv::ImageFormat image_format(TexelFormat texel) {
  using enum spv::ImageFormat;
  // By kind, then width, then channels.
  constexpr spv::ImageFormat formats[4][3][3] = {
      {{},
       {ImageFormatR16f, ImageFormatRg16f, ImageFormatRgba16f},
       {ImageFormatR32f, ImageFormatRg32f, ImageFormatRgba32f}},
      {{ImageFormatR8, ImageFormatRg8, ImageFormatRgba8}, {ImageFormatR16, ImageFormatRg16, ImageFormatRgba16}, {}},
      {{ImageFormatR8i, ImageFormatRg8i, ImageFormatRgba8i},
       {ImageFormatR16i, ImageFormatRg16i, ImageFormatRgba16i},
       {ImageFormatR32i, ImageFormatRg32i, ImageFormatRgba32i}},
      {{ImageFormatR8ui, ImageFormatRg8ui, ImageFormatRgba8ui},
       {ImageFormatR16ui, ImageFormatRg16ui, ImageFormatRgba16ui},
       {ImageFormatR32ui, ImageFormatRg32ui, ImageFormatRgba32ui}}};
  return formats[static_cast<int>(texel.kind)][texel.bits / 16][texel.channels / 2];
}

namespace dsl {

/// What a kernel sees of a texel: as many channels, of 32 bits each.
template <class T, class Channel = ScalarOf<T>>
using TexelValue = WithScalar<T, std::conditional_t<!is_integer<Channel>, float,
                                                    std::conditional_t<std::is_signed_v<Channel>, int32_t, uint32_t>>>;

}  // namespace dsl
}  // namespace spvdsl::detail
