// The operations behind TensorSpan and TensorArray.
#pragma once

#include "spvdsl/dsl/internal/builtin_call.hpp"

namespace spvdsl::detail::dsl {

SPVDSL_INLINE Handle tensor_extent(const Handle& tensor, uint32_t dimension, CallSite at);
SPVDSL_INLINE Handle tensor_element(const Handle& tensor, Args coordinates);
/// `outside` may be null.
SPVDSL_INLINE Handle read_elements(const Handle& tensor, const TypeInfo& result, Args coordinates, const Arg* outside);
SPVDSL_INLINE void write_elements(const Handle& tensor, Args coordinates, const Handle& values);

}  // namespace spvdsl::detail::dsl
