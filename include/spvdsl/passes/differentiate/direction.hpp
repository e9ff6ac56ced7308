// What the rules of derivatives see of a mode. A rule states each linear map once, with its transpose beside it, and so
// serves both modes.
#pragma once

#include "spvdsl/passes/differentiate/shadows.hpp"

namespace spvdsl::detail::passes::gradients {

/// The work on one scope. New code goes into `made`, and the source stays as it is until that replaces it.
struct Work {
  Work(ir::Module& changed, const Scope& chosen)
      : module(changed),
        scope(chosen),
        outline(changed, chosen),
        activity(changed, chosen, outline),
        team(b, outline),
        shadows(started(), chosen, outline, activity, numbers, team) {
    // Replays and the reverse sweep must reach local variables from outside the regions that declare them.
    for (const Value id : outline.inside()) {
      if (module[id].op() != spv::OpVariable) continue;
      const Value moved = variables[id.index] = b.emit(spv::OpVariable, module.type_id(id), {});
      module.details(moved) = module.details(id);
    }
    b.cursor = b.end_of(made);
  }

  ir::Module& module;
  const Scope& scope;
  const Outline outline;
  const Activity activity;
  ir::Builder b{module};
  /// The prologue runs before what is made.
  const ir::RegionId prologue = module.add_region(), made = module.add_region();
  Numbers numbers{b};
  Teamwork team;
  Shadows shadows;
  std::map<uint32_t, Value> variables;
  /// For each type of matrix, a variable that says where its elements lie.
  std::map<uint32_t, Value> positions;

  Expr expr(Value id) { return {b, id}; }
  Expr u32(uint32_t number) { return expr(module.u32(number)); }
  spv::Op op_of(Value id) const { return ir::operation_of(module, id).op(); }
  Value input(Value id, Role role) const { return ir::input(module, id, role); }

  /// A variable that is declared at the end of another region.
  Expr variable_in(ir::RegionId region, TypeId type, Value initial = {}) {
    Value variable;
    b.inside(region, [&] { variable = b.variable(type, initial); });
    return expr(variable);
  }

  /// Moves what a region holds to the cursor.
  void put(ir::RegionId region) {
    const Value last = module[region].last;
    module.insert_all(b.cursor.region, b.cursor.after, region);
    if (last) b.cursor.after = last;
  }

  /// A copy of an instruction that owns no region, with `map` applied to its values.
  template <class Map>
  Expr copy(Value old, const Map& map) {
    ir::SmallList<ir::Operand> operands = module.operands(old).copy();
    for (ir::Operand& each : operands) {
      if (each.is_value()) each = map(each.value()).id();
    }
    const Value copied = b.emit(module[old].op(), module.type_id(old), operands);
    module.edit(copied).marks = module[old].marks;
    module.details(copied) = module.details(old);
    return expr(copied);
  }

 private:
  ir::Builder& started() {
    module.place = module.details(scope.begin).place;
    b.cursor = b.end_of(prologue);
    return b;
  }
};

class Direction {
 public:
  using Map = std::function<Expr(Expr)>;

  Direction(Work& shared, bool goes_back) : work(shared), is_reverse(goes_back) {}
  Direction(const Direction&) = delete;
  Direction& operator=(const Direction&) = delete;
  virtual ~Direction() = default;

  Work& work;
  const bool is_reverse;

  /// A value of the source, as it was computed.
  virtual Expr primal(Value id) = 0;
  /// Its tangent or adjoint so far.
  virtual Expr derivative(Value id) = 0;
  /// Adds to the derivative of an active value.
  virtual void add(Value id, Expr share) = 0;

  Expr wide(Value id) { return work.numbers.widened(primal(id)); }
  ShadowPlace shadow(Value pointer, Value by) {
    return work.shadows.place_of(pointer, by, [this](Value id) { return primal(id); });
  }
  bool is_active(Value id) const { return work.activity.is_active(id); }
  bool is_in_active_memory(Value pointer) const { return is_active(work.outline.root_of(pointer)); }

  /// `forward` turns the operand's tangent into its share of the result's, and `backward` is its transpose.
  void link(Value operand, Value result, const Map& forward, const Map& backward) {
    if (!is_active(operand)) return;
    is_reverse ? add(operand, backward(derivative(result))) : add(result, forward(derivative(operand)));
  }
  /// For a map that is its own transpose.
  void link(Value operand, Value result, const Map& either) { link(operand, result, either, either); }
  void link_unchanged(Value operand, Value result) {
    link(operand, result, [](Expr d) { return d; });
  }
};

}  // namespace spvdsl::detail::passes::gradients
