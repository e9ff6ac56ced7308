// The image format of each host type, and the type that a kernel sees of it.
#pragma once

#include <cstdint>

#include "spvdsl/dsl/internal/traits.hpp"
#include "spvdsl/dsl/texel.hpp"
#include "spvdsl/ir/core/spirv_enums.hpp"

namespace spvdsl::detail {

struct TexelFormat {
  enum class Kind : uint8_t { floating, unorm, sint, uint, srgb };
  Kind kind = Kind::floating;
  /// Of each channel.
  uint8_t bits = 0;
  /// 0 for a type that is no texel.
  uint8_t channels = 0;
  /// Red and blue change places in memory.
  bool is_bgra = false;

  constexpr uint32_t bytes() const { return bits / 8U * channels; }
  constexpr bool of_integers() const { return kind == Kind::sint || kind == Kind::uint; }
  friend constexpr bool operator==(TexelFormat, TexelFormat) = default;
};

template <class T>
inline constexpr bool is_srgb = dsl::is_one_of<std::remove_const_t<T>, vec<srgb8, 4>, bgra<srgb8>>;

template <class T>
constexpr TexelFormat texel_format_if_any() {
  using namespace dsl;
  using Channel = ScalarOf<T>;
  using Kind = TexelFormat::Kind;
  constexpr bool is_unorm = is_one_of<Channel, unorm8, unorm16>;
  constexpr uint32_t channels = Traits<T>::length;
  if constexpr (is_one_of<T, bgra<unorm8>, bgra<srgb8>>) {
    return {is_srgb<T> ? Kind::srgb : Kind::unorm, 8, 4, true};
  } else if constexpr (is_srgb<T>) {
    return {Kind::srgb, 8, 4};
  } else if constexpr ((is_unorm || is_one_of<Channel, float, half> || (is_integer<Channel> && sizeof(Channel) <= 4)) &&
                       kind_of<T> != TypeKind::matrix && (channels == 1 || channels == 2 || channels == 4)) {
    const Kind kind = is_unorm                    ? Kind::unorm
                      : !is_integer<Channel>      ? Kind::floating
                      : std::is_signed_v<Channel> ? Kind::sint
                                                  : Kind::uint;
    return {kind, 8 * sizeof(Channel), channels};
  } else {
    return {};
  }
}

template <class T>
inline constexpr TexelFormat texel_format = [] {
  static_assert(texel_format_if_any<T>().channels != 0,
                "spvdsl: a texel is 1, 2 or 4 of float, half, unorm8, unorm16 or an integer of up to 32 bits, or 4 of "
                "srgb8, or a bgra of unorm8 or srgb8");
  return texel_format_if_any<T>();
}();

/// Few devices store to sRGB, so a storage image holds its codes as fractions, and the kernel converts them.
constexpr TexelFormat stored_as(TexelFormat texel) {
  if (texel.kind == TexelFormat::Kind::srgb) texel.kind = TexelFormat::Kind::unorm;
  return texel;
}

/// For a storage image. SPIR-V has no name for BGRA, so there the device takes the format from the view.
constexpr spv::ImageFormat image_format(TexelFormat texel) {
  using enum spv::ImageFormat;
  if (texel.is_bgra) return ImageFormatUnknown;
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
  return formats[static_cast<int>(stored_as(texel).kind)][texel.bits / 16][texel.channels / 2];
}

namespace dsl {

template <class T, class Channel = ScalarOf<T>>
struct TexelValueOf {
  using Integer = std::conditional_t<std::is_signed_v<Channel>, int32_t, uint32_t>;
  using type = WithScalar<T, std::conditional_t<is_integer<Channel>, Integer, float>>;
};
template <class Channel>
struct TexelValueOf<bgra<Channel>, bgra<Channel>> : std::type_identity<vec<float, 4>> {};

/// What a kernel sees of a texel: as many channels, of 32 bits each.
template <class T>
using TexelValue = typename TexelValueOf<T>::type;

}  // namespace dsl
}  // namespace spvdsl::detail
