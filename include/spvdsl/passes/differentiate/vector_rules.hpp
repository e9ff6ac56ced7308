// The derivatives of cooperative vector operations. A product gives a transposed product and an outer product.
#pragma once

#include "spvdsl/passes/differentiate/memory_rules.hpp"

namespace spvdsl::detail::passes::gradients {

class VectorRules {
 public:
  VectorRules(Direction& direction, Value id)
      : d_(direction), work_(direction.work), b_(work_.b), module_(work_.module), id_(id) {}

  /// False if it has no rule for the instruction.
  bool apply() {
    switch (work_.op_of(id_)) {
      case spv::OpCooperativeVectorLoadNV: access(Transfer::load, id_); return true;
      case spv::OpCooperativeVectorStoreNV: access(Transfer::store, input(Role::vector)); return true;
      case spv::OpCooperativeVectorReduceSumAccumulateNV: access(Transfer::addition, input(Role::vector)); return true;
      case spv::OpCooperativeVectorOuterProductAccumulateNV: outer_product(); return true;
      case spv::OpCooperativeVectorMatrixMulAddNV:
        if (d_.is_in_active_memory(input(Role::bias)))
          access(Transfer::load, id_, Role::bias, Role::bias_offset, scalar_in(Role::bias_interpretation));
        [[fallthrough]];
      case spv::OpCooperativeVectorMatrixMulNV: product(); return true;
      default: return false;
    }
  }

 private:
  Value input(Role role) const { return work_.input(id_, role); }
  Expr primal(Role role) { return d_.primal(input(role)); }
  Value named(TypeId scalar) { return module_.u32(static_cast<uint32_t>(ir::component_of(module_, scalar))); }
  TypeId half_type() { return module_.floating(FloatFormat::float16); }

  int64_t fixed(Role role) const {
    const auto known = module_.known(input(role));
    if (!known) refuse(module_, id_, "a product whose layout or types are specialisation constants");
    return *known;
  }
  TypeId scalar_in(Role role) { return ir::type_of(module_, static_cast<Component>(fixed(role))); }
  bool is_optimal() const { return fixed(Role::layout) > spv::CooperativeVectorMatrixLayoutColumnMajorNV; }

  void access(Transfer transfer, Value vector) {
    access(transfer, vector, Role::pointer, Role::offset, module_.type_of(vector).element);
  }

  void access(Transfer transfer, Value vector, Role array, Role offset, TypeId stored) {
    const NumberArray numbers(d_, input(array), stored, id_);
    const Expr start = primal(offset);
    const ShadowPlace& shadow = numbers.whole();
    if (!comes_from_shadow(d_, transfer) && transfer != Transfer::store && !is_shared(module_, shadow.root)) {
      const Expr added = work_.shadows.rescaled(shadow.root, d_.derivative(vector));
      return ir::reduce_sum_accumulate(b_, added, shadow.pointer, numbers.widened(start));
    }
    const Expr first = start / numbers.bytes;
    transfer_numbers(d_, transfer, vector, [&](const auto& visit) {
      repeat(work_.numbers.count_of_parts(module_.type_id(vector)), false,
             [&](Expr i) { visit(i, numbers.number(first + i.to(first.type_id()))); });
    });
  }

  ir::Weights weights_in(Role array) {
    const bool transposes = ir::has_operand(module_, id_, Role::transpose) && fixed(Role::transpose) != 0;
    return {primal(array),       primal(Role::offset), input(Role::interpretation),
            input(Role::layout), primal(Role::stride), module_.boolean(transposes)};
  }

  /// A learned matrix in an optimal layout has its gradient in the one for training, at the same element.
  ir::Weights shadow_of(Role array) {
    if (is_optimal() && work_.scope.mode != Mode::learn)
      refuse(module_, id_, "weights in an optimal layout, unless they are Learned; use rows or columns");
    const NumberArray numbers(d_, input(array), scalar_in(Role::interpretation), id_);
    ir::Weights weights = weights_in(array);
    weights.array = numbers.whole().pointer;
    weights.offset = numbers.widened(work_.expr(weights.offset));
    weights.stride = numbers.widened(work_.expr(weights.stride));
    weights.interpretation = named(ir::float_type);
    if (is_optimal()) weights.layout = module_.u32(spv::CooperativeVectorMatrixLayoutTrainingOptimalNV);
    return weights;
  }

