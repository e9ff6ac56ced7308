// expect: 0x40003e00 0x04030201 0xfffe0001 5
#version 460
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
layout(set = 0, binding = 0, std430) buffer Out { f16vec2 halves; u8vec4 bytes; int16_t one, less; uint sum; };

void main() {
  halves = f16vec2(vec2(1.5, 2.0));
  bytes = u8vec4(uvec4(257, 2, 3, 4));
  one = int16_t(true);
  less = int16_t(-2);
  sum = uint(bytes.x) + uint(bytes.w);
}
