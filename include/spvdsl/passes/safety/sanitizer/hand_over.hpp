// Follows the order that releases and acquires make through atomics.
//
// Every release takes a ticket from one counter for the whole dispatch, and every access notes what that counter then
// showed. An atomic write leaves its invocation's latest ticket beside the word, an atomic read sees the highest ticket
// there, and an acquire makes that count. An earlier access is ordered before the present one if its invocation has
// released since, and this one has acquired a later ticket that its workgroup had a part in.
//
// That is true whenever the memory model orders the two, so it raises no false alarm. It can be true otherwise too.
#pragma once

#include <vector>

#include "spvdsl/passes/safety/sanitizer/shadow.hpp"

namespace spvdsl::detail::passes::sanitizer {

class HandOver {
 public:
  HandOver(Shadow& shadow, bool uses_subgroups, bool has_shared) : shadow_(shadow), met_(shadow.variable("met")) {
    const auto add = [&](Space space, Level level, bool is_set) {
      channels_.push_back(
          {space, level, is_set, shadow.variable("carried"), shadow.variable("seen"), shadow.variable("acquired")});
    };
    for (const Level level : {in_subgroup, in_workgroup}) {
      for (const Space space : all_spaces) {
        if ((level != in_subgroup || uses_subgroups) && (space != shared_space || has_shared)) add(space, level, false);
      }
    }
    add(buffer_space, in_device, false);
    add(buffer_space, in_device, true);
    shadow.plan.ledger_entry_words = forwarded_word(flag_words());
  }

  /// How many words the cell of an atomic needs for its tickets.
  uint32_t flag_words() const { return static_cast<uint32_t>(channels_.size()); }
  Expr now() const { return shadow_.load(shadow_.u32(ShadowPlan::clock)); }

  /// What all who meet at a barrier then have in common.
  std::vector<Tally> knowledge() const {
    std::vector<Tally> all{{met_, false}};
    for (const auto part : {&Channel::carried, &Channel::seen, &Channel::acquired}) {
      for (const Channel& each : channels_) all.push_back({each.*part, each.is_set});
    }
    return all;
  }

  void arrive_at_barrier() const { met_.store(take_ticket()); }

  void release(const Order& order) const {
    if (!order.releases) return;
    const Expr ticket = take_ticket();
    const Expr own = entry_of(shadow_.invocation()), leader = entry_of(shadow_.first_in_workgroup());
    for (const Space space : all_spaces) {
      if (order.spaces[space]) shadow_.raise(own + uint32_t{space}, ticket);
    }
    for (uint32_t i = 0; i < channels_.size(); ++i) {
      const Channel& channel = channels_[i];
      if (!order.covers(channel.space, channel.level)) continue;
      if (channel.is_set) {
        channel.carried.store(channel.carried.load() | channel.acquired.load() | bit_of(shadow_.invocation()));
        continue;
      }
      channel.carried.store(ticket);
      shadow_.raise(own + released_word(i), ticket);
      // It also releases what the others of its workgroup have handed to it.
      Expr handed = met_.load();
      for (const Channel& each : channels_) {
        if (each.space == channel.space && !each.is_set) handed = greatest(handed, each.acquired.load());
      }
      shadow_.raise(leader + forwarded_word(i), handed);
    }
  }

  void acquire(const Order& order) const {
    for (const Channel& each : channels_) {
      if (order.acquires && order.covers(each.space, each.level)) each.acquired.store(each.seen.load());
    }
  }

  /// Comes before an atomic write, whose cell has its tickets at `flags`.
  void publish(Expr flags, uint8_t scope) const {
    shadow_.fence();
    shadow_.contribute(tallies(&Channel::carried, scope), flags);
    shadow_.fence();
  }

  /// Comes after an atomic read.
  void observe(Expr flags, uint8_t scope) const {
    shadow_.fence();
    shadow_.collect(tallies(&Channel::seen, scope), flags);
  }

  /// Whether an access by another invocation, at `time`, was handed over to this one.
  Expr orders(Space space, Level level, Expr was_read, Expr other, Expr time) const {
    const uint32_t i = channel_for(space, level);
    const Expr entry = entry_of(other), leader = entry_of(other - other % shadow_.plan.workgroup_size);
    const Expr is_forwardable = was_read | (shadow_.load(entry + uint32_t{space}) > time);
    const Expr forwarded = is_forwardable & (shadow_.load(leader + forwarded_word(i)) > time);
    const Expr ordered =
        has_acquired(space, level, time) & ((shadow_.load(entry + released_word(i)) > time) | forwarded);
    return level == in_device ? ordered & ((channels_.back().acquired.load() & bit_of(other)) > 0) : ordered;
  }

  Expr has_acquired(Space space, Level level, Expr time) const {
    return channels_[channel_for(space, level)].acquired.load() > time;
  }

  /// Whether this invocation has seen the latest ticket of an atomic. The workgroup that comes last to a counter may
  /// then reset it with a plain store, although the others' atomics came after their fences.
  Expr has_seen_all(Space space, Level level, Expr flags) const {
    const uint32_t i = channel_for(space, level);
    const Expr latest = shadow_.load(flags + i);
    return (latest > (level == in_device ? shadow_.u32(0) : met_.load())) & (channels_[i].seen.load() >= latest);
  }

 private:
  /// Tickets travel apart for each space and scope, narrowest first. The last channel holds, in place of a ticket, a
  /// bit for each workgroup whose releases it stands for.
  struct Channel {
    Space space;
    Level level;
    bool is_set;
    Expr carried, seen, acquired;
  };

  // An entry of the ledger holds the invocation's last release of each space, then of each channel. That of a
  // workgroup's first invocation also says up to when the workgroup's accesses were released on their behalf.
  static uint32_t released_word(uint32_t channel) { return space_count + channel; }
  uint32_t forwarded_word(uint32_t channel) const { return released_word(flag_words()) + channel; }
  Expr entry_of(Expr invocation) const {
    return shadow_.given(ShadowPlan::ledger_start) +
           (invocation & shadow_.given(ShadowPlan::ledger_mask)) * shadow_.plan.ledger_entry_words;
  }

  std::vector<Tally> tallies(Expr Channel::* part, uint8_t scope) const {
    std::vector<Tally> covered;
    for (const Channel& each : channels_) {
      if (each.level < scope) covered.push_back({each.*part, each.is_set});
    }
    return covered;
  }

  uint32_t channel_for(Space space, Level level) const {
    uint32_t i = 0;
    while (channels_[i].space != space || channels_[i].level != level) ++i;
    return i;
  }
  Expr bit_of(Expr invocation) const { return shadow_.u32(1) << (invocation / shadow_.plan.workgroup_size % 32); }
  Expr take_ticket() const {
    shadow_.fence();
    return shadow_.count(shadow_.u32(ShadowPlan::clock)) + 1;
  }

  Shadow& shadow_;
  /// A ticket that is later than all that came before the last barrier.
  Expr met_;
  std::vector<Channel> channels_;
};

}  // namespace spvdsl::detail::passes::sanitizer
