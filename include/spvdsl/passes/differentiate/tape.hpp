// What the reverse sweep asks the primal to keep for it.
//
// A frame is one run of straight code: the scope outside its loops, or one pass of a loop. It keeps each value in a
// variable, which promotion later removes. The reverse sweep is recorded first, so only what it asks for is kept.
#pragma once

#include "spvdsl/passes/differentiate/checkpoints.hpp"
#include "spvdsl/passes/differentiate/loop_shapes.hpp"

namespace spvdsl::detail::passes::gradients {

/// What a frame notes of a loop within it.
struct LoopRecord {
  /// A variable.
  Expr passes;
  Checkpoints checkpoints;
  /// Whether the first passes each get a slot. If not, only the state before the loop does.
  bool saves_each_pass = false;
};

struct Frame {
  /// None for the scope's.
  Value loop;
  /// What it declares here is visible to both its primal code and its reverse.
  ir::RegionId declarations;
  /// A variable that counts the passes before this one.
  Expr pass{};
  /// The variables for values; for whether control went on after a statement; and for whether it entered a region.
  std::map<uint32_t, Expr> saved{}, went_on{}, entered{};
  std::map<uint32_t, LoopRecord> loops{};
  /// By the statement that each is taken before.
  std::multimap<uint32_t, Checkpoints> snapshots{};
  /// The roots that its loops read again, each with a reader.
  std::vector<std::pair<Value, Value>> memory{};
};

class Tape {
 public:
  explicit Tape(Work& work) : shapes(work), work_(work) {}

  const LoopShapes shapes;
  /// The local and shared variables that the reverse sweep copies and overwrites.
  std::vector<Value> overwritten;
  bool reads_buffers_again = false;

  /// Whether the scope's loops are replayed from memory that other invocations can write.
  bool reads_common_memory_again() const {
    return reads_buffers_again || std::ranges::any_of(frames_.at(0).memory, [&](const auto& read) {
             return is_shared(work_.module, read.first);
           });
  }

  Frame& open(Value loop) { return frames_[loop.index] = {.loop = loop, .declarations = work_.module.add_region()}; }
  Frame& frame_of(Value id) { return frames_.at(work_.outline[id].loop.index); }

  /// A value as the primal computed it. The code at the cursor must run only where the value's instruction has.
  Expr recall(Value id) {
    if (!work_.outline.is_inside(id)) return work_.expr(id);
    if (work_.op_of(id) == spv::OpVariable) return work_.expr(work_.variables.at(id.index));
    if (work_.module[id].op() == OpInput) return recall(work_.module.operands(id).value(0));
    if (shapes.induction(id) != nullptr) return counted(id, frame_of(id).pass.load());
    if (shapes.is_recomputed(id)) return work_.copy(id, [&](Value operand) { return recall(operand); });
    Frame& frame = frame_of(id);
    Expr& variable = frame.saved[id.index];
    if (!variable.id()) variable = work_.variable_in(frame.declarations, work_.module.type_id(id));
    return variable.with(work_.b.emit(spv::OpLoad, work_.module.type_id(id), {variable.id()}));
  }

  /// What an induction is in this pass.
  Expr counted(Value phi, Expr pass) {
    const Induction& induction = *shapes.induction(phi);
    const TypeId type = work_.module.type_id(phi);
    const Expr start = recall(induction.start), step = recall(induction.step).to(type);
    const Expr moved = pass.to(type) * step;
    return induction.subtracts ? start - moved : start + moved;
  }

  /// Whether control came to what follows a statement that may jump.
  Expr went_on(Value statement) { return flag(frame_of(statement), &Frame::went_on, statement.index); }
  Expr entered(Frame& frame, ir::RegionId region) { return flag(frame, &Frame::entered, region.index); }

 private:
  Expr flag(Frame& frame, std::map<uint32_t, Expr> Frame::* flags, uint32_t key) {
    Expr& variable = (frame.*flags)[key];
    if (!variable.id()) variable = work_.variable_in(frame.declarations, ir::bool_type, work_.module.boolean(false));
    return variable.load();
  }

  Work& work_;
  std::map<uint32_t, Frame> frames_;
};

}  // namespace spvdsl::detail::passes::gradients
