// The part of a Kernel that does not depend on its signature.
#pragma once

#include <utility>
#include <vector>

#include "spvdsl/dsl/control_flow.hpp"
#include "spvdsl/dsl/internal/parameter.hpp"
#include "spvdsl/module.hpp"

namespace spvdsl {
struct KernelOptions;
}  // namespace spvdsl

namespace spvdsl::detail::dsl {

template <class Signature>
struct WithoutResult;
template <class R, class... P>
struct WithoutResult<R(P...)> {
  using Type = void(P...);
};

template <class F>
struct BodySignature : WithoutResult<typename CallSignature<F>::Decayed> {};
template <class F>
  requires(std::is_class_v<F> && !requires { &F::operator(); })
struct BodySignature<F> {
  using Type = void(AutoParameter);
};

/// The signature of a Kernel whose body is the lambda F.
template <class F>
using KernelSignature = typename BodySignature<F>::Type;

template <class... P, class F, size_t... I>
void run_kernel_body(F& body, [[maybe_unused]] const Handle* parameters, std::index_sequence<I...>) {
  if constexpr ((Bundle<P> || ...)) {
    run_body(body, Unbundled<P...>::template make<P, I>(parameters)...);
  } else if constexpr ((std::is_base_of_v<Cell, P> && ...)) {
    run_body(body, P(parameters[I])...);
  }
}

/// Throws unless the module's interface has this signature. It is a template for the same reason as BackEnd.
template <class = void>
std::vector<ArgumentBinding> match_signature(const Module& module, Signature signature);

}  // namespace spvdsl::detail::dsl

namespace spvdsl::detail {

class KernelBase {
 public:
  const Module& module() const { return module_; }
  std::vector<uint32_t> spirv(const Target& target, const EmitOptions& options = {}) const {
    return module_.spirv(target, options);
  }
  /// One for each parameter, or each part of a bundle. Not part of the stable interface.
  const std::vector<ArgumentBinding>& bindings() const { return bindings_; }

 protected:
  SPVDSL_INLINE KernelBase(const KernelOptions& options, dsl::Signature signature,
                           dsl::Callback<void(const dsl::Handle*)> body, dsl::Closure closure, dsl::CallSite at);
  SPVDSL_INLINE KernelBase(Module module, dsl::Signature signature);

 private:
  std::vector<ArgumentBinding> bindings_;
  Module module_;
};

}  // namespace spvdsl::detail
