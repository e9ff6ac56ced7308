#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_NV_cooperative_matrix2 : require
#include "tiles.glsl"
// C = A B of any sizes, as NV_cooperative_matrix2 has it: a workgroup sums one large tile, and loads through layouts.
layout(binding = 0) readonly buffer A { float16_t a[]; };
layout(binding = 1) readonly buffer B { float16_t b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
const uint rows = SUBGROUP * SUBGROUPS / 2, columns = 64;

void main() {
  uvec2 corner = gl_WorkGroupID.xy * uvec2(columns, rows);
  tensorLayoutNV<2, gl_CooperativeMatrixClampModeConstantNV> square =
      setTensorLayoutDimensionNV(createTensorLayoutNV(2, gl_CooperativeMatrixClampModeConstantNV), depth, depth);
  coopmat<float, gl_ScopeWorkgroup, rows, columns, gl_MatrixUseAccumulator> sums =
      coopmat<float, gl_ScopeWorkgroup, rows, columns, gl_MatrixUseAccumulator>(0);
  for (uint start = 0; start < depth; start += 16 * STEPS) {
    EACH(step, STEPS) {
      uint k = start + 16 * step;
      coopmat<float16_t, gl_ScopeWorkgroup, rows, 16, gl_MatrixUseA> left;
      coopmat<float16_t, gl_ScopeWorkgroup, 16, columns, gl_MatrixUseB> right;
      coopMatLoadTensorNV(left, a, 0, sliceTensorLayoutNV(square, corner.y, rows, k, 16));
      coopMatLoadTensorNV(right, b, 0, sliceTensorLayoutNV(square, k, 16, corner.x, columns));
      sums = coopMatMulAdd(left, right, sums);
    }
  }
  coopMatStoreTensorNV(sums, c, 0, sliceTensorLayoutNV(square, corner.y, rows, corner.x, columns));
}
