// From each mark, a scan goes back through its region and takes the instructions whose every use it has taken already.
// A construct counts as one instruction, so `&&` and an inner select move whole.
//
//   before:  x = load a[i]; y = 2 * x; c = i < n; select c, mark(c, y), 0
//   after:   c = i < n; if (c) { x = load a[i]; v = 2 * x }; select c, v, 0
//
// Under a vector condition the branch is taken if any component picks the arm. Where that arm is built from scalars,
// each of those gets a mark of its own for the next round.
#include "spvdsl/passes/safety/guard_arms.hpp"

#include <algorithm>
#include <vector>

#include "spvdsl/ir/build/images.hpp"
#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::detail::passes {

class ArmGuards {
 public:
  ArmGuards(ir::Module& module, ir::List<ArmMark> marks, ir::Values arrays)
      : module_(module), b_(module), states_(module.value_count()), callees_(module.function_count()) {
    for (const ArmMark& mark : marks) state(mark.instruction).mark = mark.truth ? Mark::if_true : Mark::if_false;
    for (const Value variable : arrays) state(variable).is_array = true;
  }

  /// Gives the marks for the next round.
  ir::Pool<ArmMark> run() {
    for (const ir::FunctionId function : module_.reachable_functions()) {
      survey(module_[function].body);
      visit(module_[function].body);
      Conduct& callee = callees_[function.index];
      ++item_;
      module_.for_each(module_[function].body, [&](Value id) { examine(id, callee, 0, true); });
    }
    return std::move(component_marks_);
  }

 private:
  using Value = ir::Value;

  /// These keep a long chain of selects from taking quadratic time, and from nesting deeper than drivers can follow.
  static constexpr uint32_t longest_scan = 4096, deepest = 16;

  enum class Mark : uint8_t { none, if_true, if_false };

  struct State {
    ir::RegionId region;
    /// Positions in the order of the program.
    uint32_t position = 0, last_use = 0;
    /// The latest scans in which what moves used it, what stays used it, and what stays stored to it.
    uint32_t claimed = 0, kept = 0, overwritten = 0;
    /// Of a variable: the latest examined item that declares it.
    uint32_t declared_in = 0;
    /// Of a mark that is gone.
    Value replacement;
    Mark mark = Mark::none;
    bool is_array = false;
    /// Some use of it mixes its components.
    bool is_used_whole = false;
  };

  /// What an instruction does, with all that it contains and calls.
  struct Conduct {
    bool has_effect = false, must_stay = false, may_fault = false;
    /// With both, it may be waiting for another invocation, and later code may count on that.
    bool has_loop = false, polls = false;
    /// Operands, and variables declared elsewhere that it loads and stores.
    ir::SmallList<Value> used, loaded, stored;
  };

  State& state(Value id) {
    if (id.index >= states_.size()) states_.resize(module_.value_count());
    return states_[id.index];
  }

  /// The local variable or the parameter that a pointer leads into; none for any other value.
  Value local_root(Value pointer) const {
    const ir::Type type = module_.type_of(pointer);
    const bool is_local = type.kind == ir::Kind::pointer && type.storage == spv::StorageClassFunction;
    return is_local ? ir::root_of(module_, pointer) : Value{};
  }

