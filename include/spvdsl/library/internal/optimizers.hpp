// Checks an optimiser's options, and records its step.
#pragma once

#include "spvdsl/library/internal/optimizer_kernels.hpp"

namespace spvdsl::detail::library {

struct OptimizerStep {
  const char* name;
  const LearningRate& rate;
  Rule rule;
  bool is_sparse;
  StepNumbers numbers;
};

inline void require_within(const Call& call, const char* what, double value, double least, double below) {
  if (!(value >= least && value < below)) call.refuse(std::string(what) + " cannot be " + std::to_string(value));
}

template <class Options>
OptimizerStep common_step(const char* name, const Options& options, Rule rule) {
  const Call call(name);
  require_within(call, "the rate", options.rate.get(), 0, HUGE_VAL);
  require_within(call, "the schedule's last factor", options.schedule.last, 0, HUGE_VAL);
  require_within(call, "the weight decay", options.weight_decay, 0, HUGE_VAL);
  return {name,
          options.rate,
          rule,
          options.sparse,
          {.warm_up = options.schedule.warm_up,
           .decay = options.schedule.decay,
           .last = options.schedule.last,
           .weight_decay = options.weight_decay}};
}

inline OptimizerStep step_for(const AdamOptions& options) {
  const Call call("adam");
  require_within(call, "beta1", options.beta1, 0, 1);
  require_within(call, "beta2", options.beta2, 0, 1);
  // A device may flush a smaller one to zero, and would then divide zero by it.
  require_within(call, "epsilon", options.epsilon, (std::numeric_limits<float>::min)(), HUGE_VAL);
  OptimizerStep step = common_step("adam", options, Rule::adam);
  step.numbers.first = static_cast<float>(1 - options.beta1);
  step.numbers.second = static_cast<float>(1 - options.beta2);
  step.numbers.epsilon = options.epsilon;
  return step;
}

inline OptimizerStep step_for(const SgdOptions& options) {
  require_within(Call("sgd"), "the momentum", options.momentum, 0, 1);
  OptimizerStep step = common_step("sgd", options, options.momentum != 0 ? Rule::momentum : Rule::descent);
  step.numbers.first = options.momentum;
  return step;
}

/// A store without its type. Only a program that has Parameters of a type compiles the kernels for it.
class Trained {
 public:
  template <class Scalar>
  explicit Trained(TypedStore<Scalar>& store) : store_(&store), update_(update_as<Scalar>) {}

  /// The first Parameters of a call holds the verdict for all, in its copy of the state.
  template <class Each>
  friend void take_step(Stream& stream, std::span<const Each> all, const OptimizerStep& step) {
    const Call call(step.name);
    for (size_t i = 0; i < all.size(); ++i) {
      call.require_device(stream, all[i].store_->master);
      for (size_t earlier = 0; earlier < i; ++earlier) {
        if (all[earlier].store_ == all[i].store_) call.refuse("the same Parameters are given twice");
      }
      // It may have to allocate, which must fail before anything is recorded.
      all[i].store_->moments(static_cast<uint32_t>(step.rule));
    }
    static const KernelFamily search([](StepForm form) { return make_overflow_search(form); });
    for (const Trained& each : all) stream.copy(each.store_->state, each.store_->before);
    for (const Trained& each : all) {
      const ParameterStore& store = *each.store_;
      stream.run(search({Rule::descent, store.has_places(), 0}), unchecked("find overflow"), grid_for(store),
                 store.quads(), store.scaling.lowest, store.state, store.gradient, store.places, all[0].store_->before);
    }
    for (uint32_t i = 0; i < all.size(); ++i) all[i].update_(stream, *all[i].store_, *all[0].store_, step, i + 1);
  }

 private:
  static Threads grid_for(const ParameterStore& store) { return Threads((std::max)(store.quads(), 1U)); }

  template <class Scalar>
  static void update_as(Stream& stream, ParameterStore& store, const ParameterStore& first, const OptimizerStep& step,
                        uint32_t position) {
    static const KernelFamily update([](StepForm form) { return make_update<Scalar>(form); });
    StepNumbers numbers = step.numbers;
    numbers.lowest = store.scaling.lowest;
    numbers.highest = store.scaling.highest;
    numbers.growth_interval = store.scaling.growth_interval;
    numbers.quads = store.quads();
    numbers.position = position;
    const auto run = [&](const auto& rate) {
      stream.run(update({step.rule, store.has_places(), step.is_sparse}), unchecked(step.name), grid_for(store),
                 numbers, rate, first.before, store.before, store.state, store.gradient, store.master.as<vec4>(),
                 static_cast<TypedStore<Scalar>&>(store).values, store.moments(static_cast<uint32_t>(step.rule)),
                 store.places);
    };
    step.rate.changing() != nullptr ? run(*step.rate.changing()) : run(step.rate.get());
  }

  ParameterStore* store_;
  void (*update_)(Stream&, ParameterStore&, const ParameterStore&, const OptimizerStep&, uint32_t);
};

}  // namespace spvdsl::detail::library
