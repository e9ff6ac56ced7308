#include "spvdsl/runtime/internal/raw_image.hpp"

#include <string>

#include "spvdsl/runtime/internal/device_state.hpp"
#include "spvdsl/runtime/internal/image_levels.hpp"
#include "spvdsl/runtime/internal/image_storage.hpp"

namespace spvdsl::detail::runtime {

RawImage::RawImage(std::shared_ptr<DeviceState> device, std::shared_ptr<const ImageStorage> storage)
    : device_(std::move(device)), part_(whole(std::move(storage))), format_(part_.storage->format()) {}

RawImage::RawImage(const Device& device, TexelFormat format, std::span<const uint32_t> sizes,
                   const ImageOptions& options)
    : RawImage(Access::state(device),
               std::make_shared<ImageStorage>(Access::state(device)->context, format, sizes, options)) {
  device_->queue.execute([&](Recording& commands) {
    commands.hold(storage());
    storage()->give_first_layout(commands.commands());
    storage()->clear(commands.commands());
  });
}

DeviceState& RawImage::device() const {
  if (!device_) throw Error("this Image was moved from");
  return *device_;
}

inline void require_within(uint32_t first, uint32_t count, uint32_t available, const std::string& noun) {
  if (count != 0 && first < available && count <= available - first) return;
  const std::string asked = count == 1 ? noun + ' ' + std::to_string(first)
                                       : std::to_string(count) + ' ' + noun + "s from " + std::to_string(first);
  throw Error("cannot take " + asked + " of an Image that has " + std::to_string(available));
}

RawImage RawImage::levels(uint32_t first, uint32_t count) const {
  device();
  require_within(first, count, part_.levels, "level");
  RawImage view = *this;
  view.part_.first_level += first;
  view.part_.levels = count;
  return view;
}

RawImage RawImage::layers(uint32_t first, uint32_t count) const {
  device();
  require_within(first, count, part_.layers, "layer");
  RawImage view = *this;
  view.part_.first_layer += first;
  view.part_.layers = count;
  return view;
}

RawImage RawImage::with(Sampler sampler) const {
  device();
  if (sampler.filter == Sampler::Filter::linear || sampler.between_levels == Sampler::Filter::linear) {
    storage()->require_feature(format_, VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT, "filter");
  }
  RawImage sampled = *this;
  sampled.sampler_ = sampler;
  return sampled;
}

RawImage RawImage::as_unorm() const {
  device();
  RawImage codes = *this;
  codes.format_ = stored_as(format_);
  return codes;
}

uint32_t RawImage::size(uint32_t dimension) const {
  device();
  if (dimension >= storage()->rank()) {
    throw Error("an Image of rank " + std::to_string(storage()->rank()) + " has no dimension " +
                std::to_string(dimension));
  }
  const VkExtent3D extent = storage()->extent(part_.first_level);
  return dimension == 0 ? extent.width : dimension == 1 ? extent.height : extent.depth;
}

size_t RawImage::count() const {
  device();
  return texels_in(part_);
}

std::span<const std::byte> RawImage::bytes_to_upload(size_t given, const void* texels) const {
  if (given != count()) throw Error(describe(part_) + " was given " + std::to_string(given));
  return {static_cast<const std::byte*>(texels), bytes_in(part_)};
}

/// vkCmdClearColorImage would convert the texel, and need not give the same bits.
void RawImage::fill(Recording& commands, std::span<const std::byte> texel) const {
  const Slice texels = commands.texel_scratch(bytes_in(part_));
  commands.fill(texels, texel);
  commands.copy(texels, part_);
}

void RawImage::upload(size_t given, const void* from) const {
  device().queue.execute(
      [&](Recording& commands) { commands.copy(commands.stage(bytes_to_upload(given, from)), part_); });
}

void RawImage::fill(std::span<const std::byte> texel) const {
  device().queue.execute([&](Recording& commands) { fill(commands, texel); });
}

void RawImage::download(void* to) const {
  DeviceState& state = device();
  const Slice staging = allocate(state.context, bytes_in(part_), MemoryUse::staging);
  state.queue.execute([&](Recording& commands) { commands.copy(part_, staging); });
  for (uint32_t level = 0; level < part_.levels; ++level) state.context->spoiled.require_sound(range_of(part_, level));
  staging.storage->read(0, {static_cast<std::byte*>(to), staging.size});
}

void RawImage::make_levels() const {
  DeviceState& state = device();
  if (part_.levels > 1) state.queue.execute([&](Recording& commands) { record_levels(commands, *this); });
}

}  // namespace spvdsl::detail::runtime
