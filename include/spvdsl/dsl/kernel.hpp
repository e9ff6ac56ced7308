// Kernels: a lambda, traced once, with the types of its parameters.
#pragma once

#include <utility>

#include "spvdsl/dsl/internal/kernel.hpp"
#include "spvdsl/float_rules.hpp"

namespace spvdsl {

/// Which four invocations make the square that a derivative looks at.
enum class DerivativeGroups {
  none,
  /// Two by two in local_id().x and y. The workgroup's width and height must be even.
  quads,
  /// Four in a row by local_invocation_index(), the top two first. The workgroup must hold a multiple of four.
  linear,
};

/// What is fixed when a kernel is traced.
struct KernelOptions {
  struct Size {
    uint32_t x = 1, y = 1, z = 1;
  };

  /// Invocations in a workgroup.
  Size workgroup{};
  /// In place of `workgroup`: this many full subgroups. The target must then know its subgroup size.
  uint32_t subgroups = 0;
  /// Lets indices and offsets reach past 4 GiB in a buffer.
  bool indexing_64bit = false;
  /// Catches host variables that a traced body changes: each loop's body runs a second time while tracing, and the
  /// whole lambda runs again if a body captures one of its host variables. Turn it off for a kernel that consumes host
  /// state on purpose.
  bool retrace_loops = true;
  /// Whether the driver may fuse or reassociate floating-point operations.
  FloatRules float_rules = FloatRules::standard;
  /// Allows dfdx() and its kin. The device must have VK_KHR_compute_shader_derivatives.
  DerivativeGroups derivatives = DerivativeGroups::none;
};

template <class Signature>
class Kernel;

/// A compute kernel, which belongs to no device. Resources take the bindings of set 0 in order, and values are push
/// constants in order.
template <class... P>
class Kernel<void(P...)> : public detail::KernelBase {
 public:
  /// Traces `body` now.
  template <class F>
  Kernel(const KernelOptions& options, F&& body, SPVDSL_AT)
      : KernelBase(
            options, detail::dsl::signature_of<P...>,
            [&](const detail::dsl::Handle* parameters) {
              detail::dsl::run_kernel_body<P...>(body, parameters, std::index_sequence_for<P...>{});
            },
            detail::dsl::closure_of(body), at) {}

  /// Gives a compiled module a signature. Throws unless its bindings, in order, and its push constants, in order, have
  /// these types and the host's offsets.
  explicit Kernel(Module module) : KernelBase(std::move(module), detail::dsl::signature_of<P...>) {}

  /// `module()` is what was traced, for no target yet.
  using KernelBase::module;
  /// `spirv(target, options = {})` is the same as `module().spirv(target, options)`.
  using KernelBase::spirv;
};

/// A lambda gives the kernel its signature.
template <class F>
Kernel(const KernelOptions&, F) -> Kernel<detail::dsl::KernelSignature<F>>;

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/kernel.ipp"
#ifndef SPVDSL_BACK_END_IS_IN_RUNTIME
#include "spvdsl/dsl/internal/signature_check.ipp"
#endif
#endif
