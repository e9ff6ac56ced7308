#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "spvdsl/runtime/argument.hpp"
#include "spvdsl/runtime/options.hpp"

namespace spvdsl {

template <class Signature>
class Kernel;

namespace detail::runtime {
struct DeviceState;
}

/// A Vulkan device, with every feature that kernels can use turned on. Copies share it, and any thread may call it.
/// All failures are an Error that names the cause.
class Device {
 public:
  Device() : Device(DeviceOptions{}) {}
  explicit Device(const DeviceOptions& options);
  /// Moving copies, so no Device is ever empty.
  Device(const Device&) = default;
  Device& operator=(const Device&) = default;

  /// The devices that can run kernels. DeviceOptions::name and SPVDSL_DEVICE take indices into this list.
  static std::vector<DeviceInfo> list();

  const DeviceInfo& info() const;
  /// What kernels are compiled for here.
  const Target& target() const;

  /// Compiles the kernel if this is its first launch with these options, runs it and waits for it.
  template <class... Parameters, class... Arguments>
  void run(const Kernel<void(Parameters...)>& kernel, const RunOptions& options, const Grid& grid,
           Arguments&&... arguments) const {
    constexpr bool counts_agree = sizeof...(Parameters) == sizeof...(Arguments);
    static_assert(counts_agree, "spvdsl: a launch takes one argument for each of the kernel's parameters");
    if constexpr (counts_agree) {
      [[maybe_unused]] auto slot = kernel.slots().begin();
      const std::array<detail::runtime::PlacedOperand, sizeof...(Parameters)> operands = {
          detail::runtime::place(*slot++, detail::runtime::operand_for<Parameters>(arguments))...};
      launch(kernel.module(), options, grid, operands);
    }
  }
  template <class... Parameters, class... Arguments>
  void run(const Kernel<void(Parameters...)>& kernel, const Grid& grid, Arguments&&... arguments) const {
    run(kernel, RunOptions{}, grid, arguments...);
  }

  /// The same, with arguments by name. Every resource and push constant of the module must be given.
  void run(const Module& module, const RunOptions& options, const Grid& grid,
           const std::vector<Argument>& arguments) const;
  void run(const Module& module, const Grid& grid, const std::vector<Argument>& arguments) const {
    run(module, RunOptions{}, grid, arguments);
  }

  /// Compiles ahead of the first launch, and says what runs natively and what is lowered.
  KernelReport prepare(const Module& module, const RunOptions& options = {}) const;
  template <class Signature>
  KernelReport prepare(const Kernel<Signature>& kernel, const RunOptions& options = {}) const {
    return prepare(kernel.module(), options);
  }

 private:
  friend struct detail::runtime::Access;

  void launch(const Module& module, const RunOptions& options, const Grid& grid,
              std::span<const detail::runtime::PlacedOperand> operands) const;

  std::shared_ptr<detail::runtime::DeviceState> state_;
};

}  // namespace spvdsl
