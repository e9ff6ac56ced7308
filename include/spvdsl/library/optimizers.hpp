// One step of training, recorded into a stream. It unscales the gradient, updates the master copy, refreshes the
// working copy and clears the gradient, in two dispatches for each Parameters. All its state is on the device, so a
// stream that is replayed takes a new step each time.
//
// If any gradient of the call has an infinity or a NaN, none of its Parameters changes: their gradients are cleared and
// their loss scales halve. If no scale can, the step is a KernelFault. So is a value that would leave its type's range.
#pragma once

#include <initializer_list>

#include "spvdsl/library/internal/optimizers.hpp"
#include "spvdsl/library/parameters.hpp"

namespace spvdsl {

/// Refers to a Parameters of any element type, for the list that an optimiser takes.
class AnyParameters : public detail::library::Trained {
 public:
  template <class T>
  AnyParameters(Parameters<T>& parameters) : Trained(parameters.store()) {}
};

/// Adam, with bias correction.
inline void adam(Stream& stream, std::span<const AnyParameters> all, const AdamOptions& options = {}) {
  take_step(stream, all, detail::library::step_for(options));
}
inline void adam(Stream& stream, std::initializer_list<AnyParameters> all, const AdamOptions& options = {}) {
  adam(stream, std::span(all), options);
}
template <class T>
void adam(Stream& stream, Parameters<T>& parameters, const AdamOptions& options = {}) {
  adam(stream, {AnyParameters(parameters)}, options);
}

/// Gradient descent, with momentum if the options give one.
inline void sgd(Stream& stream, std::span<const AnyParameters> all, const SgdOptions& options = {}) {
  take_step(stream, all, detail::library::step_for(options));
}
inline void sgd(Stream& stream, std::initializer_list<AnyParameters> all, const SgdOptions& options = {}) {
  sgd(stream, std::span(all), options);
}
template <class T>
void sgd(Stream& stream, Parameters<T>& parameters, const SgdOptions& options = {}) {
  sgd(stream, {AnyParameters(parameters)}, options);
}

}  // namespace spvdsl