  void survey(ir::RegionId region) {
    module_.for_each(region, [&](Value id) {
      state(id).region = region;
      state(id).position = ++position_;
      for (const ir::Operand each : module_.operand_list(id)) {
        if (each.is_value()) state(each.value()).last_use = state(local_root(each.value())).last_use = position_;
      }
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) survey(inner);
      }
    });
  }

  void visit(ir::RegionId region) {
    std::vector<Value> items;
    for (Value id = module_[region].first; id; id = module_[id].next) {
      for (uint32_t i = 0; i < module_[id].operands.size; ++i) {
        const ir::Operand each = module_.operands(id)[i];
        if (each.is_value() && state(each.value()).replacement)
          module_.set_operand(id, i, state(each.value()).replacement);
      }
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) visit(inner);
      }
      state(id).mark != Mark::none ? resolve(id, items) : items.push_back(id);
    }
    module_.edit(region) = {};
    for (const Value id : items) module_.insert(region, module_[region].last, id);
  }

  bool may_fault(Value id) const {
    const ir::Operation& row = ir::operation_of(module_, id);
    if (row.op() == spv::OpLoad) return module_.type_of(ir::input(module_, id, ir::Role::pointer)).is_address();
    if (row.op() == spv::OpAccessChain) {
      const ir::Type whole = module_[module_.type_of(ir::input(module_, id, ir::Role::pointer)).element];
      return whole.kind != ir::Kind::structure &&
             (whole.length == 0 || !module_.is_constant(ir::input(module_, id, ir::Role::index)));
    }
    if (row.group == ir::Group::image_access)
      return ir::is_texel_buffer(module_, module_.type_id(ir::input(module_, id, ir::Role::image)));
    return row.op() == ir::own::OpBoundsNote || row.op() == spv::OpVectorExtractDynamic ||
           row.group == ir::Group::vector_access;
  }

  bool is_coherent(Value load) const {
    const unsigned access = module_.type_of(ir::input(module_, load, ir::Role::pointer)).access;
    return (access & (ir::access_any_coherent | ir::access_volatile)) != 0;
  }

  void examine_operation(Value id, Conduct& conduct, bool may_return) {
    const ir::Operation& row = ir::operation_of(module_, id);
    if (row.op() == spv::OpFunctionCall) {
      const Conduct& callee = callees_[ir::operand(module_, id, ir::Role::callee).word];
      conduct.has_effect |= callee.has_effect || !callee.stored.empty();
      conduct.must_stay |= callee.must_stay;
      conduct.may_fault |= callee.may_fault;
      conduct.has_loop |= callee.has_loop;
      conduct.polls |= callee.polls;
    } else if (row.op() == spv::OpStore) {
      const Value variable = local_root(ir::input(module_, id, ir::Role::pointer));
      conduct.has_effect |= !variable;
      if (variable && state(variable).declared_in != item_) conduct.stored.push_back(variable);
    } else if (ir::is_exit_or_test(module_, id)) {
      conduct.has_effect |= std::ranges::count(open_, ir::target_of(module_, id)) == 0;
    } else if (row.group == ir::Group::control) {
      conduct.has_effect |= row.has(ir::ends_region) && !may_return;
    } else {
      conduct.has_effect |= row.has(ir::any_effect) && row.op() != ir::own::OpBoundsNote;
      conduct.must_stay |= row.has(ir::convergent) || module_.type_of(id).kind == ir::Kind::coop_matrix;
    }
    conduct.may_fault |= may_fault(id);
    conduct.has_loop |= row.op() == spv::OpLoopMerge;
    conduct.polls |= row.group == ir::Group::atomic || (row.op() == spv::OpLoad && is_coherent(id));
  }

  void examine(Value id, Conduct& conduct, uint32_t depth, bool may_return) {
    ++examined_;
    conduct.must_stay |= depth > deepest;
    if (module_[id].op() == spv::OpVariable) state(id).declared_in = item_;
    examine_operation(id, conduct, may_return);
    for (const ir::Operand each : module_.operand_list(id)) {
      if (!each.is_value()) continue;
      conduct.used.push_back(each.value());
      if (const Value variable = local_root(each.value())) {
        conduct.used.push_back(variable);
        conduct.loaded.push_back(variable);
      }
    }
    for (const ir::RegionId inner : module_.regions_of(id)) {
      if (!inner) continue;
      open_.push_back(inner);
      module_.for_each(inner, [&](Value each) { examine(each, conduct, depth + 1, may_return); });
      open_.pop_back();
    }
  }

  /// Whether nothing but what the scan has taken can see this value or variable from here on.
  bool is_hidden(Value mark, Value id) {
    const State own = state(id);
    return own.kept != scan_ && !own.is_array && own.region == state(mark).region &&
           own.last_use <= state(mark).position;
  }

  bool can_move(Value mark, Value id, const Conduct& conduct) {
    if (conduct.must_stay || (conduct.has_loop && conduct.polls)) return false;
    if (std::ranges::any_of(conduct.loaded, [&](Value each) { return is_overwritten(each); })) return false;
    const auto is_claimed = [&](Value each) { return state(each).claimed == scan_; };
    if (module_.type_id(id)) return is_claimed(id) && is_hidden(mark, id);
    // A loop also stores to its counter, which the arm does not want.
    return std::ranges::any_of(conduct.stored, is_claimed) &&
           std::ranges::all_of(conduct.stored, [&](Value each) { return is_hidden(mark, each); });
  }

  bool is_overwritten(Value variable) { return state(variable).overwritten == scan_; }

  /// The positions in `items` of what to move, last first. None if that could not fault.
  std::vector<size_t> scan(Value mark, const std::vector<Value>& items) {
    ++scan_;
    examined_ = 0;
    uint32_t awaited = 0;
    const auto claim = [&](Value id) {
      if (std::exchange(state(id).claimed, scan_) != scan_ && state(id).region == state(mark).region) ++awaited;
    };
    claim(ir::input(module_, mark, ir::Role::if_true));
    state(ir::input(module_, mark, ir::Role::condition)).kept = scan_;
    std::vector<size_t> taken;
    bool may_fault = false;
    for (size_t i = items.size(); i-- > 0 && awaited != 0 && examined_ < longest_scan;) {
      Conduct conduct;
      ++item_;
      examine(items[i], conduct, 0, false);
      if (conduct.has_effect) break;
      if (state(items[i]).claimed == scan_) --awaited;
      if (can_move(mark, items[i], conduct)) {
        taken.push_back(i);
        may_fault |= conduct.may_fault;
        for (const Value each : conduct.used) claim(each);
      } else {
        for (const Value each : conduct.used) state(each).kept = scan_;
        for (const Value each : conduct.stored) state(each).overwritten = scan_;
      }
    }
    if (!may_fault) taken.clear();
    return taken;
  }

  /// Drops the mark, or makes it the load of what a new branch stores.
  void resolve(Value mark, std::vector<Value>& items) {
    const Value arm = ir::input(module_, mark, ir::Role::if_true);
    const std::vector<size_t> taken = scan(mark, items);
    const State own = state(mark);
    if (taken.empty()) {
      state(mark).replacement = arm;
      state(arm).last_use = (std::max)(state(arm).last_use, own.last_use);
      return;
    }
    const bool truth = own.mark == Mark::if_true;
    const Value mask = ir::input(module_, mark, ir::Role::condition);
    const bool is_vector = module_.type_of(mask).is_vector();
    const ir::TypeId type = module_.type_id(arm);
    const ir::RegionId made = module_.add_region();
    module_.place = module_.details(mark).place;
    b_.cursor = {made};
    // A component that is not picked is still computed with, and may be a divisor.
    const bool is_integer = module_[type].kind == ir::Kind::integer;
    const Value result = b_.variable(type, is_integer ? module_.constant(type, 1) : module_.zero(type));
    const ir::Branch branch =
        b_.branch(is_vector ? b_.emit(truth ? spv::OpAny : spv::OpAll, ir::bool_type, {mask}) : mask);
    const ir::RegionId guarded = truth ? branch.then : branch.otherwise;
    for (const size_t i : taken) {
      state(items[i]).region = guarded;
      module_.insert(guarded, {}, std::exchange(items[i], {}));
    }
    if (is_vector) mark_components(guarded, mask, truth);
    b_.inside(guarded, [&] { b_.store(result, arm); });
    module_.change(mark, spv::OpLoad, {result});

    items.erase(std::remove(items.begin() + static_cast<std::ptrdiff_t>(taken.back()), items.end(), Value{}),
                items.end());
    module_.for_each(made, [&](Value id) {
      state(id).region = own.region;
      state(id).last_use = own.position;
      items.push_back(id);
    });
    items.push_back(mark);
  }

  /// Whether each component of the result follows from that component of the operands alone.
  bool works_by_component(Value id) const {
    using enum ir::Group;
    const ir::Operation& row = ir::operation_of(module_, id);
    if (row.op() != spv::OpExtInst) return row.is_in(arithmetic, conversion, cast, comparison, logic, shift, bits);
    const uint32_t which = ir::operand(module_, id, ir::Role::instruction).word;
    return which < GLSLstd450Length || which > GLSLstd450Refract;
  }

  void mark_components(ir::RegionId region, Value mask, bool truth) {
    const uint32_t length = module_.type_of(mask).length;
    std::vector<Value> items;
    module_.for_each(region, [&](Value id) { items.push_back(id); });
    for (size_t i = items.size(); i-- > 0;) {
      const Value id = items[i];
      const bool is_apart =
          !state(id).is_used_whole && module_.type_of(id).is_vector() && module_.type_of(id).length == length;
      if (is_apart && module_[id].op() == spv::OpCompositeConstruct && module_[id].operands.size == length) {
        b_.cursor = {region, i != 0 ? items[i - 1] : Value{}};
        for (uint32_t k = 0; k < length; ++k) {
          const Value part = module_.operands(id).value(k);
          const Value mark = b_.emit(spv::OpSelect, module_.type_id(part), {b_.extract(mask, k), part, part});
          module_.set_operand(id, k, mark);
          component_marks_.push_back({mark, truth});
        }
      } else if (!is_apart || !works_by_component(id)) {
        Conduct conduct;
        examine(id, conduct, 0, false);
        for (const Value each : conduct.used) state(each).is_used_whole = true;
      }
    }
  }

  ir::Module& module_;
  ir::Builder b_;
  ir::Pool<State> states_;
  std::vector<Conduct> callees_;
  ir::Pool<ArmMark> component_marks_;
  /// The regions of the item being examined that are around the present instruction.
  ir::Pool<ir::RegionId> open_;
  uint32_t position_ = 0, scan_ = 0, item_ = 0, examined_ = 0;
};

SPVDSL_INLINE void guard_arms(ir::Module& module, ir::Pool<ArmMark> marks, ir::Values arrays) {
  const ir::Place place = module.place;
  while (!marks.empty()) marks = ArmGuards(module, marks, arrays).run();
  module.place = place;
}

}  // namespace spvdsl::detail::passes
