// expect: 0x15ae43fd 0x3f800001 0x3f800000 0x3f800001 0x7f7fffff 0x1 0x3c01 0x7bff
// A literal becomes the nearest value of its type, even where the nearest double lies halfway between two of them.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
layout(set = 0, binding = 0, std430) buffer Out { uint o[256]; };
layout(set = 0, binding = 1, std430) readonly buffer In { uint i[256]; };

void main() {
    o[0] = floatBitsToUint(7.038531e-26);
    o[1] = floatBitsToUint(1.00000005960464477540);
    o[2] = floatBitsToUint(1.000000059604644775390625);
    o[3] = floatBitsToUint(0.00100000017881393432617187499e3f);
    o[4] = floatBitsToUint(340282356779733661637539395458142568447.9);
    o[5] = floatBitsToUint(7.0064923216240853546187e-46);
    o[6] = uint(float16BitsToUint16(1.00048828125000000001hf));
    o[7] = uint(float16BitsToUint16(65519.99999999999999999hf));
}
