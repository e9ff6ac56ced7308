#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_EXT_buffer_reference : require
#include "tiles.glsl"
// C = A B, where A is blocks of 32 four-bit integers with a scale. A subgroup sums 2 by 2 tiles.
layout(binding = 0) readonly buffer A { uint a[]; };
layout(binding = 1) readonly buffer B { float16_t b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(buffer_reference, std430, buffer_reference_align = 4) readonly buffer Block { float scale; uint codes[4]; };

float16_t decode(const in Block block, const in uint which[2], const in uint within[2]) {
  return float16_t(block.scale * bitfieldExtract(int(block.codes[within[1] / 8]), int(within[1] % 8 * 4), 4));
}

void main() {
  uvec2 corner = gl_WorkGroupID.xy * 32;
  tensorLayoutNV<2> blocks = setTensorLayoutBlockSizeNV(createTensorLayoutNV(2), 1, 32);
  blocks = setTensorLayoutDimensionNV(blocks, pitch, pitch);
  Tile(float, Accumulator) sums[2][2];
  EACH(i, 2) EACH(j, 2) sums[i][j] = Tile(float, Accumulator)(0);
  for (uint start = 0; start < depth; start += 16 * STEPS) {
    EACH(step, STEPS) {
      uint k = start + 16 * step;
      Tile(float16_t, A) left;
      Tile(float16_t, B) right[2];
      EACH(j, 2) coopMatLoad(right[j], b, k * pitch + corner.x + 16 * j, pitch, by_rows);
      EACH(i, 2) {
        coopMatLoadTensorNV(left, a, 0, sliceTensorLayoutNV(blocks, corner.y + 16 * i, 16, k, 16), decode);
        EACH(j, 2) sums[i][j] = coopMatMulAdd(left, right[j], sums[i][j]);
      }
    }
  }
  EACH(i, 2) EACH(j, 2) coopMatStore(sums[i][j], c, (corner.y + 16 * i) * pitch + corner.x + 16 * j, pitch, by_rows);
}
