#version 460
#include <factor.glsl>
layout(binding = 0) buffer Data { int values[]; };
void main() { values[gl_GlobalInvocationID.x] = values[gl_GlobalInvocationID.x] * factor + OFFSET; }
