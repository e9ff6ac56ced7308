// Records the code that checks one access against the cell of one granule.
//
// A cell has records of its own for each level, and each finds the races between invocations that first meet at that
// level. A level keeps its last write. Of readers, and of atomics, it keeps the highest and the lowest among the
// latest, so if any differs from a later writer, one of those two does. An access publishes itself before it looks at
// the others, so of two that run at once, at least one sees the other. No lock is taken, and nothing waits.
#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "spvdsl/passes/safety/sanitizer/barriers.hpp"
#include "spvdsl/passes/safety/sanitizer/findings.hpp"

namespace spvdsl::detail::passes::sanitizer {

class Cells {
 public:
  Cells(Shadow& shadow, const Survey& survey, const Memory& memory, Stamps stamps, const Barriers& barriers,
        const HandOver* hand_over, const Findings& findings)
      : shadow_(shadow),
        survey_(survey),
        memory_(memory),
        stamps_(stamps),
        barriers_(barriers),
        hand_over_(hand_over),
        findings_(findings),
        is_flat_(!survey.has_barriers && !survey.hands_over && !survey.has_narrow_atomics) {
    if (memory.space == buffer_space) add_records(in_device);
    if (memory.space == shared_space || !is_flat_) add_records(in_workgroup);
    if (survey.uses_subgroups && (memory.space == shared_space || !is_flat_)) add_records(in_subgroup);
    if (hand_over == nullptr) return;
    if (memory.space == buffer_space && words_ != 0) visitors_ = words_++;
    if (std::any_of(memory.actions.begin(), memory.actions.end(), [](Action each) { return is_atomic(each.mode); })) {
      flags_ = std::exchange(words_, words_ + hand_over->flag_words());
    }
  }

  uint32_t words() const { return words_; }
  bool has_checks() const { return !records_.empty() || checks_unwritten(); }
  /// Where an atomic's cell has its tickets.
  Expr flags_of(Expr cell) const { return cell + *flags_; }

  void check(Action action, Expr cell, Findings::Own own) {
    shadow_.call(functions_, action, "check_access", ir::void_type, {cell, own.site, own.offset},
                 [&](const auto& given) { record_check({action, given[0], {given[1], given[2]}}); });
  }

 private:
  static constexpr uint32_t many_workgroups = ~0U;

  /// One word, or two for the highest and the lowest. With hand-overs, their times follow.
  struct Record {
    Level level;
    Mode mode;
    uint32_t first;
    uint32_t count() const { return mode == plain_write ? 1 : 2; }
  };

  struct Visit {
    Action action;
    Expr cell;
    Findings::Own own;
  };

  struct Earlier {
    Mode mode;
    Expr stamp, time;
  };

  /// One of a level's earlier accesses, chosen at run time.
  struct Suspect {
    Expr is_unordered, only_reads, is_atomic, stamp, time;
  };

  bool checks_unwritten() const { return memory_.space == shared_space && memory_.starts_unwritten; }

  void add_records(Level level) {
    const auto any = [&](auto test) {
      return std::any_of(memory_.actions.begin(), memory_.actions.end(),
                         [&](Action each) { return test(each.mode_at(level)); });
    };
    for (const Mode mode : all_modes) {
      const bool tells_of_writing = level == in_workgroup && checks_unwritten() && !only_reads(mode);
      if (!any([&](Mode each) { return each == mode; })) continue;
      if (!tells_of_writing && !any([&](Mode each) { return conflict(each, mode); })) continue;
      records_.push_back({level, mode, words_});
      words_ += records_.back().count() * (hand_over_ != nullptr ? 2 : 1);
    }
  }

  Expr stamp_for(const Record& record, Expr site) const {
    if (record.level == in_device) return ((shadow_.invocation() + 1) << stamps_.site_bits) | site;
    return stamps_.make(barriers_.time(record.level, memory_.space, record.mode), shadow_.local(), site);
  }

  /// Reverses the order of invocations, so that the highest stamp is the lowest one's. Twice gives the stamp back.
  Expr mirrored(Level level, Expr stamp) const {
    if (level != in_device) return stamp ^ (stamps_.local_mask() << stamps_.site_bits);
    const Expr site = stamps_.site(stamp);
    return site - (stamp - site);
  }

  /// Whether two stamps show that any later access, before the next barrier, meets another invocation's at this level.
  Expr is_crowded(Level level, Expr high, Expr low, Expr own) const {
    if (level == in_device) {
      const uint32_t size = is_flat_ ? 1 : shadow_.plan.workgroup_size;
      const auto group = [&](Expr stamp) { return ((stamp >> stamps_.site_bits) - 1) / size; };
      return (high > 0) & (low > 0) & differs(group(high), group(low));
    }
    if (survey_.uses_subgroups) return shadow_.boolean(false);
    return equal(stamps_.clock(high), stamps_.clock(own)) & equal(stamps_.clock(low), stamps_.clock(own)) &
           differs(stamps_.local(high), stamps_.local(low));
  }

