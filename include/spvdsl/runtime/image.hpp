#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "spvdsl/runtime/internal/raw_image.hpp"
#include "spvdsl/runtime/sampler.hpp"

namespace spvdsl {

/// As ImageOptions::levels: down to a level of one texel.
inline constexpr uint32_t all_levels = 0xffffffff;

/// What an Image has besides its sizes.
struct ImageOptions {
  /// Each is half the size of the one before, rounded down, and at least 1 along each axis.
  uint32_t levels = 1;
  /// Each six layers are also the faces of a cube: +x, -x, +y, -y, +z and -z.
  bool cube = false;
  /// For an image of 1 or 2 dimensions.
  uint32_t layers = cube ? 6 : 1;
};

/// Texels for a kernel's ImageSpan or Texture, or GLSL's image, texture and sampler types. Sizes are width, height and
/// depth. The host sees the texels packed: row after row, then layer after layer, then level after level.
template <class T, uint32_t Rank = 2>
class Image {
  static_assert(Rank >= 1 && Rank <= 3, "spvdsl: an Image has 1 to 3 dimensions");
  using Codes = Image<std::conditional_t<std::is_same_v<T, bgra<srgb8>>, bgra<unorm8>, vec<unorm8, 4>>, Rank>;

 public:
  using value_type = T;

  /// Holds zeros.
  Image(const Device& device, const std::array<uint32_t, Rank>& sizes, const ImageOptions& options = {})
      : raw_(device, detail::texel_format<T>, sizes, options) {}
  /// Level 0 holds a copy of the texels, and any other levels are made from it.
  Image(const Device& device, const std::array<uint32_t, Rank>& sizes, std::span<const T> texels,
        const ImageOptions& options = {})
      : Image(device, sizes, options) {
    level(0).upload(texels);
    make_levels();
  }

  Image(Image&&) noexcept = default;
  Image& operator=(Image&&) noexcept = default;

  /// Of its first level: the width for 0, the height for 1 and the depth for 2.
  uint32_t size(uint32_t dimension) const { return raw_.size(dimension); }
  uint32_t level_count() const { return raw_.part().levels; }
  uint32_t layer_count() const { return raw_.part().layers; }
  /// In all its levels and layers.
  size_t texel_count() const { return raw_.count(); }

  /// Overwrites every texel, of every level and layer.
  void upload(std::span<const T> texels) { raw_.upload(texels.size(), texels.data()); }
  void fill(const T& texel) { raw_.fill(std::as_bytes(std::span(&texel, 1))); }
  /// Reads every texel, of every level and layer.
  std::vector<T> download() const {
    std::vector<T> texels(raw_.count());
    raw_.download(texels.data());
    return texels;
  }

  /// Makes each level after the first from the one before it. A texel is the mean of the area that it covers.
  void make_levels() { raw_.make_levels(); }

  /// Some of the levels or layers, as an image that shares the memory and keeps it alive. It numbers them from 0.
  Image level(uint32_t index) { return levels(index, 1); }
  Image layer(uint32_t index) { return layers(index, 1); }
  Image levels(uint32_t first, uint32_t count) { return Image(raw_.levels(first, count)); }
  Image layers(uint32_t first, uint32_t count) { return Image(raw_.layers(first, count)); }
  const Image level(uint32_t index) const { return levels(index, 1); }
  const Image layer(uint32_t index) const { return layers(index, 1); }
  const Image levels(uint32_t first, uint32_t count) const { return Image(raw_.levels(first, count)); }
  const Image layers(uint32_t first, uint32_t count) const { return Image(raw_.layers(first, count)); }

  /// The same texels, with another sampler. Throws if the device lacks that filter for their format.
  Image with(Sampler sampler) { return Image(raw_.with(sampler)); }
  const Image with(Sampler sampler) const { return Image(raw_.with(sampler)); }

  /// The same sRGB texels as their codes, which nothing converts. GLSL's storage images take only this view.
  Codes as_unorm()
    requires detail::is_srgb<T>
  {
    return detail::runtime::Access::make<Codes>(raw_.as_unorm());
  }
  const Codes as_unorm() const
    requires detail::is_srgb<T>
  {
    return detail::runtime::Access::make<Codes>(raw_.as_unorm());
  }

 private:
  friend struct detail::runtime::Access;

  explicit Image(detail::runtime::RawImage raw) : raw_(std::move(raw)) {}

  detail::runtime::RawImage raw_;
};

}  // namespace spvdsl
