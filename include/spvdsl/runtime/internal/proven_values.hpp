// The values and grids for which a known launch's variant makes all the checks that the host cannot vouch for.
//
// The host's formula works on intervals, so one evaluation can clear a whole range of a value that keeps changing.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace spvdsl::detail::runtime {

class LaunchChecks;

/// A launch's push constants, and then its counts of workgroups.
struct LaunchNumbers {
  static constexpr uint32_t most_value_bytes = 256, groups_at = most_value_bytes;

  std::array<std::byte, groups_at + 3 * sizeof(uint32_t)> bytes{};

  uint64_t at(uint32_t place, uint32_t size) const {
    // A copy of a constant size is not a call.
    uint32_t word = 0;
    if (size != sizeof word) return odd_sized_at(place, size);
    std::memcpy(&word, &bytes[place], sizeof word);
    return word;
  }
  uint64_t odd_sized_at(uint32_t place, uint32_t size) const;
};

class ProvenValues {
 public:
  /// For a kernel that the host checks nothing of.
  ProvenValues() = default;
  /// `numbers` has one for each input of the checks, for which they left `unproven` to the device. The checks and the
  /// list must outlive every call.
  ProvenValues(LaunchChecks& checks, std::span<const uint64_t> numbers, const std::vector<uint32_t>& unproven);

  /// Whether the checks read nothing that lies outside a LaunchNumbers.
  static bool can_follow(const LaunchChecks& checks);

  /// Whether the same variant serves for these numbers.
  bool cover(const LaunchNumbers& now) {
    for (const Range& range : ranges_) {
      if (!range.has(range.number_in(now))) return extend_to(now);
    }
    return true;
  }

 private:
  struct Range {
    uint32_t input, place, size;
    uint64_t least, most;

    uint64_t number_in(const LaunchNumbers& numbers) const { return numbers.at(place, size); }
    bool has(uint64_t number) const { return least <= number && number <= most; }
  };

  bool extend_to(const LaunchNumbers& now);
  bool widen(const LaunchNumbers& now, bool to_all);

  /// One for each input but the lengths of buffers, which are the same in each launch.
  std::vector<Range> ranges_;
  std::vector<uint64_t> numbers_;
  LaunchChecks* checks_ = nullptr;
  const std::vector<uint32_t>* unproven_ = nullptr;
  bool has_tried_all_ = false;
  /// Some checks hold for no range, as for an offset that must be aligned. So each failure doubles a pause.
  uint32_t pause_ = 0, paused_for_ = 0;
};

}  // namespace spvdsl::detail::runtime
