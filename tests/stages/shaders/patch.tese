#version 450
layout(quads) in;
layout(location = 0) in uint own[];
layout(location = 1) in uint next[gl_MaxPatchVertices];
layout(location = 2) patch in uint number;
layout(location = 0) flat out uint colour;
layout(location = 1) out float stripe;

void main() {
  const vec2 at = gl_TessCoord.xy;
  gl_Position = mix(mix(gl_in[0].gl_Position, gl_in[1].gl_Position, at.x),
                    mix(gl_in[2].gl_Position, gl_in[3].gl_Position, at.x), at.y);
  uint digits = 0;
  for (int i = 0; i < gl_PatchVerticesIn; ++i) digits = 10 * digits + next[i];
  colour = 10000 * own[0] * digits + number;
  stripe = int(round(at.x * gl_TessLevelInner[0])) % 2;
}
