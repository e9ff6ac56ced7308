// Follows the order that barriers make within a workgroup and within a subgroup.
//
// Each of the two has a clock, which its barriers advance. A read is ordered before all that follows the next barrier.
// A write also needs that barrier to cover its space, or a fence of the writer's own between it and the barrier.
#pragma once

#include <optional>
#include <vector>

#include "spvdsl/passes/safety/sanitizer/hand_over.hpp"
#include "spvdsl/passes/safety/sanitizer/survey.hpp"

namespace spvdsl::detail::passes::sanitizer {

class Barriers {
 public:
  Barriers(Shadow& shadow, const Survey& survey, Stamps stamps, const HandOver* hand_over)
      : shadow_(shadow), survey_(survey), hand_over_(hand_over) {
    const uint32_t size = shadow.plan.workgroup_size;
    for (const Space space : all_spaces) {
      if (!survey.has_fences[space] || !survey.has_bare_barriers[space]) continue;
      fences_[space] = {shadow.variable("fences"), shadow.variable("flushed"), shadow.reserve(2 * uint64_t{size})};
      step_ = fence_steps;
    }
    last_time_ = stamps.clock_limit() - step_;
    for (Clock& each : clocks_) {
      each = {shadow.variable("time", step_),
              shadow.variable("waited", step_),
              {shadow.variable("ordered", step_), shadow.variable("ordered", step_)}};
    }
    if (hand_over != nullptr) knowledge_ = hand_over->knowledge();
    if (survey.uses_subgroups) {
      knowledge_.push_back({clocks_[in_subgroup].time, false});
      subgroups_ = shadow.reserve(size);
    }
    if (survey.has_barriers && !knowledge_.empty()) {
      meetings_ = shadow.reserve(knowledge_.size() * (survey.uses_subgroups ? size + 1 : 1));
    }
  }

  void enter() const {
    if (!survey_.uses_subgroups) return;
    shadow_.store(shadow_.in_slot(shadow_.local() + subgroups_), shadow_.input(spv::BuiltInSubgroupId));
    shadow_.barrier(in_workgroup);
  }

  /// The clock for the stamp of an access that is made now.
  Expr time(Level level, Space space, Mode mode) const {
    const Expr time = clocks_[level].time.load();
    return level == in_workgroup && mode == plain_write && fences_[space] ? time + fences_[space]->count.load() : time;
  }
  /// A clock that has run out stands still, and all that it stamps counts as ordered.
  Expr has_run_out() const { return equal(clocks_[in_workgroup].time.load(), last_time_); }

  /// Everyone's accesses with a lower clock than this are ordered before the present one.
  Expr horizon(Level level, Space space, Mode earlier) const {
    return (only_reads(earlier) ? clocks_[level].waited : clocks_[level].ordered[space]).load();
  }

  /// Whether a write beyond the horizon is ordered all the same, by its own invocation's fence and a later barrier.
  Expr was_flushed(Space space, Expr local, Expr clock) const {
    if (!fences_[space]) return shadow_.boolean(false);
    return clock < shadow_.load(flushed_at(space, clocks_[in_workgroup].time.load(), local));
  }

  Expr is_in_my_subgroup(Expr local) const {
    const Expr at = least(local, shadow_.u32(shadow_.plan.workgroup_size - 1)) + subgroups_;
    return equal(shadow_.load(shadow_.in_slot(at)), shadow_.input(spv::BuiltInSubgroupId));
  }

  /// The releasing half of a fence, an atomic or a barrier.
  void release(const Order& order) const {
    if (!order.releases) return;
    if (hand_over_ != nullptr) hand_over_->release(order);
    for (const Space space : all_spaces) {
      if (!fences_[space] || !order.covers(space, in_workgroup)) continue;
      const Expr count = fences_[space]->count.load();
      fences_[space]->flushed.store(clocks_[in_workgroup].time.load() + count + 1);
      fences_[space]->count.store(least(count + 1, count.like(fence_steps - 1)));
    }
  }

  /// `wait` records the kernel's own barrier.
  template <class Wait>
  void pass(Level level, const Order& order, Wait&& wait) const {
    release(order);
    if (hand_over_ != nullptr) hand_over_->arrive_at_barrier();
    if (survey_.uses_subgroups) advance(in_subgroup);
    if (level == in_workgroup) publish_fences(advance(in_workgroup));
    const Expr row = level == in_subgroup ? shadow_.input(spv::BuiltInSubgroupId) + 1 : shadow_.u32(0);
    const Expr meeting = shadow_.in_slot(row * knowledge_.size() + meetings_);
    shadow_.contribute(knowledge_, meeting);
    shadow_.fence();
    wait();
    shadow_.fence();
    shadow_.collect(knowledge_, meeting);
    // News for the next meeting would excuse races if it came before all had left this one. A subgroup stays together.
    if (!knowledge_.empty() && level == in_workgroup) shadow_.barrier(level);

    if (survey_.uses_subgroups) move_horizon(in_subgroup, order);
    if (level == in_workgroup) move_horizon(in_workgroup, order);
    if (hand_over_ != nullptr) hand_over_->acquire(order);
  }

 private:
  /// Between two barriers, the clock tells apart the writes before an invocation's first fence, second and third.
  static constexpr uint32_t fence_steps = 4;

  struct Clock {
    Expr time;
    /// The horizons for reads, and for writes.
    Expr waited;
    std::array<Expr, space_count> ordered;
  };

  struct Fences {
    /// Since the last barrier.
    Expr count;
    /// The clock below which this invocation's writes have had a fence.
    Expr flushed;
    /// Where all publish that. Odd and even barriers have a row each, since an invocation can be one barrier ahead.
    uint32_t table;
  };

  Expr flushed_at(Space space, Expr time, Expr local) const {
    const uint32_t size = shadow_.plan.workgroup_size;
    return shadow_.in_slot((time / step_ & 1) * size + least(local, shadow_.u32(size - 1)) + fences_[space]->table);
  }

  Expr advance(Level level) const {
    const Expr time = least(clocks_[level].time.load() + step_, shadow_.u32(last_time_));
    clocks_[level].time.store(time);
    return time;
  }

  void publish_fences(Expr time) const {
    for (const Space space : all_spaces) {
      if (!fences_[space]) continue;
      shadow_.store(flushed_at(space, time, shadow_.local()), fences_[space]->flushed.load());
      fences_[space]->count.store(shadow_.u32(0));
    }
  }

  void move_horizon(Level level, const Order& order) const {
    const Clock& clock = clocks_[level];
    const Expr time = clock.time.load();
    const Expr has_run_out = equal(time, last_time_);
    const Expr horizon = choose(has_run_out, shadow_.u32(~0U), time);
    clock.waited.store(horizon);
    for (const Space space : all_spaces) {
      // Within a subgroup, fences are not followed one by one.
      const bool is_ordered = order.covers(space, level) || (level == in_subgroup && survey_.has_fences[space]);
      clock.ordered[space].store(is_ordered ? horizon : choose(has_run_out, horizon, clock.ordered[space].load()));
    }
  }

  Shadow& shadow_;
  const Survey& survey_;
  const HandOver* hand_over_;
  uint32_t step_ = 1, last_time_ = 0;
  std::array<Clock, in_device> clocks_;
  std::array<std::optional<Fences>, space_count> fences_;
  /// What those who meet at a barrier pool, in a row of `meetings_`: the first for the workgroup, then one a subgroup.
  std::vector<Tally> knowledge_;
  uint32_t meetings_ = 0;
  /// A table of each invocation's subgroup.
  uint32_t subgroups_ = 0;
};

}  // namespace spvdsl::detail::passes::sanitizer
