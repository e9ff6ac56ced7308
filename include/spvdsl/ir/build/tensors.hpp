// Operations on tensors. A tensor is a value loaded from a UniformConstant variable, and coordinates are an array of
// uints, outermost first. What is read or written is an element, or an array of them along the innermost dimension.
#pragma once

#include "spvdsl/ir/build/builder.hpp"

namespace spvdsl::detail::ir {

/// `dimension` is static.
SPVDSL_INLINE Value tensor_size(Builder& b, Value tensor, Value dimension);
/// Elements out of bounds are zero, or `outside`, which is static.
SPVDSL_INLINE Value read_tensor(Builder& b, TypeId type, Value tensor, Value coordinates, Value outside = {},
                                bool non_temporal = false);
SPVDSL_INLINE void write_tensor(Builder& b, Value tensor, Value coordinates, Value data, bool non_temporal = false);

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/build/tensors.ipp"
#endif
