// expect: 0x9999999a 0x3fb99999 0x9999999a 0xbfb99999 0x55555555 0x3fd55555 0x9999999a 0x3fb99999 0x9999999a 0x3fb99999 0x9999999a 0x3fb99999 0x9999999a 0x3fb99999 0x33333333 0x3fd33333 0x9999999a 0x3fb99999 0x33333333 0x3fd33333 0x66666666 0x3fe66666 0x33333334 0x3fd33333 0x9999999a 0x3fb99999 0x9999999a 0x3fb99999 0x667f3bcd 0x3ff6a09e 0x9999999a 0x3fb99999 0x2594c37d 0x54b249ad 0xa0000000 0x3fb99999 0xa0000000 0x3fb99999 0xa0000000 0x3fb99999 0xa0000000 0x3fb99999 0xa0000000 0x3fb99999
// A constant made of literals without a suffix keeps all its digits where it becomes a double. The last five are floats.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
layout(set = 0, binding = 0, std430) buffer Out { uint o[256]; };
layout(set = 0, binding = 1, std430) readonly buffer In { uint i[256]; };
layout(constant_id = 0) const float special = 0.1;

const float named = 0.1;
uint next = 0;
double returned() { return 0.7; }
void put(double value) {
    uvec2 bits = unpackDouble2x32(value);
    o[next++] = bits.x;
    o[next++] = bits.y;
}

void main() {
    double one = double(i[1]), tenth = 0.1, listed[2] = {0.1, 0.3}, assigned;
    float variable = 0.1;
    assigned = 0.1;
    assigned += 0.2;
    put(tenth);
    put(-(0.1));
    put(1 / 3.0);
    put(one * 0.1);
    put(0.1 * one);
    put(max(0.1, one - 1));
    put(double(0.1));
    put(dvec2(0.1, 0.3).y);
    put(dmat2(0.1)[1][1]);
    put(listed[1]);
    put(returned());
    put(assigned);
    put(i[1] == 1 ? 0.1 : one);
    put(true ? 0.1 : 0.2);
    put(sqrt(2.0));
    put(named);
    put(1e100);
    put(0.1f);
    put(float(0.1));
    put(variable);
    put(float(i[1]) * 0.1);
    put(special);
}
