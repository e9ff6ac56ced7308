#version 450
layout(location = 0) out uint digit;

void main() {
  digit = gl_VertexIndex + 1;
  gl_Position = vec4(gl_VertexIndex % 2 * 2 - 1, gl_VertexIndex / 2 * 1.5 - 1, 0, 1);
}
