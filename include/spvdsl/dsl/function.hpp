// Functions that stay functions in the module.
#pragma once

#include <memory>
#include <utility>

#include "spvdsl/dsl/internal/function.hpp"

namespace spvdsl {

template <class Signature>
class Function;

/// A lambda that becomes a function in the module, where a plain C++ function is inlined. It belongs to no kernel, and
/// is traced at each call; calls that record the same code share one function. A `Var<T>&` parameter is a reference.
template <class R, class... P>
class Function<R(P...)> {
  using Handle = detail::dsl::Handle;

 public:
  /// Keeps a copy of the lambda. Its parameters are Var<T>, Var<T>& or Span<T>. It sees the kernel's spans, uniforms
  /// and Specs, but the kernel's variables only as arguments.
  template <class F>
    requires(!std::is_same_v<F, Function> && std::is_invocable_v<const F&, P...>)
  Function(F body)
      : body_(std::make_shared<const F>(std::move(body))),
        closure_(detail::dsl::closure_of(*static_cast<const F*>(body_.get()))),
        invoke_([](const void* f, const Handle* parameters) {
          return detail::dsl::invoke_traced<R, P...>(*static_cast<const F*>(f), parameters,
                                                     std::index_sequence_for<P...>{});
        }) {}

  /// Records a call in the kernel being traced. A Function cannot recurse.
  auto operator()(const detail::dsl::ParameterFor<P>&... arguments, SPVDSL_AT) const {
    [[maybe_unused]] const Handle result = detail::dsl::record_call(
        body_, {[&](const Handle* parameters) { return invoke_(body_.get(), parameters); }, closure_},
        detail::dsl::result_info<R>(), {arguments...}, at);
    if constexpr (!std::is_void_v<R>) return Var<detail::dsl::HeldBy<R>>(result);
  }

 private:
  std::shared_ptr<const void> body_;
  detail::dsl::Closure closure_;
  Handle (*invoke_)(const void*, const Handle*);
};

/// A lambda gives the Function its signature.
template <class F>
Function(F) -> Function<typename detail::dsl::CallSignature<F>::Type>;

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/function.ipp"
#endif
