// Runs small shaders under the sanitizer, and compares its verdict with the one that the test expects.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <sstream>
#include <string>

#include "spvdsl/glsl.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

namespace spvdsl::test {

using Catch::Matchers::ContainsSubstring;

inline const RunOptions sanitized{.sanitize = true};

/// The message of the KernelFault that `work` throws; empty if there is none.
inline std::string fault_of(const auto& work) {
  try {
    work();
  } catch (const KernelFault& fault) {
    return fault.what();
  }
  return {};
}

/// A shader of 64 invocations `t` in workgroups `g`, with the buffer `y` of 4096 zeros.
struct Shader {
  std::string declarations, body;
  uint32_t groups = 1;
  RunOptions options = sanitized;

  std::string source() const {
    return R"(#version 460
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#define t gl_LocalInvocationIndex
#define g gl_WorkGroupID.x
#define lane gl_SubgroupInvocationID
#define BUFFER gl_StorageSemanticsBuffer
#define SHARED gl_StorageSemanticsShared
#define RELAXED 0, 0
)" + declarations +
           "\nlayout(local_size_x = 64) in; layout(binding = 0) buffer Y { uint y[]; };\nvoid main() {\n" + body +
           "\n}\n";
  }

  Module module() const { return glsl::compile(source(), {.name = "s.comp"}); }

  /// Gives `y`.
  std::vector<uint32_t> run() const {
    Buffer<uint32_t> y(device(), 4096);
    device().run(module(), options, Groups(groups), {{0, y}});
    return y.download();
  }

  std::string fault() const {
    return fault_of([&] { run(); });
  }
};

inline void check_clean(const Shader& shader) {
  INFO(shader.declarations << '\n' << shader.body);
  CHECK(shader.fault() == "");
}

/// The report must hold these words, and name each line that ends in "//!".
inline void check_fault(const Shader& shader, const std::string& words = "data race") {
  INFO(shader.declarations << '\n' << shader.body);
  const std::string fault = shader.fault();
  CHECK_THAT(fault, ContainsSubstring(words));
  std::istringstream lines(shader.source());
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const std::string place = "s.comp:" + std::to_string(number);
    if (line.ends_with("//!"))
      CHECK_THAT(fault + ' ', ContainsSubstring(place + ':') || ContainsSubstring(place + ' '));
  }
}

/// `text` with each `@` replaced.
inline std::string with(std::string text, const std::string& filling) {
  for (size_t at = 0; (at = text.find('@', at)) != std::string::npos; at += filling.size())
    text.replace(at, 1, filling);
  return text;
}

}  // namespace spvdsl::test
