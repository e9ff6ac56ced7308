// A matrix of 4-bit weights times a vector, as language models use it. It is written twice: in C++ and in GLSL.
#pragma once

#include <array>
#include <spvdsl/spvdsl.hpp>

namespace example::matvec {

using namespace spvdsl;

/// 32 weights in 18 bytes. Weight i is scale * (its code - 8); byte i holds codes i and i + 16.
struct Block {
  half scale;
  std::array<uint8_t, 16> codes;
};
SPVDSL_STRUCT(Block, scale, codes);

inline constexpr uint32_t group = 32;

/// One workgroup for each row.
inline void multiply(UInt blocks_per_row, Span<const Block> weights, Span<const float> x, Span<float> y) {
  Shared<float> part(group);
  UInt t = local_id().x, row = group_id().x;
  Float sum = 0;
  for_(t, blocks_per_row, group, [&](UInt at) {
    const auto& block = weights[row * blocks_per_row + at];
    Float unscaled = 0;
    for (uint32_t i = 0; i < 16; ++i) {
      UInt pair(block.codes[i]);
      unscaled += (Float(pair & 15) - 8) * x[at * 32 + i] + (Float(pair >> 4) - 8) * x[at * 32 + i + 16];
    }
    sum += Float(block.scale) * unscaled;
  });
  part[t] = sum;
  for (uint32_t width = group / 2; width > 0; width /= 2) {
    workgroup_barrier();
    if_(t < width, [&] { part[t] += part[t + width]; });
  }
  if_(t == 0, [&] { y[row] = part[0]; });
}

inline constexpr const char* multiply_glsl = R"(#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
struct Block { float16_t scale; uint8_t codes[16]; };
layout(push_constant) uniform Sizes { uint blocks_per_row; };
layout(binding = 0) readonly buffer Weights { Block weights[]; };
layout(binding = 1) readonly buffer X { float x[]; };
layout(binding = 2) buffer Y { float y[]; };
shared float part[32];

void main() {
  uint t = gl_LocalInvocationID.x, row = gl_WorkGroupID.x;
  float sum = 0;
  for (uint at = t; at < blocks_per_row; at += 32) {
    uint block = row * blocks_per_row + at;
    float unscaled = 0;
    for (uint i = 0; i < 16; ++i) {
      uint pair = weights[block].codes[i];
      unscaled += (float(pair & 15) - 8) * x[at * 32 + i] + (float(pair >> 4) - 8) * x[at * 32 + i + 16];
    }
    sum += float(weights[block].scale) * unscaled;
  }
  part[t] = sum;
  for (uint width = 16; width > 0; width /= 2) {
    barrier();
    if (t < width) part[t] += part[t + width];
  }
  if (t == 0) y[row] = part[0];
})";

}  // namespace example::matvec
