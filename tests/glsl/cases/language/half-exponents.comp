// expect: 4 0x3a00 12
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(set = 0, binding = 0, std430) buffer Out { uint o[]; };
layout(set = 0, binding = 1, std430) readonly buffer In { uint i[]; };

void main() {
  int16_t exponent;
  const float16_t fraction = frexp(float16_t(i[12]), exponent);
  o[0] = uint(exponent);
  o[1] = float16BitsToUint16(fraction);
  o[2] = uint(ldexp(fraction, exponent));
}
