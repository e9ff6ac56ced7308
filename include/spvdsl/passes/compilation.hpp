// What the passes of one compile share: the module as it now stands, what it is compiled for, and what they report.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "spvdsl/analysis/features.hpp"
#include "spvdsl/emit_options.hpp"
#include "spvdsl/passes/launch_needs.hpp"

namespace spvdsl::detail {

struct ConstantTables;
struct KernelLog;

namespace passes {

class Compilation {
 public:
  /// All four must outlive it. The source is copied only if a pass edits it in place.
  Compilation(const ir::Module& source, const Target& for_target, const EmitOptions& with_options,
              const LaunchNeeds& for_launch)
      : target(for_target), options(with_options), launch(for_launch), source_(source) {}

  const Target& target;
  const EmitOptions& options;
  const LaunchNeeds& launch;

  // The members of Compiled with the same names.
  Features lowered;
  bool full_subgroups = false;
  std::shared_ptr<const KernelLog> log;
  std::shared_ptr<const ConstantTables> tables;

  /// The last value numbering dropped code that cannot run, and may have left types that nothing uses.
  bool has_dropped_code = false;

  const ir::Module& module() const { return own_ ? *own_ : source_; }
  ir::Module& edit() {
    needs_.reset();
    return own_ ? *own_ : own_.emplace(source_);
  }
  void replace(ir::Module&& rewritten) {
    needs_.reset();
    own_ = std::move(rewritten);
  }

  /// The features that the module needs. They are worked out when first asked for after a change.
  Features needs() const {
    if (!needs_) needs_ = analysis::needs_of(module(), target).features;
    return *needs_;
  }
  /// Spares the analysis when the module has just been emitted.
  void remember_needs(Features emitted) { needs_ = emitted; }
  /// Whether the module needs any of these that the target does not have.
  bool lacks(Features some) const {
    const Features missing = some - target.features;
    return !missing.empty() && !(needs() & missing).empty();
  }

 private:
  const ir::Module& source_;
  std::optional<ir::Module> own_;
  mutable std::optional<Features> needs_;
};

}  // namespace passes
}  // namespace spvdsl::detail
