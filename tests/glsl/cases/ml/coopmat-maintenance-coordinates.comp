// expect: 0xedc77fa
// Each element is changed according to the row and the column that coopMatGetCoordinateEXT gives it.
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

shared float numbers[128], changed[128];

void main() {
  uint t = gl_LocalInvocationIndex;
  numbers[t] = float(small(t));
  barrier();
  if (gl_SubgroupID == 0) {
    coopmat<float, gl_ScopeSubgroup, 8, 16, gl_MatrixUseAccumulator> m;
    coopMatLoad(m, numbers, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
    for (int k = 0; k < m.length(); ++k) {
      uvec2 place = coopMatGetCoordinateEXT(m, k);
      m[k] = m[k] * float(place.x + 1) + float(100 * place.y);
    }
    coopMatStore(m, changed, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
  }
  barrier();
  for (uint k = 0; t == 0 && k < 128; ++k) o[0] = o[0] * 31u + uint(int(changed[k]));
}
