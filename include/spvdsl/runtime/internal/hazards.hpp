// Decides where commands need a barrier between them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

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

/// What has been read and written since the last barrier.
class Hazards {
 public:
  /// Notes an access of the next command.
  void note(const ByteRange& range, bool writes) {
    if (!range.empty()) next_.emplace_back(range, writes);
  }

  /// Call it once all of the next command's accesses are noted. True if a barrier must come before that command.
  bool advance() {
    const bool conflicts = std::ranges::any_of(next_, [&](const auto& access) {
      return written_.overlaps(access.first) || (access.second && read_.overlaps(access.first));
    });
    if (conflicts) {
      read_.clear();
      written_.clear();
    }
    for (const auto& [range, writes] : next_) (writes ? written_ : read_).add(range);
    next_.clear();
    return conflicts;
  }

 private:
  ByteSet read_, written_;
  std::vector<std::pair<ByteRange, bool>> next_;
};

}  // namespace spvdsl::detail::runtime
