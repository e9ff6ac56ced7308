#include <algorithm>
#include <string>

#include "spvdsl/runtime/internal/device_state.hpp"
#include "spvdsl/runtime/internal/host_pages.hpp"

namespace spvdsl::detail::runtime {

/// Calls `visit` with each part of a slice, its offset there, and staging memory of its size.
template <class Visit>
void through_staging(DeviceState& device, const Slice& slice, const Visit& visit) {
  constexpr uint64_t most_bytes = uint64_t{16} << 20;
  const Slice staging = allocate(device.context, (std::min)(slice.size, most_bytes), MemoryUse::staging);
  for (uint64_t done = 0; done < slice.size; done += most_bytes) {
    const uint64_t size = (std::min)(slice.size - done, most_bytes);
    visit(slice.part(done, size), done, staging.part(0, size));
  }
}

void upload(DeviceState& device, const Slice& to, const std::byte* from) {
  if (to.storage->mapped() != nullptr) {
    device.queue.wait_for(*to.storage);
    return to.storage->write(to.offset, {from, to.size});
  }
  through_staging(device, to, [&](const Slice& part, uint64_t offset, const Slice& staging) {
    staging.storage->write(0, {from + offset, part.size});
    device.queue.execute([&](Recording& commands) { commands.copy(staging, part); });
  });
}

void download(DeviceState& device, const Slice& from, std::byte* to) {
  if (from.storage->reads_fast()) {
    device.queue.wait_for(*from.storage);
    device.context->spoiled.require_sound(range_of(from));
    return from.storage->read(from.offset, {to, from.size});
  }
  through_staging(device, from, [&](const Slice& part, uint64_t offset, const Slice& staging) {
    device.queue.execute([&](Recording& commands) { commands.copy(part, staging); });
    device.context->spoiled.require_sound(range_of(from));
    staging.storage->read(0, {to + offset, part.size});
  });
}

Slice allocate_zeros(DeviceState& device, uint64_t size, MemoryUse use) {
  Slice slice = allocate(device.context, size, use);
  if (slice.storage->mapped() != nullptr) {
    slice.storage->clear();
  } else {
    device.queue.execute([&](Recording& commands) { commands.zero(slice.part(0, slice.storage->capacity())); });
  }
  return slice;
}

uint64_t address_of(const DeviceState& device, const Slice& slice) {
  const LogicalDevice& logical = device.context->device;
  if (!logical.has(Feature::buffer_device_address)) {
    throw Error(logical.physical().info.name + " lacks buffer_device_address, so its buffers have no address");
  }
  slice.storage->require(VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
  return slice.storage->take_address() + slice.offset;
}

RawBuffer::RawBuffer(const Device& device, size_t count, size_t element_size, const void* contents, Placement placement,
                     const std::vector<LaidMatrix>* matrices)
    : device_(Access::state(device)) {
  if (count > SIZE_MAX / element_size) throw Error("a buffer cannot hold " + std::to_string(count) + " elements");
  const MemoryUse use = placement == Placement::host ? MemoryUse::coherent : device_->kernel_memory;
  if (contents == nullptr) {
    slice_ = allocate_zeros(*device_, count * element_size, use);
  } else {
    slice_ = allocate(device_->context, count * element_size, use);
    upload(contents, matrices);
  }
}

RawBuffer::RawBuffer(const Device& device, std::span<std::byte> host_memory) : device_(Access::state(device)) {
  const PhysicalDevice& physical = device_->context->device.physical();
  if (!physical.info.imports_host_memory) {
    throw Error(physical.info.name + " cannot import the host's memory (VK_EXT_external_memory_host)");
  }
  if (host_memory.empty()) {
    slice_ = allocate(device_->context, 0, MemoryUse::coherent);
    return;
  }
  require_whole_units(host_memory, physical.import_alignment);
  // The driver takes whole pages, of which the buffer is a slice.
  const size_t before = reinterpret_cast<uintptr_t>(host_memory.data()) % physical.import_alignment;
  const std::span pages(host_memory.data() - before, round_up(before + host_memory.size(), physical.import_alignment));
  slice_ = {make_storage(device_->context, pages), before, host_memory.size()};
}

DeviceState& RawBuffer::device() const {
  if (!device_) throw Error("this Buffer was moved from");
  return *device_;
}

RawBuffer RawBuffer::part(size_t first, size_t count, size_t element_size) const {
  device();
  if (const size_t size = slice_.size / element_size; first > size || count > size - first) {
    throw Error(std::to_string(count) + " elements from index " + std::to_string(first) + " do not fit a buffer of " +
                std::to_string(size));
  }
  return {device_, slice_.part(first * element_size, count * element_size)};
}

void RawBuffer::require_multiple_of(size_t element_size) const {
  device();
  if (slice_.size % element_size == 0) return;
  throw Error("a buffer of " + std::to_string(slice_.size) + " bytes does not divide into elements of " +
              std::to_string(element_size));
}

bool RawBuffer::overlaps(const RawBuffer& other) const {
  return size_bytes() != 0 && other.size_bytes() != 0 && device_ == other.device_ &&
         range_of(slice_).overlaps(range_of(other.slice_));
}

uint64_t RawBuffer::address() const { return address_of(device(), slice_); }

void* RawBuffer::mapped(size_t alignment) const {
  DeviceState& state = device();
  // This is refused even where the host could reach the memory, so that a program that works on such a device works on
  // every device.
  if (!slice_.storage->is_for_host()) throw Error("only a Buffer that is imported or has Placement::host is mapped");
  if (slice_.offset % alignment != 0) throw Error("this Buffer's start is not aligned for its elements on the host");
  state.queue.wait_for(*slice_.storage);
  state.context->spoiled.require_sound(range_of(slice_));
  return slice_.storage->mapped() + slice_.offset;
}

void RawBuffer::upload(const void* from, const std::vector<LaidMatrix>* matrices) const {
  const auto* const bytes = static_cast<const std::byte*>(from);
  DeviceState& state = device();
  // The bytes may lie in the buffer itself, so they are looked at first.
  const LayoutNote note = uploading(slice_, bytes, matrices);
  runtime::upload(state, slice_, bytes);
  const std::scoped_lock lock(state.context->layouts_mutex);
  LayoutLedger ledger;
  ledger.apply(note);
  ledger.commit();
}
void RawBuffer::download(void* to) const { runtime::download(device(), slice_, static_cast<std::byte*>(to)); }

void RawBuffer::fill(std::span<const std::byte> element) const {
  device().queue.execute([&](Recording& commands) {
    commands.fill(slice_, element);
    if (slice_.size != 0) commands.note(Filling{MemoryRange(slice_)});
  });
}

}  // namespace spvdsl::detail::runtime
