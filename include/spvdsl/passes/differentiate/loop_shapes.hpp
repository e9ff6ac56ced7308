// What reverse mode can tell of a loop before it runs: how it ends, how often it may pass, and which values just count.
#pragma once

#include "spvdsl/analysis/ranges.hpp"
#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/passes/differentiate/direction.hpp"

namespace spvdsl::detail::passes::gradients {

/// A carried value that is `start + pass * step`, or `start - pass * step`.
struct Induction {
  Value start, step;
  bool subtracts = false;
};

struct LoopShape {
  /// A test that is the loop's only exit, with nothing of consequence before it. The pass that fails it is not counted.
  /// In a loop without one, every entry to the body is.
  Value sole_test;
  /// One that counts up to an end which is known outside the loop. With a sole test it tells the number of passes.
  std::optional<ir::Counter> counter;
  std::optional<uint64_t> most_passes;
  std::map<uint32_t, Induction> inductions;
};

class LoopShapes {
 public:
  explicit LoopShapes(const Work& work) : work_(work), module_(work.module), costs_(module_.value_count()) {
    for (const Value id : work.outline.inside()) costs_[id.index] = cost_of(id);
    for (const Value id : work.outline.inside()) {
      if (work.outline.repeats(id)) shapes_[id.index] = shape_of(id);
    }
  }

  const LoopShape& operator[](Value loop) const { return shapes_.at(loop.index); }

  /// Null unless the value is one.
  const Induction* induction(Value phi) const {
    const auto shape = shapes_.find(work_.outline[phi].owner.index);
    if (shape == shapes_.end()) return nullptr;
    const auto found = shape->second.inductions.find(phi.index);
    return found != shape->second.inductions.end() ? &found->second : nullptr;
  }

  /// Whether the reverse sweep computes a value of the scope again instead of saving it. No variable can hold a pointer
  /// or a resource, and the checks can prove more of an index whose arithmetic they see.
  bool is_recomputed(Value id) const {
    const ir::Type type = module_.type_of(id);
    if (type.kind == ir::Kind::pointer) return work_.op_of(id) == spv::OpAccessChain || !type.is_address();
    if (type.kind == ir::Kind::tensor || type.kind == ir::Kind::opaque)
      return work_.op_of(id) != spv::OpLoad || !is_private(module_, work_.outline[id].reads[0]);
    return ir::is_bounds_note(module_, id) || costs_[id.index] != 0;
  }

 private:
  /// How many instructions it takes to compute an integer or a bool again; 0 if that is not done.
  uint32_t cost_of(Value id) const {
    constexpr uint32_t dearest = 32;
    const ir::Type type = module_.type_of(id);
    if ((!type.of_integers() && !type.of_bools()) || type.is_cooperative() || type.is_long_vector() ||
        work_.op_of(id) == spv::OpUndef || !ir::is_repeatable(module_, id))
      return 0;
    uint32_t cost = 1;
    for (const ir::Operand each : module_.operands(id)) {
      if (!each.is_value()) continue;
      if (holds_floats(module_, module_.type_id(each.value()))) return 0;
      cost += costs_[each.word];
    }
    return cost <= dearest ? cost : 0;
  }

  /// Whether it is the same in every pass, and can be had outside the loop.
  bool is_fixed(Value id, Value loop) const {
    if (!work_.outline.is_inside(id, loop)) return true;
    if (!is_recomputed(id) || work_.op_of(id) == spv::OpVariable) return false;
    for (const ir::Operand each : module_.operands(id)) {
      if (each.is_value() && !is_fixed(each.value(), loop)) return false;
    }
    return true;
  }

