// Copies the scope's code, or some of it, with its jumps as they are. Each phi becomes a variable, called its cell, so
// a copy can leave out any value, and a mode can carry more.
#pragma once

#include <unordered_map>

#include "spvdsl/passes/differentiate/direction.hpp"

namespace spvdsl::detail::passes::gradients {

class Copier {
 public:
  explicit Copier(Work& work) : work_(work), b_(work.b), module_(work.module), outline_(work.outline) {}
  Copier(const Copier&) = delete;
  Copier& operator=(const Copier&) = delete;
  virtual ~Copier() = default;

  /// What stands for a value of the source.
  Expr value(Value old) {
    if (const auto moved = work_.variables.find(old.index); moved != work_.variables.end())
      return work_.expr(moved->second);
    const auto copy = copies_.find(old.index);
    return copy != copies_.end() ? work_.expr(copy->second) : from_outside(old);
  }

  /// Copies a region to the cursor. None stands for the scope's own statements.
  void copy_region(ir::RegionId old = {}) {
    if (old) {
      load_phis(ir::first_parameter(module_, old));
      entered(old);
    }
    for (const Value id : outline_.statements(old)) {
      module_.place = module_.details(id).place;
      before(id);
      if (ir::is_yield(module_, id)) {
        if (!follows_test(id)) pass_values(id);
      } else if (keeps(id)) {
        copy_statement(id);
        if (!ir::operation_of(module_, id).has(ir::ends_region)) after(id);
      }
    }
  }

 protected:
  virtual bool keeps(Value) const { return true; }
  /// Whether this source passes its value to the phi.
  virtual bool passes(Value phi, Value) const { return keeps(phi); }
  virtual Expr from_outside(Value old) { return work_.expr(old); }

  /// For each statement, even one that is left out.
  virtual void before(Value) {}
  /// For each phi and statement that is copied; for a construct, behind its results.
  virtual void after(Value) {}
  virtual void entered(ir::RegionId) {}
  /// Before a loop, once the cells of its carried values are set.
  virtual void starting(Value) {}
  /// Just before a test. Nothing may follow one that ends a continuing region.
  virtual void testing(Value, Expr) {}
  virtual void declared(Value) {}
  virtual void passed(Value, Value) {}

  Expr cell(Value phi) { return work_.expr(cells_.at(phi.index)); }

  void declare_cells(Value first_phi) {
    for (const Value phi : ir::phis_from(module_, first_phi)) {
      if (!keeps(phi)) continue;
      cells_[phi.index] = b_.variable(module_.type_id(phi));
      declared(phi);
    }
  }

  void declare_inner_cells(Value construct) {
    ir::for_each_region_end(module_, construct,
                            [&](ir::RegionId inner, Value) { declare_cells(ir::first_parameter(module_, inner)); });
  }

  /// Copies a loop's two regions to the ends of those of another.
  void copy_loop_into(Value old, ir::Loop made) {
    const std::array<ir::RegionId, 2> regions = module_.regions_of(old);
    regions_[regions[0].index] = made.body;
    b_.inside(made.body, [&] { copy_region(regions[0]); });
    b_.inside(made.continuing, [&] {
      load_phis(ir::first_parameter(module_, regions[0]));
      copy_region(regions[1]);
    });
  }

  Work& work_;
  ir::Builder& b_;
  ir::Module& module_;
  const Outline& outline_;

 private:
  void load_phis(Value first) {
    for (const Value phi : ir::phis_from(module_, first)) {
      if (!keeps(phi)) continue;
      copies_[phi.index] = cell(phi).load();
      after(phi);
    }
  }

  void pass_values(Value source) {
    for (const ir::Edge edge : outline_[source].edges) {
      ir::for_each_passed(module_, edge, [&](Value phi, Value incoming, Value) {
        if (!passes(phi, source)) return;
        const Expr given = value(incoming);
        cell(phi).store(given);
        passed(phi, incoming);
      });
    }
  }

  bool ends_continuing(Value test) const { return outline_[test].region != ir::target_of(module_, test); }

  bool follows_test(Value yield) const {
    const Value earlier = outline_.all()[outline_[yield].order - 2];
    return work_.op_of(earlier) == spv::OpBranchConditional && module_[earlier].next == yield &&
           ends_continuing(earlier);
  }

  void copy_test(Value id) {
    if (ends_continuing(id) && module_[id].next) pass_values(module_[id].next);
    pass_values(id);
    const Expr condition = value(work_.input(id, Role::condition));
    testing(id, condition);
    b_.leave_unless(condition, regions_.at(ir::target_of(module_, id).index));
  }

  void copy_branch(Value id) {
    const ir::Branch made =
        b_.branch(value(work_.input(id, Role::condition)), ir::operand(module_, id, Role::control).word);
    b_.inside(made.then, [&] { copy_region(module_.regions_of(id)[0]); });
    b_.inside(made.otherwise, [&] { copy_region(module_.regions_of(id)[1]); });
  }

  void copy_loop(Value id) {
    starting(id);
    ir::SmallList<uint32_t> control;
    for (const ir::Operand each : ir::operands_from(module_, id, Role::control)) {
      if (!each.is_value()) control.push_back(each.word);
    }
    copy_loop_into(id, b_.loop(control));
  }

  void copy_switch(Value id) {
    const ir::RegionId old = module_.regions_of(id)[0];
    const ir::RegionId cases = regions_[old.index] = b_.switch_on(value(work_.input(id, Role::selector)));
    module_.for_each(old, [&](Value label) {
      ir::SmallList<Value> numbers;
      for (const ir::Operand each : ir::operands_from(module_, label, Role::labels)) numbers.push_back(each.value());
      b_.inside(b_.add_case(cases, numbers, ir::is_default_case(module_, label)),
                [&] { copy_region(module_.regions_of(label)[0]); });
    });
  }

  void copy_statement(Value id) {
    const spv::Op op = work_.op_of(id);
    if (ir::is_construct(module_, id)) {
      declare_cells(ir::first_result(module_, id));
      declare_inner_cells(id);
      pass_values(id);
      op == spv::OpLoopMerge ? copy_loop(id) : op == spv::OpSwitch ? copy_switch(id) : copy_branch(id);
      module_.place = module_.details(id).place;
      load_phis(ir::first_result(module_, id));
    } else if (op == spv::OpBranchConditional) {
      copy_test(id);
    } else if (op == spv::OpBranch) {
      pass_values(id);
      const ir::RegionId target = regions_.at(ir::target_of(module_, id).index);
      ir::kind_of_exit(module_, id) == ir::exit_break ? b_.leave(target) : b_.repeat(target);
    } else if (op == spv::OpVariable) {
      if (!module_.operands(id).empty())
        b_.emit(spv::OpStore, {}, {value(id).id(), value(work_.input(id, Role::initial)).id()});
    } else if (module_[id].op() == OpInput) {
      const Expr given = value(module_.operands(id).value(0));
      copies_[id.index] = given;
    } else {
      const Expr made = work_.copy(id, [&](Value old) { return value(old); });
      copies_[id.index] = made;
    }
  }

  std::unordered_map<uint32_t, Value> copies_, cells_;
  std::unordered_map<uint32_t, ir::RegionId> regions_;
};

}  // namespace spvdsl::detail::passes::gradients
