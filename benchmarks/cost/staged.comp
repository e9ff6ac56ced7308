#version 460
#extension GL_GOOGLE_include_directive : require
#include "tiles.glsl"
// C = A B through shared memory, which holds UNITs of PER_UNIT halves. Each subgroup sums 2 by 2 tiles, below the last.
layout(binding = 0) readonly buffer A { UNIT a[]; };
layout(binding = 1) readonly buffer B { UNIT b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
const uint a_line = 16 / PER_UNIT, b_line = 32 / PER_UNIT, invocations = SUBGROUP * SUBGROUPS;
shared UNIT a_tile[32 * SUBGROUPS * a_line], b_tile[16 * b_line];

void main() {
  uvec2 corner = gl_WorkGroupID.xy * uvec2(32, 32 * SUBGROUPS);
  Tile(float, Accumulator) sums[2][2];
  EACH(i, 2) EACH(j, 2) sums[i][j] = Tile(float, Accumulator)(0);
  for (uint start = 0; start < depth; start += 16 * STEPS) {
    EACH(step, STEPS) {
      uint k = start + 16 * step;
      EACH(turn, (a_tile.length() + invocations - 1) / invocations) {
        uint i = turn * invocations + gl_LocalInvocationIndex;
        if (i < a_tile.length()) a_tile[i] = a[((corner.y + i / a_line) * pitch + k) / PER_UNIT + i % a_line];
        if (i < b_tile.length()) b_tile[i] = b[((k + i / b_line) * pitch + corner.x) / PER_UNIT + i % b_line];
      }
      barrier();
      Tile(float16_t, A) left;
      Tile(float16_t, B) right[2];
      EACH(j, 2) coopMatLoad(right[j], b_tile, j * a_line, b_line, by_rows);
      EACH(i, 2) {
        coopMatLoad(left, a_tile, (2 * gl_SubgroupID + i) * 16 * a_line, a_line, by_rows);
        EACH(j, 2) sums[i][j] = coopMatMulAdd(left, right[j], sums[i][j]);
      }
      barrier();
    }
  }
  corner.y += 32 * gl_SubgroupID;
  EACH(i, 2) EACH(j, 2) coopMatStore(sums[i][j], c, (corner.y + 16 * i) * pitch + corner.x + 16 * j, pitch, by_rows);
}
