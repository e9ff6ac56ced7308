// An Image without its texel type and rank.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "spvdsl/dsl/internal/texel_format.hpp"
#include "spvdsl/runtime/internal/access.hpp"
#include "spvdsl/runtime/sampler.hpp"

namespace spvdsl {
class Device;
struct ImageOptions;
}  // namespace spvdsl

namespace spvdsl::detail::runtime {

class ImageStorage;
class Recording;

/// Some levels and layers of a VkImage.
struct ImagePart {
  std::shared_ptr<const ImageStorage> storage;
  uint32_t first_level = 0, levels = 1;
  uint32_t first_layer = 0, layers = 1;
};

/// The untyped part of an Image.
class RawImage {
 public:
  RawImage(const Device& device, TexelFormat format, std::span<const uint32_t> sizes, const ImageOptions& options);
  RawImage(std::shared_ptr<DeviceState> device, std::shared_ptr<const ImageStorage> storage);

  RawImage levels(uint32_t first, uint32_t count) const;
  RawImage layers(uint32_t first, uint32_t count) const;
  RawImage with(Sampler sampler) const;
  RawImage as_unorm() const;

  /// What kernels take the texels for. It may differ from the storage's.
  TexelFormat format() const { return format_; }
  Sampler sampler() const { return sampler_; }
  uint32_t size(uint32_t dimension) const;
  size_t count() const;

  void upload(size_t given, const void* from) const;
  void fill(std::span<const std::byte> texel) const;
  void download(void* to) const;
  void make_levels() const;
  /// Throws unless there is one for each of the image's texels.
  std::span<const std::byte> bytes_to_upload(size_t given, const void* texels) const;
  void fill(Recording& commands, std::span<const std::byte> texel) const;

  /// Throws if the image was moved from.
  DeviceState& device() const;
  const ImagePart& part() const { return part_; }
  const std::shared_ptr<const ImageStorage>& storage() const { return part_.storage; }

 private:
  std::shared_ptr<DeviceState> device_;
  ImagePart part_;
  TexelFormat format_;
  Sampler sampler_;
};

}  // namespace spvdsl::detail::runtime
