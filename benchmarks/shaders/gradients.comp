// Each invocation adds one sample's share to the gradients of a layer of 32 by 32: its weights, then its biases.
#if COOPERATIVE
#extension GL_NV_cooperative_vector : require
#else
#extension GL_EXT_shader_atomic_float : require
#endif
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Errors { float16_t errors[]; };
layout(binding = 1) readonly buffer Inputs { float16_t inputs[]; };
layout(binding = 2) buffer Gradients { float gradients[]; };

void main() {
  uint first = 32 * gl_GlobalInvocationID.x;
#if COOPERATIVE
  coopvecNV<float16_t, 32> error, x;
  coopVecLoadNV(error, errors, 2 * first);
  coopVecLoadNV(x, inputs, 2 * first);
  coopVecOuterProductAccumulateNV(error, x, gradients, 0, 4 * 32, gl_CooperativeVectorMatrixLayoutRowMajorNV,
                                  gl_ComponentTypeFloat32NV);
  coopVecReduceSumAccumulateNV(coopvecNV<float, 32>(error), gradients, 4 * 32 * 32);
#else
  for (uint row = 0; row < 32; ++row) {
    float error = errors[first + row];
    for (uint k = 0; k < 32; ++k) atomicAdd(gradients[32 * row + k], error * inputs[first + k]);
    atomicAdd(gradients[32 * 32 + row], error);
  }
#endif
}
