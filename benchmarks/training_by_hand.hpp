// The peer of a generated training step: the network of examples/train_mlp.cpp with a backward pass written by hand,
// and an optimiser on the host.
#pragma once

#include <array>

#include "train_mlp.hpp"

namespace spvdsl::bench::by_hand {

using example::mlp::encode, example::mlp::side;

inline constexpr uint32_t batch = 64, steps = 300;
inline constexpr uint32_t inputs = 16, hidden = 32,
                          outputs = 8;  // three outputs are the colour; rows must fill 16 bytes

/// Where a layer lies in the network's arrays, in elements.
struct Layer {
  uint32_t rows, columns, weights, biases;
};
inline constexpr std::array<Layer, 3> layers = {{{hidden, inputs, 0, 0},
                                                 {hidden, hidden, hidden* inputs, hidden},
                                                 {outputs, hidden, hidden*(inputs + hidden), 2 * hidden}}};
inline constexpr uint32_t weight_count = hidden * (inputs + hidden + outputs), bias_count = 2 * hidden + outputs;

/// The network inside a kernel.
struct Network {
  Span<const half> weights, biases;

  template <size_t L>
  auto matrix() const {
    return MatrixView<const half, layers[L].rows, layers[L].columns>(weights, layers[L].weights);
  }
  template <size_t L>
  CoopVec<half, layers[L].rows> apply(const CoopVec<half, layers[L].columns>& x) const {
    return matrix<L>() * x + VectorView<const half, layers[L].rows>(biases, layers[L].biases);
  }
};

/// Adds one sample's share to a layer's gradients. The optimal layout's size is the driver's, hence a buffer for each.
template <size_t L>
void accumulate(Span<float> weights, Span<half> biases, const CoopVec<half, layers[L].rows>& error,
                const CoopVec<half, layers[L].columns>& input) {
  outer_product_accumulate(MatrixView<float, layers[L].rows, layers[L].columns>(weights, 0, Layout::training_optimal),
                           error, input);
  reduce_sum_accumulate(VectorView<half, layers[L].rows>(biases, layers[L].biases), error);
}

inline void learn(UInt step_number, Span<const vec3> target, Span<const half> weights, Span<const half> biases,
                  Span<float> first, Span<float> second, Span<float> third, Span<half> bias_gradients) {
  const Network network{weights, biases};
  UInt pixel = (((step_number * batch + global_id().x) * 2654435761U) >> 8) % (side * side);
  const auto x = encode(pixel);
  const auto h1 = max(network.apply<0>(x), 0), h2 = max(network.apply<1>(h1), 0);
  const auto y = network.apply<2>(h2);

  CoopVec<half, outputs> error;
  for (int c = 0; c < 3; ++c) error[c] = y[c] - Half(target[pixel][c]);
  const auto where_active = [](const auto& h, const CoopVec<half, hidden>& blame) { return select(h > 0, blame, 0); };
  // Each layer's values are finished with before the next one's are made, so that all fit in registers.
  accumulate<2>(third, bias_gradients, error, h2);
  const auto error2 = where_active(h2, transposed(network.matrix<2>()) * error);
  accumulate<1>(second, bias_gradients, error2, h1);
  const auto error1 = where_active(h1, transposed(network.matrix<1>()) * error2);
  accumulate<0>(first, bias_gradients, error1, x);
}

/// Parameters in full precision, with the Adam optimiser's state.
struct HostParameters {
  std::vector<float> values, mean = std::vector<float>(values.size()), square = mean;

  void descend(const std::vector<float>& gradient, uint32_t step) {
    const double rate =
        0.015 * (1.05 - double{1} * step / steps) * std::sqrt(1 - std::pow(0.99, step)) / (1 - std::pow(0.9, step));
    for (size_t i = 0; i < values.size(); ++i) {
      mean[i] = std::lerp(gradient[i], mean[i], 0.9f);
      square[i] = std::lerp(gradient[i] * gradient[i], square[i], 0.99f);
      values[i] -= static_cast<float>(rate * mean[i] / (std::sqrt(square[i]) + 1e-6));
    }
  }
};

class Training {
 public:
  Training(const Device& gpu, const Buffer<vec3>& target) : gpu_(gpu), report_(gpu.prepare(learner_)), target_(target) {
    for (const Layer& layer : layers) {
      const std::vector<float> zeros(layer.rows * layer.columns);
      gradients_.emplace_back(gpu,
                              convert_layout(gpu, report_, zeros,
                                             {layer.rows, layer.columns, Layout::row_major, Layout::training_optimal}));
    }
  }

  /// The kernel alone.
  void record(Stream& stream, uint32_t samples) {
    stream.run(learner_, Threads(samples), step_, target_, weight_buffer_, bias_buffer_, gradients_[0], gradients_[1],
               gradients_[2], bias_gradients_);
  }

  void step() {
    gpu_.run(learner_, Threads(batch), ++step_, target_, weight_buffer_, bias_buffer_, gradients_[0], gradients_[1],
             gradients_[2], bias_gradients_);
    std::vector<float> gradient;
    for (size_t l = 0; l < layers.size(); ++l) {
      const auto rows =
          convert_layout(gpu_, report_, gradients_[l].download(),
                         {layers[l].rows, layers[l].columns, Layout::training_optimal, Layout::row_major});
      gradient.insert(gradient.end(), rows.begin(), rows.end());
      gradients_[l].fill(0);
    }
    weights_.descend(gradient, step_);
    biases_.descend(example::converted<float>(bias_gradients_.download()), step_);
    bias_gradients_.fill(half(0));
    weight_buffer_.upload(example::converted<half>(weights_.values));
    bias_buffer_.upload(example::converted<half>(biases_.values));
  }

 private:
  Device gpu_;
  decltype(Kernel({}, learn)) learner_{{.workgroup = {32}}, learn};
  KernelReport report_;
  const Buffer<vec3>& target_;
  HostParameters weights_{example::random_floats(weight_count, 1, -0.3f, 0.3f)},
      biases_{std::vector<float>(bias_count)};
  Buffer<half> weight_buffer_{gpu_, example::converted<half>(weights_.values)};
  Buffer<half> bias_buffer_{gpu_, bias_count}, bias_gradients_{gpu_, bias_count};
  std::vector<Buffer<float>> gradients_;
  uint32_t step_ = 0;
};

}  // namespace spvdsl::bench::by_hand
