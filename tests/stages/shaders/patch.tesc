#version 450
layout(vertices = 4) out;
layout(location = 0) in uint digit[];
layout(location = 0) out uint own[];
layout(location = 1) out uint next[];
layout(location = 2) patch out uint number;

void main() {
  const int neighbour = (gl_InvocationID + 1) % gl_PatchVerticesIn;
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  own[gl_InvocationID] = 0;
  barrier();
  // The two reads of own[neighbour] must not be merged.
  const uint before = own[neighbour];
  barrier();
  own[gl_InvocationID] = digit[gl_InvocationID];
  barrier();
  next[gl_InvocationID] = own[neighbour] + before;
  if (gl_InvocationID != 0) return;
  number = 1000 * own[3] + 100 * own[2] + 10 * own[1];
  gl_TessLevelOuter = float[](4, 4, 4, 4);
  gl_TessLevelInner[0] = gl_TessLevelInner[1] = 4;
}
