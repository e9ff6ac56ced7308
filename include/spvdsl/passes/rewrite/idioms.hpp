// Small pieces of recorded code that several passes share.
#pragma once

#include "spvdsl/ir/build/defined_math.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

inline TypeId unsigned_like(Expr x) { return x.module().integer(x.type().bits, false); }

inline Expr least(Expr a, Expr b) { return choose(b < a, b, a); }

/// `a && b`, with no instruction if either is a constant.
inline Expr both(Expr a, Expr b) {
  if (a.known()) return *a.known() != 0 ? b : a;
  return b.known() ? both(b, a) : a & b;
}

inline Expr divide_up(Expr a, Expr b) { return (a + (b - 1)) / b; }

inline Expr local(ir::Builder& b, TypeId type, Value initial = {}) { return {b, b.variable(type, initial)}; }
/// A variable that starts with this value, and can be indexed at run time.
inline Expr spill(Expr x) { return local(x.builder(), x.type_id(), x); }

/// Calls `body` with each uint below `count`. Drivers keep an array in registers only if the loops over it unroll.
template <class Body>
void repeat(Expr count, bool unroll, Body&& body) {
  if (count.known() == 0) return;
  if (count.known() == 1) return body(count.like(0));
  count.builder().count_to(
      count, [&](Value i) { body(count.with(i)); },
      unroll ? spv::LoopControlUnrollMask : spv::LoopControlDontUnrollMask);
}

inline Expr largest_integer(Expr like, unsigned bits, bool is_signed) {
  return like.like(~uint64_t{0} >> (64 - bits + (is_signed ? 1 : 0)));
}

/// The nearest value that an integer type can hold, in that type.
inline Expr saturate_to(Expr x, TypeId scalar) {
  const ir::Type from = x.type();
  const ir::Type to = x.module()[scalar];
  if (from.bits - (from.is_signed ? 1 : 0) > to.bits - (to.is_signed ? 1 : 0)) {
    x = extended(from.is_signed ? GLSLstd450SMin : GLSLstd450UMin, x, largest_integer(x, to.bits, to.is_signed));
  }
  if (from.is_signed && (!to.is_signed || to.bits < from.bits)) {
    x = extended(GLSLstd450SMax, x, to.is_signed ? ~largest_integer(x, to.bits, true) : x.like(0));
  }
  return x.to(scalar);
}

/// The sum, clamped to the type of `total`. `addend` has the same signedness, and is at least as wide as `total` and as
/// 32 bits.
inline Expr saturating_add(Expr total, Expr addend) {
  const ir::Type type = addend.type();
  const Expr wide = total.to(addend.type_id());
  const Expr sum = wide + addend;
  const Expr largest = largest_integer(sum, type.bits, type.is_signed);
  if (!type.is_signed) return saturate_to(choose(sum < addend, largest, sum), total.type_id());
  // It overflowed if the sum's sign is neither operand's.
  const Expr overflowed = ((sum ^ wide) & (sum ^ addend)) < 0;
  return saturate_to(choose(overflowed, largest ^ (addend >> (type.bits - 1)), sum), total.type_id());
}

/// The type in which products of this scalar are summed.
inline TypeId working_type(ir::Module& module, TypeId scalar) {
  const ir::Type type = module[scalar];
  if (type.bits == 64) return scalar;
  return type.of_floats() ? ir::float_type : module.integer(32, type.is_signed);
}

inline TypeId vector_or_scalar(ir::Module& module, TypeId scalar, uint32_t length) {
  return length == 1 ? scalar : module.vector(scalar, length);
}

/// Builds a scalar or a short vector by calling `component` with each index.
template <class Component>
Expr gather(ir::Builder& b, uint32_t length, Component&& component) {
  ir::SmallList<Value> parts;
  for (uint32_t i = 0; i < length; ++i) parts.push_back(component(i));
  return {b, b.construct(vector_or_scalar(b.module, b.module.type_id(parts[0]), length), parts)};
}

inline Expr component(Expr x, uint32_t i) { return x.type().is_scalar() ? x : x[i]; }
inline uint32_t component_count(Expr x) { return x.type().is_scalar() ? 1 : x.type().length; }

/// Whether `test` holds for each component of a scalar or a vector.
template <class Test>
Expr all_components(Expr x, Test&& test) {
  Expr all = test(component(x, 0));
  for (uint32_t i = 1; i < component_count(x); ++i) all = both(all, test(x[i]));
  return all;
}

/// The dot product of two vectors or two scalars. bfloat16 has no multiplication, so two scalars of it give a float.
inline Expr float_dot(Expr x, Expr y) {
  if (x.type().is_scalar()) return x.type().of_small_floats() ? x.to(ir::float_type) * y.to(ir::float_type) : x * y;
  return x.with(ir::dot_of_vectors(x.builder(), x, y));
}

}  // namespace spvdsl::detail::passes
