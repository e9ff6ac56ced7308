// Copies code within one module, as it is: unlike a Rewriter, it neither folds nor changes types.
#pragma once

#include <vector>

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

/// A value or a region that has been neither copied nor bound stands for itself. A new copy replaces the one before.
class Cloner {
 public:
  explicit Cloner(ir::Module& module) : module_(module) {}

  SPVDSL_INLINE void bind(ir::Value old, ir::Value made);
  /// Exits that name `old` will name `made`.
  SPVDSL_INLINE void bind(ir::RegionId old, ir::RegionId made);
  ir::Value copy_of(ir::Value old) const {
    return old.index < values_.size() && values_[old.index] ? values_[old.index] : old;
  }

  /// Appends to a region a copy of the instructions from `first` up to `end`, or to the end of their region.
  SPVDSL_INLINE void clone(ir::RegionId into, ir::Value first, ir::Value end = {});

 private:
  SPVDSL_INLINE ir::Value clone_instruction(ir::Value old);

  ir::Module& module_;
  std::vector<ir::Value> values_;
  ir::Pool<ir::RegionId> regions_;
};

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/rewrite/cloning.ipp"
#endif
