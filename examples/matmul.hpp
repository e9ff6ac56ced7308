// A matrix product in tiles of shared memory, for any sizes. It is written twice: in C++ and in GLSL.
#pragma once

#include <spvdsl/spvdsl.hpp>

namespace example::matmul {

using namespace spvdsl;

inline constexpr uint32_t tile = 8;

inline void multiply(UInt m, UInt n, UInt k, Span<const float> a, Span<const float> b, Span<float> c) {
  Shared<float> a_tile(tile * tile), b_tile(tile * tile);
  UInt x = local_id().x, y = local_id().y, column = global_id().x, row = global_id().y;
  Float sum = 0;
  for_(0, k, tile, [&](UInt start) {
    a_tile[y * tile + x] = select(row < m && start + x < k, [&] { return a[row * k + start + x]; }, 0);
    b_tile[y * tile + x] = select(column < n && start + y < k, [&] { return b[(start + y) * n + column]; }, 0);
    workgroup_barrier();
    for_(0, tile, [&](UInt i) { sum += a_tile[y * tile + i] * b_tile[i * tile + x]; });
    workgroup_barrier();
  });
  if_(row < m && column < n, [&] { c[row * n + column] = sum; });
}

inline constexpr const char* multiply_glsl = R"(#version 450
const uint tile = 8;
layout(local_size_x = tile, local_size_y = tile) in;
layout(push_constant) uniform Sizes { uint m, n, k; };
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
shared float a_tile[tile][tile], b_tile[tile][tile];

void main() {
  uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
  uint column = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y;
  float sum = 0;
  for (uint start = 0; start < k; start += tile) {
    a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
    b_tile[y][x] = column < n && start + y < k ? b[(start + y) * n + column] : 0;
    barrier();
    for (uint i = 0; i < tile; ++i) sum += a_tile[y][i] * b_tile[i][x];
    barrier();
  }
  if (row < m && column < n) c[row * n + column] = sum;
})";

}  // namespace example::matmul
