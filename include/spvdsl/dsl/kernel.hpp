#pragma once

#include <utility>
#include <vector>

#include "spvdsl/dsl/control_flow.hpp"
#include "spvdsl/dsl/internal/parameter.hpp"
#include "spvdsl/float_rules.hpp"
#include "spvdsl/module.hpp"

namespace spvdsl {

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
  /// Runs each loop's body a second time while tracing, to catch host state that changes from pass to pass. Turn it
  /// off for bodies that consume host state on purpose.
  bool retrace_loops = true;
  FloatRules float_rules = FloatRules::standard;
};

namespace detail {

/// What does not depend on a kernel's signature.
class KernelBase {
 public:
  const Module& module() const { return module_; }
  std::vector<uint32_t> spirv(const Target& target, const EmitOptions& options = {}) const {
    return module_.spirv(target, options);
  }
  /// One for each parameter. Not part of the stable interface.
  const std::vector<ArgumentBinding>& bindings() const { return bindings_; }

 protected:
  SPVDSL_INLINE KernelBase(const KernelOptions& options, dsl::Signature signature,
                           dsl::Callback<void(const dsl::Handle*)> body, dsl::CallSite at);
  SPVDSL_INLINE KernelBase(Module module, dsl::Signature signature);

 private:
  std::vector<ArgumentBinding> bindings_;
  Module module_;
};

}  // namespace detail

template <class Signature>
class Kernel;

/// A compute kernel, which belongs to no device. Resources take the bindings of set 0 in order, and values are push
/// constants in order.
template <class... P>
class Kernel<void(P...)> : public detail::KernelBase {
 public:
  /// Traces `body` now.
  template <class F>
  Kernel(const KernelOptions& options, F&& body, detail::dsl::CallSite at = detail::dsl::CallSite::current())
      : KernelBase(
            options, detail::dsl::signature_of<P...>,
            [&](const detail::dsl::Handle* parameters) { invoke(body, parameters, std::index_sequence_for<P...>{}); },
            at) {}

  /// Gives a compiled module a signature. Throws unless its bindings, in order, and its push constants, in order, have
  /// these types and the host's offsets.
  explicit Kernel(Module module) : KernelBase(std::move(module), detail::dsl::signature_of<P...>) {}

 private:
  template <class F, size_t... I>
  static void invoke(F& body, [[maybe_unused]] const detail::dsl::Handle* parameters, std::index_sequence<I...>) {
    if constexpr ((std::is_base_of_v<detail::dsl::Cell, P> && ...)) detail::dsl::run_body(body, P(parameters[I])...);
  }
};

namespace detail::dsl {
template <class Signature>
struct WithoutResult;
template <class R, class... P>
struct WithoutResult<R(P...)> {
  using Type = void(P...);
};
}  // namespace detail::dsl

template <class F>
Kernel(const KernelOptions&, F)
    -> Kernel<typename detail::dsl::WithoutResult<typename detail::dsl::CallSignature<F>::Decayed>::Type>;

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/kernel.ipp"
#include "spvdsl/dsl/internal/signature_check.ipp"
#endif
