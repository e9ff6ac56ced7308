// The settings of Parameters and of the optimisers.
#pragma once

#include <cstdint>
#include <memory>

#include "spvdsl/runtime/changing.hpp"

namespace spvdsl {

/// How the loss scale of half Parameters moves. The three scales are powers of two from 2^-32 to 2^32.
struct LossScaling {
  float initial = 128;
  /// It halves at each skipped step. A step that is skipped at this scale is a fault.
  float lowest = 1.0F / 256;
  float highest = 1 << 24;
  /// It doubles after this many steps in a row were taken. With 0 it never grows.
  uint32_t growth_interval = 500;
};

/// What the optimisers have done to one Parameters.
struct TrainingProgress {
  uint32_t steps = 0;
  /// The steps that were left out, since a gradient had an infinity or a NaN.
  uint32_t skipped = 0;
  float loss_scale = 1;
};

/// A factor on the learning rate, which the device works out from the number of steps taken.
struct Schedule {
  /// It rises evenly to 1 over this many steps.
  uint32_t warm_up = 0;
  /// It then falls evenly to `last` over this many, and stays there. With 0 it does not fall.
  uint32_t decay = 0;
  float last = 0;
};

/// A number, or a Changing<float> that the stream reads at each submit.
class LearningRate {
 public:
  LearningRate(double rate) : fixed_(static_cast<float>(rate)) {}
  LearningRate(const Changing<float>& rate) : changing_(std::make_shared<const Changing<float>>(rate)) {}

  /// Its value now.
  float get() const { return changing_ ? changing_->get() : fixed_; }
  /// Null for a number.
  const Changing<float>* changing() const { return changing_.get(); }

 private:
  float fixed_ = 0;
  std::shared_ptr<const Changing<float>> changing_;
};

struct AdamOptions {
  LearningRate rate = 1e-3F;
  Schedule schedule{};
  double beta1 = 0.9;
  double beta2 = 0.999;
  float epsilon = 1e-8F;
  /// As in AdamW: each step takes `rate * weight_decay` of the value away.
  float weight_decay = 0;
  /// A value whose gradient is zero is left alone, with its moments. It suits tables of which a batch reads little.
  bool sparse = false;
};

struct SgdOptions {
  LearningRate rate = 1e-3F;
  Schedule schedule{};
  /// `velocity = momentum * velocity + gradient`, and the step is `rate * velocity`.
  float momentum = 0;
  /// `weight_decay * value` is added to the gradient.
  float weight_decay = 0;
  /// As in AdamOptions.
  bool sparse = false;
};

}  // namespace spvdsl
