// C = A B, of halves into floats. Each invocation sums ROWS by 4 elements in registers. A subgroup shares its rows, so
// it reads each 16 bytes of A once for all its invocations.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = SUBGROUP) in;
layout(binding = 0) readonly buffer A { uvec4 a[]; };
layout(binding = 1) readonly buffer B { uvec2 b[]; };
layout(binding = 2) writeonly buffer C { vec4 c[]; };

void main() {
  const uint per_row = SIZE / (4 * SUBGROUP);
  uint row = gl_WorkGroupID.x / per_row * ROWS, column = gl_WorkGroupID.x % per_row * SUBGROUP + gl_LocalInvocationID.x;
  vec4 sums[ROWS];
  [[unroll]] for (uint i = 0; i < ROWS; ++i) sums[i] = vec4(0);
  for (uint k = 0; k < SIZE; k += 8) {
    vec4 right[8];
    [[unroll]] for (uint j = 0; j < 8; ++j) {
      uvec2 halves = b[(k + j) * (SIZE / 4) + column];
      right[j] = vec4(unpackFloat2x16(halves.x), unpackFloat2x16(halves.y));
    }
    [[unroll]] for (uint i = 0; i < ROWS; ++i) {
      uvec4 halves = a[((row + i) * SIZE + k) / 8];
      [[unroll]] for (uint j = 0; j < 4; ++j) {
        vec2 left = unpackFloat2x16(halves[j]);
        sums[i] = fma(left.yyyy, right[2 * j + 1], fma(left.xxxx, right[2 * j], sums[i]));
      }
    }
  }
  [[unroll]] for (uint i = 0; i < ROWS; ++i) c[(row + i) * (SIZE / 4) + column] = sums[i];
}
