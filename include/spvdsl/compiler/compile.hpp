// From a front end's IR to the words for one target.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "spvdsl/config.hpp"
#include "spvdsl/emit_options.hpp"
#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/passes/limits/launch_layout.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail {

struct ConstantTables;
struct KernelLog;
namespace passes {
struct CheckPlan;
class Compilation;
}  // namespace passes

struct Compiled {
  std::vector<uint32_t> words;
  /// What the words need of a device; all of it is in the target.
  Features needs;
  /// What the source used and the words do without.
  Features lowered;
  /// The pipeline must run in full subgroups.
  bool full_subgroups = false;
  LaunchLayout layout{};
  /// If not null, the words have one more buffer, which this describes.
  std::shared_ptr<const KernelLog> log{};
  /// If not null, the words have one more buffer, which holds these constants.
  std::shared_ptr<const ConstantTables> tables{};
  /// If not null, the words leave out checks that the host must make for each launch.
  std::shared_ptr<const passes::CheckPlan> checks{};
  /// Beside native cooperative vectors, lowered code reads and writes the training-optimal layout in its own way.
  bool lowers_training_layout = false;
};

/// Runs the table of passes and emits. Throws Error, naming the features, if the target lacks some that cannot
/// be lowered, and ir::Refusal, which has a place, for a construct that it cannot express.
SPVDSL_INLINE Compiled compile(const ir::Module& module, const Target& target, const EmitOptions& options);
SPVDSL_INLINE Compiled compile(passes::Compilation& work);

}  // namespace spvdsl::detail

#ifndef SPVDSL_COMPILED
#include "spvdsl/compiler/compile.ipp"
#endif
