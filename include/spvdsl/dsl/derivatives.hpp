// Differences between neighbouring invocations. KernelOptions::derivatives says which are neighbours.
#pragma once

#include "spvdsl/dsl/internal/builtin_call.hpp"

namespace spvdsl {

#define SPVDSL_DERIVATIVE(name, op)                                              \
  template <class T>                                                             \
  Var<T> name(const Var<T>& x, SPVDSL_AT) {                                      \
    using namespace detail::dsl;                                                 \
    static_assert(is_scalar_or_vector<T> && is_one_of<ScalarOf<T>, half, float>, \
                  "spvdsl: " #name "() takes halves or floats");                 \
    return derivative(spv::op, operand<T>(x, at));                               \
  }
/// In a square of four invocations: right less left, bottom less top, and the sum of the sizes of those two. All four
/// must make the call. Each may be fine or coarse, as the device likes.
SPVDSL_DERIVATIVE(dfdx, OpDPdx)
SPVDSL_DERIVATIVE(dfdy, OpDPdy)
SPVDSL_DERIVATIVE(fwidth, OpFwidth)
/// Along the invocation's own row and column.
SPVDSL_DERIVATIVE(dfdx_fine, OpDPdxFine)
SPVDSL_DERIVATIVE(dfdy_fine, OpDPdyFine)
SPVDSL_DERIVATIVE(fwidth_fine, OpFwidthFine)
/// Perhaps along one row and one column for the whole square.
SPVDSL_DERIVATIVE(dfdx_coarse, OpDPdxCoarse)
SPVDSL_DERIVATIVE(dfdy_coarse, OpDPdyCoarse)
SPVDSL_DERIVATIVE(fwidth_coarse, OpFwidthCoarse)
#undef SPVDSL_DERIVATIVE

}  // namespace spvdsl
