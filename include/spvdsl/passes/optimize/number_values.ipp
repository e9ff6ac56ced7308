// One walk forwards. An instruction's operands are simplified before it is, and what is left of a pruned construct is
// walked where it now stands, so one constant leads to the next.

#include "spvdsl/ir/fold/fold.hpp"
#include "spvdsl/ir/ops/operand_rules.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/passes/optimize/value_table.hpp"
#include "spvdsl/passes/rewrite/pruning.hpp"

namespace spvdsl::detail::passes {

class ValueNumbering {
 public:
  explicit ValueNumbering(ir::Module& module) : module_(module), table_(module), replacements_(module.value_count()) {}

  bool has_dropped_code = false;

  void visit(ir::RegionId region) {
    const size_t outer = table_.size();
    for (ir::Cursor at{region, {}}; const Value id = module_.following(region, at.after);) {
      const ir::Operation& row = ir::operation_of(module_, id);
      const bool is_constant = replace_operands(id);
      if (ir::is_construct(module_, id)) {
        const bool is_in_place = visit_construct(at, id);
        if (is_in_place) at.after = ir::last_of_construct(module_, id);
        has_dropped_code = has_dropped_code || !is_in_place;
      } else if (const Value same = simplified(id, row, is_constant)) {
        replacements_[id.index] = same;
        module_.remove_following(region, at.after);
      } else {
        if (row.has(ir::ends_region) && module_[id].next) {
          prune_unreachable(module_, at);
          has_dropped_code = true;
        }
        at.after = id;
      }
    }
    table_.shrink_to(outer);
  }

  /// This waits until the end, since a loop is found to be dead only after its body has been visited.
  void check_constant_operands() {
    for (const ir::Value id : to_check_) {
      module_.place = module_.details(id).place;
      ir::check_operands(module_, id);
    }
  }

 private:
  using Value = ir::Value;
  using Role = ir::Role;

  Value input(Value id, Role role) const { return ir::input(module_, id, role); }

  /// Says whether all its values are constants now.
  bool replace_operands(Value id) {
    const ir::Operands with = module_.operand_list(id);
    bool is_constant = true;
    for (uint32_t i = 0; i < with.size(); ++i) {
      if (!with[i].is_value()) continue;
      if (with[i].word < replacements_.size() && replacements_[with[i].word])
        module_.set_operand(id, i, replacements_[with[i].word]);
      is_constant = is_constant && module_.is_constant(with[i].value());
    }
    return is_constant;
  }

  /// The value that can stand for an instruction; none if it must stay.
  Value simplified(Value id, const ir::Operation& row, bool is_constant) {
    if (!ir::is_repeatable(module_, id)) {
      if (row.check != ir::Check::none) to_check_.push_back(id);
      return {};
    }
    if (module_.details(id).decorations) return {};
    if (const Value constant = is_constant ? folded(id, module_.operands(id).copy()) : Value{}) return constant;
    switch (row.op()) {
      case spv::OpCopyObject: {
        // A marked copy is how a value gains a mark.
        const Value source = input(id, Role::x);
        const bool adds_nothing = module_[id].marks == 0 || module_.is_constant(source);
        return adds_nothing && module_.type_id(source) == module_.type_id(id) ? source : Value{};
      }
      case spv::OpSelect:
        if (const auto known = module_.known(input(id, Role::condition)))
          return input(id, *known != 0 ? Role::if_true : Role::if_false);
        break;
      case spv::OpCompositeExtract:
        if (const Value part = part_extracted_by(id)) return part;
        break;
      case spv::OpAccessChain: keep_index_in_range(id); break;
      case spv::OpFMul:
      case spv::OpVectorTimesScalar:
        // These rules fuse a product with its only use, so a second use would change the rounding.
        if (module_.header.float_rules == FloatRules::standard) return {};
        break;
      default: break;
    }
    return table_.find_or_add(id);
  }

  /// What an instruction gives for these constants; none if we do not compute that.
  Value folded(Value id, ir::Operands with) {
    const ir::Instruction instruction = module_[id];
    if ((instruction.marks & ir::mark_saturated) != 0) return {};
    return ir::fold(module_, instruction.op(), instruction.type, with);
  }

  /// Looks through the insertions of other parts.
  Value part_extracted_by(Value id) {
    if ((module_[id].marks & ir::mark_non_uniform) != 0) return {};
    const uint32_t index = ir::operand(module_, id, Role::index).word;
    Value whole = input(id, Role::composite);
    constexpr unsigned most_insertions = 16;
    for (unsigned i = 0; i < most_insertions && ir::operation_of(module_, whole).op() == spv::OpCompositeInsert; ++i) {
      if (ir::operand(module_, whole, Role::part_index).word == index) return input(whole, Role::part);
      whole = input(whole, Role::whole);
    }
    module_.set_operand(id, ir::position_of(spv::OpCompositeExtract, Role::composite), whole);
    return (module_[whole].marks & ir::mark_opaque) == 0 ? ir::known_part(module_, whole, index) : Value{};
  }

