// The buffers behind a Parameters. The optimisers take four values at a time, so all are padded to a multiple of four.
#pragma once

#include <cmath>
#include <limits>
#include <memory>
#include <optional>

#include "spvdsl/library/internal/placing.hpp"
#include "spvdsl/library/learned.hpp"
#include "spvdsl/library/training_options.hpp"
#include "spvdsl/runtime/internal/bundle_operands.hpp"

namespace spvdsl::detail::library {

/// What the device keeps between steps.
struct TrainingState {
  float loss_scale = 1;
  uint32_t steps = 0, skipped = 0;
  /// The steps taken since the scale last changed.
  uint32_t good_run = 0;
  /// Adam's 1 - beta^t, for each moment.
  float mean_weight = 0, square_weight = 0;
  /// Both are zero here. A step sets them in its copy of the state.
  uint32_t overflowed = 0, can_lower = 0;
};
SPVDSL_STRUCT(TrainingState, loss_scale, steps, skipped, good_run, mean_weight, square_weight, overflowed, can_lower);

template <class Scalar>
inline constexpr float largest_finite = std::is_same_v<Scalar, half> ? 65504 : (std::numeric_limits<float>::max)();

/// The part that does not depend on the working copy's type.
class ParameterStore {
 public:
  ParameterStore(const Device& device, Placing where, const LossScaling& how)
      : placing(std::move(where)),
        scaling(checked(how)),
        master(device, quads() * 4),
        gradient(device, padded_room()),
        state(device, std::array{TrainingState{.loss_scale = scaling.initial}}),
        before(device, 1),
        places(device, place_table()),
        device_(device) {
    runtime::fix_layouts_of(runtime::Access::raw(gradient), placing.gradient.matrices);
  }

  size_t size() const { return placing.count; }
  uint32_t quads() const { return static_cast<uint32_t>((size() + 3) / 4); }
  bool has_places() const { return !placing.values.places.empty(); }

  Buffer<float> visible_gradient() { return gradient.slice(0, placing.room); }
  Buffer<float> loss_scale() { return state.as<float>().slice(0, 1); }

  std::vector<float> download() const { return master.slice(0, size()).download(); }
  std::vector<float> download_gradient() const {
    const float scale = progress().loss_scale;
    const std::vector<float> sums = gradient.download();
    std::vector<float> unscaled(size());
    for (size_t i = 0; i < size(); ++i) unscaled[i] = sums[has_places() ? placing.gradient.places[i] : i] / scale;
    return unscaled;
  }
  TrainingProgress progress() const {
    const TrainingState now = state.download()[0];
    return {now.steps, now.skipped, now.loss_scale};
  }

  void restart() {
    gradient.fill(0);
    state.fill({.loss_scale = scaling.initial});
    for (auto& each : moments_) {
      if (each) each->fill({});
    }
  }

  /// One or two for each value, as zeros at first. Those of SGD and of Adam are apart, since they mean different
  /// things.
  Buffer<vec4>& moments(uint32_t each) {
    std::optional<Buffer<vec4>>& kept = moments_.at(each);
    if (!kept) kept.emplace(device_, (std::max)(size_t{quads()} * each, size_t{1}));
    return *kept;
  }

  const Placing placing;
  const LossScaling scaling;
  Buffer<float> master, gradient;
  /// A step reads `before`, its copy of the state, so that one invocation can write the state while others still run.
  Buffer<TrainingState> state, before;
  /// For each four values, their places in the working copy and then in the gradient.
  Buffer<uvec4> places;

 protected:
  /// The padding of the master copy is placed past the end.
  size_t padded_room() const { return (placing.room / 4 + 2) * 4; }

 private:
  static LossScaling checked(const LossScaling& how) {
    const Call call("Parameters");
    for (const float scale : {how.initial, how.lowest, how.highest}) {
      int exponent = 0;
      if (std::frexp(scale, &exponent) != 0.5F || scale < 0x1p-32F || scale > 0x1p32F)
        call.refuse("a loss scale is a power of two from 2^-32 to 2^32, and not " + std::to_string(scale));
    }
    if (how.initial < how.lowest || how.initial > how.highest)
      call.refuse("the initial loss scale lies outside the lowest and the highest");
    return how;
  }

  std::vector<uvec4> place_table() const {
    std::vector<uvec4> table(has_places() ? 2 * size_t{quads()} : 1);
    for (size_t i = 0; has_places() && i < 4 * size_t{quads()}; ++i) {
      const auto spare = static_cast<uint32_t>(placing.room + i % 4);
      table[i / 4 * 2][i % 4] = i < size() ? placing.values.places[i] : spare;
      table[i / 4 * 2 + 1][i % 4] = i < size() ? placing.gradient.places[i] : spare;
    }
    return table;
  }

  Device device_;
  std::array<std::optional<Buffer<vec4>>, 3> moments_;
};

template <class Scalar>
class TypedStore : public ParameterStore {
 public:
  TypedStore(const Device& device, Placing where, std::span<const float> initial, const LossScaling& how)
      : ParameterStore(device, std::move(where), std::is_same_v<Scalar, half> ? how : LossScaling{1, 1, 1, 0}),
        values(device, padded_room()) {
    runtime::fix_layouts_of(runtime::Access::raw(values), placing.values.matrices);
    upload(initial);
  }

  Buffer<Scalar> visible_values() { return values.slice(0, placing.room); }

  void upload(std::span<const float> given) {
    const Call call("Parameters");
    if (given.size() != size())
      call.refuse(std::to_string(given.size()) + " values are given, and there are " + std::to_string(size()));
    std::vector<Scalar> working(values.size());
    for (size_t i = 0; i < size(); ++i) {
      if (!(std::abs(given[i]) <= largest_finite<Scalar>)) {
        call.refuse("value " + std::to_string(i) + " is " + std::to_string(given[i]) + ", which is not a finite " +
                    (std::is_same_v<Scalar, half> ? "half" : "float"));
      }
      working[has_places() ? placing.values.places[i] : i] = Scalar(given[i]);
    }
    master.upload(given);
    values.upload(working);
  }

  Buffer<Scalar> values;
};

}  // namespace spvdsl::detail::library

template <class T>
struct spvdsl::detail::runtime::BuffersOf<spvdsl::Parameters<T>> {
  using Parameter = Learned<T>;
  static constexpr size_t count = 3;

  template <size_t K, class Given>
  static auto& part(Given& given) {
    return std::get<K>(std::tie(given.values(), given.gradient(), given.loss_scale()));
  }
};
