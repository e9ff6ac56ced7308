// Built-ins whose results GLSL leaves open for some arguments, with the results that <cmath> gives there.
#pragma once

#include "spvdsl/ir/build/expr.hpp"

namespace spvdsl::detail::ir {

/// The result of an instruction of GLSL.std.450 on floats of one type. None if the instruction serves as it is.
SPVDSL_INLINE Value as_in_cmath(Builder& b, GLSLstd450 op, Values arguments);

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/build/defined_math.ipp"
#endif