  void join(const Record& record, const Visit& visit, Expr now) const {
    const Expr at = visit.cell + record.first, own = stamp_for(record, visit.own.site);
    const std::array<Expr, 2> stamps = {own, mirrored(record.level, own)};
    const auto rank = [&](Expr stamp) { return stamp >> stamps_.site_bits; };
    if (hand_over_ != nullptr) {
      repeat(shadow_.u32(2), false, [&](Expr i) {
        const Expr stamp = choose(equal(i, 0), stamps[0], stamps[1]);
        when(rank(shadow_.raise(at + i, stamp)) <= rank(stamp), [&] { shadow_.raise(at + i + 2, now); });
      });
      return shadow_.fence();
    }
    const std::array<Expr, 2> found = {shadow_.load(at), shadow_.load(at + 1)};
    const Expr is_news = (rank(found[0]) < rank(stamps[0])) | (rank(found[1]) < rank(stamps[1]));
    when(both(is_news, ~is_crowded(record.level, found[0], mirrored(record.level, found[1]), own)), [&] {
      repeat(shadow_.u32(2), false, [&](Expr i) { shadow_.raise(at + i, choose(equal(i, 0), stamps[0], stamps[1])); });
      shadow_.fence();
    });
  }

  /// With hand-overs, workgroups can take turns at a cell, and leave one another's stamps at its lower levels.
  void note_visitor(Expr at) const {
    const Expr name = shadow_.first_in_workgroup() + 1, before = shadow_.claim(at, name);
    when((before > 0) & differs(before, name), [&] { shadow_.store(at, shadow_.u32(many_workgroups)); });
    shadow_.fence();
  }

  void record_check(const Visit& visit) const {
    const Expr now = hand_over_ != nullptr ? hand_over_->now() : Expr();
    if (visitors_) note_visitor(visit.cell + *visitors_);
    const bool needs_value = checks_unwritten() && visit.action.reads;
    Expr written = shadow_.u32(0);
    for (const Record& each : records_) {
      // Atomics do not conflict, so no check below looks at these.
      if (needs_value && each.level == in_workgroup && each.mode == atomic_write &&
          is_atomic(visit.action.mode_at(in_workgroup))) {
        written = shadow_.load(visit.cell + each.first);
      }
    }

    for (const Level level : {in_device, in_workgroup, in_subgroup}) {
      const std::vector<Earlier> earlier = publish_and_look(level, visit, now);
      for (const Earlier& each : earlier) {
        if (level == in_workgroup && !only_reads(each.mode)) written = written | stamps_.clock(each.stamp);
      }
      if (!earlier.empty()) judge(level, visit, earlier);
    }
    if (needs_value) findings_.note_unwritten(equal(written, 0), visit.own);
  }

  std::vector<Earlier> publish_and_look(Level level, const Visit& visit, Expr now) const {
    const Mode mode = visit.action.mode_at(level);
    std::vector<Earlier> earlier;
    for (const Record& each : records_) {
      if (each.level != level || each.mode != mode) continue;
      if (mode != plain_write) {
        join(each, visit, now);
        continue;
      }
      const Expr stamp = shadow_.exchange(visit.cell + each.first, stamp_for(each, visit.own.site));
      earlier.push_back(
          {each.mode, stamp, hand_over_ != nullptr ? shadow_.exchange(visit.cell + (each.first + 1), now) : now});
    }
    bool needs_fence = mode == plain_write;
    for (const Record& each : records_) {
      if (each.level != level || each.mode == mode || !conflict(each.mode, mode)) continue;
      if (std::exchange(needs_fence, false)) shadow_.fence();
      // A write that was handed the memory stands for the readers before it, and makes room for those after it.
      const bool clears = hand_over_ != nullptr && level == in_device && mode == plain_write;
      for (uint32_t i = 0; i < each.count(); ++i) {
        const Expr at = visit.cell + (each.first + i);
        const Expr stamp = clears ? shadow_.exchange(at, shadow_.u32(0)) : shadow_.load(at);
        earlier.push_back({each.mode, i == 0 ? stamp : mirrored(level, stamp),
                           hand_over_ != nullptr ? shadow_.load(at + each.count()) : now});
      }
    }
    return earlier;
  }

  Expr maker_of(Level level, Expr stamp) const {
    return level == in_device ? (stamp >> stamps_.site_bits) - 1 : shadow_.first_in_workgroup() + stamps_.local(stamp);
  }
  Expr is_in_other_workgroup(Expr invocation) const {
    return invocation - shadow_.first_in_workgroup() >= shadow_.plan.workgroup_size;
  }

