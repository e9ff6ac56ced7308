// The part of Launcher that remembers a launch, and records one like it in a few hundred instructions.
#include <algorithm>
#include <cstring>

#include "spvdsl/runtime/internal/image_storage.hpp"
#include "spvdsl/runtime/internal/launch.hpp"
#include "spvdsl/runtime/internal/numbers.hpp"
#include "spvdsl/runtime/internal/tensor_storage.hpp"

namespace spvdsl::detail::runtime {

/// False if the bytes do not fit.
inline bool put_value(LaunchNumbers& numbers, uint32_t offset, const void* bytes, size_t size) {
  if (offset + size > LaunchNumbers::most_value_bytes) return false;
  // A copy of a constant size is not a call.
  if (size == sizeof(uint32_t)) {
    std::memcpy(&numbers.bytes[offset], bytes, sizeof(uint32_t));
  } else {
    std::memcpy(&numbers.bytes[offset], bytes, size);
  }
  return true;
}

inline bool add_resource(LaunchKey& key, const ResourceKey& resource) {
  constexpr uint64_t odd = 0x9e3779b97f4a7c15;
  if (key.count == LaunchKey::most_resources) return false;
  key.resources[key.count++] = resource;
  key.hash = (key.hash + (resource.id << 20U) + resource.offset + (resource.size << 10U)) * odd;
  return true;
}

inline bool add_slice(LaunchKey& key, uint64_t place, const Slice& slice) {
  return slice.storage && add_resource(key, {place, slice.storage->id(), slice.offset, slice.size});
}

inline uint64_t binding_of(const PlacedOperand& placed) { return uint64_t{placed.binding} << 32U | placed.set; }

template <class Small>
uint64_t bits_in(const Small& value) {
  static_assert(sizeof(Small) <= sizeof(uint32_t) && std::has_unique_object_representations_v<Small>);
  uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

inline bool add_image(LaunchKey& key, uint64_t place, const RawImage& image) {
  const ImagePart& part = image.part();
  // An application's image may need a change of layout in each recording.
  if (!part.storage || part.storage->resting_layout() != ImageStorage::layout) return false;
  const auto pair = [](uint64_t high, uint64_t low) { return high << 32U | low; };
  return add_resource(key, {place, part.storage->id(), pair(part.first_level, part.levels),
                            pair(part.first_layer, part.layers)}) &&
         add_resource(key, {place, 0, bits_in(image.format()), bits_in(image.sampler())});
}

/// As take_operands, for the kinds that are not worth inlining.
SPVDSL_COLD inline bool take_rare_operand(const PlacedOperand& placed, LaunchKey& key, LaunchNumbers& numbers) {
  if (const auto* number = std::get_if<NumberOperand>(&placed.operand)) {
    const std::optional<uint64_t> bits = bits_of_number(*number);
    return bits && put_value(numbers, placed.offset, &*bits, number->type.size);
  }
  if (const auto* address = std::get_if<AddressOperand>(&placed.operand)) {
    // No set has these numbers.
    const uint64_t place = uint64_t{placed.offset} << 32U | (UINT32_MAX - (address->writable ? 1 : 0));
    const Slice& slice = address->buffer->slice();
    if (!add_slice(key, place, slice)) return false;
    // The launch that was remembered has marked the address as taken.
    const uint64_t bits = slice.storage->address() + slice.offset;
    return put_value(numbers, placed.offset, &bits, sizeof bits);
  }
  if (const auto* tensor = std::get_if<TensorOperand>(&placed.operand)) {
    return std::ranges::all_of(tensor->tensors(), [&](const RawTensor& each) {
      return each.storage() && add_resource(key, {binding_of(placed), each.storage()->id(), 0, 0});
    });
  }
  if (const auto* image = std::get_if<ImageOperand>(&placed.operand))
    return add_image(key, binding_of(placed), *image->image);
  const auto* sampler = std::get_if<Sampler>(&placed.operand);
  return sampler != nullptr && add_resource(key, {binding_of(placed), 0, 0, bits_in(*sampler)});
}

/// Puts the resources in the key, and the values in the numbers. False if a launch with these is never remembered.
SPVDSL_HOT bool take_operands(std::span<const PlacedOperand> operands, LaunchKey& key, LaunchNumbers& numbers) {
  key.hash = reinterpret_cast<uintptr_t>(key.code) * 0x9e3779b97f4a7c15;
  key.count = 0;
  for (const PlacedOperand& placed : operands) {
    if (const auto* buffer = std::get_if<BufferOperand>(&placed.operand)) {
      if (!add_slice(key, binding_of(placed), buffer->buffer->slice())) return false;
    } else if (const auto* data = std::get_if<BytesOperand>(&placed.operand)) {
      if (!put_value(numbers, placed.offset, data->bytes.data(), data->bytes.size())) return false;
    } else if (!take_rare_operand(placed, key, numbers)) {
      return false;
    }
  }
  return true;
}

/// False unless the grid is one plain dispatch.
inline bool take_new_grid(const GridState& grid, const VkPhysicalDeviceLimits& limits, KnownLaunch& known) {
  std::array<uint32_t, 3> groups{};
  for (size_t axis = 0; axis < 3; ++axis) {
    const uint64_t width = known.pipeline->interface().workgroup_size[axis];
    const uint64_t count = groups_along(axis, grid, known.pipeline->interface());
    if (count == 0 || count > limits.maxComputeWorkGroupCount[axis] || count * width > UINT32_MAX) return false;
    groups[axis] = static_cast<uint32_t>(count);
  }
  known.counts = grid.counts;
  known.counts_threads = grid.counts_threads;
  known.groups = groups;
  return true;
}

inline bool has_last_grid(const KnownLaunch& known, const GridState& grid) {
  return known.counts[0] == grid.counts[0] && known.counts[1] == grid.counts[1] && known.counts[2] == grid.counts[2] &&
         known.counts_threads == grid.counts_threads;
}

SPVDSL_COLD inline void move_to_block(Recording& commands, KnownLaunch& known) {
  // Finding the sets may throw, and the two must stay in step.
  std::vector<DescriptorValue> descriptors = known.descriptors;
  descriptors[*known.slot_descriptor] = commands.slot_descriptor();
  known.sets = commands.find_sets(*known.pipeline, descriptors);
  known.descriptors = std::move(descriptors);
}

bool Launcher::record_known(DeviceState& device, Recording& commands, const void* code, const RunOptions* options,
                            const GridState& grid, std::span<const PlacedOperand> operands) {
  KnownLaunches& all = commands.known_launches();
  LaunchNumbers& numbers = all.numbers();
  LaunchKey key;
  key.code = code;
  key.options = options;
  if (commands.journal() != nullptr || grid.indirect || !take_operands(operands, key, numbers)) return false;
  KnownLaunch* known = all.find(key);
  if (known == nullptr) return false;

  const LogicalDevice& logical = device.context->device;
  const Pipeline& pipeline = *known->pipeline;
  if (!has_last_grid(*known, grid) && !take_new_grid(grid, logical.physical().limits, *known)) return false;
  const std::array<uint32_t, 3>& groups = known->groups;
  std::memcpy(&numbers.bytes[LaunchNumbers::groups_at], groups.data(), sizeof groups);
  if (!known->proven.cover(numbers)) return false;

  commands.hold(*known);
  if (known->slot_descriptor) {
    const FaultSlots::Slot& slot = commands.open_slot(device.fault_blocks, known->variant->facts.log,
                                                      options != nullptr ? options->name : std::string_view());
    if (slot.block->id() != known->descriptors[*known->slot_descriptor].owner) move_to_block(commands, *known);
  }
  if (known->demands) commands.note(known->demands);
  commands.bind(pipeline, known->sets, 0);
  commands.synchronize(known->touches);
  commands.push_constants(pipeline, numbers.bytes.data());
  const bool is_labelled = options != nullptr && logical.begin_label(commands.commands(), options->name);
  logical.vk().vkCmdDispatch(commands.commands(), groups[0], groups[1], groups[2]);
  if (is_labelled) logical.end_label(commands.commands());
  return true;
}

/// Whether the launch was one dispatch, and its descriptors hold nothing that was made for it alone.
bool Launcher::can_be_repeated(const Variant& hopeful, const Pipeline& pipeline) const {
  const auto is_as_given = [](const Bound& bound) {
    // The view of a texel buffer is not in the key, and an empty buffer may be bound to staged zeros.
    return !bound.descriptor->is_texel_buffer() && (bound.slice == nullptr || bound.range != 0);
  };
  const bool has_own_memory =
      !stand_ins_.empty() || !needs_.by_address.empty() || log_.storage || shadow_.storage || values_place_.storage;
  return !has_own_memory && !has_unseen_addresses_ && launch_->declared.empty() && !launch_->grid.indirect &&
         grid_fits_ && std::ranges::all_of(bound_, is_as_given) &&
         pipeline.interface().push_bytes <= LaunchNumbers::most_value_bytes &&
         (!hopeful.checks || ProvenValues::can_follow(*hopeful.checks));
}

void Launcher::remember(const Variant& hopeful, const Variant& plain, const Variant& chosen,
                        std::shared_ptr<const LayoutDemands> demands) const {
  if (commands_->journal() != nullptr || !can_be_repeated(hopeful, *chosen.pipeline)) return;
  KnownLaunches& all = commands_->known_launches();
  LaunchKey key{launch_->code.owner.get(), &launch_->options};
  if (!take_operands(launch_->operands, key, all.numbers())) return;

  std::vector<KnownLaunch::Used> used;
  const auto note = [&](const auto& resource) { used.push_back({resource.get(), resource}); };
  used.reserve(1 + bound_.size());
  note(chosen.pipeline);
  for (const Bound& bound : bound_) {
    if (bound.slice != nullptr) note(bound.slice->storage);
  }
  for (const PlacedOperand& placed : launch_->operands) {
    if (const auto* address = std::get_if<AddressOperand>(&placed.operand)) note(address->buffer->slice().storage);
    if (const auto* buffer = std::get_if<BufferOperand>(&placed.operand); buffer != nullptr && demands)
      note(buffer->buffer->slice().storage);
    if (const auto* image = std::get_if<ImageOperand>(&placed.operand)) note(image->image->storage());
    if (const auto* tensor = std::get_if<TensorOperand>(&placed.operand)) {
      for (const RawTensor& each : tensor->tensors()) note(each.storage());
    }
  }
  const std::vector<Descriptor>& described = chosen.pipeline->interface().descriptors;
  const auto slot = std::ranges::find_if(described, &Descriptor::is_slot);
  const bool has_slot = slot != described.end();
  const std::span<const Touch> all_touches = commands_->touches_from(first_touch_);
  std::vector<Touch> touches(all_touches.begin(), all_touches.end());
  std::vector<DescriptorValue> descriptors = has_slot ? values_ : std::vector<DescriptorValue>();
  ProvenValues proven;
  if (hopeful.checks) proven = {*hopeful.checks, numbers_, plain.resources.unproven_checks};

  // Nothing below throws, so no launch is left half known.
  KnownLaunch* known = all.find_or_add(key, launch_->code.owner);
  if (known == nullptr) return;
  known->counts = launch_->grid.counts;
  known->counts_threads = launch_->grid.counts_threads;
  known->groups = groups_;
  known->pipeline = chosen.pipeline.get();
  known->sets = sets_;
  known->touches = std::move(touches);
  known->proven = std::move(proven);
  known->demands = std::move(demands);
  known->held_by = 0;
  known->used = std::move(used);
  known->slot_descriptor = has_slot ? std::optional<size_t>(slot - described.begin()) : std::nullopt;
  known->variant = &plain;
  known->descriptors = std::move(descriptors);
}

}  // namespace spvdsl::detail::runtime
