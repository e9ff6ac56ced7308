// Integer dot products. They are never folded. The result is signed if either operand is.
#pragma once

#include "spvdsl/ir/build/builder.hpp"
#include "spvdsl/ir/ops/type_rules.hpp"

namespace spvdsl::detail::ir {

inline bool have_integer_dot(const Module& module, TypeId left, TypeId right) {
  const Type x = module[left];
  const Type y = module[right];
  return x.of_integers() && y.of_integers() && x.bits == y.bits && same_shape(module, left, right) &&
         (x.is_vector() || (x.is_scalar() && x.bits == 32));
}

/// Of two integer vectors of one length and width, or of two 32-bit scalars that each pack four bytes. The result has
/// 32 bits (64 for 64-bit operands) and wraps. With an accumulator it has that type, and the last addition saturates.
SPVDSL_INLINE Value integer_dot(Builder& b, Value left, Value right, Value accumulator = {});

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/build/integer_dot.ipp"
#endif