  ir::Weights transposed(ir::Weights weights) {
    const bool transposes = module_.known(weights.transpose) == 1;
    if (is_optimal() || transposes) {
      weights.transpose = module_.boolean(!transposes);
    } else {
      weights.layout = module_.u32(1 - static_cast<uint32_t>(fixed(Role::layout)));
    }
    return weights;
  }

  /// In the type of `x`. The result has the length of `like`.
  Expr times(const ir::Weights& weights, Expr x, Value like) {
    const Value rows = module_.length_of(module_.type_id(like));
    return x.with(ir::matrix_times_vector(b_, module_.coop_vector(x.type().element, rows), x, named(x.type().element),
                                          weights, rows, module_.length_of(x.type_id())));
  }

  /// Devices multiply narrow weights by halves only. Without a loss scale, the derivative is brought into their range.
  Expr times_derivative(const ir::Weights& weights, Expr d, Value like) {
    if (scalar_in(Role::interpretation) == ir::float_type) return times(weights, d, like);
    if (work_.shadows.is_scaled()) return times(weights, d.to(half_type()), like).to(ir::float_type);
    const Expr largest = work_.numbers.folded(
        d, [](Expr so_far, Expr each) { return extended(GLSLstd450FMax, so_far, extended(GLSLstd450FAbs, each)); });
    const Expr unit = extended(GLSLstd450FMax, largest, 1e-30) / 16;
    return times(weights, (d * (unit.like(1) / unit)).to(half_type()), like).to(ir::float_type) * unit;
  }

  void accumulate(ir::Weights into, Expr column, Expr row) {
    if (module_.known(into.transpose) == 1) std::swap(column, row);
    ir::outer_product_accumulate(b_, column, row, into);
  }

  void product() {
    const Value x = input(Role::vector);
    if (d_.is_in_active_memory(input(Role::weights))) {
      if (!module_.type_of(x).of_floats()) refuse(module_, id_, "the weights of a product whose input is integers");
      const ir::Weights shadow = shadow_of(Role::weights);
      if (d_.is_reverse) {
        const bool in_halves = work_.shadows.is_scaled() && scalar_in(Role::interpretation) == half_type();
        const TypeId scalar = in_halves ? half_type() : ir::float_type;
        const Expr adjoint = work_.shadows.rescaled(work_.outline.root_of(input(Role::weights)), d_.derivative(id_));
        const Expr column = adjoint.to(scalar);
        accumulate(shadow, column, d_.primal(x).to(scalar));
      } else {
        d_.add(id_, times(shadow, d_.wide(x), id_));
      }
    }
    d_.link(
        x, id_, [&](Expr d) { return times_derivative(weights_in(Role::weights), d, id_); },
        [&](Expr d) { return times_derivative(transposed(weights_in(Role::weights)), d, x); });
  }

  void outer_product() {
    const ir::Weights shadow = shadow_of(Role::pointer);
    for (const bool is_column : {true, false}) {
      const Value own = input(is_column ? Role::rows : Role::columns);
      if (!d_.is_active(own)) continue;
      const Expr other = d_.wide(input(is_column ? Role::columns : Role::rows));
      if (d_.is_reverse) {
        d_.add(own, times(is_column ? shadow : transposed(shadow), other, own));
      } else {
        const Expr tangent = d_.derivative(own);
        accumulate(shadow, is_column ? tangent : other, is_column ? other : tangent);
      }
    }
  }

  Direction& d_;
  Work& work_;
  ir::Builder& b_;
  ir::Module& module_;
  Value id_;
};

}  // namespace spvdsl::detail::passes::gradients
