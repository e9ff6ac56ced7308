// A rewriter that remembers what local variables hold, so that constants reach through them, and that drops loops whose
// first test fails. What a store leaves is known until the next store, within the store's region, and inside a loop
// only if no store is still to come.
#pragma once

#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

class Forwarding : public Rewriter {
 public:
  /// Unless `enabled`, it only copies.
  SPVDSL_INLINE Forwarding(const ir::Module& source, bool enabled);

 protected:
  SPVDSL_INLINE Value rewrite(Value old) override;
  SPVDSL_INLINE void copy_region(ir::RegionId old) override;

 private:
  struct Contents {
    Value value;
    /// Where it was stored.
    ir::RegionId region;
    uint32_t loop_depth = 0;
  };

  template <class Visit>
  void each_written(Value old, Visit&& visit) const;
  SPVDSL_INLINE void remember(Value variable, Value stored);
  SPVDSL_INLINE Value held_at(Value pointer);
  SPVDSL_INLINE Value first_test(Value loop) const;
  SPVDSL_INLINE bool fails_first_test(Value loop);

  bool enabled_;
  /// In program order: for a variable, the position of its last write; for a loop, its own.
  std::vector<uint32_t> positions_;
  std::vector<Contents> contents_;
  /// The positions of the loops around the cursor.
  std::vector<uint32_t> loops_;
  /// For each region of `out`: whether the cursor is within it.
  std::vector<uint8_t> open_;
};

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/optimize/forwarding.ipp"
#endif
