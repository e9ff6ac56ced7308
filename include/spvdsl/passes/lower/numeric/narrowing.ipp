#include "spvdsl/passes/lower/numeric/narrowing.hpp"

#include "spvdsl/ir/ops/families.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/numeric/rounding.hpp"

namespace spvdsl::detail::passes {

/// Two kinds of conversion are left to the driver. Native cooperative types lack the comparisons and selections that
/// rounding takes, and an expression of specialisation constants cannot hold code.
inline bool is_loose_narrowing(const ir::Module& module, Value id) {
  if (ir::operation_of(module, id).group != Group::conversion || module.is_static(id)) return false;
  const ir::Type from = module.type_of(ir::input(module, id, Role::x));
  const ir::Type to = module.type_of(id);
  if (!to.of_floats() || to.is_cooperative()) return false;
  if (to.format == FloatFormat::float16) return from.of_floats() && from.bits == 64;
  // fp4 and fp6 are within the range of both kinds of fp8.
  if (from.bits < 8 && layout_of(from.format).mantissa_bits <= layout_of(to.format).mantissa_bits) return false;
  return to.of_fp8() || (to.format == FloatFormat::bfloat16 && !from.of_small_floats());
}

class NarrowingRounder final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Value rewrite(Value old) override {
    if (!is_loose_narrowing(in, old)) return copy(old);
    const ir::Type to = in.type_of(old);
    Expr real = float_for_narrowing(operand(old, Role::x), to.format);
    if (to.of_small_floats()) real = nearest_in(to.format, real);
    return copy_as(old, spv::OpFConvert, type(in.type_id(old)), {real.id()});
  }
};

SPVDSL_INLINE bool has_loose_narrowing(const ir::Module& module, Features needs) {
  return !(needs & (Features{Feature::float64} | family::brain_float | family::fp8)).empty() &&
         ir::any_instruction(module, [&](Value id) { return is_loose_narrowing(module, id); });
}

SPVDSL_INLINE ir::Module round_before_narrowing(const ir::Module& module) { return NarrowingRounder(module).run(); }

}  // namespace spvdsl::detail::passes
