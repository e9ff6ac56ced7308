#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "spvdsl/dsl/texel.hpp"
#include "spvdsl/runtime/access.hpp"

namespace spvdsl {

class Device;

/// How a kernel samples an image. Coordinates run from 0 to 1 across it.
struct Sampler {
  enum class Filter : uint8_t { nearest, linear };
  /// What lies outside: the edge, the image again, its mirror image, or zeros.
  enum class Edge : uint8_t { clamp, repeat, mirror, zero };

  Filter filter = Filter::nearest;
  Edge edge = Edge::clamp;
};

namespace detail::runtime {

class ImageStorage;

/// The untyped part of an Image.
class RawImage {
 public:
  RawImage(const Device& device, TexelFormat format, std::span<const uint32_t> sizes);

  RawImage with(Sampler sampler) const;
  Sampler sampler() const { return sampler_; }
  size_t count() const;
  void upload(size_t given, const void* from) const;
  void download(void* to) const;

  /// Throws if the image was moved from.
  DeviceState& device() const;
  const std::shared_ptr<const ImageStorage>& storage() const { return storage_; }

 private:
  std::shared_ptr<DeviceState> device_;
  std::shared_ptr<const ImageStorage> storage_;
  Sampler sampler_;
};

}  // namespace detail::runtime

/// Texels for a kernel's ImageSpan or Texture, or GLSL's image, texture and sampler types, with one level and layer.
/// Sizes are width, height and depth, and the host sees the texels packed, row after row.
template <class T, uint32_t Rank = 2>
class Image {
  static_assert(Rank >= 1 && Rank <= 3, "spvdsl: an Image has 1 to 3 dimensions");

 public:
  /// Holds zeros.
  Image(const Device& device, const std::array<uint32_t, Rank>& sizes)
      : raw_(device, detail::texel_format<T>, sizes), sizes_(sizes) {}
  Image(const Device& device, const std::array<uint32_t, Rank>& sizes, std::span<const T> texels)
      : Image(device, sizes) {
    upload(texels);
  }

  Image(Image&&) noexcept = default;
  Image& operator=(Image&&) noexcept = default;

  uint32_t size(uint32_t dimension) const { return sizes_.at(dimension); }

  /// Overwrites every texel.
  void upload(std::span<const T> texels) { raw_.upload(texels.size(), texels.data()); }
  std::vector<T> download() const {
    std::vector<T> texels(raw_.count());
    raw_.download(texels.data());
    return texels;
  }

  /// The same texels, sampled another way. Throws if the device cannot filter their format so.
  const Image with(Sampler sampler) const { return Image(raw_.with(sampler), sizes_); }

 private:
  friend struct detail::runtime::Access;

  Image(detail::runtime::RawImage raw, const std::array<uint32_t, Rank>& sizes) : raw_(std::move(raw)), sizes_(sizes) {}

  detail::runtime::RawImage raw_;
  std::array<uint32_t, Rank> sizes_;
};

}  // namespace spvdsl
