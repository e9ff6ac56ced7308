#include <cstdlib>
#include <sstream>

#include "spvdsl/runtime/internal/device_state.hpp"
#include "spvdsl/runtime/internal/launch.hpp"
#include "spvdsl/runtime/internal/named_arguments.hpp"

namespace spvdsl {
namespace detail::runtime {

DeviceState::DeviceState(const DeviceOptions& options)
    : context(std::make_shared<Context>(options)),
      target(context->device.physical().target),
      lowering(options.lowering),
      on_module(options.on_module) {
  target.features = target.features - options.masked;
  const char* lowered_families = std::getenv("SPVDSL_LOWER");
  std::istringstream names(lowered_families != nullptr ? lowered_families : "");
  for (std::string name; std::getline(names, name, ',');) target = target.lowering(name);
}

}  // namespace detail::runtime

Device::Device(const DeviceOptions& options) : state_(std::make_shared<detail::runtime::DeviceState>(options)) {}

std::vector<DeviceInfo> Device::list() {
  const detail::runtime::Instance instance({});
  return infos_of(usable_devices(instance));
}

const DeviceInfo& Device::info() const { return state_->context->device.physical().info; }
const Target& Device::target() const { return state_->target; }

void Device::run(const Module& module, const RunOptions& options, const Grid& grid,
                 const std::vector<Argument>& arguments) const {
  const auto declared = state_->cache.declared_interface(module, options.specialize);
  launch(module, options, grid, detail::runtime::place_by_name(*declared, arguments));
}

void Device::launch(const Module& module, const RunOptions& options, const Grid& grid,
                    std::span<const detail::runtime::PlacedOperand> operands) const {
  detail::runtime::Context& context = *state_->context;
  const auto variant = state_->cache.variant(*state_, module, options, resource_needs(context, operands));
  const detail::runtime::Dispatch dispatch(state_->context, *variant, grid, operands);
  if (!dispatch.empty()) context.queue.execute([&](detail::runtime::Batch& batch) { dispatch.record(batch); });
}

KernelReport Device::prepare(const Module& module, const RunOptions& options) const {
  const auto variant = state_->cache.variant(*state_, module, options, {});
  const detail::runtime::Pipeline& pipeline = *variant->pipeline;
  return {pipeline.source().needs, variant->lowered, pipeline.workgroup_size(), pipeline.shared_bytes(),
          pipeline.source().words};
}

}  // namespace spvdsl
