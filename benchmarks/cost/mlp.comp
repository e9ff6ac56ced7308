#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_NV_cooperative_vector : require
#include "common.glsl"
// A layer of examples/train_mlp.cpp, with 32 inputs and 32 outputs. Lowered, it is a loop with 128 multiply-adds in a
// pass. A step adds one more layer, so its count is that of a pass and of all that the layer does outside its loop.
layout(binding = 0) readonly buffer Weights { float16_t weights[]; };
layout(binding = 1) readonly buffer Inputs { float16_t inputs[]; };
layout(binding = 2) writeonly buffer Outputs { float outputs[]; };

// A driver may refuse to unroll a loop that holds another, so the steps are written out.
#define LAYER(offset) \
  coopVecMatMulNV(y, x, f16, weights, offset, f16, 32, 32, gl_CooperativeVectorMatrixLayoutRowMajorNV, false, 64); \
  total += y

void main() {
  const int f16 = gl_ComponentTypeFloat16NV;
  coopvecNV<float16_t, 32> x;
  coopvecNV<float, 32> y, total = coopvecNV<float, 32>(0);
  coopVecLoadNV(x, inputs, 64 * gl_GlobalInvocationID.x);
  LAYER(0);
#if STEPS > 1
  LAYER(2048);
#endif
  coopVecStoreNV(total, outputs, 128 * gl_GlobalInvocationID.x);
}
