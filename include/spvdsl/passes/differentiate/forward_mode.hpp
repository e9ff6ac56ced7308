// Forward mode: a copy of the scope, in which each active value is followed by its tangent.
#pragma once

#include "spvdsl/passes/differentiate/copier.hpp"
#include "spvdsl/passes/differentiate/rules.hpp"

namespace spvdsl::detail::passes::gradients {

class ForwardMode final : public Direction, public Copier {
 public:
  explicit ForwardMode(Work& shared) : Direction(shared, false), Copier(shared), singularities_(shared, false) {}

  Expr primal(Value id) override { return value(id); }

  Expr derivative(Value id) override {
    const auto found = tangents_.find(id.index);
    return found != tangents_.end() ? work.expr(found->second) : work.numbers.zero(module_.type_id(id));
  }

  void add(Value id, Expr share) override {
    const Expr sum = tangents_.contains(id.index) ? work.numbers.sum(derivative(id), share) : share;
    tangents_[id.index] = sum;
  }

 private:
  void declared(Value phi) override {
    if (is_active(phi)) tangent_cells_[phi.index] = b_.variable(work.numbers.wide(module_.type_id(phi)));
  }

  void passed(Value phi, Value incoming) override {
    if (is_active(phi)) b_.store(tangent_cells_.at(phi.index), derivative(incoming));
  }

  void after(Value id) override {
    if (!work.activity.takes_part(id)) return;
    if (ir::is_phi(module_, id)) {
      tangents_[id.index] = b_.load(tangent_cells_.at(id.index));
    } else if (module_[id].op() == OpInput) {
      add(id, wide(module_.operands(id).value(1)));
    } else if (only_moves_parts(module_, id)) {
      add(id, moved_alike(id));
    } else {
      apply_rule(*this, singularities_, id);
    }
  }

  /// The same instruction, on the tangents.
  Expr moved_alike(Value id) {
    require_matching_elements(work, id);
    const TypeId type = work.numbers.wide(module_.type_id(id));
    const ir::Operation& row = ir::operation_of(module_, id);
    ir::SmallList<ir::Operand> operands = module_.operands(id).copy();
    for (uint32_t i = 0; i < operands.size(); ++i) {
      if (!operands[i].is_value()) continue;
      const Value old = operands[i].value();
      if (holds_floats(module_, module_.type_id(old))) {
        operands[i] = derivative(old).id();
      } else {
        operands[i] = row.rule_at(i).role == Role::parts ? b_.zero(module_.part_type(type, i)) : primal(old).id();
      }
    }
    if (row.op() == spv::OpCompositeConstructReplicateEXT) return work.expr(b_.splat(type, operands[0].value()));
    return work.expr(b_.emit(row.op(), type, operands));
  }

  const Singularities singularities_;
  std::unordered_map<uint32_t, Value> tangents_, tangent_cells_;
};

}  // namespace spvdsl::detail::passes::gradients
