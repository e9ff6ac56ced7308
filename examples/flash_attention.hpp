// Attention that never stores its matrix of scores. Each invocation owns a query, the workgroup walks the keys a block
// at a time, and the softmax is rescaled as its maximum grows. The head size and the mask are host values, so a query's
// output stays in registers, and a kernel without a mask has no code for one. The query itself would not fit there too.
#pragma once

#include <cmath>
#include <spvdsl/spvdsl.hpp>
#include <vector>

namespace example {

using namespace spvdsl;

inline constexpr uint32_t queries_per_group = 32, keys_per_block = 16;

/// Each buffer is head, position, feature. The head size is a multiple of 4.
inline auto make_attention(uint32_t head_size, bool causal) {
  const uint32_t width = head_size / 4;
  return Kernel({.workgroup = {queries_per_group}}, [&](UInt length, Span<const vec4> q, Span<const vec4> k,
                                                        Span<const vec4> v, Span<vec4> out) {
    Shared<vec4> queries(queries_per_group * width), keys(keys_per_block * width), values(keys_per_block * width);
    UInt head = group_id().y * length * width;
    UInt row = min(global_id().x, length - 1);  // spare invocations help to load, and must reach the barriers

    const auto own = [&](uint32_t i) { return i * queries_per_group + local_id().x; };
    for (uint32_t i = 0; i < width; ++i) queries[own(i)] = q[head + row * width + i] / std::sqrt(head_size);
    std::vector<Vec4> output(width);
    Float largest = -1e30, total = 0;

    UInt end = causal ? min(length, (group_id().x + 1) * queries_per_group) : length;
    for_(0, end, keys_per_block, [&](UInt first) {
      UInt count = min(length - first, keys_per_block);
      for_(local_id().x, count * width, queries_per_group, [&](UInt i) {
        keys[i] = k[head + first * width + i];
        values[i] = v[head + first * width + i];
      });
      workgroup_barrier();
      for_(0, count, [&](UInt key) {
        if (causal) break_if(first + key > row);
        Float score = 0;
        for (uint32_t i = 0; i < width; ++i) score += dot(queries[own(i)], keys[key * width + i]);
        Float fade = exp(min(largest - score, 0));
        largest = max(largest, score);
        Float weight = exp(score - largest);
        total = total * fade + weight;
        for (uint32_t i = 0; i < width; ++i) output[i] = output[i] * fade + values[key * width + i] * weight;
      });
      workgroup_barrier();
    });
    return_if(global_id().x >= length);
    for (uint32_t i = 0; i < width; ++i) out[head + row * width + i] = output[i] / total;
  });
}

}  // namespace example
