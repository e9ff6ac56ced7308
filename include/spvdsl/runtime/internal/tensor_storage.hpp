#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "spvdsl/runtime/element.hpp"
#include "spvdsl/runtime/internal/storage.hpp"

namespace spvdsl::detail::runtime {

class NativeTensor;

/// A tensor in one of two forms. The lowered form is a buffer: the sizes, padded to a multiple of 16 bytes, then the
/// packed elements. The native form is a linear, packed VkTensorARM, whose memory a buffer aliases for copies.
/// A kernel may be lowered on a device that has tensors, so the elements move to whichever form a launch asks for.
class TensorStorage {
 public:
  TensorStorage(std::shared_ptr<Context> context, Element element, std::span<const uint32_t> sizes, bool prefer_native);

  const std::shared_ptr<Context>& context() const { return context_; }
  const Element& element() const { return element_; }
  uint32_t rank() const { return static_cast<uint32_t>(sizes_.size()); }
  size_t count() const { return count_; }
  uint64_t lowered_bytes() const { return header_bytes() + element_bytes(); }
  bool can_be_native() const { return can_be_native_; }

  void upload(const void* from);
  void download(void* to);

  /// Each result stays usable for as long as it is held.
  std::shared_ptr<const Storage> lowered();
  std::shared_ptr<const VkTensorViewARM> native();

 private:
  uint64_t header_bytes() const { return round_up(sizes_.size() * sizeof(uint32_t), 16); }
  uint64_t element_bytes() const { return count_ * element_.size; }
  std::shared_ptr<Storage> blank_lowered() const;

  std::shared_ptr<Context> context_;
  Element element_;
  std::vector<uint32_t> sizes_;
  size_t count_ = 1;
  bool can_be_native_ = false;
  std::mutex mutex_;
  // Exactly one is set.
  std::shared_ptr<Storage> lowered_;
  std::shared_ptr<NativeTensor> native_;
};

}  // namespace spvdsl::detail::runtime
