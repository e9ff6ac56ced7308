#version 460
#extension GL_GOOGLE_include_directive : require
#include "tiles.glsl"
// C = A B. A subgroup sums TILES by TILES tiles of 16 by 16, as kernels written for matrix hardware do.
#ifdef BYTES
#define Factor int8_t
#define Sum int
#else
#define Factor float16_t
#define Sum float
#endif
#ifndef B_LAYOUT
#define B_LAYOUT by_rows
#endif
#ifndef A_LAYOUT
#define A_LAYOUT by_rows
#endif
#ifndef STRIDE
#define STRIDE pitch
#endif
layout(binding = 0) readonly buffer A { Factor a[]; };
layout(binding = 1) readonly buffer B { Factor b[]; };
layout(binding = 2) writeonly buffer C { Sum c[]; };
layout(binding = 3) readonly buffer Corners { uvec2 corners[]; };

#define LOAD(tile, from, row, column, how) \
  coopMatLoad(tile, from, how == by_rows ? (row) * STRIDE + (column) : (column) * STRIDE + (row), STRIDE, how)

void main() {
#ifdef INDIRECT
  uvec2 corner = corners[gl_WorkGroupID.x];  // The host cannot know it, so a checked launch checks on the device.
#else
  uvec2 corner = gl_WorkGroupID.xy * 16 * TILES;
#endif
#if SUBGROUPS > 1
  corner.y = corner.y * SUBGROUPS + gl_SubgroupID * 16 * TILES;
#endif
  Tile(Sum, Accumulator) sums[TILES][TILES];
  EACH(i, TILES) EACH(j, TILES) sums[i][j] = Tile(Sum, Accumulator)(0);
  for (uint start = 0; start < depth; start += 16 * STEPS) {
    EACH(step, STEPS) {
      uint k = start + 16 * step;
      Tile(Factor, A) left;
      Tile(Factor, B) right[TILES];
      EACH(j, TILES) LOAD(right[j], b, k, corner.x + 16 * j, B_LAYOUT);
      EACH(i, TILES) {
        LOAD(left, a, corner.y + 16 * i, k, A_LAYOUT);
#ifdef COMPUTED
        left *= Factor(depth);
#endif
        EACH(j, TILES) sums[i][j] = coopMatMulAdd(left, right[j], sums[i][j]);
      }
    }
  }
  EACH(i, TILES) EACH(j, TILES) {
    coopMatStore(sums[i][j], c, (corner.y + 16 * i) * STRIDE + corner.x + 16 * j, STRIDE, by_rows);
  }
}
