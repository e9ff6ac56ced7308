// What the passes of one compile share: the module as it now stands, what it is compiled for, and what they report.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "spvdsl/analysis/features.hpp"
#include "spvdsl/emit_options.hpp"
#include "spvdsl/passes/contract.hpp"
#include "spvdsl/passes/launch_needs.hpp"

namespace spvdsl::detail {

struct ConstantTables;
struct KernelLog;

namespace passes {

struct CheckPlan;
class Compilation;

/// A pass that only a launch runs. The table has its name and contract, and compiler/compile_for_launch.ipp its code,
/// so that a user of the headers alone does not spend compile time on it.
struct LaunchPass {
  const char* name;
  bool (*applies)(const Compilation&);
  void (*run)(Compilation&);
};

class Compilation {
 public:
  /// All four must outlive it. The source is copied only if a pass edits it in place.
  Compilation(const ir::Module& source, const Target& for_target, const EmitOptions& with_options,
              const LaunchNeeds& for_launch)
      : target(for_target), options(with_options), launch(for_launch), source_(source) {}

  const Target& target;
  const EmitOptions& options;
  const LaunchNeeds& launch;
  /// In the table's order. Null where there is no launch.
  const LaunchPass* launch_passes = nullptr;

  // The members of Compiled with the same names.
  Features lowered;
  bool full_subgroups = false;
  LaunchLayout layout;
  bool lowers_training_layout = false;
  std::shared_ptr<const KernelLog> log;
  std::shared_ptr<const ConstantTables> tables;
  std::shared_ptr<const CheckPlan> checks;

  /// That of `log`.
  std::optional<uint32_t> log_binding;
  /// Lets shared variables overlap wherever that needs no new barrier. Only a launch brings it.
  void (*overlap_shared_memory)(ir::Module&, const Target&) = nullptr;

  /// The last value numbering dropped code that cannot run, and may have left types that nothing uses.
  bool has_dropped_code = false;

  const ir::Module& module() const { return own_ ? *own_ : source_; }
  ir::Module& edit() {
    is_exact_ = false;
    return own_ ? *own_ : own_.emplace(source_);
  }
  void replace(ir::Module&& rewritten) {
    is_exact_ = false;
    own_ = std::move(rewritten);
  }

  /// Which of these features the module needs. The analysis runs only if the contracts of the passes since it last ran
  /// leave that in doubt.
  Features needs_among(Features some) const {
    if (!is_exact_ && !(may_need_ & some).empty()) {
      may_need_ = analysis::needs_of(module(), target).features;
      is_exact_ = true;
    }
    return may_need_ & some;
  }
  bool needs(Feature feature) const { return !needs_among({feature}).empty(); }
  /// Whether the module needs any of these that the target does not have.
  bool lacks(Features some) const { return !needs_among(some - target.features).empty(); }
  /// All that the module needs, and perhaps more. It never runs the analysis.
  Features may_need() const { return may_need_; }

  /// Spares the analysis when the module has just been emitted.
  void remember_needs(Features emitted) {
    may_need_ = emitted;
    is_exact_ = true;
  }
  /// Call it after each pass.
  void rely_on(const Contract& contract) {
    if (is_exact_) return;
    const Features gained = contract.may_introduce.features | (contract.may_use & target.features);
    may_need_ = (may_need_ | gained) - (contract.removes.features - target.features);
  }

 private:
  static constexpr Features everything = Features::all();

  const ir::Module& source_;
  std::optional<ir::Module> own_;
  mutable Features may_need_ = everything;
  /// The module needs all of `may_need_`.
  mutable bool is_exact_ = false;
};

inline bool is_compute(const Compilation& work) { return work.module().header.stage == spv::ExecutionModelGLCompute; }
inline bool is_checked(const Compilation& work) { return work.launch.checked && is_compute(work); }

}  // namespace passes
}  // namespace spvdsl::detail
