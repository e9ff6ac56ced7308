// Reverse mode: the scope's statements from the last to the first, each adding to the adjoints of its operands.
//
// Each adjoint is a variable that starts as zero. Jumps stay in the primal, which notes how far it came, and the
// reverse of what follows a jump runs only if that did. Whichever edge reached a phi takes its adjoint and leaves zero.
#pragma once

#include "spvdsl/passes/differentiate/reverse_loop.hpp"
#include "spvdsl/passes/differentiate/rules.hpp"

namespace spvdsl::detail::passes::gradients {

class ReverseMode final : public Direction {
 public:
  ReverseMode(Work& shared, Tape& tape)
      : Direction(shared, true),
        b_(shared.b),
        module_(shared.module),
        outline_(shared.outline),
        tape_(tape),
        singularities_(shared, true) {
    busy_before_.push_back(0);
    for (const Value id : outline_.all()) busy_before_.push_back(busy_before_.back() + (is_busy(id) ? 1 : 0));
  }

  /// Records the sweep at the cursor. `seed` gives the adjoint of the scope's output, if it has one.
  void record(const std::function<void()>& seed) { reverse_region({}, seed); }

  Expr primal(Value id) override { return tape_.recall(id); }

  Expr derivative(Value id) override {
    const auto found = adjoints_.find(id.index);
    return found != adjoints_.end() ? found->second.load() : work.numbers.zero(module_.type_id(id));
  }

  void add(Value id, Expr share) override {
    const bool is_first = !adjoints_.contains(id.index) && outline_[id].loop == loop_ && !outline_.is_carried(id);
    const Expr variable = adjoint_of(id);
    variable.store(is_first ? share : work.numbers.sum(variable.load(), share));
  }

 private:
  Expr adjoint_of(Value id) {
    Expr& variable = adjoints_[id.index];
    if (variable.id()) return variable;
    const Value owner = outline_[id].owner;
    const ir::RegionId home = declarations_.at(outline_[owner ? owner : id].region.index);
    b_.inside(home, [&] { variable = spill(work.numbers.zero(module_.type_id(id))); });
    return variable;
  }

  /// A barrier orders the shadows as it did the primal. A split one has done so once it has waited.
  bool is_mirrored(Value id) const {
    const spv::Op op = work.op_of(id);
    return (op == spv::OpControlBarrier || op == spv::OpControlBarrierWaitINTEL) &&
           (work.shadows.has_shared() || (work.shadows.has_buffers() && work.scope.is_whole_kernel));
  }

  bool is_busy(Value id) const {
    bool passes_active = false;
    for (const ir::Edge edge : outline_[id].edges)
      ir::for_each_passed(module_, edge, [&](Value phi, Value, Value) { passes_active |= is_active(phi); });
    return passes_active || work.activity.takes_part(id) || is_mirrored(id);
  }

  /// Whether a statement, or anything within it, has a reverse.
  bool has_reverse(Value id) const { return busy_before_[outline_[id].last] != busy_before_[outline_[id].order - 1]; }
  bool has_reverse(ir::RegionId region) const {
    return std::ranges::any_of(outline_.statements(region), [&](Value id) { return has_reverse(id); });
  }

  void reverse_edges(Value source) {
    std::vector<std::pair<Value, Expr>> shares;
    for (const ir::Edge edge : outline_[source].edges) {
      ir::for_each_passed(module_, edge, [&](Value phi, Value incoming, Value) {
        // What a pass adds to a carried value comes later in the code, though earlier in time.
        if (!is_active(phi) || (!adjoints_.contains(phi.index) && !outline_.is_carried(phi))) return;
        const Expr variable = adjoint_of(phi);
        shares.emplace_back(incoming, variable.load());
        variable.store(work.numbers.zero(module_.type_id(phi)));
      });
    }
    for (const auto& [incoming, share] : shares) {
      if (is_active(incoming)) add(incoming, share);
    }
  }

  bool is_sole_test(Value id) const { return loop_ && tape_.shapes[loop_].sole_test == id; }

