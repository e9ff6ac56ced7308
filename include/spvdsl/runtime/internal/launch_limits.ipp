// The part of Launcher that gets a launch past the device's small limits.
#include <algorithm>
#include <cstring>
#include <string>

#include "spvdsl/passes/limits/grid_inputs.hpp"
#include "spvdsl/runtime/internal/indirect_guard.hpp"
#include "spvdsl/runtime/internal/launch.hpp"

namespace spvdsl::detail::runtime {

inline bool reads_global_ids(const ir::Module& module) {
  return std::ranges::any_of(module.globals, [&](ir::Value each) {
    return passes::builtin_of(module, each) == uint32_t{spv::BuiltInGlobalInvocationId};
  });
}

void Launcher::require_countable(size_t axis, uint64_t count, const Interface& kernel) const {
  const std::string along = std::string(" along ") + "xyz"[axis];
  if (launch_->code.is_precompiled) {
    const uint32_t limit = device_->context->device.physical().limits.maxComputeWorkGroupCount[axis];
    require_at_most(count, limit, "workgroups" + along, "maxComputeWorkGroupCount; precompiled SPIR-V is not split");
  } else if (count > UINT32_MAX) {
    throw Error("the grid has " + std::to_string(count) + " workgroups" + along + ", and their ids have 32 bits");
  } else if (const uint64_t threads = count * kernel.workgroup_size[axis];
             threads - 1 > UINT32_MAX && reads_global_ids(launch_->code.module())) {
    throw Error("the grid has " + std::to_string(threads) + " invocations" + along +
                ", and a global id has 32 bits: use the workgroup's id, or another axis");
  }
}

const Variant& Launcher::for_split_grid() {
  // Each is a command, so a grid of nonsense must not fill the memory with them.
  constexpr uint64_t most_pieces = 1U << 20U;
  const auto& limits = device_->context->device.physical().limits.maxComputeWorkGroupCount;
  uint64_t pieces = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    pieces *= (groups_[axis] - 1) / limits[axis] + 1;
    if (pieces <= most_pieces) continue;
    throw Error("the grid would take more than " + std::to_string(most_pieces) +
                " dispatches (maxComputeWorkGroupCount)");
  }
  needs_.splits_grid = true;
  const Variant& split = device_->cache.variant(launch_->code, launch_->options, needs_);
  gather_push_constants(split.pipeline->interface().push_bytes);
  return split;
}

/// No barrier parts them, as none parts the workgroups of one dispatch.
void Launcher::dispatch_pieces(const Pipeline& pipeline) const {
  const LogicalDevice& device = device_->context->device;
  const auto& limits = device.physical().limits.maxComputeWorkGroupCount;
  for (uint64_t z = 0; z < groups_[2]; z += limits[2]) {
    for (uint64_t y = 0; y < groups_[1]; y += limits[1]) {
      for (uint64_t x = 0; x < groups_[0]; x += limits[0]) {
        const GridPiece piece{{static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(z)}, groups_};
        const auto count = [&](size_t axis) { return (std::min)(groups_[axis] - piece.first[axis], limits[axis]); };
        device.vk().vkCmdPushConstants(commands_->commands(), pipeline.handles().layout, VK_SHADER_STAGE_COMPUTE_BIT,
                                       *pipeline.source().layout.piece_offset, sizeof piece, &piece);
        device.vk().vkCmdDispatch(commands_->commands(), count(0), count(1), count(2));
      }
    }
  }
}

