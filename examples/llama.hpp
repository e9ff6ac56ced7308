// A small Llama with random weights: its sizes, its weights in Q4_0, and the same model on the host, to check against.
#pragma once

#include <algorithm>
#include <numeric>
#include <spvdsl/library/dequantize.hpp>
#include <spvdsl/library/quantize.hpp>

#include "common.hpp"

namespace example::llama {

inline constexpr uint32_t vocabulary = 512, width = 256, hidden = 512, layers = 2, context = 48;
inline constexpr uint32_t heads = 8, kv_heads = 2, head_size = width / heads, kv_width = kv_heads * head_size;
inline constexpr float rope_base = 10'000;

/// Each matrix has a row for each of its outputs. `qkv` stacks those of the queries, the keys and the values.
template <class Matrix, class Vector>
struct Model {
  struct Layer {
    Vector attention_norm;
    Matrix qkv, mix;
    Vector feed_norm;
    Matrix gate, up, down;
  };
  Matrix embedding;
  std::vector<Layer> stack;
  Vector final_norm;
  Matrix unembedding;
};

/// The same weights at each call. `matrix(blocks, rows, columns)` and `vector(floats)` put them where they are used.
template <class MakeMatrix, class MakeVector>
auto random_model(const MakeMatrix& matrix, const MakeVector& vector) {
  unsigned seed = 0;
  const auto weights = [&](uint32_t rows, uint32_t columns) {
    const float size = std::sqrt(3.0F / static_cast<float>(columns));
    return matrix(spvdsl::quantize<spvdsl::q4_0>(random_floats(rows * columns, ++seed, -size, size)), rows, columns);
  };
  const auto norm = [&] { return vector(random_floats(width, ++seed, 0.5F, 1.5F)); };
  Model<decltype(weights(0, 0)), decltype(norm())> model{
      weights(vocabulary, width), {}, norm(), weights(vocabulary, width)};
  for (uint32_t i = 0; i < layers; ++i) {
    model.stack.push_back({norm(), weights(width + 2 * kv_width, width), weights(width, width), norm(),
                           weights(hidden, width), weights(hidden, width), weights(width, hidden)});
  }
  return model;
}

class OnHost {
 public:
  using Values = std::vector<float>;

  /// The logits after one more token.
  Values step(uint32_t token) {
    Values x(&model_.embedding[token * width], &model_.embedding[token * width] + width);
    for (uint32_t i = 0; i < layers; ++i) {
      const auto& layer = model_.stack[i];
      seen_[i].push_back(rotated(times(layer.qkv, normalised(x, layer.attention_norm)), seen_[i].size()));
      std::ranges::transform(x, times(layer.mix, attend(seen_[i])), x.begin(), std::plus());
      const Values normal = normalised(x, layer.feed_norm);
      Values gated = times(layer.gate, normal);
      std::ranges::transform(gated, times(layer.up, normal), gated.begin(),
                             [](float gate, float up) { return gate / (1 + std::exp(-gate)) * up; });
      std::ranges::transform(x, times(layer.down, gated), x.begin(), std::plus());
    }
    return times(model_.unembedding, normalised(x, model_.final_norm));
  }

 private:
  static float dot(const float* a, const float* b, size_t count) {
    return static_cast<float>(std::inner_product(a, a + count, b, 0.0));
  }
  static Values times(const Values& matrix, const Values& x) {
    Values y;
    for (size_t row = 0; row < matrix.size(); row += x.size()) y.push_back(dot(&matrix[row], x.data(), x.size()));
    return y;
  }
  static Values normalised(Values x, const Values& weights) {
    const float scale = 1 / std::sqrt(dot(x.data(), x.data(), width) / width + 1e-5F);
    for (uint32_t i = 0; i < width; ++i) x[i] *= scale * weights[i];
    return x;
  }
  static Values rotated(Values qkv, size_t position) {
    for (uint32_t i = 0; i < width + kv_width; i += 2) {
      const float angle =
          static_cast<float>(position) * std::pow(rope_base, -static_cast<float>(i % head_size) / head_size);
      const float a = qkv[i], b = qkv[i + 1];
      qkv[i] = a * std::cos(angle) - b * std::sin(angle);
      qkv[i + 1] = a * std::sin(angle) + b * std::cos(angle);
    }
    return qkv;
  }
  static Values attend(const std::vector<Values>& seen) {
    Values out(width);
    for (uint32_t head = 0; head < heads; ++head) {
      const uint32_t own = head * head_size, key = width + head / (heads / kv_heads) * head_size;
      float total = 0;
      for (const Values& earlier : seen) {
        const float weight = std::exp(dot(&seen.back()[own], &earlier[key], head_size) / std::sqrt(float{head_size}));
        total += weight;
        for (uint32_t i = 0; i < head_size; ++i) out[own + i] += weight * earlier[key + kv_width + i];
      }
      for (uint32_t i = 0; i < head_size; ++i) out[own + i] /= total;
    }
    return out;
  }

  Model<Values, Values> model_ =
      random_model([](const auto& blocks, uint32_t, uint32_t) { return spvdsl::dequantize(blocks); },
                   [](const Values& values) { return values; });
  /// Each layer's queries, keys and values so far.
  std::vector<Values> seen_[layers];
};

}  // namespace example::llama
