// The ways out of a loop, and whether one pass of the loop can decide them otherwise than the pass before.
#pragma once

#include <optional>
#include <vector>

#include "spvdsl/analysis/effects.hpp"
#include "spvdsl/analysis/shared/barriers.hpp"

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

  /// For a parameter of the continuing region that always gets one value, that value. Otherwise `id`.
  SPVDSL_INLINE ir::Value sole_source(ir::Value id) const;

  /// False only if each exit that is not taken in the first pass is never taken. It counts on other invocations
  /// changing only coherent or volatile memory, memory that is read atomically or after a barrier, and shared memory
  /// that they write with no barrier between that and the loop. `fixed` is a carried value known to stay the same.
  SPVDSL_INLINE bool may_change(ir::Value fixed = {});
  /// The carried values that the exits depend on, in this pass or a later one. A pass that changes none of them is
  /// repeated for ever. Nothing if the exits also depend on anything else that may change.
  SPVDSL_INLINE std::optional<std::vector<ir::Value>> deciding_values();

 private:
  struct State {
    ir::Value loop, around;
    /// Of a phi: the `if` whose result it is.
    ir::Value choice{};
    /// The latest search that met it.
    uint32_t followed_in = 0;
  };

  SPVDSL_INLINE void visit(ir::RegionId region, ir::Value around);
  SPVDSL_INLINE void follow(ir::Value id);
  /// With `own_phis`, it lists the loop's own phis there, and goes on through what is passed to them.
  SPVDSL_INLINE bool search(ir::Value fixed, std::vector<ir::Value>* own_phis);
  SPVDSL_INLINE bool follow_own_phi(ir::Value id);
  SPVDSL_INLINE bool local_may_change(ir::Value pointer) const;
  SPVDSL_INLINE bool changes_by_itself(ir::Value id);
  SPVDSL_INLINE bool memory_may_change(ir::Value pointer);
  SPVDSL_INLINE bool shared_may_change(ir::Value pointer);
  bool is_inside(ir::Value id) const { return states_[id.index].loop == loop_; }

  const ir::Module& module_;
  const Effects effects_;
  ir::Pool<State> states_;
  ir::Value loop_;
  Footprint footprint_;
  std::optional<SharedBarriers> barriers_;
  std::vector<ir::Value> exits_, writers_, waiting_;
  /// Its exits, and the `continue`s that can go round one.
  std::vector<ir::Value> jumps_;
  /// How many of those there were at the latest exit.
  size_t deciding_jumps_ = 0;
  uint32_t search_ = 0;
  bool has_continue_ = false;
};

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/loop_exits.ipp"
#endif
