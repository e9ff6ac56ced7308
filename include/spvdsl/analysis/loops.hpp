// The loops of a module: how they nest, how they end, and what stays the same while they run.
#pragma once

#include <optional>
#include <vector>

#include "spvdsl/ir/core/regions.hpp"

namespace spvdsl::detail::analysis {

struct Loop {
  ir::Value instruction;
  /// The loop around it in the same function, if any. An outermost loop has depth 1.
  ir::Value parent;
  uint32_t depth = 1;
  /// The tests, breaks and returns that leave it, from within inner loops too.
  std::vector<ir::Value> exits;
  std::optional<ir::Counter> counter;
  /// How often the counter's test passes, if that is a constant. Any other exit may end the loop sooner.
  std::optional<uint64_t> trip_count;
};

class Loops {
 public:
  SPVDSL_INLINE explicit Loops(const ir::Module& module);

  /// Each comes before the loops within it.
  const std::vector<Loop>& all() const { return loops_; }
  const Loop& operator[](ir::Value loop) const { return loops_[numbers_[loop.index]]; }
  /// The innermost loop around an instruction, or none.
  ir::Value around(ir::Value instruction) const { return around_[instruction.index]; }
  SPVDSL_INLINE bool contains(ir::Value loop, ir::Value instruction) const;
  /// Whether the value is the same in every iteration: it comes from outside, or by repeatable operations from such
  /// values.
  bool is_invariant(ir::Value loop, ir::Value value) const {
    return !contains(loop, value) || changes_at_depth_[value.index] < (*this)[loop].depth;
  }

 private:
  SPVDSL_INLINE void visit(ir::RegionId region, ir::Value loop);
  SPVDSL_INLINE void add_exit(ir::Value exit);

  const ir::Module& module_;
  std::vector<Loop> loops_;
  std::vector<uint32_t> numbers_;
  std::vector<ir::Value> around_;
  /// The depth of the innermost loop that can change each value; 0 if none can.
  std::vector<uint32_t> changes_at_depth_;
  /// For each loop's body and switch's cases, the depth of the outermost loop that a break to it leaves.
  std::vector<uint32_t> break_depths_;
};

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/loops.ipp"
#endif