  Value sole_test_of(Value loop) const {
    const std::vector<Value>& exits = work_.outline[loop].exits;
    if (exits.size() != 1 || work_.op_of(exits[0]) != spv::OpBranchConditional ||
        work_.outline[exits[0]].region != module_.regions_of(loop)[0])
      return {};
    for (const Value id : work_.outline.inside(loop)) {
      if (id == exits[0]) break;
      const bool matters = work_.activity.takes_part(id) || !work_.outline[id].writes.empty() ||
                           ir::operation_of(module_, id).group == ir::Group::barrier ||
                           work_.team.joins(id) != Across::nothing;
      if (matters && !work_.outline.is_carried(id)) return {};
    }
    return exits[0];
  }

  /// The value itself, unless it is a phi that always gets one other.
  Value sole_source(Value id) const {
    const std::vector<Outline::Incoming>& incoming = work_.outline[id].incoming;
    const auto is_first = [&](const Outline::Incoming& each) { return each.value == incoming[0].value; };
    return !incoming.empty() && std::ranges::all_of(incoming, is_first) ? incoming[0].value : id;
  }

  std::optional<Induction> induction_of(Value phi, Value loop) const {
    const std::vector<Outline::Incoming>& incoming = work_.outline[phi].incoming;
    if (module_.type_of(phi).kind != ir::Kind::integer || incoming.size() != 2) return std::nullopt;
    const Value next = sole_source(incoming[1].value);
    const spv::Op op = work_.op_of(next);
    if (op != spv::OpIAdd && op != spv::OpISub) return std::nullopt;
    const Value x = work_.input(next, Role::x), y = work_.input(next, Role::y);
    const Value step = sole_source(x) == phi ? y : sole_source(y) == phi && op == spv::OpIAdd ? x : Value{};
    if (!step || !is_fixed(step, loop)) return std::nullopt;
    return Induction{incoming[0].value, step, op == spv::OpISub};
  }

  std::optional<uint64_t> most_passes_of(const ir::Counter& counter, uint64_t step) {
    if (!ranges_) ranges_.emplace(module_);
    const analysis::Interval start = ranges_->of(counter.start), end = ranges_->of(counter.end);
    if (start.is_empty() || end.is_empty()) return std::nullopt;
    const bool is_signed = counter.compare == spv::OpSLessThan;
    const int64_t first = is_signed ? start.signed_min() : static_cast<int64_t>(start.unsigned_min());
    const int64_t last = is_signed ? end.signed_max() : static_cast<int64_t>(end.unsigned_max());
    return last <= first ? 0 : (static_cast<uint64_t>(last - first) + step - 1) / step;
  }

  LoopShape shape_of(Value loop) {
    LoopShape shape{.sole_test = sole_test_of(loop)};
    for (const Value phi : ir::parameters_of(module_, module_.regions_of(loop)[0])) {
      if (const auto found = induction_of(phi, loop)) shape.inductions[phi.index] = *found;
    }
    const std::optional<ir::Counter> counter = ir::counter_of(module_, loop);
    if (!counter || !counter->test) return shape;
    // Such a counter leaves its course only in the step that ends the loop.
    if (shape.sole_test && !counter->may_wrap && is_fixed(counter->step, loop))
      shape.inductions[counter->value.index] = {counter->start, counter->step, counter->subtracts};
    const int64_t step = module_.known(counter->step).value_or(0);
    const bool goes_up = counter->compare == spv::OpULessThan || counter->compare == spv::OpSLessThan;
    if (!goes_up || step <= 0 || counter->subtracts || counter->may_wrap || module_.type_of(counter->value).bits != 32)
      return shape;
    shape.most_passes = most_passes_of(*counter, static_cast<uint64_t>(step));
    if (shape.most_passes && !shape.sole_test) ++*shape.most_passes;
    if (is_fixed(counter->end, loop) && shape.inductions.contains(counter->value.index)) shape.counter = counter;
    return shape;
  }

  const Work& work_;
  const ir::Module& module_;
  std::vector<uint32_t> costs_;
  std::map<uint32_t, LoopShape> shapes_;
  std::optional<analysis::Ranges> ranges_;
};

}  // namespace spvdsl::detail::passes::gradients
