// Decides where commands need a barrier between them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "spvdsl/config.hpp"

namespace spvdsl::detail::runtime {

/// A run of bytes, in one ordering of all memory: by object, then by offset. `end` is not part of it.
struct ByteRange {
  using Position = std::pair<uint64_t, uint64_t>;
  Position begin, end;

  static ByteRange in(uint64_t object, uint64_t offset, uint64_t size) {
    return {{object, offset}, {object, offset + size}};
  }
  static ByteRange everything() { return {{0, 0}, {UINT64_MAX, UINT64_MAX}}; }

  bool empty() const { return begin == end; }
  bool overlaps(const ByteRange& other) const { return (std::max)(begin, other.begin) < (std::min)(end, other.end); }
  friend bool operator==(const ByteRange&, const ByteRange&) = default;
};

class ByteSet {
 public:
  bool overlaps(const ByteRange& range) const {
    const auto next = std::ranges::upper_bound(ranges_, range.begin, {}, &ByteRange::end);
    return next != ranges_.end() && next->overlaps(range);
  }

  void add(const ByteRange& range) {
    const auto first = std::ranges::lower_bound(ranges_, range.begin, {}, &ByteRange::end);
    const auto last = std::find_if(first, ranges_.end(), [&](const ByteRange& each) { return range.end < each.begin; });
    if (first == last) {
      ranges_.insert(first, range);
    } else {
      *first = {(std::min)(first->begin, range.begin), (std::max)((last - 1)->end, range.end)};
      ranges_.erase(first + 1, last);
    }
  }

  void remove(const ByteRange& range) {
    if (!overlaps(range)) return;
    const auto first = std::ranges::upper_bound(ranges_, range.begin, {}, &ByteRange::end);
    const auto last = std::ranges::lower_bound(ranges_, range.end, {}, &ByteRange::begin);
    const ByteRange before{first->begin, range.begin}, after{range.end, (last - 1)->end};
    ranges_.erase(first, last);
    if (before.begin < before.end) add(before);
    if (after.begin < after.end) add(after);
  }

  bool empty() const { return ranges_.empty(); }
  void clear() { ranges_.clear(); }

 private:
  std::vector<ByteRange> ranges_;  // in order, and never touching
};

/// One read or write by a recorded command. Its range is not empty.
struct Touch {
  ByteRange range;
  bool writes = false;
  /// It is the last access of its command.
  bool ends_command = false;
  /// Set on that last access if the command overwrites its ranges completely.
  bool replaces = false;
};

/// What has been read and written since the last barrier. That is mostly a few touches, which are compared where they
/// lie in the recording's list. When there are more, they move into sets.
class Hazards {
 public:
  /// Takes all of a recording's touches. Those added since the last call are the next command's. True if a barrier must
  /// come before that command.
  SPVDSL_HOT bool advance(std::span<const Touch> all) {
    const bool conflicts = has_conflict(all);
    if (conflicts) forget();
    next_ = all.size();
    if (next_ - listed_ > most_listed) move_into_sets(all);
    return conflicts;
  }

  /// There has been a barrier.
  void forget() {
    listed_ = next_;
    if (!std::exchange(has_sets_, false)) return;
    read_.clear();
    written_.clear();
  }

 private:
  static constexpr size_t most_listed = 12;

  /// Compilers make slow code of a pair's own operator.
  static bool is_before(const ByteRange::Position& a, const ByteRange::Position& b) {
    return a.first != b.first ? a.first < b.first : a.second < b.second;
  }
  SPVDSL_HOT bool has_conflict(std::span<const Touch> all) const {
    const std::span<const Touch> earlier = all.subspan(listed_, next_ - listed_);
    for (const Touch& touch : all.subspan(next_)) {
      for (const Touch& other : earlier) {
        if ((touch.writes || other.writes) && is_before(touch.range.begin, other.range.end) &&
            is_before(other.range.begin, touch.range.end))
          return true;
      }
      if (has_sets_ && conflicts_with_sets(touch)) return true;
    }
    return false;
  }
  bool conflicts_with_sets(const Touch& touch) const;
  void move_into_sets(std::span<const Touch> all);

  /// The touches from `listed_` to `next_` have come since the last barrier, and are not in the sets.
  size_t listed_ = 0, next_ = 0;
  bool has_sets_ = false;
  ByteSet read_, written_;
};

}  // namespace spvdsl::detail::runtime
