// expect: 1 1
#version 460
layout(set = 0, binding = 0, std430) buffer Out { uint o[]; };

void main() {
  // glslc 2026.3 folds both to the opposite.
  const bool same = (bvec3(true, false, false) == bvec3(false, false, false)) == (false || false && false);
  o[0] = uint(same);
  o[1] = uint(!((false == false) != (ivec4(2, 3, 1, 5) != ivec4(24, 0, 3, 2))));
}
