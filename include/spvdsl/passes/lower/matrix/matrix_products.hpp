// Products of spread matrices, written as a plain kernel would be: an invocation keeps its sums in registers, walks the
// depth a few steps at a time, and fetches just the rows and columns of the factors that its own sums need.
//
// A factor that still lies in memory is read from there, and invocations exchange nothing. Any other is in the team's
// registers, and is read through a Window. Products that share factors are summed together, so each is fetched once.
#pragma once

#include <optional>
#include <vector>

#include "spvdsl/passes/lower/matrix/matrix_team.hpp"
#include "spvdsl/passes/lower/matrix/strided_matrix.hpp"

namespace spvdsl::detail::passes {

struct Factor {
  bool is_left;
  /// It has no slots if the factor lies in memory.
  Share share;
  std::optional<StridedMatrix> in_memory{};
  /// A factor in memory is read only if this holds, and is zero if not.
  Expr is_loaded{};
  /// That condition is a check. If it fails, all products that are summed together with this one are skipped.
  bool is_checked = false;

  /// The side that it has in common with the sums.
  const Side& lines() const { return is_left ? share.rows : share.columns; }
  TypeId scalar() const { return in_memory ? in_memory->scalar : share.scalar(); }
  uint32_t depth() const { return is_left ? share.width() : share.height(); }
};

struct Product {
  /// Positions among the factors.
  size_t left, right;
  Share sums;
};

/// Adds each product to its sums, in order of depth. All have one depth, and all sums one scalar type.
SPVDSL_INLINE void accumulate_products(const Team& team, const std::vector<Factor>& factors,
                                       const std::vector<Product>& products);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/matrix_products.ipp"
#endif
