// Runs a loop's passes from the last to the first. Each is replayed from its state, and then reversed.
//
// A loop whose reverse needs no state, as a sum's does not, stores nothing. One that is sure to be short stores the
// state of every pass. Any other does so while it has slots, and past that recomputes states from the few that it
// keeps, placed as in Griewank's binomial checkpointing: s slots and t replays of each pass reverse C(s + t, s) passes.
#pragma once

#include "spvdsl/passes/differentiate/primal_sweep.hpp"
#include "spvdsl/passes/differentiate/private_copies.hpp"

namespace spvdsl::detail::passes::gradients {

class ReverseLoop {
 public:
  /// `reversed` holds the reverse of one pass, which has asked `frame` for all that it needs.
  ReverseLoop(Work& work, Tape& tape, Frame& frame, ir::RegionId reversed)
      : work_(work),
        b_(work.b),
        module_(work.module),
        tape_(tape),
        loop_(frame.loop),
        shape_(tape.shapes[loop_]),
        frame_(frame),
        outer_(tape.frame_of(loop_)),
        reversed_(reversed),
        slice_(work, tape, frame),
        sweep_(work, tape, frame, &slice_) {}

  void record() {
    module_.place = module_.details(loop_).place;
    Checkpoints checkpoints(work_, slice_.state());
    const bool is_short =
        shape_.most_passes && *shape_.most_passes <= checkpoints.affordable_slots() && can_save_each_pass(checkpoints);
    const bool is_direct = checkpoints.state().empty() || is_short;
    if (!is_direct) {
      slice_.advance();
      checkpoints = Checkpoints(work_, slice_.state());
    }
    keep_memory(checkpoints);
    const uint64_t wanted = (std::max)(shape_.most_passes.value_or(UINT32_MAX), uint64_t{1});
    checkpoints.allocate(outer_.declarations,
                         static_cast<uint32_t>((std::min)(wanted, uint64_t{checkpoints.affordable_slots()})));

    const bool saves_each_pass = !checkpoints.state().empty() && can_save_each_pass(checkpoints);
    const bool is_counted = shape_.counter && shape_.sole_test;
    if (is_counted) own_ = passes_by_counter();
    if (!is_counted || !checkpoints.state().empty()) {
      const Expr counter = work_.variable_in(outer_.declarations, ir::uint_type);
      outer_.loops.emplace(loop_.index, LoopRecord{counter, checkpoints, saves_each_pass});
      if (!is_counted) own_ = counter.load();
    }
    all_ = passes_of_team(team_of(checkpoints));
    is_direct ? from_each_state(checkpoints) : from_few_states(checkpoints, saves_each_pass);
  }

 private:
  // Which invocations must replay each pass together.

  Across team_of(const Checkpoints& checkpoints) const {
    return checkpoints.has_shared() ? Across::workgroup : work_.team.joins_within(loop_);
  }

  /// Whether they are sure to make the same number of passes.
  bool agrees(Across team) const {
    const std::vector<Value> statements = work_.outline.statements(module_.regions_of(loop_)[0]);
    if (team == Across::nothing || work_.team.uniformity().of_control(statements[0]) >= team) return true;
    return shape_.sole_test && std::ranges::any_of(statements, [&](Value id) {
             return work_.team.joins(id) == team &&
                    ir::operation_of(module_, id)
                        .is_in(ir::Group::barrier, ir::Group::matrix, ir::Group::matrix_access) &&
                    (team == Across::workgroup || ir::operation_of(module_, id).group != ir::Group::barrier);
           });
  }

  /// Invocations that leave a short loop early wait for the others, so that all are in the same pass, as they were in
  /// the primal. Its indices are then as uniform as they were.
  Expr passes_of_team(Across team) {
    constexpr uint64_t longest_waited_for = 65;
    if (!agrees(team)) return work_.team.largest(own_, team);
    const bool waits = team == Across::nothing && !shape_.sole_test && shape_.counter && shape_.most_passes &&
                       *shape_.most_passes <= longest_waited_for;
    return waits ? passes_by_counter() + 1 : own_;
  }

  bool can_save_each_pass(const Checkpoints& checkpoints) const {
    return !checkpoints.has_shared() || agrees(Across::workgroup);
  }

  // The memory that the replays read.

  void keep_memory(const Checkpoints& checkpoints) {
    for (const auto& [root, reader] : slice_.memory()) {
      outer_.memory.emplace_back(root, reader);
      const bool changes = has(checkpoints.state(), root);
      if (!changes && !is_written_later(root)) continue;
      const Value anchor = anchor_for(root, reader, changes);
      if (!has(tape_.overwritten, root)) tape_.overwritten.push_back(root);
      if (changes) continue;
      Checkpoints snapshot(work_, {root});
      snapshot.allocate(outer_.declarations, 1);
      outer_.snapshots.emplace(anchor.index, snapshot);
    }
  }

  bool is_written_later(Value root) const {
    return std::ranges::any_of(work_.outline.inside(outer_.loop), [&](Value id) {
      return work_.outline[id].order > work_.outline[loop_].last && has(work_.outline[id].writes, root);
    });
  }

  /// The statement before which a variable can be copied. For shared memory, the whole workgroup must reach it.
  Value anchor_for(Value root, Value reader, bool changes) const {
    Value anchor = loop_;
    if (!is_shared(module_, root) || work_.team.joins_within(loop_) == Across::workgroup) return anchor;
    while (work_.op_of(anchor) == spv::OpLabel || !work_.team.all_reach(anchor)) {
      anchor = work_.outline[anchor].parent;
      if (changes || !work_.outline.is_inside(anchor, outer_.loop) || slice_.writer_of(root, anchor))
        throw PrivateCopyWanted{root, loop_, reader};
    }
    return anchor;
  }

