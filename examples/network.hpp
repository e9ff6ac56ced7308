// A small network on cooperative vectors, from 16 features to a colour.
#pragma once

#include <spvdsl/gradients.hpp>

#include "common.hpp"

namespace example {

using namespace spvdsl;

inline constexpr uint32_t features = 16, hidden = 32;
using Features = CoopVec<half, features>;

template <uint32_t Outputs, uint32_t Inputs>
struct Layer {
  explicit Layer(ParameterLayout<half>& layout)
      : weights(layout.matrix<Outputs, Inputs>(Layout::training_optimal)), biases(layout.vector<Outputs>()) {}

  MatrixSlot<half, Outputs, Inputs> weights;
  VectorSlot<half, Outputs> biases;

  CoopVec<half, Outputs> operator()(const Span<const half>& values, const CoopVec<half, Inputs>& x) const {
    return weights(values) * x + biases(values);
  }
};

struct Network {
  explicit Network(const Device& gpu) : layout(gpu) {}

  ParameterLayout<half> layout;
  Layer<hidden, features> first{layout};
  Layer<hidden, hidden> second{layout};
  /// Three of the outputs are the colour. A vector must fill 16 bytes.
  Layer<8, hidden> third{layout};

  Vec3 operator()(const Span<const half>& values, const Features& x) const {
    const auto y = third(values, max(second(values, max(first(values, x), 0)), 0));
    return Vec3{Float(y[0]), Float(y[1]), Float(y[2])};
  }

  /// Random values, in the layouts that this kernel reads.
  Parameters<half> parameters_for(const Device& gpu, const KernelReport& kernel) const {
    return {gpu, layout, kernel, random_floats(layout.size(), 1, -0.3f, 0.3f)};
  }
};

inline Float squared_error(const Vec3& got, const Vec3& wanted) { return dot(got - wanted, got - wanted); }

/// Steps a generator of the invocation's own, so that each replay of a stream sees other pixels.
inline UInt next_pixel(const Span<uint32_t>& states, const UInt& pixels) {
  UInt& state = states[global_id().x];
  state = state * 747796405U + global_id().x * 2 + 1;
  return ((state ^ (state >> 15)) * 2654435761U >> 8) % pixels;
}

}  // namespace example
