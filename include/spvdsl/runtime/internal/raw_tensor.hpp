// A Tensor without its element type and rank.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "spvdsl/runtime/internal/element.hpp"
#include "spvdsl/runtime/internal/raw_buffer.hpp"

namespace spvdsl::detail::runtime {

class TensorStorage;

/// The untyped part of a Tensor.
class RawTensor {
 public:
  RawTensor(const Device& device, Element element, std::span<const uint32_t> sizes);

  size_t count() const;
  RawBuffer elements() const;
  void upload(size_t given, const void* from) const;
  void download(void* to) const;
  /// Throws if the tensor was moved from.
  DeviceState& device() const;
  const std::shared_ptr<const TensorStorage>& storage() const { return storage_; }

 private:
  std::shared_ptr<DeviceState> device_;
  std::shared_ptr<const TensorStorage> storage_;
};

}  // namespace spvdsl::detail::runtime
