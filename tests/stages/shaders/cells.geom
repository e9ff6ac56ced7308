#version 450
// Declared before the layout that gives its size.
layout(location = 0) in Point { uint colour; } points[];
layout(points, invocations = 2) in;
layout(triangle_strip, max_vertices = 4) out;
layout(location = 0) flat out uint colour;
layout(location = 1) out float stripe;

// Each vertex stores the same colour again, since emitting one leaves the outputs undefined.
void emit(float right, float down) {
  colour = points[points.length() - 1].colour + 100 * gl_InvocationID + 10 * gl_PrimitiveIDIn;
  stripe = down;
  gl_Position = gl_in[0].gl_Position + vec4(gl_InvocationID + right, down * 0.5, 0, 0);
  gl_ClipDistance[0] = gl_in[0].gl_ClipDistance[0] - 8 * right;
  EmitVertex();
}

void main() {
  for (int i = 0; i < 4; ++i) emit(i % 2, i / 2);
  EndPrimitive();
}
