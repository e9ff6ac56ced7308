// Numbered copies of the state that a replay starts from: carried values, local variables and shared memory.
#pragma once

#include "spvdsl/passes/differentiate/direction.hpp"

namespace spvdsl::detail::passes::gradients {

class Checkpoints {
 public:
  /// Gives the variable that holds a carried value.
  using Cells = std::function<Expr(Value)>;

  /// `state` lists phis and roots.
  Checkpoints(Work& work, std::vector<Value> state) : work_(&work), state_(std::move(state)) {}

  const std::vector<Value>& state() const { return state_; }
  uint32_t slots() const { return slots_; }
  bool has_shared() const {
    return std::ranges::any_of(state_, [&](Value each) { return is_shared(work_->module, each); });
  }

  /// How many slots an invocation can afford. More make a long loop quicker to reverse, and nothing else.
  uint32_t affordable_slots() const {
    constexpr double budget = 2048, fewest = 6, most = 128;
    double words = 1;
    for (const Value each : state_) words += words_in(type_of(each));
    return static_cast<uint32_t>(std::clamp(budget / words, fewest, most));
  }

  /// Declares their memory at the end of a region.
  void allocate(ir::RegionId region, uint32_t slots) {
    slots_ = slots;
    for (const Value each : state_)
      copies_.push_back(work_->variable_in(region, work_->module.array(type_of(each), slots)));
  }

  /// With shared memory, the whole workgroup calls these together.
  void save(Expr slot, const Cells& cells = {}) const { move(slot, cells, true); }
  void restore(Expr slot, const Cells& cells = {}) const { move(slot, cells, false); }

 private:
  TypeId type_of(Value held) const {
    ir::Module& module = work_->module;
    if (ir::is_phi(module, held)) return module.type_id(held);
    return is_shared(module, held) ? work_->team.share_type(held) : module.plain(module.type_of(held).element);
  }

  double words_in(TypeId id) const {
    ir::Module& module = work_->module;
    const ir::Type type = module[id];
    const auto usual = [&](Value length) { return static_cast<double>(module.bits_of(module.default_of(length))); };
    constexpr double usual_team = 32;
    if (type.kind == ir::Kind::coop_matrix)
      return usual(module.shape_of(id).rows) * usual(module.shape_of(id).columns) / usual_team;
    if (type.kind == ir::Kind::structure) {
      double words = 0;
      for (uint32_t i = 0; i < type.length; ++i) words += words_in(module.part_type(id, i));
      return words;
    }
    if (type.is_scalar() || type.kind > ir::Kind::array) return 1;
    return (type.extent ? usual(type.extent) : type.length) * words_in(type.element);
  }

  /// Drivers write out a copy of a whole array, and then take long to compile it.
  void assign(Expr to, Expr from) const {
    const TypeId id = to.type().element;
    const ir::Type type = work_->module[id];
    if (!type.is_array() || Numbers::is_short(type, Numbers::longest_unrolled_array)) return to.store(from.load());
    repeat(work_->numbers.count_of_parts(id), false, [&](Expr i) {
      const Expr element = to[i];
      assign(element, from[i]);
    });
  }

  void move(Expr slot, const Cells& cells, bool saves) const {
    const ir::Module& module = work_->module;
    const auto between = [&](Expr copy, Expr original) { saves ? assign(copy, original) : assign(original, copy); };
    if (has_shared()) work_->team.wait();
    for (size_t i = 0; i < state_.size(); ++i) {
      const Value held = state_[i];
      const Expr copy = Teamwork::vouched(copies_[i][slot]);
      if (is_shared(module, held)) {
        work_->team.each_of_share(held, [&](Expr k, Expr element) { between(Teamwork::vouched(copy[k]), element); });
      } else {
        const auto moved = work_->variables.find(held.index);
        between(copy, ir::is_phi(module, held) ? cells(held)
                                               : copy.with(moved != work_->variables.end() ? moved->second : held));
      }
    }
    if (has_shared()) work_->team.wait();
  }

  Work* work_;
  std::vector<Value> state_;
  std::vector<Expr> copies_;
  uint32_t slots_ = 0;
};

}  // namespace spvdsl::detail::passes::gradients
