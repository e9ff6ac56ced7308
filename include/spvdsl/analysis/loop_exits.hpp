// The ways out of a loop, and whether one pass of the loop can decide them otherwise than the pass before.
#pragma once

#include <vector>

#include "spvdsl/analysis/effects.hpp"

namespace spvdsl::detail::analysis {

class LoopExits {
 public:
  explicit LoopExits(const ir::Module& module) : module_(module), effects_(module), states_(module.value_count()) {}

  /// The other members answer for this loop from now on.
  SPVDSL_INLINE void look_at(ir::Value loop);

  /// Its tests, breaks and returns, in order.
  const std::vector<ir::Value>& all() const { return exits_; }
  bool has_continue() const { return has_continue_; }
  /// The innermost construct around an instruction, within the loop; none if there is none.
  ir::Value around(ir::Value id) const { return states_[id.index].around; }

  /// False only if each exit that is not taken in the first pass is never taken. It counts on other invocations
  /// changing only shared, coherent or volatile memory, or memory that is read atomically or after a barrier.
  /// `fixed` is a carried value that is known to stay the same.
  SPVDSL_INLINE bool may_change(ir::Value fixed = {});

 private:
  struct State {
    ir::Value loop, around;
    bool is_followed = false;
  };

  SPVDSL_INLINE void visit(ir::RegionId region, ir::Value around);
  SPVDSL_INLINE void follow(ir::Value id);
  SPVDSL_INLINE bool changes_by_itself(ir::Value id);
  SPVDSL_INLINE bool memory_may_change(ir::Value pointer);
  bool is_inside(ir::Value id) const { return states_[id.index].loop == loop_; }

  const ir::Module& module_;
  const Effects effects_;
  std::vector<State> states_;
  ir::Value loop_;
  Footprint footprint_;
  std::vector<ir::Value> exits_, writers_, waiting_;
  bool has_continue_ = false;
};

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/loop_exits.ipp"
#endif
