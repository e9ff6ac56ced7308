// Lowers bfloat16, fp8 and the microscaling formats. A small float becomes the unsigned integer that holds its bits
// (fp4 and fp6 take a byte), so no layout changes. These types have no arithmetic, which leaves conversions, casts and
// one dot product to rewrite.
#include "spvdsl/ir/ops/families.hpp"
#include "spvdsl/passes/lower/numeric/float_codes.hpp"
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

class SmallFloatLowering final : public Rewriter {
 public:
  SmallFloatLowering(const ir::Module& source, Features native) : Rewriter(source), native_(native) {}

 private:
  bool lowers(const ir::Type& type) const { return type.of_small_floats() && !native_.has(feature_of(type.format)); }

  TypeId rewrite_type(TypeId old) override {
    return in[old].is_scalar() && lowers(in[old]) ? out.integer(in[old].bits == 16 ? 16 : 8, false) : copy_type(old);
  }

  Expr convert(Value old, const ir::Type& from, const ir::Type& to) {
    const TypeId scalar = out.scalar_of(type(in.type_id(old)));
    const bool saturate = (in[old].marks & ir::mark_saturated) != 0;
    Expr x = operand(old, Role::x);
    // e5m2 is the high byte of a half. Its least values are subnormal halves, which a conversion might flush.
    if (lowers(from) && from.format == FloatFormat::e5m2 && to.of_floats() && to.format == FloatFormat::float16) {
      return (x.to(ir::uint_type) << 8).to(out.integer(16, false)).as(scalar);
    }
    if (lowers(from)) x = decode_bits(from.format, x.to(ir::uint_type));
    if (lowers(to)) return encode_bits(to.format, float_for_narrowing(x, to.format), saturate).to(scalar);
    return saturate ? x.with(b.convert_saturating(x, type(in.type_id(old)))) : x.to(scalar);
  }

  /// A bitcast to or from components that were narrower than the bytes that now hold them.
  Expr repack(Value old, const ir::Type& from, const ir::Type& to) {
    Expr source = operand(old, Role::x);
    source = source.as(unsigned_like(source));
    const TypeId result = type(in.type_id(old));
    const TypeId word = out.integer(to.bits == 64 || from.bits == 64 ? 64 : 32, false);
    ir::SmallList<Value> parts;
    for (uint32_t i = 0; i < (to.is_scalar() ? 1 : fixed_length(in.type_id(old))); ++i) {
      const uint32_t first = i * to.bits;
      Expr part = expr(out.zero(word));
      for (uint32_t j = first / from.bits; j * from.bits < first + to.bits; ++j) {
        const Expr piece = component(source, j).to(word);
        part =
            part | (j * from.bits >= first ? piece << ((j * from.bits) - first) : piece >> (first - (j * from.bits)));
      }
      part = part & largest_integer(part, to.bits, false);
      parts.push_back(part.to(out.integer(out[result].bits, false)).as(out.scalar_of(result)));
    }
    return expr(b.construct(result, parts));
  }

  Expr extract(Value old, const ir::Type& to) {
    const Expr source = operand(old, Role::x);
    const Expr word = source.as(unsigned_like(source)).to(out.integer(source.type().bits == 64 ? 64 : 32, false));
    return ((word >> operand(old, Role::bit_offset)) & ((1U << to.bits) - 1)).to(out.integer(8, false));
  }

  Expr dot(Value old, const ir::Type& from) {
    const auto widened = [&](Role role) {
      const Expr factor = operand(old, role);
      return lowers(from) ? decode_bits(from.format, factor.to(ir::uint_type)) : factor.to(ir::float_type);
    };
    const Expr x = widened(Role::x);
    const Expr sum = float_dot(x, widened(Role::y));
    return (lowers(from) ? encode_bits(from.format, sum, false) : sum).to(type(in.type_id(old)));
  }

  Value rewrite(Value old) override {
    const spv::Op op = op_of(old);
    if (group_of(old) != Group::conversion && op != spv::OpBitcast && op != spv::OpDot && op != newer::OpBitcastExtract)
      return copy(old);
    const ir::Type from = in.type_of(ir::input(in, old, Role::x));
    const ir::Type to = in.type_of(old);
    if (op == spv::OpDot && from.of_small_floats() && (lowers(from) || !native_.has(Feature::bfloat16_dot_product))) {
      return dot(old, from);
    }
    if (!lowers(from) && !lowers(to)) return copy(old);
    if (op == newer::OpBitcastExtract) return extract(old, to);
    if (op != spv::OpBitcast) return convert(old, from, to);
    return from.bits < 8 || to.bits < 8 ? repack(old, from, to).id()
                                        : b.bitcast(operand(old, Role::x), type(in.type_id(old)));
  }

  Features native_;
};

SPVDSL_INLINE ir::Module lower_small_floats(const ir::Module& module, Features native) {
  return SmallFloatLowering(module, native).run();
}

}  // namespace spvdsl::detail::passes
