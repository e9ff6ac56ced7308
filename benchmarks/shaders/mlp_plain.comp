// The network of mlp_cooperative.comp, in floats throughout. ROWS and LAYERS are attributes for those loops.
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Layers { uvec4 layers[]; };
layout(binding = 1) readonly buffer Inputs { uvec4 inputs[]; };
layout(binding = 2) writeonly buffer Outputs { vec4 outputs[]; };

vec4 widened(uvec2 halves) { return vec4(unpackHalf2x16(halves.x), unpackHalf2x16(halves.y)); }
#define READ(into, from, first) \
  [[unroll]] for (uint q = 0; q < 4; ++q) { uvec4 h = from[first + q]; into[2 * q] = widened(h.xy); into[2 * q + 1] = widened(h.zw); }

void main() {
  vec4 x[8], y[8], weights[8];
  READ(x, inputs, 4 * gl_GlobalInvocationID.x)
  [[LAYERS]] for (uint layer = 0; layer < 3; ++layer) {
    READ(y, layers, 4 * (33 * layer + 32))
    [[ROWS]] for (uint row = 0; row < 32; ++row) {
      READ(weights, layers, 4 * (33 * layer + row))
      vec4 sum = weights[0] * x[0];
      [[unroll]] for (uint i = 1; i < 8; ++i) sum = fma(weights[i], x[i], sum);
      y[row / 4][row % 4] += sum.x + sum.y + sum.z + sum.w;
    }
    [[unroll]] for (uint i = 0; i < 8; ++i) x[i] = max(y[i], 0);
  }
  [[unroll]] for (uint i = 0; i < 8; ++i) outputs[8 * gl_GlobalInvocationID.x + i] = x[i];
}
