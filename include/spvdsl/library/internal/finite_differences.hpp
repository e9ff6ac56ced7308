// Compares a gradient with central differences of a random weighted sum of a kernel's outputs.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>
#include <sstream>

#include "spvdsl/library/derived_kernel.hpp"
#include "spvdsl/library/gradient_check_options.hpp"

namespace spvdsl::detail::library {

/// The numbers of one buffer, or of its gradient.
struct ProbedNumbers {
  std::function<std::vector<double>()> read;
  std::function<void(const std::vector<double>&)> write;
};

struct Probe {
  size_t position;
  bool is_output;
  /// The relative error of one rounding.
  double epsilon;
  ProbedNumbers values, gradient;
  std::vector<double> initial{}, weights{};
};

class FiniteDifferences {
 public:
  /// `run` puts every buffer that is no probe back as it was, and launches the kernel.
  FiniteDifferences(std::vector<Probe> probes, const GradientCheckOptions& options, std::function<void()> run)
      : probes_(std::move(probes)), options_(options), run_(std::move(run)), random_(options.seed) {
    for (Probe& each : probes_) {
      each.initial = each.values.read();
      each.weights.resize(each.initial.size());
      for (double& weight : each.weights)
        weight = each.is_output ? (random_() % 2 == 0 ? 1 : -1) * (1 + uniform()) / 2 : 0;
      each.gradient.write(each.weights);
      epsilon_ = (std::max)(epsilon_, each.epsilon);
    }
  }

  /// Call it once the adjoint has run.
  GradientCheck compare() {
    GradientCheck result;
    std::ostringstream failures;
    for (Probe& probe : probes_) {
      const std::vector<double> gradient = probe.gradient.read();
      double largest = 0;
      for (const double each : gradient) largest = std::isfinite(each) ? (std::max)(largest, std::abs(each)) : largest;
      for (const size_t index : samples_of(gradient)) {
        ++result.compared;
        if (const std::optional<double> slope = disagreeing_slope(probe, index, gradient[index], largest)) {
          failures << "argument " << probe.position << ", number " << index << ": the gradient is " << gradient[index]
                   << ", and finite differences give " << *slope << '\n';
        }
      }
    }
    result.failures = failures.str();
    return result;
  }

 private:
  double uniform() { return static_cast<double>(random_() >> 8) / (1 << 24); }

  /// Half are taken from the numbers that have a gradient, which may be few. The largest sets the tolerance, so it is
  /// always one of them, as is one that is not finite.
  std::vector<size_t> samples_of(const std::vector<double>& gradient) {
    std::vector<size_t> order(gradient.size());
    std::iota(order.begin(), order.end(), 0);
    for (size_t i = order.size(); i > 1; --i) std::swap(order[i - 1], order[random_() % i]);
    if (order.size() <= options_.samples) return order;
    const auto rest = order.begin() + (options_.samples / 2);
    std::partition(rest, order.end(), [&](size_t i) { return gradient[i] != 0; });
    const auto magnitude = [&](size_t i) { return std::isnan(gradient[i]) ? HUGE_VAL : std::abs(gradient[i]); };
    std::iter_swap(rest, std::ranges::max_element(rest, order.end(), {}, magnitude));
    order.resize(options_.samples);
    return order;
  }

  /// The outputs for one number moved, and that number as its type holds it.
  std::pair<std::vector<double>, double> outputs_at(Probe& moved, size_t index, double value) {
    for (Probe& each : probes_) {
      if (each.is_output) each.values.write(each.initial);
    }
    std::vector<double> numbers = moved.initial;
    numbers[index] = value;
    moved.values.write(numbers);
    const double held = moved.values.read()[index];
    run_();
    std::vector<double> outputs;
    for (Probe& each : probes_) {
      const std::vector<double> found = each.is_output ? each.values.read() : std::vector<double>();
      for (size_t i = 0; i < found.size(); ++i) outputs.push_back(found[i] * each.weights[i]);
    }
    moved.values.write(moved.initial);
    return {outputs, held};
  }

