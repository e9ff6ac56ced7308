// Integer dot products. They are never folded. The result is signed if either operand is.
#pragma once

#include "spvdsl/ir/build/builder.hpp"

namespace spvdsl::detail::ir {

/// Of two integer vectors of one length and width, or of two 32-bit scalars that each pack four bytes. The result has
/// 32 bits (64 for 64-bit operands) and wraps. With an accumulator it has that type, and the last addition saturates.
SPVDSL_INLINE Value integer_dot(Builder& b, Value left, Value right, Value accumulator = {});

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/build/integer_dot.ipp"
#endif