  // The passes.

  Expr passes_by_counter() {
    const Expr start = tape_.recall(shape_.counter->start).to(ir::uint_type);
    const Expr end = tape_.recall(shape_.counter->end).to(ir::uint_type);
    const TypeId compared = shape_.counter->compare == spv::OpSLessThan ? ir::int_type : ir::uint_type;
    const Expr step = work_.expr(shape_.counter->step).to(ir::uint_type);
    if (start.known() == 0 && step.known() == 1 && compared == ir::uint_type) return end;
    const Expr passes = ((end - start - 1) / step) + 1, first = start.to(compared);
    return choose(first < end.to(compared), passes, end.like(0));
  }

  /// An invocation sits out the passes that only others make.
  template <class Body>
  void if_own(Expr pass, const Body& body) {
    all_.id() == own_.id() ? body() : when(pass < own_, body);
  }

  /// The counter's test always holds in a pass that runs. The checks learn from it what they did in the primal.
  template <class Body>
  void in_pass(Expr pass, const Body& body) {
    frame_.pass.store(pass);
    if_own(pass, [&] {
      if (!shape_.counter || !shape_.sole_test) return body();
      // A condition that had to be saved would not be there before the replay.
      const Value condition = work_.input(shape_.sole_test, Role::condition);
      tape_.shapes.is_recomputed(condition) ? when(tape_.recall(condition), body) : body();
    });
  }

  /// Records a loop that calls `body` with the number of passes that are left, and a variable that holds it.
  template <class Body>
  void while_passes_are_left(uint32_t control, const Body& body) {
    const Expr left = spill(all_);
    const ir::Loop made = b_.loop({control});
    b_.inside(made.body, [&] {
      const Expr count = left.load();
      b_.leave_unless(count > 0, made.body);
      body(count, left);
    });
  }

  void from_each_state(const Checkpoints& checkpoints) {
    constexpr uint32_t unrolling = uint32_t{spv::LoopControlUnrollMask} | uint32_t{spv::LoopControlDontUnrollMask};
    while_passes_are_left(ir::operand(module_, loop_, Role::control).word & unrolling, [&](Expr count, Expr left) {
      const Expr pass = count - 1;
      left.store(pass);
      in_pass(pass, [&] {
        work_.put(frame_.declarations);
        checkpoints.restore(pass, sweep_.declare_state());
        shape_.sole_test ? sweep_.replay(pass) : sweep_.replay(pass, count);
        work_.put(reversed_);
      });
    });
  }

  /// How far to advance before taking the next checkpoint, to reverse this many passes with this many slots.
  Expr stride(Expr passes, Expr slots) {
    const Expr wanted = passes.to(ir::float_type), room = slots.to(ir::float_type);
    // The passes that can be reversed with this many replays, with one fewer, and with two fewer.
    const Expr replays = spill(room.like(1)), now = spill(room + 1), old = spill(room.like(1)),
               older = spill(room.like(0));
    const ir::Loop search = b_.loop({spv::LoopControlDontUnrollMask});
    b_.inside(search.body, [&] {
      const Expr reach = now.load();
      b_.leave_unless(reach < wanted, search.body);
      const Expr more = replays.load() + 1;
      older.store(old.load());
      old.store(reach);
      now.store(reach * (room + more) / more);
      replays.store(more);
    });
    const Expr reach = now.load(), beyond = wanted - (reach - old.load());
    const Expr best = extended(GLSLstd450FMax, older.load(), beyond);
    return extended(GLSLstd450UClamp, (best + 0.5).to(ir::uint_type), 1, passes - 1);
  }

  void from_few_states(const Checkpoints& checkpoints, bool saves_each_pass) {
    const uint32_t slots = checkpoints.slots();
    const Expr has_all = saves_each_pass ? all_ <= slots : work_.expr(module_.boolean(false));
    // A stack of checkpoints, and the pass that each stands before.
    const Expr starts = local(b_, module_.array(ir::uint_type, slots)), depth = spill(work_.u32(1));
    starts[0U].store(work_.u32(0));
    while_passes_are_left(spv::LoopControlDontUnrollMask, [&](Expr end, Expr left) {
      const Expr last = end - 1, used = depth.load();
      const Expr first = guarded(~has_all, last, [&] { return Teamwork::vouched(starts[used - 1]).load(); });
      const Expr gap = last - first, is_far = gap > 1, pushes = is_far & (used < slots);
      const Expr stop = guarded(pushes, end, [&] {
        const Expr passes = gap + 1;
        return first + stride(passes, work_.u32(slots + 1) - used);
      });

      work_.put(frame_.declarations);
      const Checkpoints::Cells cells = sweep_.declare_state();
      checkpoints.restore(choose(has_all, last, used - 1), cells);
      sweep_.replay(first, all_.id() == own_.id() ? stop : least(stop, own_));

      const ir::Branch branch = b_.branch(pushes);
      b_.inside(branch.then, [&] {
        checkpoints.save(used, cells);
        Teamwork::vouched(starts[used]).store(stop);
        depth.store(used + 1);
      });
      b_.inside(branch.otherwise, [&] {
        in_pass(last, [&] { work_.put(reversed_); });
        left.store(last);
        const Expr is_spent = equal(gap, 0);
        when(is_spent & ~has_all, [&] { depth.store(used - 1); });
      });
    });
  }

  Work& work_;
  ir::Builder& b_;
  ir::Module& module_;
  Tape& tape_;
  Value loop_;
  const LoopShape& shape_;
  Frame &frame_, &outer_;
  ir::RegionId reversed_;
  Slice slice_;
  PrimalSweep sweep_;
  /// The passes of this invocation, and the most of any that it replays together with.
  Expr own_, all_;
};

}  // namespace spvdsl::detail::passes::gradients