  Suspect suspect(Level level, const Earlier& earlier) const {
    const Expr stamp = earlier.stamp;
    Expr is_unordered;
    if (level == in_device) {
      const Expr other = maker_of(level, stamp);
      is_unordered = (stamp > 0) & (is_flat_ ? differs(other, shadow_.invocation()) : is_in_other_workgroup(other));
    } else {
      is_unordered = (stamps_.clock(stamp) >= barriers_.horizon(level, memory_.space, earlier.mode)) &
                     differs(stamps_.local(stamp), shadow_.local());
    }
    return {is_unordered, shadow_.boolean(only_reads(earlier.mode)), shadow_.boolean(is_atomic(earlier.mode)), stamp,
            earlier.time};
  }

  /// Whether something other than a barrier for all orders an earlier access before this one.
  Expr is_excused(Level level, const Visit& visit, const Suspect& earlier) const {
    const Space space = memory_.space;
    Expr excused = shadow_.boolean(false);
    const auto or_if = [&](Expr reason) { excused = excused.known() == 0 ? reason : excused | reason; };
    if (level == in_workgroup) {
      or_if(both(~earlier.only_reads,
                 barriers_.was_flushed(space, stamps_.local(earlier.stamp), stamps_.clock(earlier.stamp))));
    }
    if (level != in_device && survey_.uses_subgroups) {
      // The pair is then another level's to judge.
      const Expr is_near = barriers_.is_in_my_subgroup(stamps_.local(earlier.stamp));
      or_if(level == in_workgroup ? is_near : ~is_near);
    }
    if (hand_over_ == nullptr) return excused;
    or_if(hand_over_->orders(space, level, earlier.only_reads, maker_of(level, earlier.stamp), earlier.time));
    if (flags_ && visit.action.mode == plain_write) {
      or_if(earlier.is_atomic & hand_over_->has_seen_all(space, level, flags_of(visit.cell)));
    }
    if (level != in_device && visitors_) {
      const Expr has_many = equal(shadow_.load(visit.cell + *visitors_), many_workgroups);
      or_if(has_many & (earlier.is_atomic | hand_over_->has_acquired(space, in_device, earlier.time)));
    }
    return excused;
  }

  Expr cause_of(Level level, Expr stamp) const {
    const Expr usual = shadow_.u32(Findings::no_barrier);
    if (level == in_device)
      return choose(is_in_other_workgroup(maker_of(level, stamp)), shadow_.u32(Findings::other_workgroup), usual);
    const Expr has_waited = stamps_.clock(stamp) < barriers_.horizon(level, memory_.space, plain_read);
    return choose(has_waited, shadow_.u32(Findings::bare_barrier), usual);
  }

  /// Most accesses have no suspects. The rest try theirs in a loop, since a driver inlines this code at every access.
  void judge(Level level, const Visit& visit, const std::vector<Earlier>& earlier) const {
    std::vector<Suspect> suspects;
    Expr has_any;
    for (const Earlier& each : earlier) {
      suspects.push_back(suspect(level, each));
      has_any = suspects.size() == 1 ? suspects[0].is_unordered : has_any | suspects.back().is_unordered;
    }
    when(has_any, [&] {
      repeat(shadow_.u32(static_cast<uint32_t>(suspects.size())), false, [&](Expr which) {
        Suspect chosen = suspects[0];
        for (uint32_t i = 1; i < suspects.size(); ++i) {
          const Expr is_it = equal(which, i);
          for (const auto part :
               {&Suspect::is_unordered, &Suspect::only_reads, &Suspect::is_atomic, &Suspect::stamp, &Suspect::time}) {
            if ((chosen.*part).id() != (suspects[i].*part).id())
              chosen.*part = choose(is_it, suspects[i].*part, chosen.*part);
          }
        }
        findings_.note_race(both(chosen.is_unordered, ~is_excused(level, visit, chosen)), visit.own,
                            maker_of(level, chosen.stamp), stamps_.site(chosen.stamp), cause_of(level, chosen.stamp));
      });
    });
  }

  Shadow& shadow_;
  const Survey& survey_;
  const Memory& memory_;
  Stamps stamps_;
  const Barriers& barriers_;
  const HandOver* hand_over_;
  const Findings& findings_;
  /// Nothing in the kernel orders two invocations, so the top level of a buffer can judge every pair.
  bool is_flat_;
  std::vector<Record> records_;
  uint32_t words_ = 0;
  std::optional<uint32_t> visitors_, flags_;
  std::map<Action, ir::FunctionId> functions_;
};

}  // namespace spvdsl::detail::passes::sanitizer
