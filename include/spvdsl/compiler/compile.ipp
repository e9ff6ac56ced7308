#include "spvdsl/compiler/compile.hpp"

#include <optional>

#include "spvdsl/ir/core/verify.hpp"
#include "spvdsl/ir/ops/families.hpp"
#include "spvdsl/ir/ops/opcodes.hpp"
#include "spvdsl/passes/lower/lower.hpp"
#include "spvdsl/passes/lower/memory/constant_tables.hpp"
#include "spvdsl/passes/lower/numeric/narrowing.hpp"
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/passes/optimize/specialize.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"
#include "spvdsl/passes/safety/guard_loads.hpp"
#include "spvdsl/passes/safety/instrument.hpp"
#include "spvdsl/spirv/emit/emit.hpp"

namespace spvdsl::detail {

/// The caller's module, until a pass needs one of its own.
class Stage {
 public:
  explicit Stage(const ir::Module& source) : source_(source) {}

  const ir::Module& get() const { return own_ ? *own_ : source_; }
  ir::Module& edit() { return own_ ? *own_ : own_.emplace(source_); }
  void set(ir::Module module) { own_ = std::move(module); }

 private:
  const ir::Module& source_;
  std::optional<ir::Module> own_;
};

inline void size_in_subgroups(ir::Module& module, const Target& target) {
  if (target.subgroup_size == 0)
    throw Error("a workgroup measured in subgroups needs a target with a known subgroup size");
  module.header.workgroup_size[0] = module.u32(std::exchange(module.header.subgroups, 0) * target.subgroup_size);
  module.header.subgroup_size = target.subgroup_size;
  module.header.full_subgroups = true;
}

/// Null if the kernel has nothing to tell the host.
inline std::shared_ptr<const KernelLog> add_log(Stage& stage, const LaunchNeeds& launch) {
  const bool can_be_launched = stage.get().header.stage == spv::ExecutionModelGLCompute;
  if (!launch.log || !can_be_launched || !(launch.checked || passes::prints(stage.get()))) {
    if (passes::has_bounds_notes(stage.get())) passes::remove_bounds_notes(stage.edit());
    return nullptr;
  }
  auto log = std::make_shared<KernelLog>();
  stage.set(passes::instrument(stage.get(), launch.checked, *log));
  return log->sites.empty() ? nullptr : log;
}

/// Null if the kernel has no large ones.
inline std::shared_ptr<const ConstantTables> move_tables(Stage& stage, const Target& target) {
  const bool can_be_launched = stage.get().header.stage == spv::ExecutionModelGLCompute;
  if (!can_be_launched || !passes::has_large_constants(stage.get())) return nullptr;
  auto tables = std::make_shared<ConstantTables>();
  stage.set(passes::move_large_constants(stage.get(), target.features, *tables));
  return tables->words.empty() ? nullptr : tables;
}

inline void simplify(Stage& stage, ir::List<SpecValue> values, bool fix_all, bool optimize) {
  if (fix_all || !values.empty()) stage.set(passes::specialize(stage.get(), values, fix_all));
  if (!optimize) return;
  passes::promote_variables(stage.edit());
  const bool has_dropped_code = passes::number_values(stage.edit());
  passes::remove_dead_code(stage.edit());
  // A cooperative type chooses the memory model even if nothing uses it, and only a copy sheds it.
  if (has_dropped_code && ir::any_type(stage.get(), [](const ir::Type& type) { return type.is_cooperative(); }))
    stage.set(passes::Rewriter(stage.get()).run());
}

inline spirv::Emitted emit(const Stage& stage, const Target& target, const EmitOptions& options) {
  ir::verify_if_asked(stage.get());
  if (target.spirv_minor >= 4 ||
      !ir::any_instruction(stage.get(), [&](ir::Value id) { return stage.get()[id].op() == spv::OpCopyLogical; }))
    return spirv::emit(stage.get(), target, options.debug_info);
  return spirv::emit(passes::lower_logical_copies(stage.get()), target, options.debug_info);
}

inline void check_version(const ir::Module& module, const analysis::VersionNeed& need, const Target& target) {
  if (need.minor == 0) return;
  const char* newer_vulkan = need.minor <= 5 ? "1.2" : "1.3";
  module.refuse(need.cause + " needs SPIR-V 1." + std::to_string(need.minor) + " (Vulkan " +
                    (need.minor <= 3 ? "1.1" : newer_vulkan) + "), but the target is SPIR-V 1." +
                    std::to_string(target.spirv_minor),
                need.place);
}

SPVDSL_INLINE Compiled compile(const ir::Module& module, const Target& target, const EmitOptions& options,
                               const LaunchNeeds& launch) {
  if (target.spirv_minor > 6) throw Error("there is no SPIR-V 1." + std::to_string(target.spirv_minor));
  ir::verify_if_asked(module);
  Stage stage(module);
  if (module.header.subgroups != 0) size_in_subgroups(stage.edit(), target);
  std::shared_ptr<const KernelLog> log = add_log(stage, launch);
  simplify(stage, options.specialize, launch.fix_all_constants, options.optimize);
  std::shared_ptr<const ConstantTables> tables = launch.move_tables ? move_tables(stage, target) : nullptr;

  // Emitting is the cheapest way to learn what a module needs, and most need nothing lowered.
  spirv::Emitted emitted = emit(stage, target, options);
  passes::LoweringReport report{.full_subgroups = emitted.needs.features.has(Feature::cooperative_matrix)};
  if (passes::may_need_lowering(emitted.needs.features, target) || !launch.by_address.empty()) {
    stage.set(passes::lower(stage.get(), target, launch.by_address, report));
    if (!options.optimize) passes::promote_variables(stage.edit());
    simplify(stage, {}, false, options.optimize);
    emitted = emit(stage, target, options);
  }
  if (passes::has_loose_narrowing(stage.get(), emitted.needs.features)) {
    stage.set(passes::round_before_narrowing(stage.get()));
    emitted = emit(stage, target, options);
  }
  if (launch.guard_address_loads && emitted.needs.features.has(Feature::buffer_device_address)) {
    stage.set(passes::guard_address_loads(stage.get(), target.features));
    emitted = emit(stage, target, options);
  }
  if (const Features lacking = emitted.needs.features - target.features; !lacking.empty()) {
    throw Error("the kernel needs what the target lacks: " + to_string(lacking));
  }
  check_version(stage.get(), emitted.needs.version, target);
  return {std::move(emitted.words), emitted.needs.features, report.lowered,
          report.full_subgroups,    std::move(log),         std::move(tables)};
}

}  // namespace spvdsl::detail
