// The part of Launcher that decides how each resource reaches the kernel.
#include <algorithm>
#include <string>

#include "spvdsl/runtime/internal/launch.hpp"
#include "spvdsl/runtime/internal/tensor_storage.hpp"

namespace spvdsl::detail::runtime {

/// Counts the resources of each array. True if a tensor is not native, so that the kernel's tensors must be lowered.
bool Launcher::inspect_operands() {
  bool has_lowered_tensor = false;
  needs_.arrays.clear();
  for (const PlacedOperand& placed : launch_->operands) {
    if (placed.element == 0U) needs_.arrays.push_back({placed.set, placed.binding, 0});
    if (placed.element) ++needs_.arrays.back().count;
    const DeviceState* owner = device_;
    if (const auto* buffer = std::get_if<BufferOperand>(&placed.operand)) {
      owner = &buffer->buffer->device();
    } else if (const auto* address = std::get_if<AddressOperand>(&placed.operand)) {
      owner = &address->buffer->device();
    } else if (const auto* image = std::get_if<ImageOperand>(&placed.operand)) {
      owner = &image->image->device();
    } else if (const auto* tensor = std::get_if<TensorOperand>(&placed.operand)) {
      for (const RawTensor& each : tensor->tensors()) {
        if (&each.device() != device_) owner = &each.device();
        has_lowered_tensor |= !each.storage()->is_native();
      }
    }
    if (owner != device_) refuse(placed, "belongs to another Device");
  }
  return has_lowered_tensor && device_->cache.settings().target.features.has(Feature::tensors);
}

const Slice& Launcher::uploaded_tables(const Variant& plain) const {
  const std::scoped_lock lock(plain.tables->mutex);
  if (!plain.tables->buffer.storage) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(plain.facts.tables->words));
    const Slice made = allocate(device_->context, bytes.size(), device_->kernel_memory);
    upload(*device_, made, bytes.data());
    plain.tables->buffer = made;
  }
  return plain.tables->buffer;
}

void Launcher::route(const Variant& plain, Bound& bound) {
  const Descriptor& descriptor = *bound.descriptor;
  if (descriptor.is_for_values) return route_values(plain, bound);
  if (descriptor.is_slot) {
    commands_->open_slot(device_->fault_blocks, plain.facts.log, launch_->options.name);
    bound.value = commands_->slot_descriptor();
    return;
  }
  if (const auto& log = plain.facts.log; log && descriptor.set == 0 && descriptor.binding == log->binding) {
    log_ = commands_->open_log(log, launch_->options.name);
    return route_buffer(plain, bound, log_);
  }
  if (const auto& tables = plain.facts.tables; tables && descriptor.set == 0 && descriptor.binding == tables->binding) {
    return route_buffer(plain, bound, uploaded_tables(plain));
  }
  if (const auto& shadow = plain.facts.shadow; shadow && descriptor.set == 0 && descriptor.binding == shadow->binding) {
    return route_shadow(plain, bound);
  }
  const auto is_for_it = [&](const PlacedOperand& each) {
    return each.binding == descriptor.binding && each.set == descriptor.set && is_resource(each.operand) &&
           each.element.value_or(descriptor.element) == descriptor.element;
  };
  // The elements of an array come in order, so each is sought from the one before.
  const PlacedOperand* before = descriptor.element != 0 ? bound_[bound_.size() - 2].given : nullptr;
  const PlacedOperand* end = launch_->operands.data() + launch_->operands.size();
  const PlacedOperand* given = std::find_if(before != nullptr ? before : launch_->operands.data(), end, is_for_it);
  if (given == end) throw Error("no argument is given for binding " + std::to_string(descriptor.binding));
  bound.given = given;
  if (const auto* buffer = std::get_if<BufferOperand>(&given->operand)) {
    descriptor.is_texel_buffer() ? route_texels(bound, *buffer) : route_buffer(plain, bound, buffer->buffer->slice());
  } else if (const auto* tensor = std::get_if<TensorOperand>(&given->operand)) {
    route_tensor(plain, bound, tensor->tensors()[descriptor.element]);
  } else {
    route_image(bound);
  }
}

/// The bytes that a descriptor must cover for the kernel to reach all of a buffer.
inline uint64_t reach_into(const Variant& plain, const Descriptor& descriptor, uint64_t size,
                           const VkPhysicalDeviceLimits& limits) {
  if (descriptor.is_constant) {
    const bool has_moved = descriptor.type != VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    return std::min<uint64_t>(round_up(size, 16),
                              has_moved ? limits.maxStorageBufferRange : limits.maxUniformBufferRange);
  }
  // Lowered code may reach narrow elements through the words that hold them.
  const bool reads_words = descriptor.alignment >= 4 && !plain.facts.lowered.empty();
  return (std::max)(reads_words ? round_up(size, 4) : size, descriptor.least_bytes);
}

