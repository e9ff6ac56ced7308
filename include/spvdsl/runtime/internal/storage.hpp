#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "spvdsl/runtime/internal/context.hpp"

namespace spvdsl::detail::runtime {

/// A VkBuffer and its memory. Callers check their ranges.
class Storage {
 public:
  /// With `alias`, the memory is dedicated, and fit for another resource with those needs too.
  Storage(std::shared_ptr<Context> context, uint64_t size, MemoryUse use, const VkMemoryRequirements* alias = nullptr);

  const std::shared_ptr<Context>& context() const { return context_; }
  VkBuffer handle() const { return handle_; }
  VkDeviceMemory memory() const { return allocation_->memory(); }
  uint64_t size() const { return size_; }
  /// The VkBuffer's size: a positive multiple of 16.
  uint64_t padded_size() const { return size_ == 0 ? 16 : round_up(size_, 16); }
  uint64_t address() const;

  void upload(uint64_t offset, std::span<const std::byte> bytes) const;
  void download(uint64_t offset, std::span<std::byte> bytes) const;
  void fill(uint32_t word) const;
  void copy_from(const Storage& source, const VkBufferCopy& region) const;

 private:
  std::shared_ptr<Context> context_;
  uint64_t size_;
  MemoryUse use_;
  VkBuffer handle_ = VK_NULL_HANDLE;
  std::optional<Allocation> allocation_;
  Cleanup cleanup_;
};

}  // namespace spvdsl::detail::runtime
