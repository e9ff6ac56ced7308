// Chooses which of a module's cooperative vector types and operations stay native. If no product or training operation
// can, nothing does.
#pragma once

#include <vector>

#include "spvdsl/passes/compilation.hpp"

namespace spvdsl::detail::passes {

class VectorChoices {
 public:
  /// Throws if lowered code would have to read weights in a layout of the driver's.
  SPVDSL_INLINE explicit VectorChoices(const Compilation& work);

  bool keeps(ir::TypeId vector) const { return kept_types_[vector.index]; }
  /// Whether an instruction must be written anew: an operation that the target lacks, or one that mixes native vectors
  /// with lowered ones.
  bool lowers(ir::Value id) const { return lowered_[id.index]; }
  /// Whether the training-optimal layout is the lowered one, although some vectors are native.
  bool claims_training_layout() const { return claims_training_layout_; }
  /// For the report. Lowered types count only if no operation does.
  Features lowered_features() const { return features_; }

 private:
  SPVDSL_INLINE bool must_lower(const Compilation& work, ir::Value id) const;
  SPVDSL_INLINE void settle_layouts(const ir::Module& module, bool keeps_any);

  std::vector<bool> kept_types_, lowered_;
  bool claims_training_layout_ = false;
  Features features_;
};

/// The feature that a product or a training operation stands for; none for any other instruction.
SPVDSL_INLINE Features vector_feature_of(const ir::Module& module, ir::Value id);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/vector_choices.ipp"
#endif
