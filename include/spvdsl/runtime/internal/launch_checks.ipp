#include "spvdsl/runtime/internal/launch_checks.hpp"

#include <algorithm>
#include <cstring>

#include "spvdsl/runtime/internal/launch.hpp"

namespace spvdsl::detail::runtime {

analysis::Interval LaunchChecks::interval_of(size_t input, uint64_t number) const {
  const unsigned bits = inputs()[input].bits;
  const analysis::Interval all = analysis::Interval::all(bits);
  return number != unknown && number <= all.unsigned_max() ? analysis::Interval::exactly(bits, number) : all;
}

const std::vector<uint32_t>& LaunchChecks::left_to_device(std::span<const uint64_t> numbers) {
  constexpr uint64_t odd = 0x9e3779b97f4a7c15;
  uint64_t hash = 0;
  for (const uint64_t number : numbers) hash = (hash + number) * odd;
  const std::scoped_lock lock(mutex_);
  Answer& answer = recent_[(hash >> 48U) % recent_.size()];
  if (answer.checks != nullptr && std::ranges::equal(answer.numbers, numbers)) return *answer.checks;

  ir::SmallList<analysis::Interval, 16> intervals;
  for (size_t i = 0; i < numbers.size(); ++i) intervals.push_back(interval_of(i, numbers[i]));
  const std::vector<uint32_t>& checks = one_of_few(plan_->unproven({intervals.begin(), intervals.end()}));
  answer.numbers.assign(numbers.begin(), numbers.end());
  answer.checks = &checks;
  return checks;
}

/// Each list costs a compile of the kernel, so after a few, a longer one serves.
const std::vector<uint32_t>& LaunchChecks::one_of_few(std::vector<uint32_t> unproven) {
  constexpr size_t most_lists = 3;
  if (const auto same = std::ranges::find(lists_, unproven); same != lists_.end()) return *same;
  if (lists_.size() < most_lists) return lists_.emplace_back(std::move(unproven));
  const auto longer =
      std::ranges::find_if(lists_, [&](const auto& each) { return std::ranges::includes(each, unproven); });
  return longer != lists_.end() ? *longer : plan_->on_host;
}

uint64_t Launcher::number_for(const analysis::LaunchInput& input, const Interface& kernel) {
  using enum analysis::LaunchInput::Kind;
  if (input.kind == group_count)
    return launch_->grid.indirect ? LaunchChecks::unknown : groups_along(input.offset, launch_->grid, kernel);
  if (input.kind == push_constant) {
    // A value that only a check reads is no part of the kernel without that check.
    const uint32_t bytes = input.bits / 8;
    if (input.offset + bytes > push_constants_.size()) gather_push_constants(input.offset + bytes);
    uint64_t bits = 0;
    std::memcpy(&bits, &push_constants_[input.offset], bytes);
    return bits;
  }
  for (const PlacedOperand& placed : launch_->operands) {
    const auto* buffer = std::get_if<BufferOperand>(&placed.operand);
    if (buffer == nullptr || placed.binding != input.binding || placed.set != input.set) continue;
    const uint64_t bytes = buffer->buffer->slice().size;
    if (bytes >= input.offset) return (bytes - input.offset) / input.stride;
  }
  return LaunchChecks::unknown;
}

const Variant* Launcher::with_more_checks(const Variant& hopeful) {
  if (!hopeful.checks) return nullptr;
  numbers_.clear();
  for (const analysis::LaunchInput& input : hopeful.checks->inputs())
    numbers_.push_back(number_for(input, hopeful.pipeline->interface()));
  needs_.unproven_checks = hopeful.checks->left_to_device(numbers_);
  if (needs_.unproven_checks.empty()) return nullptr;
  const Variant& careful = device_->cache.variant(launch_->code, launch_->options, needs_);
  gather_push_constants(careful.pipeline->interface().push_bytes);
  return &careful;
}

}  // namespace spvdsl::detail::runtime
