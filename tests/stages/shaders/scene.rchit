#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT uint found;
hitAttributeEXT vec2 place;
layout(shaderRecordEXT) buffer Record { uint record; };

void main() {
  found += 100 * gl_InstanceCustomIndexEXT + 10 * record + uint(gl_ObjectToWorld3x4EXT[0].w);
  if (gl_HitKindEXT == 7 && gl_HitTEXT == 1.5) found += 1000 * uint(place.x);
}
