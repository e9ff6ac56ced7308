#pragma once

#include <memory>
#include <vector>

#include "spvdsl/runtime/internal/device_state.hpp"
#include "spvdsl/runtime/internal/element.hpp"

namespace spvdsl::detail::runtime {

/// A tensor, in one of two forms for all its life. The lowered form is a buffer: the sizes, padded to a multiple of 16
/// bytes, then the packed elements. The native form is a linear, packed VkTensorARM, whose memory a buffer aliases.
class TensorStorage final : public Resource {
 public:
  TensorStorage(DeviceState& device, Element element, std::span<const uint32_t> sizes);

  const Element& element() const { return element_; }
  uint32_t rank() const { return static_cast<uint32_t>(sizes_.size()); }
  size_t count() const { return count_; }
  const Slice& elements() const { return elements_; }

  bool is_native() const { return view_ != VK_NULL_HANDLE; }
  VkTensorViewARM view() const { return view_; }
  /// The whole buffer, unless it is native.
  const Slice& lowered() const { return lowered_; }

  // The lowered form. Its size is in whole words, because lowered code may reach narrow elements through them.
  std::span<const std::byte> header() const { return std::as_bytes(std::span(sizes_)); }
  uint64_t elements_offset() const { return round_up(header().size(), 16); }
  uint64_t lowered_bytes() const { return round_up(elements_offset() + element_bytes(), 4); }

 private:
  uint64_t element_bytes() const { return count_ * element_.size; }
  void create_native(const std::shared_ptr<Context>& context);

  Element element_;
  std::vector<uint32_t> sizes_;
  size_t count_ = 1;
  Slice lowered_, elements_;
  VkTensorViewARM view_ = VK_NULL_HANDLE;
  Cleanup cleanup_;
};

}  // namespace spvdsl::detail::runtime
