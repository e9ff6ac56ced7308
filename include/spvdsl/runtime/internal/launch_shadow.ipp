// The part of Launcher that gives a sanitized kernel its shadow buffer.
#include <algorithm>
#include <string>

#include "spvdsl/runtime/internal/launch.hpp"
#include "spvdsl/runtime/internal/shadow_layout.hpp"

namespace spvdsl::detail::runtime {

/// Whether the launch is sanitized, and two of the buffers that it binds share memory.
bool Launcher::sanitizes_overlapping_buffers() const {
  if (launch_->code.is_precompiled || !(launch_->options.sanitize || device_->cache.settings().sanitize)) return false;
  ByteSet seen;
  for (const PlacedOperand& placed : launch_->operands) {
    const auto* buffer = std::get_if<BufferOperand>(&placed.operand);
    if (buffer == nullptr || buffer->buffer->slice().size == 0) continue;
    if (seen.overlaps(range_of(buffer->buffer->slice()))) return true;
    seen.add(range_of(buffer->buffer->slice()));
  }
  return false;
}

SanitizedDispatch Launcher::describe_for_sanitizer(const Variant& plain) const {
  const ShadowPlan& plan = *plain.facts.shadow;
  SanitizedDispatch dispatch{.is_on_cpu = device_->context->device.physical().info.kind == DeviceKind::cpu};
  if (!launch_->grid.indirect) dispatch.workgroups = uint64_t{groups_[0]} * groups_[1] * groups_[2];
  for (const ShadowPlan::Buffer& each : plan.buffers) {
    ByteRange& range = dispatch.buffers.emplace_back();
    for (const PlacedOperand& placed : launch_->operands) {
      const auto* buffer = std::get_if<BufferOperand>(&placed.operand);
      if (buffer != nullptr && placed.set == each.set && placed.binding == each.binding &&
          placed.element.value_or(0) == each.element) {
        range = range_of(buffer->buffer->slice());
      }
    }
  }
  if (!plan.follows_addresses) return dispatch;
  dispatch.live = device_->context->live_addresses.list();
  if (plain.addresses && follows_unseen_addresses(*plain.addresses) && launch_->declared.empty()) return dispatch;
  dispatch.reached.emplace();
  for (const Reached& each : launch_->declared) dispatch.reached->push_back(range_of(each.slice));
  for (const PlacedOperand& placed : launch_->operands) {
    const auto* address = std::get_if<AddressOperand>(&placed.operand);
    if (address != nullptr) dispatch.reached->push_back(range_of(address->buffer->slice()));
  }
  return dispatch;
}

void Launcher::route_shadow(const Variant& plain, Bound& bound) {
  const ShadowLayout layout = lay_out_shadow(*plain.facts.shadow, describe_for_sanitizer(plain));
  const DeviceLimits& limits = device_->context->device.physical().info.limits;
  const uint64_t bytes = layout.words * sizeof(uint32_t);
  // A kernel takes every index for a signed one.
  const uint64_t most = plain.facts.can_address ? std::min<uint64_t>(limits.buffer_bytes / 16 * 16, uint64_t{4} << 31U)
                                                : limits.storage_binding_bytes;
  if (bytes > most) {
    throw Error("the sanitizer needs a buffer of " + std::to_string(bytes) + " bytes for this launch, and the device " +
                "allows " + std::to_string(most) + ": sanitize a smaller problem");
  }
  shadow_ = commands_->scratch(bytes);
  const Slice start = commands_->stage(std::as_bytes(std::span(layout.start)));
  commands_->copy(start, shadow_);
  if (bytes > start.size) commands_->zero(shadow_.part(start.size, bytes - start.size));
  route_buffer(plain, bound, shadow_);
}

}  // namespace spvdsl::detail::runtime
