// Launching the derivative of a whole kernel.
#pragma once

#include "spvdsl/adjoint.hpp"
#include "spvdsl/library/internal/dual_launch.hpp"

namespace spvdsl {

/// What Device::run and Stream::run take in place of a Kernel, with that kernel's arguments. Each that has a derivative
/// is a `Dual(argument, derivative)`, and the others are constants. A derivative has as many elements as its argument,
/// with floats in place of narrower numbers; that of a value is a Buffer of one.
///
/// The first launch with a set of Duals differentiates the kernel, and the result lasts as long as the kernel's module.
template <class Signature>
class DerivedKernel {
 public:
  /// These two are for the library's own use.
  DerivedKernel(Kernel<Signature> kernel, detail::library::Mode mode) : kernel_(std::move(kernel)), mode_(mode) {}
  template <class... Arguments>
  detail::library::DualCall call_with(Arguments&... arguments) const {
    return detail::library::dual_call(kernel_, mode_, arguments...);
  }
  using SpvdslMakesItsModule = void;

 private:
  Kernel<Signature> kernel_;
  detail::library::Mode mode_;
};

/// Reverse mode, as adjoint() of a Module. No two arguments of a launch may share memory if one is written.
template <class Signature>
DerivedKernel<Signature> adjoint(const Kernel<Signature>& kernel) {
  return {kernel, detail::library::Mode::reverse};
}

/// Forward mode, as tangent() of a Module.
template <class Signature>
DerivedKernel<Signature> tangent(const Kernel<Signature>& kernel) {
  return {kernel, detail::library::Mode::forward};
}

}  // namespace spvdsl
