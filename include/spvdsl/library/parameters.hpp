// Values that are being trained, with all that an optimiser keeps for them, on a device.
#pragma once

#include "spvdsl/library/internal/parameter_store.hpp"
#include "spvdsl/library/learned.hpp"
#include "spvdsl/library/parameter_layout.hpp"

namespace spvdsl {

/// A master copy in floats, a working copy in T, a gradient, a loss scale and an optimiser's state. Pass it for a
/// kernel's Learned<T>, or for a Span<const T>, which gets the working copy. The host gives and gets floats, one for
/// each component. A call without a stream comes after all submitted work, and is finished when it returns.
template <class T>
class Parameters {
  static_assert(detail::library::is_learnable<T>());
  using Scalar = detail::dsl::ScalarOf<T>;

 public:
  /// T's shape, in floats.
  using Gradient = detail::library::GradientOf<T>;

  /// Throws if T cannot hold one of the values. Parameters of floats have a loss scale of 1, whatever `scaling` says.
  Parameters(const Device& device, std::span<const float> initial, const LossScaling& scaling = {})
      : Parameters(
            std::make_unique<Store>(device, detail::library::in_order(initial.size(), components), initial, scaling)) {}
  Parameters(const Device& device, std::initializer_list<float> initial, const LossScaling& scaling = {})
      : Parameters(device, std::span(initial.begin(), initial.size()), scaling) {}

  /// With matrices in optimal layouts. `learner` is what Device::prepare gives for the kernel that adds to the
  /// gradient.
  Parameters(const Device& device, const ParameterLayout<Scalar>& layout, const KernelReport& learner,
             std::span<const float> initial, const LossScaling& scaling = {})
    requires std::is_same_v<T, Scalar>
      : Parameters(std::make_unique<Store>(device, layout.slots_.placing(device, learner), initial, scaling)) {}

  /// The number of floats in the master copy.
  size_t size() const { return store_ ? store_->size() : 0; }

  /// The master copy.
  std::vector<float> download() const { return store().download(); }
  /// What has been added to the gradient since the last step, divided by the loss scale.
  std::vector<float> download_gradient() const { return store().download_gradient(); }
  /// Sets the master copy and the working copy. The optimiser's state stays.
  void upload(std::span<const float> values) { store().upload(values); }

  /// An optimiser's step does this too.
  void clear_gradient() { gradient_.fill({}); }
  void clear_gradient(Stream& stream) { stream.fill(gradient_, Gradient{}); }
  /// Clears the gradient, the moments and the counts of steps, and returns to the initial loss scale.
  void restart() { store().restart(); }

  /// Like a download, it throws the fault of a step, unless that has been thrown already.
  TrainingProgress progress() const { return store().progress(); }

  /// The three buffers of a Learned<T>. The gradient is multiplied by the loss scale.
  const Buffer<T>& values() const { return values_; }
  Buffer<Gradient>& gradient() { return gradient_; }
  const Buffer<Gradient>& gradient() const { return gradient_; }
  const Buffer<float>& loss_scale() const { return loss_scale_; }

 private:
  friend class AnyParameters;
  using Store = detail::library::TypedStore<Scalar>;
  static constexpr size_t bytes = sizeof(T), components = bytes / sizeof(Scalar);

  explicit Parameters(std::unique_ptr<Store> made)
      : store_(std::move(made)),
        values_(store_->visible_values().template as<T>()),
        gradient_(store_->visible_gradient().template as<Gradient>()),
        loss_scale_(store_->loss_scale()) {}

  Store& store() const {
    if (!store_) throw Error("these Parameters were moved from");
    return *store_;
  }

  std::unique_ptr<Store> store_;
  Buffer<T> values_;
  Buffer<Gradient> gradient_;
  Buffer<float> loss_scale_;
};

}  // namespace spvdsl
