// Which shared variables can use the same memory.
//
// Two clash if one is accessed while the other holds values that may still be read, or if both are accessed with no
// workgroup barrier in between. Like the analysis of uniformity, this assumes that the program has no data race.
#pragma once

#include <vector>

#include "spvdsl/analysis/shared/accesses.hpp"
#include "spvdsl/analysis/shared/bit_rows.hpp"
#include "spvdsl/ir/build/builder.hpp"

namespace spvdsl::detail::analysis {

class SharedLifetimes {
 public:
  SPVDSL_INLINE explicit SharedLifetimes(const ir::Module& module);

  const std::vector<SharedVariable>& variables() const { return accesses_.variables; }
  /// A row and a column for each variable, if the module had barriers at these further places.
  SPVDSL_INLINE BitRows clashes(const std::vector<ir::Cursor>& barriers = {}) const;
  /// The places that the whole workgroup reaches together, at which one variable's life has ended and another's is
  /// about to start with no barrier in between. They are in the order in which they are first run.
  SPVDSL_INLINE std::vector<ir::Cursor> places_for_barriers() const;

 private:
  friend class SharedFlow;

  /// One point of the program, with every call expanded.
  struct Node {
    std::vector<uint32_t> before{};
    const SharedEffects* effects = nullptr;
    bool is_barrier = false;
    /// If it starts a statement that the whole workgroup reaches together: where that is, and the node after its last.
    ir::Cursor place{};
    uint32_t end = 0;
  };

  SPVDSL_INLINE void find_live_variables();
  /// The variables accessed since the last barrier, as each node starts.
  SPVDSL_INLINE BitRows recent(const std::vector<ir::Cursor>& barriers) const;

  Uniformity uniformity_;
  SharedBarriers barriers_;
  SharedAccesses accesses_;
  /// Empty if the program is too large to follow. Everything then clashes.
  std::vector<Node> nodes_;
  /// For each node, the variables that it accesses, and those whose values at its start may still be read.
  BitRows accessed_, live_;
};

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/shared/lifetimes.ipp"
#endif
