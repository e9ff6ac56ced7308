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

/// The nearest values of bfloat16 or fp8, ties to even, as floats. What is beyond the largest becomes infinity.
inline Expr nearest_in(FloatFormat format, Expr real) {
  using namespace binary32;
  const FloatLayout layout = layout_of(format);
  const auto bits_of_code = [&](uint64_t code) {
    return static_cast<uint32_t>(encode_float(FloatFormat::float32, decode_float(format, code)));
  };
  const Expr bits = real.as(ir::uint_type);
  const Expr size = bits & magnitude;
  const uint32_t dropped = mantissa_bits - layout.mantissa_bits;
  Expr rounded = shift_to_nearest_even(size, size.like(dropped)) << dropped;
  if (layout.bias != bias) {
    const double step = decode_float(format, 1);
    const Expr subnormal = extended(GLSLstd450RoundEven, size.as(ir::float_type) * (1 / step)) * step;
    const Expr is_subnormal = size < bits_of_code(1U << layout.mantissa_bits);
    rounded = choose(is_subnormal, subnormal.as(ir::uint_type), rounded);
    rounded = choose(rounded > bits_of_code(layout.largest), size.like(infinity), rounded);
  }
  rounded = rounded | (bits & ~magnitude);
  return choose(size > infinity, bits, rounded).as(ir::float_type);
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
