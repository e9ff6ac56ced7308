#include "spvdsl/passes/optimize/forwarding.hpp"

#include "spvdsl/ir/ops/opcodes.hpp"

namespace spvdsl::detail::passes {

/// Calls `visit` on each local variable that an instruction may write. Nothing keeps a pointer to one.
template <class Visit>
void Forwarding::each_written(Value old, Visit&& visit) const {
  const spv::Op op = op_of(old);
  if (op == spv::OpVariable) return visit(old);
  if (op == spv::OpLoad || op == spv::OpAccessChain || ir::is_computation(op)) return;
  for (const ir::Operand each : in.operands(old)) {
    if (!each.is_value()) continue;
    const Value root = ir::root_of(in, each.value());
    if (in[root].op() == spv::OpVariable && in[root].phase == ir::Phase::run_time) visit(root);
  }
}

SPVDSL_INLINE Forwarding::Forwarding(const ir::Module& source, bool enabled) : Rewriter(source), enabled_(enabled) {
  if (!enabled) return;
  positions_.resize(in.value_count());
  contents_.resize(in.value_count());
  uint32_t position = 0;
  for (ir::FunctionId id{1}; id.index < in.function_count(); ++id.index) {
    in.walk(in[id].body, [&](Value each) {
      positions_[each.index] = ++position;
      each_written(each, [&](Value variable) { positions_[variable.index] = position; });
    });
  }
}

SPVDSL_INLINE void Forwarding::copy_region(ir::RegionId old) {
  const uint32_t region = b.cursor.region.index;
  open_.resize(out.region_count());
  const uint8_t was_open = std::exchange(open_[region], 1);
  Rewriter::copy_region(old);
  open_[region] = was_open;
}

SPVDSL_INLINE void Forwarding::remember(Value variable, Value stored) {
  // Arithmetic on an open specialisation constant would leave the code, and with it the branch that guards it.
  if (in[variable].marks != 0 || in.details(variable).decorations || out[stored].phase == ir::Phase::specialization) {
    return;
  }
  contents_[variable.index] = {stored, b.cursor.region, static_cast<uint32_t>(loops_.size())};
}

SPVDSL_INLINE Value Forwarding::held_at(Value pointer) {
  if (op_of(pointer) == spv::OpAccessChain) {
    const Value whole = held_at(in.operands(pointer).value(0));
    const auto index = whole ? operand(pointer, 1).known() : std::nullopt;
    const bool exists = index && *index >= 0 && *index < out.type_of(whole).length;
    return exists ? b.extract(whole, static_cast<uint32_t>(*index)) : Value{};
  }
  const Contents& contents = contents_[pointer.index];
  if (!contents.value || open_[contents.region.index] == 0) return {};
  const bool may_change =
      contents.loop_depth < loops_.size() && positions_[pointer.index] > loops_[contents.loop_depth];
  return may_change ? Value{} : contents.value;
}

/// None unless a few plain instructions lead to it.
SPVDSL_INLINE Value Forwarding::first_test(Value loop) const {
  constexpr unsigned most_before_test = 32;
  unsigned count = 0;
  const auto tally = [&](Value each) {
    const spv::Op op = in[each].op();
    count += op == spv::OpLoopMerge || ir::is_terminator(op) ? most_before_test : 1;
  };
  for (Value id = in [in.regions_of(loop)[0]].first; id && count < most_before_test; id = in[id].next) {
    if (in[id].op() == spv::OpBranchConditional) return id;
    tally(id);
    for (const ir::RegionId inner : in.regions_of(id)) {
      if (inner && count < most_before_test) in.walk(inner, tally);
    }
  }
  return {};
}

/// Tries what leads to the test with what is known before the loop. If the test fails, that is all the loop does.
SPVDSL_INLINE bool Forwarding::fails_first_test(Value loop) {
  const Value test = first_test(loop);
  if (!test) return false;
  const ir::RegionId trial = out.add_region();
  open_.resize(out.region_count());
  open_[trial.index] = 1;
  b.inside(trial, [&] { copy_until(in.regions_of(loop)[0], test); });
  open_[trial.index] = 0;
  if (operand(test, 0).known() != 0) return false;
  out.splice(trial, {}, b.cursor.region);
  b.cursor = b.end_of(b.cursor.region);
  return true;
}

SPVDSL_INLINE Value Forwarding::rewrite(Value old) {
  if (!enabled_ || in[old].phase != ir::Phase::run_time) return copy(old);
  const spv::Op op = op_of(old);
  const ir::OperandView with = in.operands(old);
  if (op == spv::OpLoad && in[old].marks == 0) {
    if (const Value held = held_at(with.value(0))) return held;
  }
  if (op == spv::OpLoopMerge) {
    if (fails_first_test(old)) return {};
    loops_.push_back(positions_[old.index]);
    copy(old);
    loops_.pop_back();
    return {};
  }
  const Value made = copy(old);
  each_written(old, [&](Value variable) {
    contents_[variable.index] = {};
    const bool is_whole = op == spv::OpStore ? with.value(0) == variable : op == spv::OpVariable && !with.empty();
    if (is_whole) remember(variable, operand(old, with.size() - 1));
  });
  return made;
}

}  // namespace spvdsl::detail::passes