  /// Whether control went on after a statement that may jump, given that it came to it.
  Expr went_on(Value id) {
    if (work.op_of(id) == spv::OpBranchConditional) return primal(work.input(id, Role::condition));
    if (work.op_of(id) != spv::OpSelectionMerge) return tape_.went_on(id);
    // The usual guard keeps its condition, from which the checks learn.
    const auto jumps = [&](ir::RegionId arm) {
      return std::ranges::any_of(outline_.statements(arm), [&](Value each) { return outline_[each].jumps; });
    };
    const std::array<ir::RegionId, 2> arms = module_.regions_of(id);
    for (const size_t leaving : {0, 1}) {
      if (ir::flows_on(module_, arms[leaving]) || jumps(arms[1 - leaving])) continue;
      const Expr condition = primal(work.input(id, Role::condition));
      return leaving == 0 ? ~condition : condition;
    }
    return tape_.went_on(id);
  }

  /// Each jump nests what follows it a level deeper. Past `levels` of them, flags tell how far control came.
  void reverse_statements(std::span<const Value> all, uint32_t levels) {
    const auto jumps = [&](Value id) { return outline_[id].jumps && !is_sole_test(id); };
    const auto any_reverse = [&](std::span<const Value> some) {
      return std::ranges::any_of(some, [&](Value id) { return has_reverse(id); });
    };
    size_t end = all.size();
    while (end > 0) {
      const std::span<const Value> before = all.first(end - 1);
      const auto start =
          static_cast<size_t>(levels > 0 ? std::ranges::find_if(before, jumps) - before.begin() + 1
                                         : before.rend() - std::find_if(before.rbegin(), before.rend(), jumps));
      if (start == 0 || start == end) break;
      const std::span<const Value> rest = all.subspan(start, end - start);
      if (any_reverse(rest)) {
        const Value jump = all[start - 1];
        when(levels > 0 ? went_on(jump) : tape_.went_on(jump),
             [&] { reverse_statements(rest, levels > 0 ? levels - 1 : 0); });
      }
      end = start;
    }
    while (end-- > 0) reverse(all[end]);
  }

  void reverse_region(ir::RegionId region, const std::function<void()>& first = {}) {
    constexpr uint32_t most_nested_jumps = 4;
    const ir::RegionId declarations = declarations_[(region ? region : work.scope.region).index] = module_.add_region();
    const ir::RegionId code = module_.add_region();
    b_.inside(code, [&] {
      if (first) first();
      reverse_statements(outline_.statements(region), most_nested_jumps);
    });
    work.put(declarations);
    work.put(code);
  }

  void reverse_branch(Value id) {
    const ir::Branch made = b_.branch(primal(work.input(id, Role::condition)));
    b_.inside(made.then, [&] { reverse_region(module_.regions_of(id)[0]); });
    b_.inside(made.otherwise, [&] { reverse_region(module_.regions_of(id)[1]); });
  }

  void reverse_if_entered(Frame& frame, ir::RegionId region) {
    if (has_reverse(region)) when(tape_.entered(frame, region), [&] { reverse_region(region); });
  }

  void reverse_switch(Value id) {
    std::vector<Value> labels;
    module_.for_each(module_.regions_of(id)[0], [&](Value label) { labels.push_back(label); });
    std::for_each(labels.rbegin(), labels.rend(),
                  [&](Value label) { reverse_if_entered(tape_.frame_of(id), module_.regions_of(label)[0]); });
  }

  void reverse_loop(Value id) {
    const std::array<ir::RegionId, 2> regions = module_.regions_of(id);
    if (!outline_.repeats(id)) return reverse_region(regions[0]);
    const Value sole_test = tape_.shapes[id].sole_test;
    if (sole_test) reverse_edges(sole_test);
    Frame& frame = tape_.open(id);
    frame.pass = local(b_, ir::uint_type);
    const ir::RegionId reversed = module_.add_region();
    const Value outer = std::exchange(loop_, id);
    b_.inside(reversed, [&] {
      sole_test ? reverse_region(regions[1]) : reverse_if_entered(frame, regions[1]);
      reverse_region(regions[0]);
    });
    loop_ = outer;
    ReverseLoop(work, tape_, frame, reversed).record();
  }

  /// The loops within a statement may want memory as it was before that. They say so only once they are
  /// recorded.
  void reverse_construct(Value id) {
    const ir::RegionId code = module_.add_region();
    const spv::Op op = work.op_of(id);
    b_.inside(code, [&] {
      op == spv::OpLoopMerge ? reverse_loop(id) : op == spv::OpSwitch ? reverse_switch(id) : reverse_branch(id);
    });
    const auto [first, end] = tape_.frame_of(id).snapshots.equal_range(id.index);
    for (auto each = first; each != end; ++each) each->second.restore(work.u32(0));
    work.put(code);
    reverse_edges(id);
  }