  /// Nothing if some step agrees. A short one may miss a kink or a pole, and a long one is less noisy.
  std::optional<double> disagreeing_slope(Probe& probe, size_t index, double gradient, double largest) {
    const double at = probe.initial[index], usual = std::cbrt(epsilon_) * (std::max)(std::abs(at), 1.0) / 2;
    std::optional<double> first;
    double first_noise = 0, first_width = 0;
    for (const double scale : {1.0, 0.25, 4.0, 0.0625, 0.015625, (std::min)(std::abs(at), 0x1p-8)}) {
      const auto [above, high] = outputs_at(probe, index, at + (usual * scale));
      const auto [below, low] = outputs_at(probe, index, at - (usual * scale));
      if (high == low) continue;
      // Rounding may hide all that so short a step changes, and a gradient of zero would then pass.
      if (high - low < first_width && std::abs(*first - gradient) * (high - low) < first_noise * first_width) continue;
      double change = 0, squares = 0;
      for (size_t i = 0; i < above.size(); ++i) {
        if (std::bit_cast<uint64_t>(above[i]) == std::bit_cast<uint64_t>(below[i])) continue;
        change += above[i] - below[i];
        squares += above[i] * above[i];
      }
      const double slope = change / (high - low), noise = 4 * epsilon_ * std::sqrt(squares) / (high - low);
      if (!first || !std::isfinite(*first)) first = slope, first_noise = noise, first_width = high - low;
      // A shorter step earns no more allowance, or any gradient would pass at some step.
      if (std::abs(slope - gradient) <= (options_.tolerance * largest) + (std::min)(noise, first_noise))
        return std::nullopt;
    }
    return first;
  }

  std::vector<Probe> probes_;
  const GradientCheckOptions& options_;
  std::function<void()> run_;
  std::mt19937 random_;
  double epsilon_ = 0;
};

template <class T>
ProbedNumbers numbers_of(Buffer<T>& buffer) {
  using Scalar = dsl::ScalarOf<T>;
  return {[&buffer] {
            const std::vector<Scalar> held = buffer.template as<Scalar>().download();
            std::vector<double> numbers(held.size());
            std::ranges::transform(held, numbers.begin(), [](Scalar x) { return static_cast<double>(x); });
            return numbers;
          },
          [&buffer](const std::vector<double>& numbers) {
            std::vector<Scalar> held(numbers.size());
            std::ranges::transform(numbers, held.begin(), [](double x) { return static_cast<Scalar>(x); });
            buffer.template as<Scalar>().upload(held);
          }};
}

/// An argument as the check passes it. This one is no Buffer, and so is the caller's own.
template <class Parameter, class Given>
struct Probed {
  Probed(const Device&, Given& argument) : given(argument) {}
  Given& given;

  Given& plain() { return given; }
  Given& dual() { return given; }
  void reset() {}
  void describe(size_t, std::vector<Probe>&) {}
};

template <class Parameter, class Given>
  requires(runtime::WritableBuffer<std::remove_const_t<Given>> &&
           ParameterTraits<Parameter>::kind != ParameterKind::value)
struct Probed<Parameter, Given> {
  using T = runtime::ElementIn<std::remove_const_t<Given>>;
  using Scalar = dsl::ScalarOf<T>;
  static constexpr bool is_output = ParameterTraits<Parameter>::writable;
  static constexpr bool has_gradient =
      dsl::is_float<Scalar> && ParameterTraits<Parameter>::kind != ParameterKind::texels;

  Probed(const Device& device, Given& argument)
      : initial(argument.download()), copy(device, initial), gradient(device, has_gradient ? initial.size() : 0) {}
  std::vector<T> initial;
  Buffer<T> copy;
  Buffer<typename std::conditional_t<has_gradient, DerivativeOf<T>, std::type_identity<T>>::type> gradient;

  Buffer<T>& plain() { return copy; }
  decltype(auto) dual() {
    if constexpr (has_gradient) {
      return Dual(copy, gradient);
    } else {
      return plain();
    }
  }
  void reset() {
    if (is_output && !has_gradient) copy.upload(initial);
  }
  void describe(size_t position, std::vector<Probe>& probes) {
    if constexpr (has_gradient) {
      constexpr double epsilon = sizeof(Scalar) == 2 ? 0x1p-11 : sizeof(Scalar) == 4 ? 0x1p-24 : 0x1p-53;
      probes.push_back({position, is_output, epsilon, numbers_of(copy), numbers_of(gradient)});
    }
  }
};

}  // namespace spvdsl::detail::library
