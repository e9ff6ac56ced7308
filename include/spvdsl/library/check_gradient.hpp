// Tests a kernel's adjoint against finite differences.
#pragma once

#include "spvdsl/library/internal/finite_differences.hpp"

namespace spvdsl {

/// Takes the arguments of a usual launch, and works on copies of the Buffers among them. It checks the gradient of
/// those that hold halves, floats or doubles, or vectors or matrices of them; other arguments are constants.
template <class... P, class... Arguments>
GradientCheck check_gradient(const Device& device, const Kernel<void(P...)>& kernel,
                             const GradientCheckOptions& options, const Grid& grid, Arguments&&... arguments) {
  using namespace detail::library;
  static_assert(sizeof...(P) == sizeof...(Arguments), "spvdsl: give one argument for each of the kernel's parameters");
  const auto check = [&](auto... probed) {
    std::vector<Probe> probes;
    size_t position = 0;
    (probed.describe(++position, probes), ...);
    FiniteDifferences differences(std::move(probes), options, [&] {
      (probed.reset(), ...);
      device.run(kernel, options.run, grid, probed.plain()...);
    });
    device.run(adjoint(kernel), options.run, grid, probed.dual()...);
    return differences.compare();
  };
  return check(Probed<P, std::remove_reference_t<Arguments>>(device, arguments)...);
}

template <class... P, class... Arguments>
GradientCheck check_gradient(const Device& device, const Kernel<void(P...)>& kernel, const Grid& grid,
                             Arguments&&... arguments) {
  return check_gradient(device, kernel, GradientCheckOptions{}, grid, arguments...);
}

}  // namespace spvdsl
