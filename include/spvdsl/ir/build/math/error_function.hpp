// The error function of a float or a double, as recorded code.
//
// The tables are least-squares fits at 70 Chebyshev nodes, each within a tenth of a unit in the result's last place:
//   below 1   erf(x) / x - 1, in powers of x^2
//   from 1    log(1 - erf(x)), in powers of x - 1, weighted by 1 - erf(x), up to where erf(x) rounds to 1
#pragma once

#include <iterator>

#include "spvdsl/ir/build/math/exponentials.hpp"

namespace spvdsl::detail::ir::math {

inline constexpr double erf_of_small_float[] = {0.12837916588150264,   -0.3761262690358044,  0.11283597463488053,
                                                -0.026854328796067244, 0.005189311942686617, -0.0008018854992786387,
                                                7.882497110086663e-05};
inline constexpr double erf_of_large_float[] = {-1.8496055192642094,   -2.638966548911056,   -0.8431220501213579,
                                                -0.0414835017154313,   0.009857768860040894, -0.0017987908089520319,
                                                0.00017762124852911416};
inline constexpr double erf_of_small_double[] = {
    0.12837916709551256,    -0.37612638903183543,    0.1128379167094513,     -0.026866170643256995,
    0.005223977607269946,   -0.0008548325982543225,  0.00012055295112667001, -1.4924740785377576e-05,
    1.6447471190594618e-06, -1.6208829856810202e-07, 1.3721520406351094e-08, -7.798543850549947e-10};
inline constexpr double erf_of_large_double[] = {
    -1.8496055099332482,     -2.638967514234774,      -0.8431072563595128,     -0.04156109802300863,
    0.010033825157205592,    -0.001977901078912856,   0.00023731588546669675,  2.6297821452884456e-05,
    -2.7201829089318635e-05, 9.675300357263617e-06,   -2.1358638060369242e-06, 2.0768310069564766e-07,
    5.6480616796801734e-08,  -3.2804749678636674e-08, 8.361965997472187e-09,   -1.291396283981553e-09,
    1.1642472183105122e-10,  -4.7289719753150004e-12};

template <class E, class Table>
E fitted(E x, const Table& table) {
  return polynomial(x, static_cast<int>(std::size(table)), [&](int i) { return table[i]; });
}

template <class E>
E erf(E x) {
  const E size = extended(GLSLstd450NMin, magnitude(x), is_double(x) ? 6 : 4);
  const E square = size * size;
  const E ratio = is_double(x) ? fitted(square, erf_of_small_double) : fitted(square, erf_of_small_float);
  // The complement is at most 0.16, so the error that Vulkan allows its exp costs the result under 2 units.
  const E complement = is_double(x) ? exp(fitted(size - 1, erf_of_large_double))
                                    : extended(GLSLstd450Exp, fitted(size - 1, erf_of_large_float));
  const E below_one = size + (size * ratio);
  E result = choose(size < 1, below_one, x.like(1) - complement);
  // Here the product above would be subnormal.
  result = guarded((exponent_field(x) < 8) & ~is_zero(x), result, [&] {
    const Scientific<E> parts = parts_of(x);
    return scaled(parts.significand + (parts.significand * erf_of_small_double[0]), parts.exponent);
  });
  return choose(is_nan(x), x, negated_if(has_sign(x), result));
}

}  // namespace spvdsl::detail::ir::math
