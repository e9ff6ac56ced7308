#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_float_e2m1 : require
#extension GL_EXT_float_ue8m0 : require
#extension GL_EXT_long_vector : require
#include "tiles.glsl"
// examples/mxfp4_matmul.cpp: blocks of 32 four-bit floats are decoded into shared memory, and a step is one block.
layout(binding = 0) readonly buffer Codes { uint codes[]; };
layout(binding = 1) readonly buffer Scales { floatue8m0_t scales[]; };
layout(binding = 2) readonly buffer B { float16_t b[]; };
layout(binding = 3) writeonly buffer C { float c[]; };
const uint side = 16 * TILES;
shared float16_t decoded[side * 32];

void main() {
  uvec2 corner = gl_WorkGroupID.xy * side;
  Tile(float, Accumulator) sums[TILES][TILES];
  EACH(i, TILES) EACH(j, TILES) sums[i][j] = Tile(float, Accumulator)(0);
  for (uint start = 0; start < depth; start += 32 * STEPS) {
    EACH(step, STEPS) {
      uint k = start + 32 * step;
      EACH(turn, side * 4 / SUBGROUP) {
        uint word = turn * SUBGROUP + gl_LocalInvocationIndex, block = ((corner.y + word / 4) * pitch + k) / 32;
        vector<float, 8> values = vector<float, 8>(unpackFloat8xfe2m1EXT(codes[block * 4 + word % 4]));
        float scale = float(scales[block]);
        EACH(i, 8) decoded[word * 8 + i] = float16_t(values[i] * scale);
      }
      barrier();
      EACH(part, 2) {
        Tile(float16_t, A) left;
        Tile(float16_t, B) right[TILES];
        EACH(j, TILES) coopMatLoad(right[j], b, (k + 16 * part) * pitch + corner.x + 16 * j, pitch, by_rows);
        EACH(i, TILES) {
          coopMatLoad(left, decoded, 16 * 32 * i + 16 * part, 32, by_rows);
          EACH(j, TILES) sums[i][j] = coopMatMulAdd(left, right[j], sums[i][j]);
        }
      }
      barrier();
    }
  }
  EACH(i, TILES) EACH(j, TILES) {
    coopMatStore(sums[i][j], c, (corner.y + 16 * i) * pitch + corner.x + 16 * j, pitch, by_rows);
  }
}
