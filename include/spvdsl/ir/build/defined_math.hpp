// Built-ins whose results GLSL leaves open for some arguments, with the results that <cmath> gives there.
#pragma once

#include "spvdsl/ir/build/expr.hpp"

namespace spvdsl::detail::ir {

/// The name of a result that as_in_cmath selects from special values, by which differentiation finds it.
inline constexpr std::string_view defined_built_in = "as_in_cmath";

/// The result of an instruction of GLSL.std.450 on floats of one type. None if the instruction serves as it is.
SPVDSL_INLINE Value as_in_cmath(Builder& b, GLSLstd450 op, Values arguments);

/// The dot product of two vectors of floats. Unless the rules are fast, a short one is written out: Mesa drops from an
/// OpDot each term with a factor of zero, though the other may be NaN.
SPVDSL_INLINE Value dot_of_vectors(Builder& b, Value x, Value y);

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/build/defined_math.ipp"
#endif