void Launcher::guard_indirect_counts() {
  const VkPhysicalDeviceLimits& limits = device_->context->device.physical().limits;
  const Slice given = launch_->grid.indirect->slice().part(0, sizeof(VkDispatchIndirectCommand));
  const VkBufferUsageFlags usage = given.storage->usage();
  const bool can_copy = (usage & VK_BUFFER_USAGE_TRANSFER_SRC_BIT) != 0;
  // The guard's own launch reaches counts that are not aligned, and copies them only as a last resort.
  const bool can_bind = (usage & VK_BUFFER_USAGE_STORAGE_BUFFER_BIT) != 0 &&
                        (can_copy || given.offset % limits.minStorageBufferOffsetAlignment == 0);
  // Nothing can read an adopted buffer that was made for indirect use alone.
  counts_ = given;
  if (!can_bind && !can_copy) return;

  // Taking turns at a few places keeps the descriptor sets few, and seldom costs a barrier.
  constexpr size_t most_places = 64;
  const auto next_place = [&] {
    const size_t which = guarded_launches_++ % most_places;
    if (which == guarded_counts_.size())
      guarded_counts_.push_back(commands_->stage(std::array<std::byte, sizeof(VkDispatchIndirectCommand)>{}));
    return guarded_counts_[which];
  };
  // The tuner must not take what the guard writes for a result.
  struct Pause {
    Recording& commands;
    Journal* journal = commands.journal();
    ~Pause() { commands.keep_journal(journal); }
  } const pause{*commands_};
  if (pause.journal != nullptr) pause.journal->reads.push_back(given);
  commands_->keep_journal(nullptr);

  // They live for this call only, and the device outlives it.
  const std::shared_ptr<DeviceState> device(std::shared_ptr<void>(), device_);
  const RawBuffer from(device, can_bind ? given : next_place()), to(device, next_place());
  if (!can_bind) commands_->copy(given, from.slice());
  const PlacedOperand operands[] = {
      {{.binding = 0}, BufferOperand{&from, {}, false}},
      {{.binding = 1}, BufferOperand{&to, {}, true}},
      {OperandPlace{}, BytesOperand{std::as_bytes(std::span(limits.maxComputeWorkGroupCount))}}};
  Launcher().record(*device_, *commands_,
                    {indirect_guard(), {.name = launch_->options.name}, {.counts = {1, 1, 1}}, operands});
  counts_ = to.slice();
}

/// The descriptor covers any place in a block of staging memory, so that new values need no new descriptor set.
void Launcher::route_values(const Variant& plain, Bound& bound) {
  gather_push_constants(plain.pipeline->source().layout.values_bytes);
  values_place_ = commands_->stage(push_constants_);
  push_constants_.assign(plain.pipeline->interface().push_bytes, {});
  bound.slice = &values_place_;
  bound.range = values_place_.size;
  bound.value = {values_place_.storage->id(), values_place_.storage->handle(), 0, bound.range};
}

/// The zeros have room for the first element, which a failed check may read in place of another.
void Launcher::route_empty(const Variant& plain, Bound& bound) {
  const Descriptor& descriptor = *bound.descriptor;
  const Slice zeros = commands_->stage(std::vector<std::byte>(round_up(descriptor.stride + 1, 16)));
  commands_->hold(zeros.storage);
  bound.value = {zeros.storage->id(), zeros.storage->handle(), zeros.offset, zeros.size};
  if (!plain.pipeline->interface().measures_buffers) return;
  if (!bound.given->element) {
    needs_.empty.emplace_back(descriptor.set, descriptor.binding);
    return;
  }
  // The other buffers of its array keep their lengths, so only this one's bytes are taken for spare.
  if (launch_->code.is_precompiled)
    refuse(*bound.given, "is empty, in an array of a precompiled kernel (nullDescriptor)");
  needs_.ragged.push_back({descriptor.set, descriptor.binding, descriptor.element, static_cast<uint32_t>(zeros.size)});
}

bool Launcher::route_surplus(const Variant& plain, Bound& bound) {
  const Descriptor& descriptor = *bound.descriptor;
  const auto listed = std::ranges::find_if(plain.surplus, [&](const AddressedBuffer& each) {
    return each.set == descriptor.set && each.binding == descriptor.binding;
  });
  if (listed == plain.surplus.end()) return false;
  const auto address = [&] { return bound.slice->storage->address() + bound.slice->offset; };
  if (bound.slice->storage->address() == 0 || address() % listed->alignment != 0) {
    bound.slice = &stand_in(bound, *bound.slice, round_up(bound.slice->size, 4), 0).copy;
  }
  needs_.by_address.push_back(*listed);
  if (listed == plain.surplus.begin()) surplus_table_.clear();
  surplus_table_.insert(surplus_table_.end(), {address(), bound.slice->size});
  if (listed + 1 != plain.surplus.end()) return true;
  const Slice table = commands_->stage(std::as_bytes(std::span(surplus_table_)));
  commands_->hold(table.storage);
  bound.value = {table.storage->id(), table.storage->handle(), table.offset, table.size};
  return true;
}

}  // namespace spvdsl::detail::runtime
