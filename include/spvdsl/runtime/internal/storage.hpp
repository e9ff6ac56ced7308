#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "spvdsl/runtime/buffer.hpp"
#include "spvdsl/runtime/internal/context.hpp"
#include "spvdsl/runtime/internal/hazards.hpp"
#include "spvdsl/runtime/internal/held_layouts.hpp"
#include "spvdsl/runtime/internal/resource.hpp"
#include "spvdsl/runtime/internal/texel_views.hpp"

namespace spvdsl::detail::runtime {

/// A VkBuffer and its memory. Callers check their ranges, and wait for the device.
class Storage final : public Resource {
 public:
  /// Its capacity is `size` rounded up to a positive multiple of 16. With `alias`, the memory is dedicated, and fit
  /// for another resource with those needs too.
  Storage(std::shared_ptr<Context> context, uint64_t size, MemoryUse use, const VkMemoryRequirements* alias = nullptr);
  /// Imports the host's memory, which must be aligned at both ends as the device asks.
  Storage(std::shared_ptr<Context> context, std::span<std::byte> pages);
  /// An application's buffer.
  Storage(std::shared_ptr<Context> context, VkBuffer handle, uint64_t capacity, VkBufferUsageFlags usage);

  VkBuffer handle() const { return handle_; }
  VkDeviceMemory memory() const { return allocation_->memory(); }
  uint64_t device_bytes() const { return allocation_->device_bytes(); }
  uint64_t capacity() const { return capacity_; }
  VkBufferUsageFlags usage() const { return usage_; }
  ByteRange range(uint64_t offset, uint64_t size) const { return ByteRange::in(object_, base_ + offset, size); }
  /// 0 if it has none.
  uint64_t address() const { return address_; }
  /// The same, for an address that leaves the runtime.
  uint64_t take_address() const {
    if (!is_address_taken()) context_->live_addresses.add(id(), {address_, range(0, capacity_ - padding_)});
    context_->leases.note_address_taken(*this);
    return address_;
  }

  /// Throws unless it was created with this one usage.
  void require(VkBufferUsageFlagBits usage) const {
    if ((usage_ & usage) == 0) refuse_usage(usage);
  }

  std::shared_ptr<const TexelView> texel_view(VkFormat format, uint64_t offset, uint64_t size) const {
    return texel_views_.find(context_,
                             {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0, handle_, format, offset, size});
  }

  HeldLayouts& layouts() const { return layouts_; }

  /// Null unless the host can reach it.
  std::byte* mapped() const { return mapped_; }
  /// Whether it was made for users to keep pointers into.
  bool is_for_host() const { return is_for_host_; }
  /// Whether the host should read it directly, rather than have the device copy it first.
  bool reads_fast() const { return is_for_host_ || (mapped_ != nullptr && allocation_->is_cached()); }
  /// For mapped memory, coherent or not.
  void write(uint64_t offset, std::span<const std::byte> bytes) const;
  void read(uint64_t offset, std::span<std::byte> bytes) const;
  void clear() const;

 private:
  VkMemoryRequirements create_buffer(const void* chain);
  void find_address();
  [[noreturn]] void refuse_usage(VkBufferUsageFlagBits usage) const;

  std::shared_ptr<Context> context_;
  VkBuffer handle_ = VK_NULL_HANDLE;
  uint64_t capacity_;
  uint64_t padding_ = 0;
  VkBufferUsageFlags usage_ = 0;
  uint64_t address_ = 0;
  // Where its bytes lie in the ordering that ByteRange uses. Imported memory is ordered by host address, since two
  // imports may overlap.
  uint64_t object_ = 0, base_ = 0;
  std::byte* mapped_ = nullptr;
  bool is_for_host_ = false;
  std::optional<Allocation> allocation_;
  Cleanup cleanup_;
  mutable TexelViews texel_views_;
  mutable HeldLayouts layouts_;
};

inline ByteRange range_of(const Slice& slice) { return slice.storage->range(slice.offset, slice.size); }

/// Takes a constructor's arguments. Once its address is taken, the storage outlives its owners while a lease covers it.
template <class... Arguments>
std::shared_ptr<const Storage> make_storage(const std::shared_ptr<Context>& context, Arguments... arguments) {
  auto owned = std::make_shared<const Storage>(context, arguments...);
  const Storage* storage = owned.get();
  return {storage, [owned = std::move(owned), &leases = context->leases,
                    &live = context->live_addresses](const Storage*) mutable {
            const auto last = std::move(owned);
            if (!last->is_address_taken()) return;
            live.remove(last->id());
            leases.inherit(last);
          }};
}

/// New memory, whose contents are not defined.
inline Slice allocate(const std::shared_ptr<Context>& context, uint64_t size, MemoryUse use) {
  return {make_storage(context, size, use), 0, size};
}

}  // namespace spvdsl::detail::runtime
