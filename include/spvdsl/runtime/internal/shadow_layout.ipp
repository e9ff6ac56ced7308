#include "spvdsl/runtime/internal/shadow_layout.hpp"

#include <algorithm>
#include <bit>
#include <thread>

#include "spvdsl/error.hpp"

namespace spvdsl::detail::runtime {

inline uint64_t bytes_in(const ByteRange& range) { return range.end.second - range.begin.second; }

/// At least as many as there can be workgroups running at once.
inline uint64_t slots_for(const ShadowPlan& plan, const SanitizedDispatch& dispatch) {
  // A GPU is held to this many by its schedulers, and to this much shared memory in all.
  constexpr uint64_t most_resident = 8192, most_shared_bytes = uint64_t{64} << 20U;
  const uint64_t running = dispatch.is_on_cpu
                               ? (std::max)(2 * std::thread::hardware_concurrency(), 32U)
                               : std::clamp<uint64_t>(most_shared_bytes / (plan.shared_bytes + 1), 1, most_resident);
  return (std::min)(running, dispatch.workgroups.value_or(running));
}

/// A power of two. Invocations that share an entry excuse one another's races, and raise no false alarm.
inline uint64_t ledger_entries_for(const ShadowPlan& plan, const SanitizedDispatch& dispatch) {
  constexpr uint64_t most = uint64_t{1} << 19U;
  return std::bit_ceil((std::min)((std::min)(dispatch.workgroups.value_or(most), most) * plan.workgroup_size, most));
}

/// In the order of their addresses, and with those that overlap joined, as two adoptions of one buffer do.
inline std::vector<LiveAddresses::Entry> regions_of(std::vector<LiveAddresses::Entry> live) {
  std::ranges::sort(live, {}, &LiveAddresses::Entry::address);
  std::vector<LiveAddresses::Entry> regions{{0, {}}};
  for (const LiveAddresses::Entry& each : live) {
    if (each.address == 0) continue;
    LiveAddresses::Entry& last = regions.back();
    if (each.address >= last.address + bytes_in(last.bytes)) {
      regions.push_back(each);
    } else {
      const uint64_t size = (std::max)(bytes_in(last.bytes), each.address - last.address + bytes_in(each.bytes));
      last.bytes.end.second = last.bytes.begin.second + size;
    }
  }
  return regions;
}

/// Hands out cells. Bytes that two arguments share get the same ones, and bytes that nothing writes get none.
class CellAllotment {
 public:
  explicit CellAllotment(uint64_t& words) : words_(words) {}

  uint64_t allot(uint64_t bytes, ShadowPlan::Cells cells) {
    if (cells.words == 0 || bytes == 0) return 0;
    if (bytes >= ShadowPlan::most_bytes) throw Error("the sanitizer cannot follow writes to a buffer of 2 GiB or more");
    return std::exchange(words_, words_ + (bytes / cells.granule + 1) * cells.words);
  }

  void share(const ByteRange& range, bool is_written) {
    if (!range.empty()) spans_.push_back({range, is_written});
  }

  void allot_shared(ShadowPlan::Cells cells) {
    std::ranges::sort(spans_, {}, [](const Span& each) { return each.range.begin; });
    std::vector<Span> joined;
    for (const Span& each : spans_) {
      if (joined.empty() || !joined.back().range.overlaps(each.range)) joined.push_back(each);
      joined.back().range.end = (std::max)(joined.back().range.end, each.range.end);
      joined.back().is_written |= each.is_written;
    }
    for (Span& each : joined) each.start = each.is_written ? allot(bytes_in(each.range), cells) : 0;
    spans_ = std::move(joined);
  }

  uint64_t start_of(const ByteRange& range, ShadowPlan::Cells cells) const {
    const auto span =
        std::ranges::upper_bound(spans_, range.begin, {}, [](const Span& each) { return each.range.end; });
    if (range.empty() || span == spans_.end() || span->start == 0) return 0;
    return span->start + (range.begin.second - span->range.begin.second) / cells.granule * cells.words;
  }

 private:
  struct Span {
    ByteRange range;
    bool is_written;
    uint64_t start = 0;
  };

  uint64_t& words_;
  std::vector<Span> spans_;
};

ShadowLayout lay_out_shadow(const ShadowPlan& plan, const SanitizedDispatch& dispatch) {
  const std::vector<LiveAddresses::Entry> regions = regions_of(dispatch.live);
  const uint64_t regions_start = ShadowPlan::buffers_start + plan.buffers.size() * ShadowPlan::buffer_words;
  const uint64_t ledger_start = regions_start + regions.size() * ShadowPlan::region_words;
  const uint64_t ledger_entries = ledger_entries_for(plan, dispatch), slots = slots_for(plan, dispatch);
  const uint64_t slots_start = ledger_start + ledger_entries * plan.ledger_entry_words;
  ShadowLayout layout{std::vector<uint32_t>(ledger_start), slots_start + slots * plan.slot_words};
  const auto set = [&](uint64_t at, uint64_t value) { layout.start[at] = static_cast<uint32_t>(value); };
  set(ShadowPlan::slots_start, slots_start);
  set(ShadowPlan::slot_count, slots);
  set(ShadowPlan::ledger_start, ledger_start);
  set(ShadowPlan::ledger_mask, ledger_entries - 1);
  set(ShadowPlan::regions_start, regions_start);
  set(ShadowPlan::region_count, regions.size());

  CellAllotment cells(layout.words);
  if (plan.is_joint) {
    for (size_t i = 0; i < plan.buffers.size(); ++i) cells.share(dispatch.buffers[i], plan.buffers[i].is_written);
    for (const LiveAddresses::Entry& region : regions) {
      const auto is_in_it = [&](const ByteRange& each) { return each.overlaps(region.bytes); };
      cells.share(region.bytes,
                  plan.writes_by_address && (!dispatch.reached || std::ranges::any_of(*dispatch.reached, is_in_it)));
    }
    cells.allot_shared(plan.joint_cells);
  }
  for (size_t i = 0; i < plan.buffers.size(); ++i) {
    const ByteRange& range = dispatch.buffers[i];
    const uint64_t at = ShadowPlan::buffers_start + i * ShadowPlan::buffer_words;
    set(at,
        plan.is_joint ? cells.start_of(range, plan.joint_cells) : cells.allot(bytes_in(range), plan.buffers[i].cells));
    set(at + 1, std::min<uint64_t>(bytes_in(range), ShadowPlan::most_bytes - 1));
  }
  for (size_t i = 0; i < regions.size(); ++i) {
    const uint64_t at = regions_start + i * ShadowPlan::region_words;
    const uint64_t start = regions[i].address, end = start + bytes_in(regions[i].bytes);
    set(at + ShadowPlan::start_low, start);
    set(at + ShadowPlan::start_high, start >> 32U);
    set(at + ShadowPlan::end_low, end);
    set(at + ShadowPlan::end_high, end >> 32U);
    set(at + ShadowPlan::cells_start, cells.start_of(regions[i].bytes, plan.joint_cells));
  }
  return layout;
}

}  // namespace spvdsl::detail::runtime
