#include <algorithm>
#include <atomic>
#include <exception>
#include <future>
#include <thread>

#include "spvdsl/runtime/internal/launch.hpp"
#include "spvdsl/runtime/internal/named_arguments.hpp"

namespace spvdsl {
namespace detail::runtime {

inline MemoryUse memory_for_kernels(DeviceKind kind, bool always_stage) {
  const bool shares_memory = kind == DeviceKind::integrated || kind == DeviceKind::cpu;
  return shares_memory && !always_stage ? MemoryUse::unified : MemoryUse::device;
}

DeviceState::DeviceState(std::shared_ptr<Context> opened, const DeviceOptions& options)
    : context(std::move(opened)),
      kernel_memory(memory_for_kernels(context->device.physical().info.kind, options.always_stage)),
      cache(context, options),
      queue(context, options.on_print) {}

}  // namespace detail::runtime

Device::Device(const DeviceOptions& options)
    : state_(std::make_shared<detail::runtime::DeviceState>(std::make_shared<detail::runtime::Context>(options),
                                                            options)) {}

std::vector<DeviceInfo> Device::list() {
  const detail::runtime::Instance instance(DeviceOptions{});
  return infos_of(usable_devices(instance));
}

const DeviceInfo& Device::info() const { return state_->context->device.physical().info; }
const Target& Device::target() const { return state_->cache.settings().target; }
DeviceStatistics Device::statistics() const { return state_->cache.statistics(); }

MemoryBudget Device::memory() const {
  MemoryBudget budget = state_->context->allocator.budget();
  budget.allocated -= (std::min)(budget.allocated, state_->fault_blocks->idle_device_bytes());
  return budget;
}

std::shared_ptr<const Reflection> Device::reflect(const AnyKernel& kernel, const RunOptions& options) const {
  return state_->cache.declared_interface(detail::runtime::Access::state(kernel), options.specialize);
}

void Device::run(const AnyKernel& kernel, const RunOptions& options, const Grid& grid,
                 const std::vector<Argument>& arguments) const {
  launch(kernel, options, grid, detail::runtime::place_by_name(*reflect(kernel, options), arguments));
}

void Device::launch(const AnyKernel& kernel, const RunOptions& options, const Grid& grid,
                    std::span<const detail::runtime::PlacedOperand> operands) const {
  using namespace detail::runtime;
  GridState present = Access::state(grid);
  present.update();
  state_->queue.execute([&](Recording& commands) {
    Launcher().record(*state_, commands, {Access::state(kernel), options, present, operands});
  });
}

KernelReport Device::prepare(const AnyKernel& kernel, const RunOptions& options) const {
  using namespace detail::runtime;
  const Variant& plain = state_->cache.variant(Access::state(kernel), options, {});
  const Variant& variant = state_->cache.variant(Access::state(kernel), options, {.by_address = plain.surplus});
  Pipeline& pipeline = *variant.pipeline;
  std::vector<PipelineStatistic> statistics = pipeline.create_and_describe(state_->cache.works(), options.name);
  return {pipeline.source().needs,
          variant.facts.lowered,
          pipeline.interface().workgroup_size,
          pipeline.interface().shared_bytes,
          pipeline.source().words,
          std::move(statistics),
          variant.facts.lowers_training_layout};
}

std::vector<KernelReport> Device::prepare_all(const std::vector<Preparation>& kernels, unsigned threads) const {
  std::vector<KernelReport> reports(kernels.size());
  std::vector<std::exception_ptr> errors(kernels.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < kernels.size(); index = next++) {
      try {
        reports[index] = prepare(kernels[index].kernel, kernels[index].options);
      } catch (...) {
        errors[index] = std::current_exception();
      }
    }
  };
  const size_t count = std::min<size_t>(threads != 0 ? threads : std::thread::hardware_concurrency(), kernels.size());
  {
    std::vector<std::future<void>> helpers;  // each waits in its destructor
    for (size_t started = 1; started < count; ++started) helpers.push_back(std::async(std::launch::async, work));
    work();
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  return reports;
}

}  // namespace spvdsl
