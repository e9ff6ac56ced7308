// C = A B, of halves into floats, in the usual way: tiles staged in shared memory, 8 by 8 sums for each invocation.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer A { uvec2 a[]; };
layout(binding = 1) readonly buffer B { uvec2 b[]; };
layout(binding = 2) writeonly buffer C { vec4 c[]; };
shared vec4 left[64][4], right[16][16];

vec4 widened(uvec2 halves) { return vec4(unpackFloat2x16(halves.x), unpackFloat2x16(halves.y)); }

void main() {
  uint row = gl_WorkGroupID.x / (SIZE / 64) * 64, column = gl_WorkGroupID.x % (SIZE / 64) * 16;
  uint down = gl_LocalInvocationID.x / 8 * 8, across = gl_LocalInvocationID.x % 8 * 2;
  vec4 sums[16];
  [[unroll]] for (uint i = 0; i < 16; ++i) sums[i] = vec4(0);
  for (uint k = 0; k < SIZE; k += 16) {
    [[unroll]] for (uint pass = 0; pass < 4; ++pass) {
      uint i = 64 * pass + gl_LocalInvocationID.x;
      left[i / 4][i % 4] = widened(a[((row + i / 4) * SIZE + k) / 4 + i % 4]);
      right[i / 16][i % 16] = widened(b[(k + i / 16) * (SIZE / 4) + column + i % 16]);
    }
    barrier();
    for (uint step = 0; step < 4; ++step) {
      vec4 others[8];
      [[unroll]] for (uint j = 0; j < 8; ++j) others[j] = right[4 * step + j / 2][across + j % 2];
      [[unroll]] for (uint i = 0; i < 8; ++i) {
        vec4 own = left[down + i][step];
        [[unroll]] for (uint j = 0; j < 8; ++j) sums[2 * i + j % 2] = fma(vec4(own[j / 2]), others[j], sums[2 * i + j % 2]);
      }
    }
    barrier();
  }
  [[unroll]] for (uint i = 0; i < 16; ++i) c[(row + down + i / 2) * (SIZE / 4) + column + across + i % 2] = sums[i];
}
