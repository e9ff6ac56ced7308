#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "spvdsl/runtime/internal/raw_image.hpp"
#include "spvdsl/runtime/sampler.hpp"

namespace spvdsl {

/// Texels for a kernel's ImageSpan or Texture, or GLSL's image, texture and sampler types, with one level and layer.
/// Sizes are width, height and depth, and the host sees the texels packed, row after row.
template <class T, uint32_t Rank = 2>
class Image {
  static_assert(Rank >= 1 && Rank <= 3, "spvdsl: an Image has 1 to 3 dimensions");

 public:
  /// Holds zeros.
  Image(const Device& device, const std::array<uint32_t, Rank>& sizes)
      : raw_(device, detail::texel_format<T>, sizes), sizes_(sizes) {}
  /// Holds a copy of the texels.
  Image(const Device& device, const std::array<uint32_t, Rank>& sizes, std::span<const T> texels)
      : Image(device, sizes) {
    upload(texels);
  }

  Image(Image&&) noexcept = default;
  Image& operator=(Image&&) noexcept = default;

  /// The width for 0, the height for 1 and the depth for 2.
  uint32_t size(uint32_t dimension) const { return sizes_.at(dimension); }

  /// Overwrites every texel.
  void upload(std::span<const T> texels) { raw_.upload(texels.size(), texels.data()); }
  /// Reads every texel.
  std::vector<T> download() const {
    std::vector<T> texels(raw_.count());
    raw_.download(texels.data());
    return texels;
  }

  /// The same texels, with another sampler. Throws if the device lacks that filter for their format.
  const Image with(Sampler sampler) const { return Image(raw_.with(sampler), sizes_); }

 private:
  friend struct detail::runtime::Access;

  Image(detail::runtime::RawImage raw, const std::array<uint32_t, Rank>& sizes) : raw_(std::move(raw)), sizes_(sizes) {}

  detail::runtime::RawImage raw_;
  std::array<uint32_t, Rank> sizes_;
};

}  // namespace spvdsl
