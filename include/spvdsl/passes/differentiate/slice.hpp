// The instructions of a frame that must run again to give the reverse sweep what it asks for. They write only local
// and shared memory. Whatever would not give the same result a second time is refused.
#pragma once

#include "spvdsl/passes/differentiate/tape.hpp"

namespace spvdsl::detail::passes::gradients {

class Slice {
 public:
  Slice(const Work& work, Tape& tape, const Frame& frame)
      : work_(work),
        module_(work.module),
        outline_(work.outline),
        tape_(tape),
        loop_(frame.loop),
        kept_(module_.value_count()) {
    for (const auto& [id, variable] : frame.saved) keep_value({id});
    for (const auto& [id, variable] : frame.went_on) keep({id});
    for (const auto& [id, snapshot] : frame.snapshots) keep(outline_[{id}].parent);
    for (const auto& [root, reader] : frame.memory) need(root, reader);
    for (const auto& [id, record] : frame.loops) {
      keep({id});
      for (const Value held : record.checkpoints.state()) {
        if (ir::is_phi(module_, held)) keep(held);
      }
    }
    for (const Value id : outline_.inside(loop_)) {
      const bool is_asked_for =
          work.op_of(id) == spv::OpLabel && frame.entered.contains(module_.regions_of(id)[0].index);
      if (is_asked_for || (!loop_ && work.op_of(id) == ir::own::OpFailure)) keep(id);
    }
    if (loop_ && !tape.shapes[loop_].sole_test) keep_exits(loop_);
    close();
  }

  bool has(Value id) const { return id.index < kept_.size() && kept_[id.index]; }
  bool advances() const { return advances_; }

  /// The variables from outside the loop that it reads, each with a reader.
  const std::vector<std::pair<Value, Value>>& memory() const { return memory_; }

  /// The carried values and the memory that one pass leaves to the next.
  std::vector<Value> state() const {
    std::vector<Value> held = carried_;
    for (const auto& [root, reader] : memory_) {
      if (writer_of(root, loop_)) held.push_back(root);
    }
    return held;
  }

  /// Adds what takes the state from one pass to the next.
  void advance() {
    advances_ = true;
    waiting_ = std::exchange(carried_, {});
    // The checks learn from a counter's test.
    if (tape_.shapes[loop_].counter) keep_exits(loop_);
    close();
  }

  /// None if nothing within the construct, or the scope, writes it.
  Value writer_of(Value root, Value construct) const {
    const auto within = outline_.inside(construct);
    const auto found =
        std::ranges::find_if(within, [&](Value id) { return gradients::has(outline_[id].writes, root); });
    return found != within.end() ? *found : Value{};
  }

 private:
  void keep(Value id) {
    if (!outline_.is_inside(id, loop_) || kept_[id.index]) return;
    kept_[id.index] = true;
    waiting_.push_back(id);
  }

  void keep_value(Value id) {
    if (!outline_.is_inside(id, loop_) || work_.op_of(id) == spv::OpVariable) return;
    const ir::Operation& row = ir::operation_of(module_, id);
    if (row.group == ir::Group::atomic || row.op() == spv::OpReadClockKHR) {
      refuse(module_, id,
             std::string("code that depends on ") +
                 (row.group == ir::Group::atomic ? "the result of an atomic" : "a clock") +
                 ": it must be computed again, and might differ");
    }
    keep(id);
  }

  void keep_exits(Value construct) {
    for (const Value exit : outline_[construct].exits) keep(exit);
  }

  void need(Value root, Value reader) {
    if (gradients::has(needed_, root)) return;
    needed_.push_back(root);
    if (!is_private(module_, root) && !is_shared(module_, root)) return require_unchanged(root, reader);
    if (!outline_.is_inside(root, loop_)) memory_.emplace_back(root, reader);
    const bool is_ordered = is_shared(module_, root) && writer_of(root, loop_);
    for (const Value id : outline_.inside(loop_)) {
      if (gradients::has(outline_[id].writes, root) ||
          (is_ordered && ir::operation_of(module_, id).group == ir::Group::barrier))
        keep(id);
    }
  }

  void require_unchanged(Value root, Value reader) {
    // This only names an image or a tensor.
    if (work_.op_of(reader) == spv::OpLoad && module_.type_of(reader).kind >= ir::Kind::tensor)
      return needed_.pop_back();
    const spv::StorageClass storage = module_.type_of(root).storage;
    tape_.reads_buffers_again |= storage != spv::StorageClassInput && storage != spv::StorageClassPushConstant;
    if (const Value writer = writer_of(root, {})) {
      refuse(module_, reader,
             "this read: the gradient needs its value again, but that memory is overwritten at " +
                 line_of(module_, writer) + ". Write to another buffer");
    }
  }

  void follow_phi(Value id) {
    const Outline::Spot& spot = outline_[id];
    const bool is_own = spot.owner == loop_ && outline_.is_carried(id);
    if (is_own && tape_.shapes.induction(id) != nullptr) return;
    if (is_own) carried_.push_back(id);
    if (is_own && !advances_) return;
    keep(spot.owner);
    for (const Outline::Incoming& each : spot.incoming) keep_value(each.value);
  }

  void follow(Value id) {
    const ir::Operation& row = ir::operation_of(module_, id);
    keep(outline_[id].parent);
    if (row.op() == spv::OpPhi) return follow_phi(id);
    keep_exits(id);
    const bool passes_values = ir::is_construct(module_, id) || ir::is_exit_or_test(module_, id);
    for (const ir::Operand each : module_.operands(id)) {
      if (!each.is_value() && passes_values) break;
      if (each.is_value()) keep_value(each.value());
    }
    for (const Value root : outline_[id].reads) need(root, id);
    for (const Value root : outline_[id].writes) {
      if (!is_private(module_, root) && !is_shared(module_, root))
        refuse(module_, id, "this operation: it must run again, and would write to memory again");
    }
  }

  void close() {
    while (!waiting_.empty()) {
      const Value id = waiting_.back();
      waiting_.pop_back();
      follow(id);
    }
  }

  const Work& work_;
  const ir::Module& module_;
  const Outline& outline_;
  Tape& tape_;
  Value loop_;
  std::vector<bool> kept_;
  std::vector<Value> waiting_, carried_, needed_;
  std::vector<std::pair<Value, Value>> memory_;
  bool advances_ = false;
};

}  // namespace spvdsl::detail::passes::gradients