  void reverse(Value id) {
    if (!has_reverse(id)) return;
    module_.place = module_.details(id).place;
    const spv::Op op = work.op_of(id);
    if (ir::is_construct(module_, id)) return reverse_construct(id);
    if (op == spv::OpBranch) return reverse_edges(id);
    if (op == spv::OpBranchConditional) {
      if (!is_sole_test(id)) when(~went_on(id), [&] { reverse_edges(id); });
      return;
    }
    if (is_mirrored(id)) return work.team.wait(work.team.joins(id), work.shadows.has_buffers());
    if (module_[id].op() == OpInput || (outline_[id].writes.empty() && !adjoints_.contains(id.index))) return;
    only_moves_parts(module_, id) ? move_parts_back(id) : apply_rule(*this, singularities_, id);
  }

  void add_to_part(Value whole, Value index, Expr share) {
    if (!is_active(whole)) return;
    const Expr part = adjoint_of(whole)[index];
    part.store(work.numbers.sum(part.load(), share));
  }

  void take_apart(Value id, Expr adjoint) {
    const bool is_vector = adjoint.type().is_vector();
    uint32_t next = 0;
    for (const ir::Operand each : module_.operands(id)) {
      const ir::Type part = module_.type_of(each.value());
      ir::SmallList<uint32_t> components;
      for (uint32_t i = is_vector && part.is_vector() ? part.length : 1; i > 0; --i) components.push_back(next++);
      if (is_active(each.value()))
        add(each.value(),
            components.size() == 1 ? adjoint[components[0]] : adjoint.with(b_.swizzle(adjoint, components)));
    }
  }

  void move_parts_back(Value id) {
    require_matching_elements(work, id);
    const Expr adjoint = derivative(id);
    const auto input = [&](Role role) { return work.input(id, role); };
    const auto give = [&](Role role, const Map& part) { link(input(role), id, part); };
    switch (work.op_of(id)) {
      case spv::OpCompositeConstruct: return take_apart(id, adjoint);
      case spv::OpCompositeConstructReplicateEXT: return give(Role::x, [&](Expr d) { return work.numbers.total(d); });
      case spv::OpCompositeExtract:
        return add_to_part(input(Role::composite), module_.u32(ir::operand(module_, id, Role::index).word), adjoint);
      case spv::OpVectorExtractDynamic: return add_to_part(input(Role::composite), primal(input(Role::index)), adjoint);
      case spv::OpCompositeInsert: {
        const uint32_t index = ir::operand(module_, id, Role::part_index).word;
        give(Role::part, [&](Expr d) { return d[index]; });
        return give(Role::whole, [&](Expr d) {
          return d.with(b_.insert(d, index, b_.zero(module_.part_type(d.type_id(), index))));
        });
      }
      case spv::OpVectorShuffle: {
        const uint32_t in_first = module_.type_of(input(Role::x)).length;
        uint32_t next = 0;
        for (const ir::Operand from : ir::operands_from(module_, id, Role::components)) {
          const bool is_first = from.word < in_first;
          add_to_part(input(is_first ? Role::x : Role::y), module_.u32(is_first ? from.word : from.word - in_first),
                      adjoint[next++]);
        }
        return;
      }
      default: {
        const Expr condition = primal(input(Role::condition)), zero = work.numbers.zero(module_.type_id(id));
        give(Role::if_true, [&](Expr d) { return d.with(b_.select(condition, d, zero)); });
        give(Role::if_false, [&](Expr d) { return d.with(b_.select(condition, zero, d)); });
      }
    }
  }

  ir::Builder& b_;
  ir::Module& module_;
  const Outline& outline_;
  Tape& tape_;
  const Singularities singularities_;
  /// For each position in the function, how many instructions up to it have a reverse.
  std::vector<uint32_t> busy_before_;
  std::unordered_map<uint32_t, Expr> adjoints_;
  /// For each region of the source, where its adjoints are declared.
  std::unordered_map<uint32_t, ir::RegionId> declarations_;
  /// The loop whose pass is being reversed.
  Value loop_;
};

}  // namespace spvdsl::detail::passes::gradients
