#include "spvdsl/runtime/internal/build.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <string>

#include "spvdsl/compiler/compile_for_launch.hpp"
#include "spvdsl/ir/ops/families.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/choices.hpp"
#include "spvdsl/passes/lower/fit.hpp"
#include "spvdsl/passes/safety/sanitizer/sanitize.hpp"
#include "spvdsl/runtime/internal/branch_depth.hpp"
#include "spvdsl/runtime/internal/execution_modes.hpp"
#include "spvdsl/runtime/internal/numbers.hpp"
#include "spvdsl/runtime/internal/precompiled_faults.hpp"
#include "spvdsl/runtime/internal/subgroup_sizes.hpp"
#include "spvdsl/spirv/reflect/outline.hpp"

namespace spvdsl {

Precompiled::Precompiled(std::vector<uint32_t> words)
    : words_(std::make_shared<const std::vector<uint32_t>>(std::move(words))) {
  detail::runtime::require_launchable(reflect(*words_));
}

namespace detail::runtime {

inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

BuildSettings::BuildSettings(const PhysicalDevice& physical, const DeviceOptions& options)
    : device(physical),
      target(physical.target),
      masked(options.masked),
      lowering(options.lowering),
      checked(options.checked && environment("SPVDSL_CHECKED") != "0"),
      always_checked(environment("SPVDSL_CHECKED") == "1"),
      sanitize(environment("SPVDSL_SANITIZE") == "1") {
  target.features = target.features - options.masked;
  std::istringstream names(environment("SPVDSL_LOWER"));
  for (std::string name; std::getline(names, name, ',');) target = target.lowering(name);
}

/// Only the Vulkan memory model can make an access through an address coherent or volatile.
inline std::vector<Aliases::Binding> bindings_without_address(const ir::Module& module, Features available) {
  std::vector<Aliases::Binding> bindings;
  if (available.has(Feature::memory_model) && available.has(Feature::memory_model_device_scope)) return {};
  for (const ir::Value global : module.globals) {
    if ((module.type_of(global).access & (ir::access_any_coherent | ir::access_volatile)) == 0) continue;
    const ir::Decorations decorations = module.details(global).decorations;
    if (const auto binding = module.find_decoration(decorations, spv::DecorationBinding)) {
      bindings.emplace_back(module.find_decoration(decorations, spv::DecorationDescriptorSet).value_or(0), *binding);
    }
  }
  return bindings;
}

/// The check of barriers takes a few bytes of shared memory, and no barrier can be added after a vote to let arrays
/// overlap. Only the finished module shows whether it fits. If not, the check borrows memory, or at last is left out.
inline Compiled compile_to_fit(const PhysicalDevice& device, const ir::Module& module, const Target& target,
                               const EmitOptions& options, LaunchNeeds launch) {
  Compiled compiled = compile_for_launch(module, target, options, launch);
  if (!launch.checked || launch.sanitize || !ir::has_instruction(module, spv::OpControlBarrier)) return compiled;
  const auto fits = [&] {
    const uint32_t reserved = compiled.needs.has(Feature::matrix_workgroup_scope) ? device.reserved_shared_bytes : 0;
    return reflect(compiled.words).shared_bytes + reserved <= device.info.limits.shared_bytes;
  };
  if (fits()) return compiled;
  launch.shared_is_full = true;
  compiled = compile_for_launch(module, target, options, launch);
  if (fits()) return compiled;
  launch.checks_barriers = false;
  return compile_for_launch(module, target, options, launch);
}

inline LaunchLimits launch_limits(const PhysicalDevice& device) {
  const DeviceLimits& limits = device.info.limits;
  return {.push_bytes = limits.push_constant_bytes,
          .uniform_bytes = device.limits.maxUniformBufferRange,
          .uniform_blocks = device.limits.maxPerStageDescriptorUniformBuffers,
          .workgroup_size = limits.workgroup_size,
          .invocations = limits.workgroup_invocations,
          .shared_bytes = limits.shared_bytes,
          .reserved_shared_bytes = device.reserved_shared_bytes};
}

inline Built build_module(const BuildSettings& settings, const ir::Module& module, const RunOptions& options,
                          const ResourceNeeds& resources) {
  const Lowering lowering = options.lowering.value_or(settings.lowering);
  Target target = lowering == Lowering::always ? settings.target.lowering("all") : settings.target;
  target.features = target.features - options.masked - (resources.lowered_tensors ? family::tensor : Features{});
  // Robust access does not cover native cooperative types, so they are lowered.
  if (options.robust) target.features = target.features - family::matrix - family::vector;
  const uint32_t subgroup_size = target.subgroup_size = subgroup_size_for(settings.device, module, options);
  target.subgroup_size_is_certain = true;
  if (lowering != Lowering::never) emulate_narrower_subgroups(target, module, options);

  const auto shadow = options.sanitize || settings.sanitize ? std::make_shared<ShadowPlan>() : nullptr;
  std::function<ir::Module(const ir::Module&)> sanitize;
  if (shadow) {
    sanitize = [&](const ir::Module& source) {
      return passes::sanitize(source, {options.specialize, resources.sanitizes_overlaps}, *shadow);
    };
  }
  Compiled compiled = compile_to_fit(
      settings.device, module, target, {.optimize = options.optimize, .specialize = options.specialize},
      {.fix_all_constants = true,
       .by_address = resources.by_address,
       .ragged = resources.ragged,
       .arrays = resources.arrays,
       .buffers_overlap = !resources.aliases.empty(),
       .log = true,
       .checked = options.checked.value_or(settings.checked && !options.robust) || settings.always_checked || shadow,
       .unproven_checks = resources.unproven_checks,
       .move_tables = !resources.keeps_tables,
       .faults = settings.device.faults,
       .sanitize = sanitize,
       .limits = launch_limits(settings.device),
       .splits_grid = resources.splits_grid,
       .native = options.native});
  if (lowering == Lowering::never && !compiled.lowered.empty()) {
    throw Error("lowering is forbidden, and the device cannot run this kernel's " + to_string(compiled.lowered));
  }
  // Nothing checks the bounds of an access through an address.
  const bool has_addresses = !options.robust && target.features.has(Feature::buffer_device_address);
  const bool can_address = has_addresses && target.features.has(Feature::int64);
  return {{.words = std::move(compiled.words),
           .needs = compiled.needs,
           .layout = std::move(compiled.layout),
           .subgroup_size = subgroup_size,
           .full_subgroups = compiled.full_subgroups},
          {compiled.lowered, can_address, has_addresses, std::move(compiled.log), std::move(compiled.tables),
           bindings_without_address(module, target.features), std::move(compiled.checks), shadow,
           compiled.lowers_training_layout, matrix_uses(module, options.specialize)}};
}

inline std::vector<SpecConstant> constants_for(const Reflection& module, const std::vector<SpecValue>& values) {
  std::vector<SpecConstant> constants;
  for (const SpecValue& value : values) {
    const std::string subject = "specialisation constant " + std::to_string(value.id());
    const auto declared = std::ranges::find(module.spec_constants, value.id(), &Reflection::SpecConstant::id);
    if (declared == module.spec_constants.end()) throw Error("the module has no " + subject);
    if (std::ranges::count(constants, value.id(), &SpecConstant::id) != 0) continue;
    Element type = component_of(module, declared->type);
    if (type.kind == Element::Kind::boolean) type = {sizeof(VkBool32), Element::Kind::uint, 1};
    const std::optional<uint64_t> bits = bits_of_number({value, type});
    if (!bits) throw Error("the value given for " + subject + " does not fit in " + module.type_name(declared->type));
    constants.push_back({value.id(), static_cast<uint32_t>(type.size), *bits});
  }
  return constants;
}

inline Built build_precompiled(const BuildSettings& settings, const std::vector<uint32_t>& words,
                               const RunOptions& options) {
  if (options.checked == true) throw Error("precompiled SPIR-V cannot be checked");
  if (options.sanitize) throw Error("precompiled SPIR-V cannot be sanitized");
  PipelineSource source{.words = avoid_faults(words, settings.device.faults)};
  source.constants = constants_for(reflect(words), options.specialize);
  const std::vector<SpecBits> values = spec_bits(source.constants);
  const Reflection module = reflect(words, values);
  const spirv::Outline outline = spirv::outline(words, values, module);
  const auto refuse = [](const std::string& what) {
    throw Error("precompiled SPIR-V is not lowered, and the device lacks its " + what);
  };
  Target target = settings.device.target;
  target.features = target.features - settings.masked - options.masked;
  source.needs = outline.needs;
  if (const Features lacking = source.needs - target.features; !lacking.empty()) refuse(to_string(lacking));

  source.full_subgroups = module.full_subgroups || source.needs.has(Feature::cooperative_matrix);
  target.subgroup_size =
      precompiled_subgroup_size(settings.device, module, options.subgroup_size, source.full_subgroups);
  if (const std::string misfit = passes::misfit_in(outline.module, target); !misfit.empty()) refuse(misfit);
  source.subgroup_size = target.subgroup_size;
  return {std::move(source)};
}

inline void require_shallow_branches(const PhysicalDevice& device, std::span<const uint32_t> words) {
  if (device.max_branch_depth == 0) return;
  if (const uint32_t depth = branch_depth(words); depth > device.max_branch_depth) {
    throw Error("this kernel's branches nest " + std::to_string(depth) + " deep, and " + device.info.name +
                " gives wrong results past " + std::to_string(device.max_branch_depth) +
                ". Each 'else if' is a level: write a long chain as a switch");
  }
}

Built build(const BuildSettings& settings, const Code& code, const RunOptions& options,
            const ResourceNeeds& resources) {
  const PhysicalDevice& device = settings.device;
  if (options.full_subgroups && !device.features->extras().full_subgroups) {
    throw Error("full subgroups need computeFullSubgroups, which the device lacks");
  }
  Built built = code.is_precompiled ? build_precompiled(settings, code.words(), options)
                                    : build_module(settings, code.module(), options, resources);
  PipelineSource& source = built.source;
  require_shallow_branches(device, source.words);
  source.full_subgroups |= options.full_subgroups;
  // A kernel that does not use subgroups leaves their size to the driver, which may know a faster one.
  if (!source.full_subgroups && !source.needs.has(Feature::subgroup_basic) && options.subgroup_size == 0) {
    source.subgroup_size = 0;
  }
  source.robust = options.robust;
  if (built.facts.log && built.facts.log->is_small()) source.slot_binding = built.facts.log->binding;
  add_execution_modes(source, options.floats, device);
  return built;
}

inline void list_spec_constants(const ir::Module& source, Reflection& into) {
  using enum Reflection::TypeKind;
  for (const ir::Value each : source.globals) {
    if (source[each].op() != spv::OpSpecConstant) continue;
    const ir::Type type = source.type_of(each);
    const Reflection::TypeKind number = type.of_floats() ? floating : type.is_signed ? sint : uint;
    into.spec_constants.push_back({std::string(source[source.details(each).name]),
                                   ir::operand(source, each, ir::Role::spec_id).word,
                                   static_cast<uint32_t>(into.types.size()), source.bits_of(source.default_of(each))});
    into.types.push_back({.kind = type.of_bools() ? boolean : number,
                          .format = type.format,
                          .width = type.bits,
                          .size = type.bits / 8U});
  }
}

Reflection reflect_source(const Code& code, const std::vector<SpecValue>& constants) {
  if (code.is_precompiled) return reflect(code.words(), spec_bits(constants_for(reflect(code.words()), constants)));
  Target everything = Target::vulkan(1, 4);
  everything.subgroup_size = 1;  // for kernels sized in subgroups; no argument depends on it
  // Constant tables move to a buffer, since one may be too long for SPIR-V. That buffer is not an argument, so its
  // binding is removed below.
  const Compiled compiled = compile_for_launch(code.module(), everything, {.specialize = constants},
                                               {.fix_all_constants = true, .move_tables = true});
  Reflection module = reflect(compiled.words);
  std::erase_if(module.bindings, [&](const Reflection::Binding& each) {
    return compiled.tables && each.set == 0 && each.binding == compiled.tables->binding;
  });
  // Fixing the specialisation constants settled every size, but also removed them from the words. List them from the
  // IR.
  list_spec_constants(code.module(), module);
  require_launchable(module, Lengths::may_be_open);
  return module;
}

}  // namespace detail::runtime
}  // namespace spvdsl
