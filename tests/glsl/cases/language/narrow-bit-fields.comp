// expect: 0xffffffff 3 0x10003 0xfffffffe
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(set = 0, binding = 0, std430) buffer Out { uint o[]; };
layout(set = 0, binding = 1, std430) readonly buffer In { uint i[]; };

void main() {
  const uint16_t three = uint16_t(i[3]);
  o[0] = uint(bitfieldExtract(three, 0, 2));  // promoted to int
  o[1] = uint(bitfieldExtract(three, 0s, 2s));
  o[2] = uint(bitfieldInsert(three, 1us, 16, 1));
  o[3] = uint(bitfieldExtract(u8vec2(i[6]), 0, 3).y);
}
