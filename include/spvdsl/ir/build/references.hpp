// Arithmetic on references to blocks, which are device addresses.
#pragma once

#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/ir/core/layout.hpp"

namespace spvdsl::detail::ir {

/// A block's size as a static int64_t. It grows with an array at the end that is specialised past its default length.
inline Expr grown_size_of(Builder& b, TypeId laid) {
  Module& module = b.module;
  const TypeId wide = module.integer(64, true);
  const Expr size(b, module.constant(wide, size_of(module, laid)));
  while (module[laid].kind == Kind::structure && module[laid].length != 0) {
    laid = last_member(module, laid)->type;
  }
  const Type last = module[laid];
  if (last.kind != Kind::array || !last.extent) return size;
  const Expr length = size.with(last.extent).to(wide);
  const Expr added = length - size.with(module.default_of(last.extent)).to(wide);
  return size + (choose(added > 0, added, added.like(0)) * last.stride);
}

/// The bytes from one block to the next, as a static int64_t: its size, rounded up to the reference's alignment.
inline Value stride_of_reference(Builder& b, TypeId reference) {
  const Type type = b.module[reference];
  return (grown_size_of(b, type.element) + (type.stride - 1)) / type.stride * type.stride;
}

}  // namespace spvdsl::detail::ir
