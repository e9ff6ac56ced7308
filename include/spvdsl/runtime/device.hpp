#pragma once

#include <memory>
#include <span>
#include <vector>

#include "spvdsl/runtime/any_kernel.hpp"
#include "spvdsl/runtime/argument.hpp"
#include "spvdsl/runtime/errors.hpp"
#include "spvdsl/runtime/grid.hpp"
#include "spvdsl/runtime/options.hpp"

namespace spvdsl {

struct Reflection;

/// A kernel, with the options that it will be launched with.
struct Preparation {
  AnyKernel kernel;
  RunOptions options{};
};

/// A Vulkan device, with every feature that kernels can use turned on. Copies share it, and any thread may call it.
/// All failures are an Error that names the cause.
class Device {
 public:
  /// Opens the device that SPVDSL_DEVICE names, or else the best one.
  Device() : Device(DeviceOptions{}) {}
  explicit Device(const DeviceOptions& options);
  /// A move is a copy, so a Device is never empty.
  Device(const Device&) = default;
  Device& operator=(const Device&) = default;

  /// The devices that can run kernels. DeviceOptions::name and SPVDSL_DEVICE take indices into this list.
  static std::vector<DeviceInfo> list();

  /// Its name, driver and limits.
  const DeviceInfo& info() const;
  /// What kernels are compiled for here.
  const Target& target() const;
  /// How much of its memory is in use now.
  MemoryBudget memory() const;
  /// How much it has compiled so far.
  DeviceStatistics statistics() const;

  /// Compiles the kernel if this is its first launch with these options, runs it and waits for it.
  template <class... Parameters, class... Arguments>
  void run(const Kernel<void(Parameters...)>& kernel, const RunOptions& options, const Grid& grid,
           Arguments&&... arguments) const {
    launch(kernel, options, grid, detail::runtime::operands_for(kernel, arguments...));
  }
  template <class... Parameters, class... Arguments>
  void run(const Kernel<void(Parameters...)>& kernel, const Grid& grid, Arguments&&... arguments) const {
    run(kernel, RunOptions{}, grid, arguments...);
  }

  /// The same for the adjoint() or tangent() of a kernel.
  template <detail::runtime::MakesItsModule Derived, class... Arguments>
  void run(const Derived& kernel, const RunOptions& options, const Grid& grid, Arguments&&... arguments) const {
    const auto call = kernel.call_with(arguments...);
    launch(call.module, options, grid, call.operands);
  }
  template <detail::runtime::MakesItsModule Derived, class... Arguments>
  void run(const Derived& kernel, const Grid& grid, Arguments&&... arguments) const {
    run(kernel, RunOptions{}, grid, arguments...);
  }

  /// The same, with arguments by name. Every resource and push constant of the kernel must be given.
  void run(const AnyKernel& kernel, const RunOptions& options, const Grid& grid,
           const std::vector<Argument>& arguments) const;
  void run(const AnyKernel& kernel, const Grid& grid, const std::vector<Argument>& arguments) const {
    run(kernel, RunOptions{}, grid, arguments);
  }

  /// Compiles ahead of the first launch, and says what runs natively, what is lowered and what the driver made.
  KernelReport prepare(const AnyKernel& kernel, const RunOptions& options = {}) const;
  /// The same for many, on `threads` threads: by default, one for each core. If some fail, the rest are still
  /// compiled, and the first one's error is thrown.
  std::vector<KernelReport> prepare_all(const std::vector<Preparation>& kernels, unsigned threads = 0) const;

  /// What a launch by name must supply: the interface as the source declares it, before any lowering.
  std::shared_ptr<const Reflection> reflect(const AnyKernel& kernel, const RunOptions& options = {}) const;

 private:
  friend struct detail::runtime::Access;

  explicit Device(std::shared_ptr<detail::runtime::DeviceState> state) : state_(std::move(state)) {}
  void launch(const AnyKernel& kernel, const RunOptions& options, const Grid& grid,
              std::span<const detail::runtime::PlacedOperand> operands) const;

  std::shared_ptr<detail::runtime::DeviceState> state_;
};

}  // namespace spvdsl
