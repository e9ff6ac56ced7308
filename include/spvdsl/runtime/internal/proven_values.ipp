#include "spvdsl/runtime/internal/proven_values.hpp"

#include <algorithm>
#include <utility>

#include "spvdsl/runtime/internal/launch_checks.hpp"

namespace spvdsl::detail::runtime {

uint64_t LaunchNumbers::odd_sized_at(uint32_t place, uint32_t size) const {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[place], size);
  return bits;
}

ProvenValues::ProvenValues(LaunchChecks& checks, std::span<const uint64_t> numbers,
                           const std::vector<uint32_t>& unproven)
    : numbers_(numbers.begin(), numbers.end()), checks_(&checks), unproven_(&unproven) {
  using enum analysis::LaunchInput::Kind;
  for (uint32_t i = 0; i < numbers.size(); ++i) {
    const analysis::LaunchInput& input = checks.inputs()[i];
    if (input.kind == push_constant) {
      ranges_.push_back({i, input.offset, input.bits / 8, numbers[i], numbers[i]});
    } else if (input.kind == group_count) {
      ranges_.push_back({i, LaunchNumbers::groups_at + 4 * input.offset, 4, numbers[i], numbers[i]});
    }
  }
}

bool ProvenValues::can_follow(const LaunchChecks& checks) {
  return std::ranges::all_of(checks.inputs(), [](const analysis::LaunchInput& input) {
    return input.kind != analysis::LaunchInput::Kind::push_constant ||
           input.offset + input.bits / 8 <= LaunchNumbers::most_value_bytes;
  });
}

bool ProvenValues::extend_to(const LaunchNumbers& now) {
  constexpr uint32_t longest_pause = 64;
  if (unproven_->empty() && ++paused_for_ > pause_) {
    paused_for_ = 0;
    if ((!std::exchange(has_tried_all_, true) && widen(now, true)) || widen(now, false)) {
      pause_ = 0;
      return true;
    }
    pause_ = (std::min)(2 * pause_ + 1, longest_pause);
  }
  for (const Range& range : ranges_) numbers_[range.input] = range.number_in(now);
  if (checks_->left_to_device(numbers_) != *unproven_) return false;
  for (Range& range : ranges_) range.least = range.most = numbers_[range.input];
  return true;
}

/// A range that lacks its new number takes that in, and then doubles in the same direction.
bool ProvenValues::widen(const LaunchNumbers& now, bool to_all) {
  std::vector<Range> wider = ranges_;
  std::vector<analysis::Interval> intervals;
  for (size_t i = 0; i < numbers_.size(); ++i) intervals.push_back(checks_->interval_of(i, numbers_[i]));
  for (Range& range : wider) {
    const unsigned bits = checks_->inputs()[range.input].bits;
    const uint64_t number = range.number_in(now), largest = analysis::Interval::all(bits).unsigned_max();
    if ((std::max)(number, range.most) > largest) return false;
    if (to_all && !range.has(number)) {
      range.least = 0;
      range.most = largest;
    } else if (number > range.most) {
      range.most = number + (std::min)(number - range.least, largest - number);
    } else if (number < range.least) {
      range.least = number - (std::min)(range.most - number, number);
    }
    intervals[range.input] = analysis::Interval::between(bits, range.least, range.most);
  }
  if (!checks_->all_hold(intervals)) return false;
  ranges_ = std::move(wider);
  return true;
}

}  // namespace spvdsl::detail::runtime
