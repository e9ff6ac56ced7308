// expect: 11 12 13 14
#version 460
layout(local_size_x = 4) in;
layout(set = 0, binding = 0, std430) buffer Out { uint o[]; };
shared uint table[4];

void main() {
  uint own = gl_LocalInvocationID.x, found, i = 0;
  table[own] = own + 10;
  barrier();
  // SwiftShader loses this value in the invocations that leave first.
  do {
    found = table[i] + 1;
  } while (++i <= own);
  o[own] = found;
}
