#pragma once

#include <cstdint>

#include "spvdsl/dsl/internal/operand.hpp"

namespace spvdsl {

/// The extents of a value whose type has `dynamic` ones: Shape{length} or Shape{rows, columns}. Each is a host number,
/// a Spec, or an expression of those.
struct Shape {
  explicit Shape(detail::dsl::Index length) : extents{length, {}}, rank(1) {}
  Shape(detail::dsl::Index rows, detail::dsl::Index columns) : extents{rows, columns}, rank(2) {}

  /// These three are for the library's own use.
  detail::dsl::Args args() const { return {extents, rank}; }
  detail::dsl::Arg extents[2];
  uint32_t rank;
};

}  // namespace spvdsl
