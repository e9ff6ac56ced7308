// A matrix product in tiles of shared memory, for any sizes. It is written twice: in C++ and in GLSL.
#include <spvdsl/glsl.hpp>

#include "common.hpp"

using namespace spvdsl;

namespace {

constexpr uint32_t tile = 8;

void multiply(UInt m, UInt n, UInt k, Span<const float> a, Span<const float> b, Span<float> c) {
  Shared<float> a_tile(tile * tile), b_tile(tile * tile);
  UInt x = local_id().x, y = local_id().y, column = global_id().x, row = global_id().y;
  Float sum = 0;
  for_(0, k, tile, [&](UInt start) {
    a_tile[y * tile + x] = select(row < m && start + x < k, [&] { return a[row * k + start + x]; }, 0);
    b_tile[y * tile + x] = select(column < n && start + y < k, [&] { return b[(start + y) * n + column]; }, 0);
    workgroup_barrier();
    for (uint32_t i = 0; i < tile; ++i) sum += a_tile[y * tile + i] * b_tile[i * tile + x];
    workgroup_barrier();
  });
  if_(row < m && column < n, [&] { c[row * n + column] = sum; });
}

constexpr const char* multiply_glsl = R"(#version 450
layout(local_size_x = TILE, local_size_y = TILE) in;
layout(push_constant) uniform Sizes { uint m, n, k; };
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
shared float a_tile[TILE][TILE], b_tile[TILE][TILE];

void main() {
  uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
  uint column = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y;
  float sum = 0;
  for (uint start = 0; start < k; start += TILE) {
    a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
    b_tile[y][x] = column < n && start + y < k ? b[(start + y) * n + column] : 0;
    barrier();
    for (uint i = 0; i < TILE; ++i) sum += a_tile[y][i] * b_tile[i][x];
    barrier();
  }
  if (row < m && column < n) c[row * n + column] = sum;
})";

}  // namespace

int main() {
  return example::run([](const Device& gpu) {
    constexpr uint32_t m = 150, n = 131, k = 203;
    const std::vector<float> as = example::random_floats(m * k, 1), bs = example::random_floats(k * n, 2);
    const Buffer a(gpu, as), b(gpu, bs);
    Buffer<float> from_cpp(gpu, m * n), from_glsl(gpu, m * n);

    const Kernel kernel({.workgroup = {tile, tile}}, multiply);
    gpu.run(kernel, Threads(n, m), m, n, k, a, b, from_cpp);

    const Module shader = glsl::compile(multiply_glsl, {.defines = {{"TILE", std::to_string(tile)}}});
    gpu.run(shader, Threads(n, m), {{"m", m}, {"n", n}, {"k", k}, {"a", a}, {"b", b}, {"c", from_glsl}});

    example::expect_close("C++ against the host", from_cpp.download(), example::host_product(as, bs, m, n, k), 1e-4);
    example::expect_close("GLSL against C++", from_glsl.download(), from_cpp.download(), 1e-5);
  });
}
