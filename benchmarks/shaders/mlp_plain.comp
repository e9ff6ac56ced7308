// The network of mlp_cooperative.comp, in floats throughout. Each invocation takes SAMPLES inputs, which share its reads
// of the weights.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Layers { uvec4 layers[]; };
layout(binding = 1) readonly buffer Inputs { uvec4 inputs[]; };
layout(binding = 2) writeonly buffer Outputs { vec4 outputs[]; };

#define EACH(i, count) [[unroll]] for (uint i = 0; i < count; ++i)
#define READ(into, from, first) EACH(q, 4) { \
    uvec4 h = from[first + q]; \
    into[2 * q] = vec4(unpackFloat2x16(h.x), unpackFloat2x16(h.y)); \
    into[2 * q + 1] = vec4(unpackFloat2x16(h.z), unpackFloat2x16(h.w)); \
  }

void main() {
  uint first = SAMPLES * gl_GlobalInvocationID.x;
  vec4 x[SAMPLES][8], biases[8], weights[8];
  float y[SAMPLES][32];
  EACH(s, SAMPLES) READ(x[s], inputs, 4 * (first + s))
  [[dont_unroll]] for (uint layer = 0; layer < 3; ++layer) {
    [[dont_unroll]] for (uint row = 0; row < 32; ++row) {
      READ(weights, layers, 4 * (33 * layer + row))
      EACH(s, SAMPLES) {
        float sum = 0;
        EACH(i, 8) sum += dot(weights[i], x[s][i]);
        y[s][row] = sum;
      }
    }
    READ(biases, layers, 4 * (33 * layer + 32))
    EACH(s, SAMPLES) EACH(i, 32) x[s][i / 4][i % 4] = max(y[s][i] + biases[i / 4][i % 4], 0);
  }
  EACH(s, SAMPLES) EACH(i, 8) outputs[8 * (first + s) + i] = x[s][i];
}
