// The two kernels of an optimiser's step. One looks for a gradient that overflowed, and the other acts on that verdict.
// An invocation takes four values.
#pragma once

#include "spvdsl/library/internal/parameter_store.hpp"

namespace spvdsl::detail::library {

inline constexpr uint32_t step_workgroup = 128;

/// Its number is how many moments it keeps for each value.
enum class Rule : uint32_t { descent, momentum, adam };

struct StepForm {
  Rule rule;
  uint32_t has_places, is_sparse;
};

/// The numbers of a step, other than its rate.
struct StepNumbers {
  uint32_t warm_up = 0, decay = 0;
  float last = 0;
  /// For Adam, 1 - beta. For SGD, the first is the momentum.
  float first = 0, second = 0;
  float epsilon = 0, weight_decay = 0;
  float lowest = 1, highest = 1;
  uint32_t growth_interval = 0;
  uint32_t quads = 0;
  /// Which of the call's Parameters these are, from 1.
  uint32_t position = 0;
};
SPVDSL_STRUCT(StepNumbers, warm_up, decay, last, first, second, epsilon, weight_decay, lowest, highest, growth_interval,
              quads, position);

/// Reaches four values of the working copy or of the gradient.
template <class T>
struct Quads {
  using Four = vec<std::remove_const_t<T>, 4>;

  Span<T> numbers;
  Span<const uvec4> places;
  bool has_places;
  /// 0 for the working copy, and 1 for the gradient.
  uint32_t column;

