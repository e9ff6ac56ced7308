// GLSL's common, geometric, matrix and integer functions. Scalars broadcast, and host numbers take the type of the
// traced operands. What GLSL returns through `out` parameters is a member of the result.
#pragma once

#include "spvdsl/dsl/internal/math_results.hpp"
#include "spvdsl/dsl/internal/own_math.hpp"

namespace spvdsl {

/// By component, of cooperative types too. Unless the kernel has FloatRules::fast, pow, round, atan, tanh, min, max and
/// clamp follow <cmath> where GLSL leaves the result open.
SPVDSL_MATH_1(radians)
SPVDSL_MATH_1(degrees)
SPVDSL_MATH_1(sin)
SPVDSL_MATH_1(cos)
SPVDSL_MATH_1(tan)
SPVDSL_MATH_1(asin)
SPVDSL_MATH_1(acos)
SPVDSL_MATH_1(atan)
SPVDSL_MATH_1(sinh)
SPVDSL_MATH_1(cosh)
SPVDSL_MATH_1(tanh)
SPVDSL_MATH_1(asinh)
SPVDSL_MATH_1(acosh)
SPVDSL_MATH_1(atanh)
SPVDSL_MATH_1(exp)
SPVDSL_MATH_1(log)
SPVDSL_MATH_1(exp2)
SPVDSL_MATH_1(log2)
SPVDSL_BUILTIN_1(sqrt, "sqrt", T)
SPVDSL_BUILTIN_1(inversesqrt, "inversesqrt", T)
SPVDSL_BUILTIN_1(abs, "abs", T)
SPVDSL_BUILTIN_1(sign, "sign", T)
SPVDSL_BUILTIN_1(floor, "floor", T)
SPVDSL_BUILTIN_1(trunc, "trunc", T)
SPVDSL_BUILTIN_1(round, "round", T)
SPVDSL_BUILTIN_1(round_even, "roundEven", T)
SPVDSL_BUILTIN_1(ceil, "ceil", T)
SPVDSL_BUILTIN_1(fract, "fract", T)
SPVDSL_BUILTIN_1(isnan, "isnan", detail::dsl::WithScalar<T, bool>)
SPVDSL_BUILTIN_1(isinf, "isinf", detail::dsl::WithScalar<T, bool>)
SPVDSL_MATH_2(atan, "atan2")
SPVDSL_MATH_2(pow, "pow")
SPVDSL_BUILTIN_2(mod, "mod", T)
SPVDSL_BUILTIN_2(min, "min", T)
SPVDSL_BUILTIN_2(max, "max", T)
SPVDSL_BUILTIN_2(step, "step", T)
SPVDSL_BUILTIN_3(clamp, "clamp")
SPVDSL_BUILTIN_3(mix, "mix")
SPVDSL_BUILTIN_3(smoothstep, "smoothstep")
SPVDSL_BUILTIN_3(fma, "fma")

/// As in <cmath>: the error function, exp(x) - 1 and log(1 + x). The last two keep their accuracy near zero.
SPVDSL_OWN_MATH(erf)
SPVDSL_OWN_MATH(expm1)
SPVDSL_OWN_MATH(log1p)

// These win over std::min, std::max and std::clamp, which an unqualified call may find too.
template <class T>
Var<T>(min)(const Var<T>& a, const Var<T>& b, SPVDSL_AT) {
  return (min<Var<T>, Var<T>>)(a, b, at);
}
template <class T>
Var<T>(max)(const Var<T>& a, const Var<T>& b, SPVDSL_AT) {
  return (max<Var<T>, Var<T>>)(a, b, at);
}
template <class T>
Var<T> clamp(const Var<T>& x, const Var<T>& low, const Var<T>& high, SPVDSL_AT) {
  return clamp<Var<T>, Var<T>, Var<T>>(x, low, high, at);
}

// The same for promoted integers. The unused first template parameter keeps a call such as min<A, B>(a, b), which is
// meant for the general form, from matching these.
template <int = 0, class Source, class T>
auto(min)(const detail::dsl::Promoted<Source, T>& a, const detail::dsl::Promoted<Source, T>& b, SPVDSL_AT) {
  return (min<detail::dsl::Promoted<Source, T>, detail::dsl::Promoted<Source, T>>)(a, b, at);
}
template <int = 0, class Source, class T>
auto(max)(const detail::dsl::Promoted<Source, T>& a, const detail::dsl::Promoted<Source, T>& b, SPVDSL_AT) {
  return (max<detail::dsl::Promoted<Source, T>, detail::dsl::Promoted<Source, T>>)(a, b, at);
}
template <int = 0, class Source, class T>
auto clamp(const detail::dsl::Promoted<Source, T>& x, const detail::dsl::Promoted<Source, T>& low,
           const detail::dsl::Promoted<Source, T>& high, SPVDSL_AT) {
  using Each = detail::dsl::Promoted<Source, T>;
  return clamp<Each, Each, Each>(x, low, high, at);
}

/// Gives {fraction, whole}.
template <class T>
detail::dsl::Modf<T> modf(const Var<T>& x, SPVDSL_AT) {
  SPVDSL_ROWS(modf, "modf", 2);
  const CallResults results = call_builtin(rows, 1, {operand<T>(x, at)}, at);
  return {results.value, results.out[0]};
}
/// Gives {significand, exponent}.
template <class T>
detail::dsl::Frexp<T> frexp(const Var<T>& x, SPVDSL_AT) {
  SPVDSL_ROWS(frexp, "frexp", 2);
  const CallResults results = call_builtin(rows, 1, {operand<T>(x, at)}, at);
  return {results.value, results.out[0]};
}
/// `x` times two to the power of `exponent`.
template <class T>
Var<T> ldexp(const Var<T>& x, const detail::dsl::Operand<detail::dsl::Integers<T>>& exponent) {
  SPVDSL_ROWS(ldexp, "ldexp", 2);
  const Arg value = operand<T>(x, exponent.at);
  return call_builtin(rows, 0, {value, Arg::traced(broadcast_like(value, exponent), value.at)}, value.at).value;
}

// Geometry.
SPVDSL_BUILTIN_1(length, "length", detail::dsl::ScalarOf<T>)
SPVDSL_BUILTIN_1(normalize, "normalize", T)
SPVDSL_BUILTIN_2(distance, "distance", detail::dsl::ScalarOf<T>)
SPVDSL_BUILTIN_2(cross, "cross", T)
SPVDSL_BUILTIN_2(reflect, "reflect", T)
SPVDSL_BUILTIN_3(faceforward, "faceforward")

/// Of floating-point vectors. integer_dot.hpp has the one for integers.
template <class T>
  requires(!detail::dsl::has_integers<T>)
Var<detail::dsl::ScalarOf<T>> dot(const Var<T>& a, const detail::dsl::Operand<std::type_identity_t<T>>& b) {
  SPVDSL_ROWS(dot, "dot", 2);
  return call_builtin(rows, 2, {operand<T>(a, b.at), b}, b.at).value;
}
template <class T, uint32_t N, detail::dsl::StandsFor<vec<T, N>> Host>
  requires detail::dsl::is_float<T>
Var<T> dot(const Host& a, const Vec<T, N>& b, SPVDSL_AT) {
  return dot(b, {a, at});
}
/// As in GLSL: `eta` is the ratio of the indices of refraction.
template <class T>
Var<T> refract(const Var<T>& incident, const detail::dsl::Operand<std::type_identity_t<T>>& normal,
               const detail::dsl::Operand<detail::dsl::ScalarOf<T>>& eta) {
  SPVDSL_ROWS(refract, "refract", 3);
  return call_builtin(rows, 2, {operand<T>(incident, eta.at), normal, eta}, eta.at).value;
}

// Matrices.
SPVDSL_BUILTIN_1(determinant, "determinant", detail::dsl::ScalarOf<T>)
SPVDSL_BUILTIN_1(inverse, "inverse", T)
SPVDSL_BUILTIN_2(matrix_comp_mult, "matrixCompMult", T)

/// Rows become columns.
template <class S, uint32_t Columns, uint32_t Rows>
Mat<S, Rows, Columns> transpose(const Var<mat<S, Columns, Rows>>& m, SPVDSL_AT) {
  using T = mat<S, Columns, Rows>;
  SPVDSL_ROWS(transpose, "transpose", 1);
  return call_builtin(rows, 0, {operand<T>(m, at)}, at).value;
}
/// `column * transpose(row)`.
template <class S, uint32_t Rows, uint32_t Columns>
Mat<S, Columns, Rows> outer_product(const Vec<S, Rows>& column, const Vec<S, Columns>& row, SPVDSL_AT) {
  using T = mat<S, Columns, Rows>;
  SPVDSL_ROWS(outer_product, "outerProduct", 2);
  return call_builtin(rows, 0, {Arg::traced(handle_of(column), at), Arg::traced(handle_of(row), at)}, at).value;
}

// Comparing by component. On vectors, == and != give one Bool, as in GLSL.
SPVDSL_BUILTIN_2(less_than, "lessThan", detail::dsl::WithScalar<T, bool>)
SPVDSL_BUILTIN_2(less_than_equal, "lessThanEqual", detail::dsl::WithScalar<T, bool>)
SPVDSL_BUILTIN_2(greater_than, "greaterThan", detail::dsl::WithScalar<T, bool>)
SPVDSL_BUILTIN_2(greater_than_equal, "greaterThanEqual", detail::dsl::WithScalar<T, bool>)
SPVDSL_BUILTIN_2(equal, "equal", detail::dsl::WithScalar<T, bool>)
SPVDSL_BUILTIN_2(not_equal, "notEqual", detail::dsl::WithScalar<T, bool>)
SPVDSL_BUILTIN_1(any_of, "any", detail::dsl::ScalarOf<T>)
SPVDSL_BUILTIN_1(all_of, "all", detail::dsl::ScalarOf<T>)

// Integers.
SPVDSL_BUILTIN_1(bit_count, "bitCount", detail::dsl::SignedIntegers<T>)
SPVDSL_BUILTIN_1(find_lsb, "findLSB", detail::dsl::SignedIntegers<T>)
SPVDSL_BUILTIN_1(find_msb, "findMSB", detail::dsl::SignedIntegers<T>)
SPVDSL_BUILTIN_1(bitfield_reverse, "bitfieldReverse", T)

/// The field of this many bits at `offset`, sign-extended if T is signed.
template <class T>
Var<T> bitfield_extract(const Var<T>& x, const detail::dsl::IntegerAs<int32_t>& offset,
                        const detail::dsl::IntegerAs<int32_t>& bits) {
  SPVDSL_ROWS(bitfield_extract, "bitfieldExtract", 3);
  return call_builtin(rows, 1, {operand<T>(x, bits.at), offset, bits}, bits.at).value;
}
/// `x` with that field replaced by the low bits of `inserted`.
template <class T>
Var<T> bitfield_insert(const Var<T>& x, const detail::dsl::Operand<std::type_identity_t<T>>& inserted,
                       const detail::dsl::IntegerAs<int32_t>& offset, const detail::dsl::IntegerAs<int32_t>& bits) {
  SPVDSL_ROWS(bitfield_insert, "bitfieldInsert", 4);
  return call_builtin(rows, 2, {operand<T>(x, bits.at), inserted, offset, bits}, bits.at).value;
}

#define SPVDSL_TWO_RESULTS(name, glsl, arity, Result, first, second)                                     \
  template <class T>                                                                                     \
  detail::dsl::Result<T> name(const Var<T>& a, const detail::dsl::Operand<std::type_identity_t<T>>& b) { \
    SPVDSL_ROWS(name, glsl, arity);                                                                      \
    const CallResults results = call_builtin(rows, 2, {operand<T>(a, b.at), b}, b.at);                   \
    return {results.first, results.second};                                                              \
  }
/// These two give {value, carry}.
SPVDSL_TWO_RESULTS(uadd_carry, "uaddCarry", 3, Carried, value, out[0])
SPVDSL_TWO_RESULTS(usub_borrow, "usubBorrow", 3, Carried, value, out[0])
/// These two give {high, low}, the halves of the full product.
SPVDSL_TWO_RESULTS(umul_extended, "umulExtended", 4, Extended, out[0], out[1])
SPVDSL_TWO_RESULTS(imul_extended, "imulExtended", 4, Extended, out[0], out[1])
#undef SPVDSL_TWO_RESULTS

// Packing with a conversion. pack() and unpack() only move bits.
SPVDSL_BUILTIN_FIXED(pack_unorm2x16, "packUnorm2x16", uint32_t, vec2)
SPVDSL_BUILTIN_FIXED(unpack_unorm2x16, "unpackUnorm2x16", vec2, uint32_t)
SPVDSL_BUILTIN_FIXED(pack_snorm2x16, "packSnorm2x16", uint32_t, vec2)
SPVDSL_BUILTIN_FIXED(unpack_snorm2x16, "unpackSnorm2x16", vec2, uint32_t)
SPVDSL_BUILTIN_FIXED(pack_unorm4x8, "packUnorm4x8", uint32_t, vec4)
SPVDSL_BUILTIN_FIXED(unpack_unorm4x8, "unpackUnorm4x8", vec4, uint32_t)
SPVDSL_BUILTIN_FIXED(pack_snorm4x8, "packSnorm4x8", uint32_t, vec4)
SPVDSL_BUILTIN_FIXED(unpack_snorm4x8, "unpackSnorm4x8", vec4, uint32_t)
SPVDSL_BUILTIN_FIXED(pack_half2x16, "packHalf2x16", uint32_t, vec2)
SPVDSL_BUILTIN_FIXED(unpack_half2x16, "unpackHalf2x16", vec2, uint32_t)
SPVDSL_BUILTIN_FIXED(pack_double2x32, "packDouble2x32", double, uvec2)
SPVDSL_BUILTIN_FIXED(unpack_double2x32, "unpackDouble2x32", uvec2, double)

/// Gives `x`, and tells the driver that it is likely to be the second argument.
SPVDSL_BUILTIN_2(expect, "expectEXT", T)

/// The behaviour is undefined if the condition is false.
inline void assume(const detail::dsl::Operand<bool>& condition) {
  call_builtin(detail::ir::builtin("assumeEXT"), 0, {condition}, condition.at);
}

}  // namespace spvdsl
