#include "spvdsl/runtime/internal/pipeline_cache.hpp"

#include <bit>
#include <string>

#include "spvdsl/compile.hpp"
#include "spvdsl/error.hpp"
#include "spvdsl/ir/families.hpp"
#include "spvdsl/runtime/internal/device_state.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::detail::runtime {

inline Target launch_target(const DeviceState& device, const RunOptions& options, const ResourceNeeds& resources) {
  const bool lowers_all = options.lowering.value_or(device.lowering) == Lowering::always;
  Target target = lowers_all ? device.target.lowering("all") : device.target;
  target.features = target.features - options.masked - (resources.lowered_tensors ? family::tensor : Features{});
  if (const uint32_t size = options.subgroup_size; size != 0) {
    const DeviceLimits& limits = device.context->device.physical().info.limits;
    if (target.subgroup_size == 0) throw Error("the device does not let a kernel choose its subgroup size");
    if (size < limits.min_subgroup_size || size > limits.max_subgroup_size || !std::has_single_bit(size)) {
      throw Error("the device has no subgroups of " + std::to_string(size) + ": it has the powers of two from " +
                  std::to_string(limits.min_subgroup_size) + " to " + std::to_string(limits.max_subgroup_size));
    }
    target.subgroup_size = size;
  }
  return target;
}

/// Other kernels leave the size to the driver, which may know a faster one.
inline bool sees_subgroups(const Compiled& compiled) {
  return compiled.full_subgroups || compiled.needs.has(Feature::subgroup_basic) ||
         compiled.needs.has(Feature::cooperative_matrix);
}

std::shared_ptr<const Variant> PipelineCache::variant(const DeviceState& device, const Module& module,
                                                      const RunOptions& options, const ResourceNeeds& resources) {
  std::unique_lock lock(mutex_);
  for (const auto& known : entry(module).variants) {
    if (known->options == options && known->resources == resources) return known;
  }
  lock.unlock();

  const Target target = launch_target(device, options, resources);
  Compiled compiled = compile(*module.ir(), target, {.optimize = options.optimize, .specialize = options.specialize},
                              {.fix_all_constants = true, .by_address = resources.by_address});
  if (options.lowering.value_or(device.lowering) == Lowering::never && !compiled.lowered.empty()) {
    throw Error("lowering is forbidden, and the device cannot run this kernel's " + to_string(compiled.lowered));
  }
  const uint32_t subgroup_size = sees_subgroups(compiled) ? target.subgroup_size : options.subgroup_size;
  auto made = std::make_shared<const Variant>(
      Variant{options, resources, compiled.lowered,
              pipeline(device, {std::move(compiled.words), compiled.needs, subgroup_size, compiled.full_subgroups})});

  lock.lock();
  entry(module).variants.push_back(made);
  return made;
}

std::shared_ptr<const Reflection> PipelineCache::declared_interface(const Module& module,
                                                                    const std::vector<SpecValue>& constants) {
  std::unique_lock lock(mutex_);
  for (const auto& [known_constants, known] : entry(module).interfaces) {
    if (known_constants == constants) return known;
  }
  lock.unlock();

  Target everything = Target::vulkan(1, 4);
  everything.subgroup_size = 1;  // for kernels sized in subgroups; no interface depends on it
  const Compiled compiled = compile(*module.ir(), everything, {.specialize = constants}, {.fix_all_constants = true});
  auto made = std::make_shared<const Reflection>(reflect(compiled.words));
  require_launchable(*made);

  lock.lock();
  entry(module).interfaces.emplace_back(constants, made);
  return made;
}

PipelineCache::Entry& PipelineCache::entry(const Module& module) {
  if (entries_.size() >= sweep_at_) sweep();
  Entry& found = entries_[module.ir().get()];
  if (found.module.expired()) found = {.module = module.ir()};  // new, or left by a module that had this address
  return found;
}

void PipelineCache::sweep() {
  constexpr size_t spare = 256;
  std::erase_if(entries_, [](const auto& each) { return each.second.module.expired(); });
  sweep_at_ = 2 * entries_.size() + spare;
  if (pipelines_.size() < sweep_at_) return;
  std::erase_if(pipelines_, [](const auto& each) { return each.second.use_count() == 1; });
}

std::shared_ptr<const Pipeline> PipelineCache::pipeline(const DeviceState& device, PipelineSource source) {
  const size_t hash = std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(source.words.data()), source.words.size() * sizeof(uint32_t)});
  std::unique_lock lock(mutex_);
  for (auto [each, end] = pipelines_.equal_range(hash); each != end; ++each) {
    if (each->second->source() == source) return each->second;
  }
  lock.unlock();

  if (device.on_module) device.on_module(source.words);
  auto made = std::make_shared<const Pipeline>(device.context, std::move(source));
  lock.lock();
  pipelines_.emplace(hash, made);
  return made;
}

}  // namespace spvdsl::detail::runtime
