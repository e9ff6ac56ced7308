#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT uint found;
layout(shaderRecordEXT) buffer Record { uint record; };

void main() { found += record; }
