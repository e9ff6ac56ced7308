// expect: 30 20 7 3 1
#version 460
layout(set = 0, binding = 0, std430) buffer Out { uint o[]; };
layout(constant_id = 0) const int which = 2;
layout(constant_id = 1) const bool on = true;
const uint table[] = {10u, 20u, 30u};
const uint chosen = table[which];
const uint neighbour = uvec3(10, 20, 30)[which - 1];
uint later[];
uint later[3];

void main() {
  later[2] = 7u;
  o[0] = chosen;
  o[1] = neighbour;
  o[2] = later[2];
  o[3] = uint(later.length());
  o[4] = uint(float(on));
}
