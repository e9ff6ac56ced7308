// Kernels that several of the runtime's tests launch. They are GLSL, which costs the C++ compiler nothing.
#pragma once

#include <string>

#include "spvdsl/glsl.hpp"

namespace spvdsl::test {

inline Module shader(const std::string& text) {
  return glsl::compile("#version 460\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n" + text);
}

/// y = a * x + y, on ints, for as many as y has.
inline const Module& axpy() {
  static const Module module = shader(R"(
    layout(local_size_x = 8) in;
    layout(push_constant) uniform Push { int a; };
    layout(binding = 0) readonly buffer X { int x[]; };
    layout(binding = 1) buffer Y { int y[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      if (i < y.length()) y[i] += a * x[i];
    })");
  return module;
}

}  // namespace spvdsl::test
