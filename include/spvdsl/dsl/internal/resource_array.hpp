// The operation behind ResourceArray and TensorArray.
#pragma once

#include "spvdsl/dsl/internal/operand.hpp"

namespace spvdsl::detail::dsl {

SPVDSL_INLINE Handle resource_in(const Handle& array, const Arg& index);

}  // namespace spvdsl::detail::dsl
