#version 450
layout(location = 0) out Point { uint colour; } point;

void main() {
  point.colour = 1000 * (gl_VertexIndex + 1);
  gl_Position = vec4(-1, gl_VertexIndex * 0.5 - 1, 0, 1);
  gl_ClipDistance[0] = 8 - gl_VertexIndex;
}
