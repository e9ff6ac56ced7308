#include "spvdsl/runtime/internal/launch.hpp"

#include <algorithm>
#include <cstring>
#include <sstream>
#include <string>

#include "spvdsl/runtime/internal/image_storage.hpp"
#include "spvdsl/runtime/internal/numbers.hpp"

namespace spvdsl::detail::runtime {

void Launcher::record(DeviceState& device, Recording& commands, const Launch& launch) {
  if (launch.declared.empty() &&
      record_known(device, commands, launch.code.owner.get(), &launch.options, launch.grid, launch.operands))
    return;
  // The launcher is reused, so it must release this launch's memory on leaving, even if the launch throws.
  struct Release {
    Launcher& launcher;
    ~Release() {
      launcher.stand_ins_.clear();
      launcher.shadow_ = {};
      launcher.log_ = {};
      launcher.counts_.storage.reset();
      launcher.values_place_.storage.reset();
    }
  } const release{*this};
  device_ = &device;
  commands_ = &commands;
  launch_ = &launch;
  bound_.clear();
  needs_.by_address.clear();
  needs_.ragged.clear();
  needs_.aliases.bindings.clear();
  needs_.aliases.addresses = false;
  needs_.lowered_tensors = inspect_operands();
  needs_.unproven_checks.clear();
  needs_.sanitizes_overlaps = sanitizes_overlapping_buffers();
  needs_.empty.clear();
  needs_.splits_grid = false;
  needs_.keeps_tables = false;

  const Variant& hopeful = device.cache.variant(launch.code, launch.options, needs_);
  gather_push_constants(hopeful.pipeline->interface().push_bytes);
  if (!count_groups(hopeful.pipeline->interface())) {
    // A later replay may run, and what it reaches must still be there.
    if (launch.grid.changing && hopeful.addresses) commands.follow_addresses();
    return;
  }
  const Variant* careful = with_more_checks(hopeful);
  const Variant& plain = !grid_fits_ ? for_split_grid() : careful != nullptr ? *careful : hopeful;
  if (launch.grid.indirect) guard_indirect_counts();
  const Interface& kernel = plain.pipeline->interface();
  bound_.reserve(kernel.descriptors.size());
  for (const Descriptor& descriptor : kernel.descriptors) route(plain, bound_.emplace_back(Bound{&descriptor}));
  has_unseen_addresses_ = plain.addresses && follows_unseen_addresses(*plain.addresses);
  find_overlaps(plain);

  needs_.keeps_tables = plain.keeps_tables;
  const bool is_plain =
      needs_.by_address.empty() && needs_.ragged.empty() && needs_.aliases.empty() && needs_.empty.empty();
  const Variant& chosen = is_plain ? plain : device.cache.variant(launch.code, launch.options, needs_);
  chosen.pipeline->create(device.cache.works(), launch.options.name);
  commands.hold(chosen.pipeline);
  std::shared_ptr<const LayoutDemands> demands = layout_demands(chosen);
  for (const StandIn& each : stand_ins_) commands.copy(each.original, each.copy);
  bind(*chosen.pipeline);
  note_uses();
  dispatch(*chosen.pipeline);
  if (Journal* journal = commands.journal()) journal->note_dispatch(launch, plain, groups_);
  for (const StandIn& each : stand_ins_) {
    if (each.writes) commands.copy(each.copy, each.original);
  }
  if (demands) commands.note(demands);
  remember(hopeful, plain, chosen, std::move(demands));
}

inline size_t arguments_in(std::span<const PlacedOperand> operands) {
  const auto is_first = [](const PlacedOperand& each) { return each.element.value_or(0) == 0 && !each.is_later_part; };
  return static_cast<size_t>(std::ranges::count_if(operands, is_first));
}

void require_array_length(std::span<const PlacedOperand> before, size_t given, uint32_t wanted) {
  if (given == wanted) return;
  throw Error("argument " + std::to_string(arguments_in(before) + 1) + " has " + std::to_string(given) +
              " resources, and the kernel declares " + std::to_string(wanted));
}

std::string Launcher::name_of(const PlacedOperand& placed) const {
  const std::string position = std::to_string(arguments_in({launch_->operands.data(), &placed + 1}));
  const std::string index = placed.element ? '[' + std::to_string(*placed.element) + ']' : "";
  return "argument " + (placed.name.empty() ? position : '\'' + std::string(placed.name) + '\'') + index;
}

void Launcher::refuse(const PlacedOperand& placed, const std::string& why) const {
  throw Error(name_of(placed) + ' ' + why);
}

bool Launcher::count_groups(const Interface& kernel) {
  const GridState& grid = launch_->grid;
  grid_fits_ = true;
  if (grid.indirect) {
    const Slice& counts = grid.indirect->slice();
    if (&grid.indirect->device() != device_) throw Error("the indirect grid belongs to another Device");
    if (counts.size < sizeof(VkDispatchIndirectCommand) || counts.offset % 4 != 0) {
      throw Error("an indirect grid needs three counts, which start at a multiple of 4 bytes");
    }
    counts.storage->require(VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT);
    return true;
  }
  const auto& limits = device_->context->device.physical().limits.maxComputeWorkGroupCount;
  for (size_t axis = 0; axis < 3; ++axis) {
    const uint64_t count = groups_along(axis, grid, kernel);
    grid_fits_ = grid_fits_ && count <= limits[axis];
    if (count > limits[axis] || count * kernel.workgroup_size[axis] > UINT32_MAX)
      require_countable(axis, count, kernel);
    groups_[axis] = static_cast<uint32_t>(count);
  }
  return groups_[0] != 0 && groups_[1] != 0 && groups_[2] != 0;
}

void Launcher::gather_push_constants(size_t size) {
  push_constants_.assign(size, {});
  for (const PlacedOperand& placed : launch_->operands) {
    uint64_t bits = 0;
    std::span<const std::byte> bytes = std::as_bytes(std::span(&bits, 1));
    if (const auto* plain = std::get_if<BytesOperand>(&placed.operand)) {
      bytes = plain->bytes;
    } else if (const auto* address = std::get_if<AddressOperand>(&placed.operand)) {
      bits = address->buffer->address();
    } else if (const auto* number = std::get_if<NumberOperand>(&placed.operand)) {
      const std::optional<uint64_t> converted = bits_of_number(*number);
      if (!converted) {
        std::ostringstream why;
        why.precision(12);
        why << "is " << number->value.real() << ", which is outside the range of its type";
        refuse(placed, why.str());
      }
      bits = *converted;
      bytes = bytes.first(number->type.size);
    } else {
      continue;
    }
    // The block may end early: it has no tail padding, and the optimiser drops it if it is unused.
    if (placed.offset >= push_constants_.size()) continue;
    std::memcpy(&push_constants_[placed.offset], bytes.data(),
                (std::min)(bytes.size(), push_constants_.size() - placed.offset));
  }
}

void Launcher::note_uses() {
  first_touch_ = commands_->touch_count();
  for (const Bound& bound : bound_) {
    if (bound.descriptor->is_slot) continue;
    if (bound.slice != nullptr) {
      commands_->use(*bound.slice, bound.range, bound.descriptor->writes);
    } else if (const auto* image = std::get_if<ImageOperand>(&bound.given->operand)) {
      commands_->use(image->image->part(), bound.descriptor->writes);
    }
  }
  if (launch_->grid.indirect) commands_->use(counts_, false);
  for (const Reached& each : launch_->declared) commands_->use(each.slice, each.writes);

  for (const PlacedOperand& placed : launch_->operands) {
    const auto* address = std::get_if<AddressOperand>(&placed.operand);
    if (address != nullptr) commands_->use(address->buffer->slice(), address->writable);
  }
  if (has_unseen_addresses_) note_unseen_addresses();
  commands_->synchronize(Recording::Writes::modify);
}

bool Launcher::follows_unseen_addresses(const AddressOrigins& origins) const {
  const auto is_a_buffer = [&](uint32_t offset) {
    return std::ranges::any_of(launch_->operands, [&](const PlacedOperand& each) {
      return each.offset == offset && std::holds_alternative<AddressOperand>(each.operand);
    });
  };
  return origins.has_others || !std::ranges::all_of(origins.push_constants, is_a_buffer);
}

void Launcher::note_unseen_addresses() {
  commands_->follow_addresses();
  const auto is_left_out = [&](const PlacedOperand& placed) {
    const auto* data = std::get_if<BytesOperand>(&placed.operand);
    uint64_t address = 0;
    if (data != nullptr && data->is_address) std::memcpy(&address, data->bytes.data(), sizeof address);
    return address != 0 && std::ranges::none_of(launch_->declared, [&](const Reached& each) {
             return address - each.slice.storage->address() - each.slice.offset <= each.slice.size;
           });
  };
  if (launch_->declared.empty() || std::ranges::any_of(launch_->operands, is_left_out)) commands_->use_everything();
}

void Launcher::bind(const Pipeline& pipeline) {
  values_.clear();
  auto bound = bound_.begin();
  for (const Descriptor& descriptor : pipeline.interface().descriptors) {
    // The variant that reaches buffers by address has no new bindings, but may lack some. Skip those.
    while (bound->descriptor->set != descriptor.set || bound->descriptor->binding != descriptor.binding) ++bound;
    values_.push_back((bound++)->value);
  }
  sets_ = commands_->find_sets(pipeline, values_);
  commands_->bind(pipeline, sets_, static_cast<uint32_t>(values_place_.offset));
}

void Launcher::dispatch(const Pipeline& pipeline) const {
  const LogicalDevice& device = device_->context->device;
  const VolkDeviceTable& vk = device.vk();
  VkCommandBuffer commands = commands_->commands();
  commands_->push_constants(pipeline, push_constants_.data());
  const bool is_labelled = device.begin_label(commands, launch_->options.name);
  if (launch_->grid.indirect) {
    vk.vkCmdDispatchIndirect(commands, counts_.storage->handle(), counts_.offset);
  } else if (!grid_fits_) {
    dispatch_pieces(pipeline);
  } else {
    vk.vkCmdDispatch(commands, groups_[0], groups_[1], groups_[2]);
  }
  if (is_labelled) device.end_label(commands);
}

}  // namespace spvdsl::detail::runtime