void Launcher::route_buffer(const Variant& plain, Bound& bound, const Slice& slice, bool is_copy) {
  const LogicalDevice& device = device_->context->device;
  const VkPhysicalDeviceLimits& limits = device.physical().limits;
  const Descriptor& descriptor = *bound.descriptor;
  const Storage& storage = *slice.storage;
  const bool is_uniform = descriptor.is_constant,
             binds_as_uniform = descriptor.type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  // A lowered block may be rounded up, to words or, if it is uniform, to vectors.
  if (round_up(slice.size, is_uniform ? 16 : 4) < descriptor.least_bytes) {
    refuse(*bound.given, "has " + std::to_string(slice.size) + " bytes, and the kernel declares " +
                             std::to_string(descriptor.least_bytes));
  }
  storage.require(binds_as_uniform ? VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT : VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
  bound.slice = &slice;
  bound.range = reach_into(plain, descriptor, slice.size, limits);
  if (!plain.surplus.empty() && route_surplus(plain, bound)) return;
  // A robust kernel must not read back what it wrote there.
  if (bound.range == 0 && !device.extras().null_descriptor && !launch_->options.robust)
    return route_empty(plain, bound);

  const char* obstacle = nullptr;  // why not even a copy can be bound
  if (bound.range == 0 && !device.extras().null_descriptor) {
    obstacle = "is empty (nullDescriptor)";
  } else if (bound.range > limits.maxStorageBufferRange) {
    obstacle = "is too large (maxStorageBufferRange)";
  }
  // The kernel must be told of the rest of a word that is bound, or it would count that in the buffer's length.
  if (!is_uniform && bound.range != slice.size && plain.pipeline->interface().measures_buffers) {
    const RaggedBuffer ragged{descriptor.set, descriptor.binding, descriptor.element,
                              static_cast<uint32_t>(bound.range - slice.size)};
    if (launch_->code.is_precompiled) obstacle = "ends inside a word that lowered code reads whole";
    if (std::ranges::count(needs_.ragged, ragged) == 0) needs_.ragged.push_back(ragged);
  }
  const uint64_t alignment =
      std::max<uint64_t>(descriptor.alignment, binds_as_uniform ? limits.minUniformBufferOffsetAlignment
                                                                : limits.minStorageBufferOffsetAlignment);
  if (obstacle == nullptr && bound.range == 0) return;  // a null descriptor
  const uint64_t address = storage.address() + slice.offset;
  const bool is_aligned = (slice.offset & (alignment - 1)) == 0 && address % descriptor.alignment == 0;
  // Robust access may check bounds by whole words, and the rest of the last word belongs to a neighbouring slice.
  const bool spills = plain.pipeline->source().robust && !is_uniform && !is_copy && slice.size % 4 != 0;
  if (obstacle == nullptr && is_aligned && !spills && slice.offset + bound.range <= storage.capacity()) {
    bound.value = {storage.id(), storage.handle(), slice.offset, bound.range};
    return;
  }

  const bool can_address =
      plain.facts.can_address && !is_uniform && descriptor.count == 1 &&
      std::ranges::count(plain.facts.must_bind, std::pair(descriptor.set, descriptor.binding)) == 0;
  if (can_address && storage.address() != 0 && address % descriptor.alignment == 0) {
    // Only two alignments are distinguished, since each one costs another compile of the kernel.
    const uint32_t known_alignment = (std::max)(descriptor.alignment, address % 16 == 0 ? 16U : 1U);
    needs_.by_address.push_back({descriptor.set, descriptor.binding, known_alignment});
    const std::array<uint64_t, 2> whereabouts = {address, slice.size};
    const Slice table = commands_->stage(std::as_bytes(std::span(whereabouts)));
    commands_->hold(table.storage);
    bound.value = {table.storage->id(), table.storage->handle(), table.offset, table.size};
    return;
  }
  if (obstacle != nullptr && !can_address) {
    refuse(*bound.given,
           std::string("cannot be bound, as it ") + obstacle +
               ", and a device address will not do for a kernel that is precompiled or robust, or without "
               "buffer_device_address and int64, or for a coherent buffer without memory_model");
  }
  if (obstacle == nullptr && !is_uniform && address % descriptor.alignment == 0 && shift_binding(bound, alignment))
    return;
  const StandIn& made = stand_in(bound, slice, round_up(slice.size, 4), 0);
  if (spills) commands_->zero(made.whole.part(made.whole.size - 4, 4));
  route_buffer(plain, bound, made.copy, true);
}

void Launcher::route_tensor(const Variant& plain, Bound& bound, const RawTensor& tensor) {
  const TensorStorage& storage = *tensor.storage();
  if (bound.descriptor->type == VK_DESCRIPTOR_TYPE_TENSOR_ARM) {
    if (!storage.is_native()) refuse(*bound.given, "is not a native tensor, and the kernel is precompiled for one");
    commands_->hold(tensor.storage());
    bound.slice = &storage.elements();
    bound.range = bound.slice->size;
    bound.value = {.owner = storage.id(), .tensor = storage.view()};
  } else if (storage.is_native()) {
    const Slice& lowered =
        stand_in(bound, storage.elements(), storage.lowered_bytes(), storage.elements_offset()).whole;
    commands_->copy(commands_->stage(storage.header()), lowered);
    route_buffer(plain, bound, lowered, true);
  } else {
    route_buffer(plain, bound, storage.lowered());
  }
}

const Launcher::StandIn& Launcher::stand_in(const Bound& bound, const Slice& original, uint64_t size, uint64_t offset) {
  const bool writes = bound.descriptor->writes;
  const bool is_snapshot = bound.descriptor->is_constant;
  if (writes) original.storage->require(VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  for (StandIn& known : stand_ins_) {
    if (range_of(known.original) != range_of(original) || known.copy.offset != offset) continue;
    if (known.is_snapshot != is_snapshot) continue;
    known.writes |= writes;
    return known;
  }
  const Slice whole = allocate(device_->context, size, MemoryUse::device);
  return stand_ins_.emplace_back(StandIn{original, whole, whole.part(offset, original.size), writes, is_snapshot});
}

}  // namespace spvdsl::detail::runtime
