// expect: 0xdf32f14b 0xec3f3722
// GL_NV_cooperative_matrix: both layouts, and one matrix as both factors and the addend.
#version 460
#extension GL_NV_cooperative_matrix : require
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
shared float product[128], square[64];

void main() {
  uint t = gl_LocalInvocationIndex;
  sx[t] = float16_t(small(t));
  if (t < 64) sy[t] = float16_t(small(200 + t));
  barrier();
  if (gl_SubgroupID == 0) {
    fcoopmatNV<16, gl_ScopeSubgroup, 16, 8> x;
    fcoopmatNV<16, gl_ScopeSubgroup, 8, 8> y;
    coopMatLoadNV(x, sx, 0, 8, false);
    coopMatLoadNV(y, sy, 0, 8, true);
    coopMatStoreNV(coopMatMulAddNV(x, y, fcoopmatNV<32, gl_ScopeSubgroup, 16, 8>(2.0)), product, 0, 16, true);
    fcoopmatNV<32, gl_ScopeSubgroup, 8, 8> z = fcoopmatNV<32, gl_ScopeSubgroup, 8, 8>(coopMatMulAddNV(y, y, y));
    for (int k = 0; k < z.length(); ++k) z[k] *= 2.0;
    coopMatStoreNV(z, square, 0, 8, false);
  }
  barrier();
  if (t != 0) return;
  for (uint k = 0; k < 128; ++k) o[0] = o[0] * 31u + uint(int(product[k]));
  for (uint k = 0; k < 64; ++k) o[1] = o[1] * 31u + uint(int(square[k]));
}
