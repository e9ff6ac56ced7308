#include "spvdsl/ir/build/defined_math.hpp"

#include <cmath>
#include <numbers>

namespace spvdsl::detail::ir {
namespace cmath {

inline Expr test(spv::Op op, Expr x) {
  return x.with(x.builder().compute(op, x.module().with_scalar(x.type_id(), bool_type), {x.id()}));
}

/// Unlike `x < 0`, it holds for -0.
inline Expr has_sign_bit(Expr x) { return x.to(float_type).as(int_type) < 0; }

/// The value of a constant whose components are all alike.
inline std::optional<double> uniform_constant(Expr x) {
  if (!x.module().is_constant(x) || x.type().extent) return std::nullopt;
  if (x.type().is_scalar()) return x.module().real_of(x);
  for (uint32_t i = 1; i < x.type().length; ++i) {
    if (x[i].id() != x[0U].id()) return std::nullopt;
  }
  return x.module().real_of(x[0U]);
}

inline Expr whole_power(Expr x, unsigned exponent) {
  if (exponent <= 1) return exponent == 1 ? x : x.like(1).shaped_as(x);
  const Expr root = whole_power(x, exponent / 2);
  return exponent % 2 == 0 ? root * root : root * root * x;
}

/// GLSL's pow() is undefined for a negative base, and for 0 to a power that is not positive.
inline Expr power(Expr x, Expr y) {
  // Up to here, products are faster than a logarithm and an exponential, and no less accurate.
  constexpr double most_by_products = 16;
  const std::optional<double> known = uniform_constant(y);
  if (known && *known >= 0 && *known <= most_by_products && *known == std::trunc(*known)) {
    return whole_power(x, static_cast<unsigned>(*known));
  }
  const Expr base = extended(GLSLstd450FAbs, x);
  const Expr infinite_base = test(spv::OpIsInf, x);
  const Expr infinite_power = test(spv::OpIsInf, y);
  const Expr is_whole = equal(extended(GLSLstd450Trunc, y), y);
  const Expr halved = y * 0.5;
  const Expr is_odd = is_whole & ~equal(extended(GLSLstd450Trunc, halved), halved) & (extended(GLSLstd450FAbs, y) >= 1);

  const Expr limit = choose(equal(base > 1, y > 0), x.like(HUGE_VAL), x.like(0));
  Expr result = choose(equal(base, 0) | infinite_base | infinite_power, limit, extended(GLSLstd450Pow, base, y));
  result = choose(is_odd & has_sign_bit(x), -result, result);
  const Expr has_no_value = test(spv::OpIsNan, x) | test(spv::OpIsNan, y) | ((x < 0) & ~is_whole & ~infinite_base);
  result = choose(has_no_value, x.like(NAN), result);
  return choose(equal(y, 0) | equal(x, 1) | (equal(base, 1) & infinite_power), x.like(1), result);
}

/// GLSL's round() may take a tie either way.
inline Expr round_ties_away(Expr x) {
  const Expr whole = extended(GLSLstd450Trunc, x);
  return choose(extended(GLSLstd450FAbs, x - whole) >= 0.5, whole + extended(GLSLstd450FSign, x), whole);
}

/// Some drivers divide exponentials, which overflow and give NaN.
inline Expr bounded_tanh(Expr x) {
  const double rounds_to_one = x.type().bits == 16 ? 4.6 : 9.1;
  return choose(extended(GLSLstd450FAbs, x) > rounds_to_one, extended(GLSLstd450FSign, x), extended(GLSLstd450Tanh, x));
}

/// GLSL's atan(y, x) is undefined at the origin, and does not tell the zeros apart.
inline Expr angle(Expr y, Expr x) {
  const Expr on_axis = choose(has_sign_bit(x), x.like(std::numbers::pi), x.like(0));
  const Expr size = choose(equal(y, 0), on_axis, extended(GLSLstd450FAbs, extended(GLSLstd450Atan2, y, x)));
  return choose(test(spv::OpIsNan, x) | test(spv::OpIsNan, y), x.like(NAN), choose(has_sign_bit(y), -size, size));
}

}  // namespace cmath

SPVDSL_INLINE Value as_in_cmath(Builder& b, GLSLstd450 op, Values arguments) {
  const auto argument = [&](size_t i) { return Expr(b, arguments[i]); };
  const uint32_t first_new = b.module.value_count();
  const auto named = [&](Value result) {
    if (result.index >= first_new && b.module[result].op() == spv::OpSelect)
      b.module.details(result).name = b.module.add_text(defined_built_in);
    return result;
  };
  switch (op) {
    case GLSLstd450Pow: return named(cmath::power(argument(0), argument(1)));
    case GLSLstd450Round: return cmath::round_ties_away(argument(0));
    case GLSLstd450Atan2: return named(cmath::angle(argument(0), argument(1)));
    case GLSLstd450Tanh: return argument(0).type().is_cooperative() ? Value{} : cmath::bounded_tanh(argument(0)).id();
    case GLSLstd450FMin: return extended(GLSLstd450NMin, argument(0), argument(1));
    case GLSLstd450FMax: return extended(GLSLstd450NMax, argument(0), argument(1));
    case GLSLstd450FClamp: return extended(GLSLstd450NClamp, argument(0), argument(1), argument(2));
    default: return {};
  }
}

SPVDSL_INLINE Value dot_of_vectors(Builder& b, Value x, Value y) {
  const Type type = b.module.type_of(x);
  if (b.module.header.float_rules == FloatRules::fast || type.is_long_vector() || type.of_small_floats())
    return b.compute(spv::OpDot, type.element, {x, y});
  const auto product = [&](uint32_t i) {
    const Expr factor = Expr(b, x)[i];
    return factor * Expr(b, y)[i];
  };
  Expr sum = product(0);
  for (uint32_t i = 1; i < type.length; ++i) sum = sum + product(i);
  return sum;
}

}  // namespace spvdsl::detail::ir
