#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
// C = A B, of halves into floats, as one would write it without matrices: an invocation sums 8 rows of 4 columns.
layout(binding = 0) readonly buffer A { uvec2 a[]; };
layout(binding = 1) readonly buffer B { uvec2 b[]; };
layout(binding = 2) writeonly buffer C { vec4 c[]; };

vec4 widen(uvec2 halves) { return vec4(unpackHalf2x16(halves.x), unpackHalf2x16(halves.y)); }

void main() {
  uint column = gl_WorkGroupID.x * 8 + gl_LocalInvocationID.x % 8;
  uint row = (gl_WorkGroupID.y * (SUBGROUP / 8) + gl_LocalInvocationID.x / 8) * 8;
  vec4 sums[8];
  EACH(i, 8) sums[i] = vec4(0);
  for (uint start = 0; start < depth; start += 4 * STEPS) {
    EACH(step, STEPS) {
      uint k = start + 4 * step;
      vec4 right[4];
      EACH(j, 4) right[j] = widen(b[(k + j) * (pitch / 4) + column]);
      EACH(i, 8) {
        vec4 left = widen(a[((row + i) * pitch + k) / 4]);
        EACH(j, 4) sums[i] = fma(vec4(left[j]), right[j], sums[i]);
      }
    }
  }
  EACH(i, 8) c[(row + i) * (pitch / 4) + column] = sums[i];
}
