// Three layers of 32 halves with ReLU between them. A layer is its weights, then its biases. Each invocation takes
// SAMPLES inputs, one after another.
#extension GL_NV_cooperative_vector : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Layers { float16_t layers[]; };
layout(binding = 1) readonly buffer Inputs { float16_t inputs[]; };
layout(binding = 2) writeonly buffer Outputs { float outputs[]; };

void main() {
  const int f16 = gl_ComponentTypeFloat16NV;
  for (uint s = 0; s < SAMPLES; ++s) {
    uint own = SAMPLES * gl_GlobalInvocationID.x + s;
    coopvecNV<float16_t, 32> x;
    coopVecLoadNV(x, inputs, 64 * own);
    for (uint layer = 0; layer < 3; ++layer) {
      uint start = 64 * 33 * layer;
      coopVecMatMulAddNV(x, x, f16, layers, start, f16, layers, start + 64 * 32, f16, 32, 32,
                         gl_CooperativeVectorMatrixLayoutRowMajorNV, false, 64);
      x = max(x, coopvecNV<float16_t, 32>(0));
    }
    coopVecStoreNV(coopvecNV<float, 32>(x), outputs, 128 * own);
  }
}
