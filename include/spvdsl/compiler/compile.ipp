#include "spvdsl/compiler/compile.hpp"

#include <string>
#include <utility>

#include "spvdsl/ir/core/verify.hpp"
#include "spvdsl/passes/pipeline.hpp"
#include "spvdsl/spirv/emit/emit.hpp"

namespace spvdsl::detail {

inline spirv::Emitted emit(const passes::Compilation& work) {
  passes::Compilation last(work.module(), work.target, work.options, work.launch);
  passes::run_stage(passes::PassStage::emission, last);
  spirv::Emitted emitted = spirv::emit(last.module(), work.target, work.options.debug_info);
  if (ir::is_verification_asked() && !are_same(emitted.needs, analysis::needs_of(last.module(), work.target))) {
    throw Error("internal error: the analysis and the emitter disagree on what the module needs");
  }
  return emitted;
}

inline void check_version(const ir::Module& module, const analysis::VersionNeed& need, const Target& target) {
  if (need.minor == 0) return;
  const char* newer_vulkan = need.minor <= 5 ? "1.2" : "1.3";
  module.refuse(need.cause + " needs SPIR-V 1." + std::to_string(need.minor) + " (Vulkan " +
                    (need.minor <= 3 ? "1.1" : newer_vulkan) + "), but the target is SPIR-V 1." +
                    std::to_string(target.spirv_minor),
                need.place);
}

SPVDSL_INLINE Compiled compile(const ir::Module& module, const Target& target, const EmitOptions& options) {
  const LaunchNeeds no_launch;
  passes::Compilation work(module, target, options, no_launch);
  return compile(work);
}

SPVDSL_INLINE Compiled compile(passes::Compilation& work) {
  const Target& target = work.target;
  if (target.spirv_minor > 6) throw Error("there is no SPIR-V 1." + std::to_string(target.spirv_minor));
  ir::verify_if_asked(work.module());
  passes::run_stage(passes::PassStage::preparation, work);

  // Most modules need no further pass. Emitting one tells its needs too, so for those this is the only walk.
  spirv::Emitted emitted = emit(work);
  work.remember_needs(emitted.needs.features);
  const bool was_lowered = passes::lower(work);
  if (passes::run_stage(passes::PassStage::finishing, work) || was_lowered) emitted = emit(work);

  if (const Features lacking = emitted.needs.features - target.features; !lacking.empty()) {
    throw Error("the kernel needs what the target lacks: " + to_string(lacking));
  }
  check_version(work.module(), emitted.needs.version, target);
  return {.words = std::move(emitted.words),
          .needs = emitted.needs.features,
          .lowered = work.lowered,
          .full_subgroups = work.full_subgroups || emitted.needs.features.has(Feature::cooperative_matrix),
          .layout = std::move(work.layout),
          .log = std::move(work.log),
          .tables = std::move(work.tables),
          .checks = std::move(work.checks),
          .lowers_training_layout = work.lowers_training_layout};
}

}  // namespace spvdsl::detail
