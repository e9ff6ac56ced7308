// The part of Launcher that makes arguments on the same memory behave as two std::spans do.
#include <algorithm>
#include <vector>

#include "spvdsl/runtime/internal/image_storage.hpp"
#include "spvdsl/runtime/internal/launch.hpp"
#include "spvdsl/runtime/internal/tensor_storage.hpp"

namespace spvdsl::detail::runtime {

/// A slice that partly overlaps another argument cannot be copied, since each would miss the other's writes. It is
/// bound from the nearest aligned offset before it instead. False if that is not needed or not possible.
bool Launcher::shift_binding(Bound& bound, uint64_t alignment) {
  const Slice& slice = *bound.slice;
  const auto clashes = [&](const PlacedOperand& placed) {
    if (const auto* address = std::get_if<AddressOperand>(&placed.operand)) {
      return range_of(address->buffer->slice()).overlaps(range_of(slice));
    }
    if (const auto* tensor = std::get_if<TensorOperand>(&placed.operand)) {
      return std::ranges::any_of(tensor->tensors(), [&](const RawTensor& each) {
        return range_of(each.storage()->elements()).overlaps(range_of(slice));
      });
    }
    const auto* other = std::get_if<BufferOperand>(&placed.operand);
    if (other == nullptr || (!other->writable && !bound.descriptor->writes)) return false;
    const ByteRange range = range_of(other->buffer->slice());
    return range != range_of(slice) && range.overlaps(range_of(slice));
  };
  const auto shift = static_cast<uint32_t>(slice.offset & (alignment - 1));
  const bool fits = slice.offset + bound.range <= slice.storage->capacity() &&
                    shift + bound.range <= device_->context->device.physical().limits.maxStorageBufferRange;
  const bool can_rebuild = !launch_->code.is_precompiled && !launch_->options.robust;
  if (shift == 0 || !fits || !can_rebuild || bound.descriptor->count != 1 ||
      std::ranges::none_of(launch_->operands, clashes))
    return false;
  needs_.by_address.push_back({.set = bound.descriptor->set, .binding = bound.descriptor->binding, .shift = shift});
  bound.value = {slice.storage->id(), slice.storage->handle(), slice.offset - shift, shift + bound.range};
  return true;
}

void Launcher::list_extents() {
  extents_.clear();
  for (Bound& bound : bound_) {
    if (bound.slice != nullptr) {
      extents_.push_back({range_of(*bound.slice), bound.descriptor->writes, &bound});
    } else if (bound.descriptor->type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) {
      const RawImage& image = *std::get<ImageOperand>(bound.given->operand).image;
      extents_.push_back({range_of(image.part(), 0), bound.descriptor->writes, &bound});
    }
  }
  for (const PlacedOperand& placed : launch_->operands) {
    if (const auto* address = std::get_if<AddressOperand>(&placed.operand)) {
      extents_.push_back({range_of(address->buffer->slice()), address->writable, nullptr});
    }
  }
  if (!has_unseen_addresses_) return;
  for (const Reached& each : launch_->declared) extents_.push_back({range_of(each.slice), each.writes, nullptr});
}

/// For each extent, whether it overlaps another and one of the two is written. Comparing every pair would take minutes
/// for a long array of buffers, so this sweeps them in order, up and then down.
template <class Extents>
std::vector<bool> clashes_among(const Extents& extents) {
  std::vector<size_t> order;
  order.reserve(extents.size());
  for (size_t i = 0; i < extents.size(); ++i) {
    if (!extents[i].range.empty()) order.push_back(i);
  }
  std::ranges::sort(order, {}, [&](size_t i) { return extents[i].range.begin; });
  std::vector<bool> clashes(extents.size());
  ByteRange::Position any = ByteRange::everything().begin, written = any;
  for (const size_t i : order) {
    const auto& each = extents[i];
    clashes[i] = each.range.begin < (each.writes ? any : written);
    any = (std::max)(any, each.range.end);
    if (each.writes) written = (std::max)(written, each.range.end);
  }
  any = written = ByteRange::everything().end;
  std::ranges::reverse(order);
  for (const auto i : order) {
    const auto& each = extents[i];
    if ((each.writes ? any : written) < each.range.end) clashes[i] = true;
    any = each.range.begin;
    if (each.writes) written = any;
  }
  return clashes;
}

void Launcher::find_overlaps(const Variant& plain) {
  list_extents();
  check_stand_ins();
  const bool needs_separate_buffers =
      !launch_->code.is_precompiled && launch_->code.module().header.needs_separate_buffers;
  const bool reaches_any_address = has_unseen_addresses_ && launch_->declared.empty();
  const std::vector<bool> clashes = clashes_among(extents_);
  for (size_t i = 0; i < extents_.size(); ++i) {
    const Extent& each = extents_[i];
    const Slice* slice = each.bound != nullptr ? each.bound->slice : nullptr;
    if (needs_separate_buffers && clashes[i])
      throw Error("two arguments overlap, and one is written: the kernel's gradient needs each in memory of its own");
    const bool may_be_reached = reaches_any_address && slice != nullptr && slice->storage->is_address_taken();
    if (may_be_reached || clashes[i]) note_alias(plain, each);
  }
}

void Launcher::note_alias(const Variant& plain, const Extent& extent) {
  Bound* bound = extent.bound;
  const auto is_its_address = [&](const AddressedBuffer& each) {
    return each.set == bound->descriptor->set && each.binding == bound->descriptor->binding && each.shift == 0;
  };
  if (bound == nullptr || std::ranges::any_of(needs_.by_address, is_its_address)) {
    needs_.aliases.addresses = true;
  } else if (bound->descriptor->is_constant) {
    // Nothing may write a uniform block while a kernel runs.
    route_buffer(plain, *bound, stand_in(*bound, *bound->slice, round_up(bound->slice->size, 4), 0).copy, true);
  } else {
    needs_.aliases.bindings.emplace_back(bound->descriptor->set, bound->descriptor->binding);
    needs_.aliases.addresses |= has_unseen_addresses_;
  }
}

/// A copy would hide what the kernel writes through one argument from another.
void Launcher::check_stand_ins() const {
  for (const StandIn& each : stand_ins_) {
    const auto clashes = [&](const ByteRange& other, bool writes) {
      return !each.is_snapshot && (writes || each.writes) && range_of(each.original).overlaps(other);
    };
    const auto with_argument = [&](const Extent& other) {
      const bool is_uniform = other.bound != nullptr && other.bound->descriptor->is_constant;
      return !is_uniform && clashes(other.range, other.writes);
    };
    const auto with_copy = [&](const StandIn& other) {
      return &other != &each && !other.is_snapshot && clashes(range_of(other.original), other.writes);
    };
    if (std::ranges::any_of(extents_, with_argument) || std::ranges::any_of(stand_ins_, with_copy)) {
      throw Error(
          "two arguments overlap, and one must be copied as it is not aligned for this kernel "
          "(minStorageBufferOffsetAlignment)");
    }
  }
}

}  // namespace spvdsl::detail::runtime
