// Runs the passes of pass_table.hpp.
#pragma once

#include "spvdsl/passes/compilation.hpp"

namespace spvdsl::detail::passes {

/// The parts of the table, in their order.
enum class PassStage : uint8_t {
  /// In every compile.
  preparation,
  /// These three run only if the target may be unable to run the module as it is.
  before_lowering,
  lowering,
  after_lowering,
  /// In every compile.
  finishing,
  /// Before each emission, on a copy that is then dropped, so that no other pass sees the result.
  emission,
};

/// Runs those of a stage's passes that apply, and returns whether any did. Under SPVDSL_VERIFY it checks the module
/// and the contract after each.
SPVDSL_INLINE bool run_stage(PassStage stage, Compilation& work);

/// Runs the three stages of lowering if they may be needed, and returns whether it did. What cannot be lowered stays,
/// for the caller to refuse.
SPVDSL_INLINE bool lower(Compilation& work);

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/pipeline.ipp"
#endif