  void keep_index_in_range(Value id) {
    const ir::Type whole = module_[module_.type_of(input(id, Role::pointer)).element];
    if (!ir::is_in_range(whole, module_.known(input(id, Role::index)).value_or(0)))
      module_.set_operand(id, ir::position_of(spv::OpAccessChain, Role::index), module_.u32(0));
  }

  /// Says whether the construct is still there.
  bool visit_construct(ir::Cursor at, Value id) {
    const auto [first, second] = module_.regions_of(id);
    if (module_[id].op() == spv::OpSwitch) {
      const auto selector = module_.known(input(id, Role::selector));
      has_dropped_code = has_dropped_code || selector;
      if (selector && prune_switch(module_, at, *selector)) return false;
      module_.for_each(first, [&](Value label) { visit(module_.regions_of(label)[0]); });
      return true;
    }
    const bool is_loop = module_[id].op() == spv::OpLoopMerge;
    if (!is_loop && module_.known(input(id, Role::condition))) {
      prune_branch(module_, at, module_.known(input(id, Role::condition)) != 0);
      return false;
    }
    const size_t checks_before = to_check_.size();
    visit(first);
    if (const Value test = is_loop ? failing_first_test(id) : Value{}) {
      to_check_.resize(checks_before);
      prune_loop(module_, at, test);
      return false;
    }
    visit(second);
    if (!is_loop) replace_equal_results(id);
    return true;
  }

  /// A value that both arms yield is visible outside them.
  void replace_equal_results(Value branch) {
    const auto [then, otherwise] = module_.regions_of(branch);
    const Value ours = ir::yield_of(module_, then);
    const Value theirs = ir::yield_of(module_, otherwise);
    if (!ours || !theirs) return;
    uint32_t position = ir::first_passed(module_, ours);
    for (Value phi = ir::first_result(module_, branch); phi; phi = ir::next_phi(module_, phi), ++position) {
      const Value passed = module_.operands(ours).value(position);
      if (passed == module_.operands(theirs).value(position)) replacements_[phi.index] = passed;
    }
  }

  /// The constant that a value is in a loop's first pass, if a few steps show that.
  Value in_first_pass(Value loop, Value id, unsigned steps) {
    if (module_.is_static(id)) return module_.is_constant(id) ? id : Value{};
    if (ir::is_phi(module_, id)) {
      Value initial;
      ir::for_each_entry(module_, loop, [&](ir::Edge entry) {
        ir::for_each_passed(module_, entry, [&](Value phi, Value incoming, Value) {
          if (phi == id && module_.is_constant(incoming)) initial = incoming;
        });
      });
      return initial;
    }
    if (steps == 0 || !ir::operation_of(module_, id).is_pure() || module_.operands(id).size() > 4) return {};
    ir::SmallList<ir::Operand> with;
    for (const ir::Operand each : module_.operands(id)) {
      with.push_back(each.is_value() ? in_first_pass(loop, each.value(), steps - 1) : each);
      if (each.is_value() && !with.back().value()) return {};
    }
    return folded(id, with);
  }

  /// The test at which a loop ends in its first pass, with no other exit ahead of it; none if there is no such.
  Value failing_first_test(Value loop) {
    const ir::RegionId body = module_.regions_of(loop)[0];
    Value test = module_[body].first;
    while (test && module_[test].op() != spv::OpBranchConditional) test = module_[test].next;
    constexpr unsigned most_steps = 4;
    const Value holds = test ? in_first_pass(loop, input(test, Role::condition), most_steps) : Value{};
    if (!holds || module_.known(holds) != 0) return {};
    Value first_exit;
    module_.walk(body, [&](Value id) {
      if (!first_exit && ir::is_exit_or_test(module_, id) && ir::target_of(module_, id) == body) first_exit = id;
    });
    return first_exit == test ? test : Value{};
  }

  ir::Module& module_;
  ValueTable table_;
  ir::Pool<Value> replacements_, to_check_;
};

SPVDSL_INLINE bool number_values(ir::Module& module) {
  const ir::Place place = module.place;
  ValueNumbering numbering(module);
  for (const ir::FunctionId function : module.reachable_functions()) numbering.visit(module[function].body);
  numbering.check_constant_operands();
  module.place = place;
  return numbering.has_dropped_code;
}

}  // namespace spvdsl::detail::passes
