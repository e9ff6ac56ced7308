#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_NV_cooperative_matrix2 : require
#include "tiles.glsl"
// Flash attention with a head size of 64. A subgroup takes 16 queries, and a step is 32 keys.
layout(binding = 0) readonly buffer Q { float16_t q[]; };
layout(binding = 1) readonly buffer K { float16_t k[]; };
layout(binding = 2) readonly buffer V { float16_t v[]; };
layout(binding = 3) writeonly buffer O { float o[]; };
#define Sums Tile(float, Accumulator)

float larger(const in float x, const in float y) { return max(x, y); }
float add(const in float x, const in float y) { return x + y; }
float larger_of(const in uint row, const in uint column, const in float x, const in float y) { return max(x, y); }
float weigh(const in uint row, const in uint column, const in float x, const in float top) { return exp2(x - top); }

void main() {
  uint first = gl_WorkGroupID.x * 16 * 64;
  Tile(float16_t, A) queries[4];
  Sums outputs[4], largest = Sums(-1e30), total = Sums(0);
  EACH(d, 4) {
    coopMatLoad(queries[d], q, first + 16 * d, 64, by_rows);
    outputs[d] = Sums(0);
  }
  for (uint start = 0; start < depth; start += 32 * STEPS) {
    EACH(step, STEPS) {
      Sums scores[2], top, fade, sum;
      Tile(float16_t, B) tile;
      EACH(j, 2) {
        scores[j] = Sums(0);
        EACH(d, 4) {
          coopMatLoad(tile, k, (start + 32 * step + 16 * j) * 64 + 16 * d, 64, by_columns);
          scores[j] = coopMatMulAdd(queries[d], tile, scores[j]);
        }
      }
      coopMatPerElementNV(top, scores[0], larger_of, scores[1]);
      coopMatReduceNV(top, top, gl_CooperativeMatrixReduceRowNV, larger);
      coopMatPerElementNV(top, top, larger_of, largest);
      coopMatPerElementNV(fade, largest, weigh, top);
      largest = top;
      EACH(j, 2) coopMatPerElementNV(scores[j], scores[j], weigh, top);
      coopMatReduceNV(sum, scores[0] + scores[1], gl_CooperativeMatrixReduceRowNV, add);
      total = total * fade + sum;
      EACH(d, 4) outputs[d] = outputs[d] * fade;
      EACH(j, 2) {
        Tile(float16_t, A) weights = Tile(float16_t, A)(scores[j]);
        EACH(d, 4) {
          coopMatLoad(tile, v, (start + 32 * step + 16 * j) * 64 + 16 * d, 64, by_rows);
          outputs[d] = coopMatMulAdd(weights, tile, outputs[d]);
        }
      }
    }
  }
  EACH(d, 4) coopMatStore(outputs[d] / total, o, first + 16 * d, 64, by_rows);
}
