#include "spvdsl/dsl/integer_dot.hpp"

#include "spvdsl/dsl/internal/trace.hpp"
#include "spvdsl/ir/build/integer_dot.hpp"

namespace spvdsl::detail::dsl {

SPVDSL_INLINE Handle dot_integers(const Handle& a, const Handle& b, const Arg* accumulator, CallSite at) {
  Trace& t = Trace::at(at, a);
  const ir::Value left = t.read(a);
  const ir::Value right = t.read(b);
  if (accumulator != nullptr) return t.variable(ir::integer_dot(t.b, left, right, t.value(*accumulator)));
  t.products.push_back({ir::integer_dot(t.b, left, right), left, right});
  return t.variable(t.products.back().result);
}

/// Both operands have one type.
inline ir::Value saturated_sum(ir::Builder& b, ir::Value x, ir::Value y) {
  using enum ir::Binary;
  const ir::Type type = b.module.type_of(x);
  const ir::TypeId scalar = b.module.scalar_of(b.module.type_id(x));
  const ir::Value sum = b.binary(add, x, y);
  if (!type.is_signed) {
    const ir::Value wrapped = b.binary(less, sum, x);
    return b.select(wrapped, b.unary(ir::Unary::complement, b.module.zero(b.module.type_id(x))), sum);
  }
  // The sum has overflowed if its sign differs from that of both operands. It then saturates in the operands'
  // direction.
  const ir::Value against_x = b.binary(bit_xor, sum, x);
  const ir::Value against_both = b.binary(bit_and, against_x, b.binary(bit_xor, sum, y));
  const ir::Value wrapped = b.binary(less, against_both, b.module.zero(scalar));
  const ir::Value sign = b.binary(shift_right, x, b.module.u32(type.bits - 1U));
  return b.select(wrapped, b.binary(bit_xor, sign, b.module.constant(scalar, ~uint64_t{0} >> (65 - type.bits))), sum);
}

SPVDSL_INLINE Handle add_saturating(const Arg& x, const Arg& addend, bool may_fuse) {
  Trace& t = Trace::at(x);
  ir::Value first = t.value(x);
  ir::Value second = t.value(addend);
  if (const Product* factors = t.find_product(first); may_fuse && factors != nullptr) {
    return t.variable(ir::integer_dot(t.b, factors->left, factors->right, second));
  }
  const bool first_is_scalar = t.module.type_of(first).is_scalar();
  if (t.module.type_of(second).is_scalar() && !first_is_scalar) second = t.b.splat(t.module.type_id(first), second);
  const ir::TypeId type = t.module.type_id(second);
  first = first_is_scalar && !t.module[type].is_scalar() ? t.b.splat(type, first) : t.b.convert(first, type);
  return t.variable(saturated_sum(t.b, first, second));
}

}  // namespace spvdsl::detail::dsl
