// Lowers integer dot products.
//   before:  SDotAccSat a, b, total
//   after:   each pair of components widened and multiplied, the sum of the products, one saturating addition
// The sum wraps as the native one does. With an accumulator only the last addition saturates, which is all that SPIR-V
// defines: it leaves an overflow before that undefined.
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

/// Component `i` of a vector, or byte `i` of a word, extended by its own signedness.
inline Expr dot_lane(Expr x, uint32_t i, TypeId wide) {
  if (!x.type().is_scalar()) return x[i].to(wide);
  return ((x << (24 - (8 * i))) >> 24).to(wide);
}

inline Expr sum_of_products(Expr x, Expr y, uint32_t length, TypeId wide) {
  constexpr uint32_t longest_unrolled = 64;
  Expr sum = x.with(x.module().zero(wide));
  if (length > longest_unrolled) {
    const Expr left = spill(x);
    const Expr right = spill(y);
    const Expr total = spill(sum);
    repeat(x.with(x.module().u32(length)), false, [&](Expr i) {
      const Expr factor = left[i].load().to(wide);
      const Expr product = factor * right[i].load().to(wide);
      total.store(total.load() + product);
    });
    return total.load();
  }
  for (uint32_t i = 0; i < length; ++i) {
    const Expr factor = dot_lane(x, i, wide);
    sum = sum + (factor * dot_lane(y, i, wide));
  }
  return sum;
}

SPVDSL_INLINE ir::Module lower_integer_dots(const ir::Module& module) {
  struct Lowering final : Rewriter {
    using Rewriter::Rewriter;
    Value rewrite(Value old) override {
      if (group_of(old) != Group::integer_dot) return copy(old);
      const TypeId input = in.type_id(ir::input(in, old, Role::x));
      const uint32_t length = in[input].is_scalar() ? 4 : fixed_length(input);
      const Expr x = operand(old, Role::x);
      const Expr y = operand(old, Role::y);
      const Expr sum = sum_of_products(x, y, length, working_type(out, type(in.type_id(old))));
      return ir::has_operand(in, old, Role::addend) ? saturating_add(operand(old, Role::addend), sum) : sum;
    }
  };
  return Lowering(module).run();
}

}  // namespace spvdsl::detail::passes
