// How a module uses each of its shared variables, and which statements leave their old contents of no further use.
#pragma once

#include <vector>

#include "spvdsl/analysis/shared/barriers.hpp"
#include "spvdsl/analysis/uniformity.hpp"

namespace spvdsl::detail::analysis {

struct SharedVariable {
  ir::Value variable;
  bool is_used = false;
  /// It starts as zeros, or a pointer into it goes where this analysis does not follow.
  bool is_pinned = false;
  /// Some instruction takes the variable itself, and not a part.
  bool is_used_whole = false;
  /// A cooperative matrix or vector is loaded from it or stored to it.
  bool is_cooperative = false;
  /// It has atomics on something other than 32-bit integers.
  bool has_other_atomics = false;
  /// It is loaded or stored an array or a struct at a time.
  bool moves_aggregates = false;
};

/// The values that one instruction, or any of several, leaves in a shared variable.
struct SharedWrite {
  uint32_t variable;
};

/// What one instruction does, apart from the regions within it and the functions that it calls.
struct SharedEffects {
  std::vector<uint32_t> reads;   // variables
  std::vector<uint32_t> writes;  // SharedWrites
  /// SharedWrites whose every element this statement writes anew, in all invocations together, before it reads any.
  std::vector<uint32_t> replaces;
};

class SharedAccesses {
 public:
  SPVDSL_INLINE SharedAccesses(const ir::Module& module, const Uniformity& uniformity, const SharedBarriers& barriers);

  std::vector<SharedVariable> variables;
  std::vector<SharedWrite> writes;

  /// Null for an instruction that has none.
  const SharedEffects* of(ir::Value id) const {
    return positions_[id.index] != 0 ? &effects_[positions_[id.index] - 1] : nullptr;
  }

 private:
  friend class SharedSurvey;

  std::vector<uint32_t> positions_;
  std::vector<SharedEffects> effects_;
};

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/shared/accesses.ipp"
#endif
