// A matrix product with MXFP4 weights: blocks of 32 four-bit floats that share a power of two. Each block is unpacked,
// widened and scaled into shared memory, and then multiplied as a cooperative matrix.
#include <algorithm>

#include "common.hpp"

using namespace spvdsl;

namespace {

constexpr uint32_t block = 32, tile = 16;

/// c = w * x, where w is m by k and x is k by n. One subgroup makes one tile of c.
void multiply(UInt n, UInt k, Span<const uint32_t> codes, Span<const e8m0> scales, Span<const half> x, Span<float> c) {
  constexpr uint32_t words_per_block = block / 8;
  Shared<half> decoded(tile * block);
  UInt row = group_id().y * tile, column = group_id().x * tile;
  Accumulator<float, tile, tile> sum;
  for_(0, k, block, [&](UInt start) {
    for_(local_id().x, tile * words_per_block, workgroup_size().x, [&](UInt word) {
      UInt which = ((row + word / words_per_block) * k + start) / block;
      Vec<float, 8> values = cast<float>(unpack<e2m1>(codes[which * words_per_block + word % words_per_block]));
      Float scale(scales[which]);
      for (int i = 0; i < 8; ++i) decoded[word * 8 + i] = Half(values[i] * scale);
    });
    workgroup_barrier();
    for (uint32_t part = 0; part < block; part += tile) {
      CoopMatA<half, tile, tile> a;
      CoopMatB<half, tile, tile> b;
      a.load(decoded, part, block);
      b.load(x, (start + part) * n + column, n);
      sum += a * b;
    }
    workgroup_barrier();
  });
  sum.store(c, row * n + column, n);
}

struct Quantised {
  std::vector<e2m1> codes;
  std::vector<e8m0> scales;
  std::vector<float> values;  // what they stand for
};

Quantised quantise(const std::vector<float>& weights) {
  Quantised result;
  for (size_t at = 0; at < weights.size(); at += block) {
    const auto values = std::span(weights).subspan(at, block);
    float largest = 0;
    for (const float value : values) largest = std::max(largest, std::abs(value));
    // The largest value lands in e2m1's top binade, from 4 up.
    const e8m0 scale = saturate_cast<e8m0>(std::exp2(std::floor(std::log2(largest)) - 2));
    result.scales.push_back(scale);
    for (const float value : values) {
      result.codes.emplace_back(value / scale);
      result.values.push_back(result.codes.back() * scale);
    }
  }
  return result;
}

}  // namespace

int main() {
  return example::run([](const Device& gpu) {
    constexpr uint32_t m = 96, n = 64, k = 256;
    std::vector<float> weights = example::random_floats(m * k, 1);
    for (size_t i = 0; i < weights.size(); ++i) weights[i] /= static_cast<float>(1 + i / block % 7);  // vary the scales
    const Quantised w = quantise(weights);
    const std::vector<half> xs = example::converted<half>(example::random_floats(k * n, 2));

    const Kernel kernel({.subgroups = 1}, multiply);
    example::print_report(gpu.prepare(kernel));
    Buffer<float> c(gpu, m * n);
    gpu.run(kernel, Groups(n / tile, m / tile), n, k, Buffer(gpu, pack_words(w.codes)), Buffer(gpu, w.scales),
            Buffer(gpu, xs), c);
    example::expect_close("MXFP4 product", c.download(), example::host_product(w.values, xs, m, n, k), 1e-3);
  });
}
