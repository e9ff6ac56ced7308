// C = A B, of halves into floats. Each subgroup sums DOWN by ACROSS tiles of 16 by 16.
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = SUBGROUP) in;
layout(binding = 0) readonly buffer A { float16_t a[]; };
layout(binding = 1) readonly buffer B { float16_t b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };

#define Tile(T, USE) coopmat<T, gl_ScopeSubgroup, 16, 16, gl_MatrixUse##USE>
const int by_rows = gl_CooperativeMatrixLayoutRowMajor;

void main() {
  const uint per_row = SIZE / (16 * ACROSS);
  uint row = gl_WorkGroupID.x / per_row * 16 * DOWN, column = gl_WorkGroupID.x % per_row * 16 * ACROSS;
  Tile(float, Accumulator) sums[DOWN][ACROSS];
  [[unroll]] for (uint i = 0; i < DOWN * ACROSS; ++i) sums[i / ACROSS][i % ACROSS] = Tile(float, Accumulator)(0);
  for (uint k = 0; k < SIZE; k += 16) {
    Tile(float16_t, B) right[ACROSS];
    [[unroll]] for (uint j = 0; j < ACROSS; ++j) coopMatLoad(right[j], b, k * SIZE + column + 16 * j, SIZE, by_rows);
    [[unroll]] for (uint i = 0; i < DOWN; ++i) {
      Tile(float16_t, A) left;
      coopMatLoad(left, a, (row + 16 * i) * SIZE + k, SIZE, by_rows);
      [[unroll]] for (uint j = 0; j < ACROSS; ++j) sums[i][j] = coopMatMulAdd(left, right[j], sums[i][j]);
    }
  }
  [[unroll]] for (uint i = 0; i < DOWN; ++i) {
    [[unroll]] for (uint j = 0; j < ACROSS; ++j) {
      coopMatStore(sums[i][j], c, (row + 16 * i) * SIZE + column + 16 * j, SIZE, by_rows);
    }
  }
}
