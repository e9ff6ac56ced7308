// An Image without its texel type and rank.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "spvdsl/dsl/internal/texel_format.hpp"
#include "spvdsl/runtime/internal/access.hpp"
#include "spvdsl/runtime/sampler.hpp"

namespace spvdsl {
class Device;
}  // namespace spvdsl

namespace spvdsl::detail::runtime {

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

}  // namespace spvdsl::detail::runtime