  Var<Four> load(const UInt& i) const {
    if (!has_places) return reinterpret<Four>(numbers)[i];
    const UVec4 at = places[2 * i + column];
    return {numbers[at.x], numbers[at.y], numbers[at.z], numbers[at.w]};
  }
  void store(const UInt& i, const Var<Four>& four) const {
    if (has_places) {
      const UVec4 at = places[2 * i + column];
      for (int k = 0; k < 4; ++k) numbers[at[k]] = four[k];
    } else {
      reinterpret<Four>(numbers)[i] = four;
    }
  }
};

/// True for NaN too. It compares bits, so no float mode of a driver can change the answer.
inline Var<vec<bool, 4>> exceeds(const Vec4& x, const Float& limit) {
  return (bitcast<uint32_t>(x) & 0x7fffffffU) > bitcast<uint32_t>(limit);
}

inline auto make_overflow_search(const StepForm& form) {
  return Kernel({.workgroup = {step_workgroup}},
                [&](UInt quads, Float lowest, Span<const TrainingState> state, Span<const float> gradient,
                    Span<const uvec4> places, Span<TrainingState> verdict) {
                  const UInt i = global_id().x;
                  const Float scale = state[0].loss_scale;
                  if_(i == 0 && scale > lowest, [&] { atomic_or(verdict[0].can_lower, 1); });
                  return_if(i >= quads);
                  const Vec4 sums = Quads<const float>{gradient, places, form.has_places != 0, 1}.load(i);
                  // The square of a larger one might be infinite, after which Adam would never move that value again.
                  if_(any_of(exceeds(sums, scale * 0x1p60F)), [&] { atomic_or(verdict[0].overflowed, 1); });
                });
}

inline Float scheduled(const Var<StepNumbers>& numbers, const UInt& steps) {
  const Float rising = Float(steps + 1) / Float((max)(numbers.warm_up, 1));
  const Float fallen = (min)(Float(steps - numbers.warm_up) / Float((max)(numbers.decay, 1)), 1);
  return select(steps < numbers.warm_up, rising, select(numbers.decay != 0, mix(Float(1), numbers.last, fallen), 1));
}

/// The state after a step that is taken.
inline Var<TrainingState> advanced(const Var<TrainingState>& before, const Var<StepNumbers>& numbers, Rule rule) {
  Var<TrainingState> after = before;
  after.steps += 1;
  after.good_run += 1;
  if_(after.good_run == numbers.growth_interval && numbers.growth_interval != 0, [&] {
    after.loss_scale = (min)(2 * after.loss_scale, numbers.highest);
    after.good_run = 0;
  });
  if (rule == Rule::adam) {
    after.mean_weight += numbers.first * (1 - after.mean_weight);
    after.square_weight += numbers.second * (1 - after.square_weight);
  }
  return after;
}

inline Var<TrainingState> after_skipping(const Var<TrainingState>& before, const Var<StepNumbers>& numbers) {
  Var<TrainingState> after = before;
  after.skipped += 1;
  after.good_run = 0;
  after.loss_scale = (max)(0.5F * after.loss_scale, numbers.lowest);
  return after;
}

/// Updates the moments of four values, and gives the direction in which the values fall.
inline Vec4 direction(const StepForm& form, const Var<StepNumbers>& numbers, const Var<TrainingState>& after,
                      const Span<vec4>& moments, const UInt& i, const Vec4& value, const Vec4& slope) {
  const auto update = [&](Vec4& moment, const Vec4& next) {
    moment = form.is_sparse != 0 ? Vec4(select(exceeds(slope, 0), next, moment)) : next;
    return next;
  };
  const Vec4 decay = numbers.weight_decay * value;
  if (form.rule == Rule::descent) return slope + decay;
  if (form.rule == Rule::momentum) return update(moments[i], numbers.first * moments[i] + (slope + decay));
  const Vec4 old_mean = moments[2 * i], old_square = moments[2 * i + 1];
  const Vec4 mean = update(moments[2 * i], old_mean + numbers.first * (slope - old_mean));
  const Vec4 square = update(moments[2 * i + 1], old_square + numbers.second * (slope * slope - old_square));
  const Vec4 size = sqrt(square * (1 / after.square_weight)) + numbers.epsilon;
  return mean * (1 / after.mean_weight) / size + decay;
}

template <class Scalar>
auto make_update(const StepForm& form) {
  return Kernel({.workgroup = {step_workgroup}}, [&](Var<StepNumbers> numbers, Float rate,
                                                     Span<const TrainingState> verdict,
                                                     Span<const TrainingState> before, Span<TrainingState> state,
                                                     Span<float> gradient, Span<vec4> master, Span<Scalar> values,
                                                     Span<vec4> moments, Span<const uvec4> places) {
    const UInt i = global_id().x;
    const Bool is_rate_sound = !any_of(exceeds(Vec4(rate), largest_finite<float>)) && rate >= 0;
    const Bool has_overflowed = verdict[0].overflowed != 0, skips = has_overflowed || !is_rate_sound;
    const Var<TrainingState> old = before[0], after = advanced(old, numbers, form.rule);
    if_(i == 0, [&] {
      Var<TrainingState> next = old;
      if_(has_overflowed, [&] { next = after_skipping(old, numbers); }).else_if(is_rate_sound, [&] { next = after; });
      next.overflowed = 0;
      next.can_lower = 0;
      state[0] = next;
      if_(numbers.position == 1, [&] {
        assert_(is_rate_sound, "the learning rate is {}", rate);
        assert_(!has_overflowed || verdict[0].can_lower != 0,
                "a gradient has an infinity or a NaN, and no loss scale can go lower: step {} was skipped",
                old.steps + 1);
      });
    });
    return_if(i >= numbers.quads);

    const Quads<float> sums{gradient, places, form.has_places != 0, 1};
    const Vec4 scaled = sums.load(i);
    if (form.is_sparse != 0) return_if(!any_of(exceeds(scaled, 0)));
    sums.store(i, Vec4(0));
    return_if(skips);

    const Vec4 value = master[i], slope = scaled * (1 / old.loss_scale);
    Vec4 next =
        value - rate * scheduled(numbers, old.steps) * direction(form, numbers, after, moments, i, value, slope);
    if (form.is_sparse != 0) next = select(exceeds(slope, 0), next, value);
    const auto is_lost = exceeds(next, largest_finite<Scalar>);
    if_(any_of(is_lost), [&] {
      const UInt k = select(is_lost.x, UInt(0), select(is_lost.y, UInt(1), select(is_lost.z, UInt(2), UInt(3))));
      assert_(false, "value {} of Parameters {} would become {}, which is beyond its type's range", 4 * i + k,
              numbers.position, next[k]);
      next = select(is_lost, value, next);
    });
    master[i] = next;
    Quads<Scalar>{values, places, form.has_places != 0, 0}.store(i, cast<Scalar>(next));
  });
}

}  // namespace spvdsl::detail::library
