// Causal attention on cooperative matrices, over a cache of keys and values in 8 bits. Layouts stop at the sequence's
// ragged end, a lambda decodes the cache, and the softmax is reductions and per-element calls. On a device with KHR
// matrices alone those are lowered, and both products stay native.
#pragma once

#include <array>
#include <cmath>
#include <spvdsl/spvdsl.hpp>

namespace example::cached {

using namespace spvdsl;

inline constexpr uint32_t head_size = 32, tile = 16;

/// One position's key or value.
struct Cached {
  half scale;
  std::array<int8_t, head_size> codes;
};
SPVDSL_STRUCT(Cached, scale, codes);

using Scores = Accumulator<float, tile, tile>;
using Outputs = Accumulator<float, tile, head_size>;

/// One subgroup takes a tile's height of queries, and walks the keys up to the last of them.
inline void attend(UInt length, Span<const half> q, Span<const Cached> k, Span<const Cached> v, Span<float> out) {
  const auto rows = TensorLayout<2>(Clamp::constant).dimensions({length, head_size});
  const auto cache = TensorLayout<2>(Clamp::constant).block_size({1, head_size}).dimensions({length, head_size});
  const auto decode = [](const Var<Cached>& row, auto, auto within) { return Half(row.codes[within[1]]) * row.scale; };
  const auto larger = [](Float x, Float y) { return max(x, y); };
  const auto add = [](Float x, Float y) { return x + y; };
  const auto weigh = [](UInt, UInt, Float x, Float top) { return exp(x - top); };

  const UInt first = group_id().x * tile;
  CoopMatA<half, tile, head_size> queries;
  queries.load(q, 0, rows.slice({first, 0}, {tile, head_size}));
  // Each row of these two holds one number, many times over.
  Scores largest(-1e30), total(0);
  Outputs outputs(0);
  const auto widened = [&](const Scores& same_in_rows) {
    return reduce<tile, head_size>(same_in_rows, Reduce::row, larger);
  };

  for_(0, first + tile, tile, [&](UInt start) {
    CoopMatB<half, head_size, tile> keys;
    keys.load(k, 0, cache.slice({start, 0}, {tile, head_size}), TensorView<2>::permuted({1, 0}), decode);
    const auto mask = [](UInt row, UInt column, Float x, UInt ahead) {
      return select(column <= row + ahead, x / std::sqrt(float{head_size}), -1e30F);
    };
    const Scores scores = per_element(Scores(queries * keys), mask, UInt(first - start));
    const Scores top = per_element(
        reduce(scores, Reduce::row, larger), [](UInt, UInt, Float x, Float y) { return max(x, y); }, largest);
    const Scores fade = per_element(largest, weigh, top), weights = per_element(scores, weigh, top);
    largest = top;
    total = total * fade + reduce(weights, Reduce::row, add);
    // Loaded any earlier, these would crowd a lowered softmax out of its registers.
    CoopMatB<half, tile, head_size> values;
    values.load(v, 0, cache.slice({start, 0}, {tile, head_size}), decode);
    outputs = mul_add(CoopMatA<half, tile, tile>(weights), values, outputs * widened(fade));
  });
  (outputs / widened(total)).store(out, 0, rows.slice({first, 0}, {tile, head_size}));
}

}  // namespace example::cached
