// Softmax and normalisation of each row of a buffer. Buffers hold floats of any width, and the work is done in float.
// The output may be the input.
#pragma once

#include <limits>

#include "spvdsl/library/internal/rows.hpp"

namespace spvdsl {

/// e^(scale * x) over its sum in each row of `length` values. Minus infinity gives zero, even in a whole row.
template <class In, detail::library::Output Out>
void softmax(Stream& stream, const Buffer<In>& in, Out&& out, size_t length, float scale = 1) {
  if (!(scale > 0)) throw Error("softmax: the scale must be positive");
  const auto body = [](const auto& row, const Float& factor) {
    const Float largest = workgroup_max(row.fold(std::numeric_limits<float>::lowest(), Maximum(), std::identity()));
    const auto weight = [&](const Float& x) { return exp((x - largest) * factor); };
    const Float total = row.sum(weight), share = select(total == 0, 0, 1 / total);
    row.store([&](const Float& x) { return weight(x) * share; });
  };
  detail::library::run_rows(stream, "softmax", in, out, length, scale, body);
}

/// x / sqrt(mean(x^2) + epsilon) * weight. A row is as long as the weights.
template <class In, class Weight, detail::library::Output Out>
void rms_norm(Stream& stream, const Buffer<In>& in, const Buffer<Weight>& weights, Out&& out, float epsilon = 1e-5F) {
  const auto body = [](const auto& row, const Float& floor, const Span<const Weight>& per_column) {
    const Float scale = inversesqrt(row.mean([](const Float& x) { return x * x; }) + floor);
    row.store([&](const Float& x, const Float& weight) { return x * scale * weight; }, per_column);
  };
  detail::library::run_rows(stream, "rms_norm", in, out, weights.size(), epsilon, body, weights);
}

/// (x - mean(x)) / sqrt(variance(x) + epsilon) * weight + bias. A row is as long as the weights.
template <class In, class Weight, detail::library::Output Out>
void layer_norm(Stream& stream, const Buffer<In>& in, const Buffer<Weight>& weights, const Buffer<Weight>& biases,
                Out&& out, float epsilon = 1e-5F) {
  const auto body = [](const auto& row, const Float& floor, const Span<const Weight>& factors,
                       const Span<const Weight>& offsets) {
    const Float centre = row.mean(std::identity());
    const Float scale = inversesqrt(row.mean([&](const Float& x) { return (x - centre) * (x - centre); }) + floor);
    row.store(
        [&](const Float& x, const Float& weight, const Float& bias) { return (x - centre) * scale * weight + bias; },
        factors, offsets);
  };
  detail::library::run_rows(stream, "layer_norm", in, out, weights.size(), epsilon, body, weights, biases);
}

}  // namespace spvdsl
