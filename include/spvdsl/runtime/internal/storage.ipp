#include "spvdsl/runtime/internal/storage.hpp"

#include <algorithm>
#include <cstring>
#include <string>

#include "spvdsl/error.hpp"
#include "spvdsl/runtime/internal/device_state.hpp"

namespace spvdsl::detail::runtime {

/// Transfers go through at most this much host memory at a time.
inline constexpr size_t staging_bytes = size_t{16} << 20;

Storage::Storage(std::shared_ptr<Context> context, uint64_t size, MemoryUse use, const VkMemoryRequirements* alias)
    : context_(std::move(context)), size_(size), use_(use) {
  const LogicalDevice& device = context_->device;
  if (const uint64_t limit = device.physical().info.limits.buffer_bytes; size > limit / 16 * 16) {
    throw Error("a buffer of " + std::to_string(size) + " bytes is larger than the device's limit of " +
                std::to_string(limit) + " (maxMemoryAllocationSize, maxBufferSize)");
  }
  VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                          .size = padded_size(),
                          .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (use != MemoryUse::staging) {
    info.usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
    if (device.has(Feature::buffer_device_address)) info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  }
  check(device.vk().vkCreateBuffer(device.handle(), &info, nullptr, &handle_), "create a buffer");
  cleanup_.add([this, &device] { device.vk().vkDestroyBuffer(device.handle(), handle_, nullptr); });

  VkMemoryRequirements needs{};
  device.vk().vkGetBufferMemoryRequirements(device.handle(), handle_, &needs);
  needs.alignment = std::max<VkDeviceSize>(needs.alignment, 64);  // as cooperative vectors ask of a matrix
  if (alias != nullptr) {
    needs = {(std::max)(needs.size, alias->size), (std::max)(needs.alignment, alias->alignment),
             needs.memoryTypeBits & alias->memoryTypeBits};
  }
  allocation_.emplace(context_->allocator, needs, use, alias != nullptr).bind(handle_);
}

uint64_t Storage::address() const {
  const LogicalDevice& device = context_->device;
  if (!device.has(Feature::buffer_device_address)) {
    throw Error(device.physical().info.name + " lacks buffer_device_address, so its buffers have no address");
  }
  const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, handle_};
  const bool is_core = device.physical().info.vulkan_minor >= 2;
  return (is_core ? device.vk().vkGetBufferDeviceAddress : device.vk().vkGetBufferDeviceAddressKHR)(device.handle(),
                                                                                                    &info);
}

void Storage::upload(uint64_t offset, std::span<const std::byte> bytes) const {
  if (bytes.empty()) return;
  if (use_ != MemoryUse::device) return allocation_->write(offset, bytes);
  const Storage staging(context_, (std::min)(bytes.size(), staging_bytes), MemoryUse::staging);
  for (size_t done = 0; done < bytes.size(); done += staging_bytes) {
    const auto part = bytes.subspan(done, (std::min)(bytes.size() - done, staging_bytes));
    staging.allocation_->write(0, part);
    copy_from(staging, {0, offset + done, part.size()});
  }
}

void Storage::download(uint64_t offset, std::span<std::byte> bytes) const {
  if (bytes.empty()) return;
  if (use_ != MemoryUse::device) return allocation_->read(offset, bytes);
  const Storage staging(context_, (std::min)(bytes.size(), staging_bytes), MemoryUse::staging);
  for (size_t done = 0; done < bytes.size(); done += staging_bytes) {
    const auto part = bytes.subspan(done, (std::min)(bytes.size() - done, staging_bytes));
    staging.copy_from(*this, {offset + done, 0, part.size()});
    staging.allocation_->read(0, part);
  }
}

void Storage::fill(uint32_t word) const {
  context_->queue.execute(
      [&](Batch& batch) { context_->device.vk().vkCmdFillBuffer(batch.commands(), handle_, 0, VK_WHOLE_SIZE, word); });
}

void Storage::copy_from(const Storage& source, const VkBufferCopy& region) const {
  context_->queue.execute([&](Batch& batch) {
    context_->device.vk().vkCmdCopyBuffer(batch.commands(), source.handle_, handle_, 1, &region);
  });
}

RawBuffer::RawBuffer(const Device& device, size_t count, size_t element_size, const void* contents) {
  if (count > SIZE_MAX / element_size) throw Error("a buffer cannot hold " + std::to_string(count) + " elements");
  const std::shared_ptr<Context>& context = Access::state(device)->context;
  storage_ = std::make_shared<Storage>(context, count * element_size, context->kernel_memory);
  if (contents == nullptr) {
    storage_->fill(0);
  } else {
    upload(0, count, element_size, contents);
  }
}

const std::shared_ptr<Storage>& RawBuffer::storage() const {
  if (!storage_) throw Error("this Buffer was moved from");
  return storage_;
}

size_t RawBuffer::size_bytes() const { return storage_ ? storage_->size() : 0; }
uint64_t RawBuffer::address() const { return storage()->address(); }

inline void require_within(size_t first, size_t count, size_t size) {
  if (first <= size && count <= size - first) return;
  throw Error(std::to_string(count) + " elements from index " + std::to_string(first) + " do not fit a buffer of " +
              std::to_string(size));
}

void RawBuffer::upload(size_t first, size_t count, size_t element_size, const void* from) const {
  require_within(first, count, storage()->size() / element_size);
  storage_->upload(first * element_size, {static_cast<const std::byte*>(from), count * element_size});
}

void RawBuffer::download(size_t first, size_t count, size_t element_size, void* to) const {
  require_within(first, count, storage()->size() / element_size);
  storage_->download(first * element_size, {static_cast<std::byte*>(to), count * element_size});
}

void RawBuffer::fill(size_t element_size, const void* value) const {
  const bool tiles_a_word = sizeof(uint32_t) % element_size == 0;
  const size_t size = storage()->size();
  std::vector<std::byte> pattern(tiles_a_word ? sizeof(uint32_t)
                                              : std::min<size_t>(size, round_up(staging_bytes, element_size)));
  for (size_t at = 0; at < pattern.size(); at += element_size) std::memcpy(&pattern[at], value, element_size);
  if (tiles_a_word) {
    uint32_t word = 0;
    std::memcpy(&word, pattern.data(), sizeof word);
    return storage_->fill(word);
  }
  for (size_t done = 0; done < size; done += pattern.size()) {
    storage_->upload(done, std::span(pattern).first((std::min)(pattern.size(), size - done)));
  }
}

void RawBuffer::require_multiple_of(size_t element_size) const {
  if (storage()->size() % element_size == 0) return;
  throw Error("a buffer of " + std::to_string(storage_->size()) + " bytes does not divide into elements of " +
              std::to_string(element_size));
}

}  // namespace spvdsl::detail::runtime
