// Values that are being trained, as a kernel sees them. This header needs no Vulkan.
#pragma once

#include "spvdsl/dsl/gradients.hpp"
#include "spvdsl/library/internal/learned.hpp"

namespace spvdsl {

/// A kernel's parameter, for which a launch passes a Parameters<T>. It is a Span<const T> of the values, and takes
/// three bindings: the values, their gradient and the loss scale. T is float or half, or a vector of 2 to 4 of those.
template <class T>
class Learned : public Span<const T> {
  static_assert(detail::library::is_learnable<T>());

 public:
  /// T's shape, in floats.
  using Gradient = detail::library::GradientOf<T>;

  /// For the library's own use. Every Learned of a kernel is made here.
  Learned(const Span<const T>& values, const Span<Gradient>& gradient, const Span<const float>& loss_scale)
      : Span<const T>(values), gradient_(gradient), loss_scale_(loss_scale) {
    detail::dsl::declare_learned(handle_of(values), handle_of(gradient), handle_of(loss_scale));
  }
  Learned(const Learned&) = default;
  Learned& operator=(const Learned&) = delete;

  Span<const T> values() const { return *this; }
  /// It is indexed as the values are. Add to it atomically, and multiply what you add by the loss scale.
  Span<Gradient> gradient() const { return gradient_; }
  /// Its one element is a power of two, which keeps small gradients from vanishing in halves.
  Span<const float> loss_scale() const { return loss_scale_; }

 private:
  Span<Gradient> gradient_;
  Span<const float> loss_scale_;
};

}  // namespace spvdsl
