// expect: 0xdd308d1a
// An accumulator is transposed to an A matrix, and a B matrix of another type becomes the addend.
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_EXT_cooperative_matrix_maintenance1 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 128) in;
layout(set = 0, binding = 0) buffer Out { uint o[256]; };
layout(set = 0, binding = 1) buffer In { uint i[256]; };

int small(uint k) {
  uint x = (k + i[1]) * 2654435761u;
  return int((((x ^ (x >> 15)) * 2246822519u) >> 8) % 7u) - 3;
}

shared float16_t sx[128], sy[64];
shared float product[64];

void main() {
  uint t = gl_LocalInvocationIndex;
  sx[t] = float16_t(small(t));
  if (t < 64) sy[t] = float16_t(small(200 + t));
  barrier();
  if (gl_SubgroupID == 0) {
    coopmat<float16_t, gl_ScopeSubgroup, 16, 8, gl_MatrixUseAccumulator> x;
    coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseB> y;
    coopmat<float16_t, gl_ScopeSubgroup, 8, 16, gl_MatrixUseA> a;
    coopMatLoad(x, sx, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(y, sy, 0, 8, gl_CooperativeMatrixLayoutColumnMajor);
    coopMatTransposeEXT(a, x);
    coopMatStore(coopMatMulAdd(a, coopmat<float16_t, gl_ScopeSubgroup, 16, 8, gl_MatrixUseB>(x),
                               coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>(y)),
                 product, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
  }
  barrier();
  for (uint k = 0; t == 0 && k < 64; ++k) o[0] = o[0] * 31u + uint(int(product[k]));
}
