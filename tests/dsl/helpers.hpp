#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "spvdsl/runtime/device.hpp"
#include "spvdsl/spvdsl.hpp"
#include "support/device.hpp"
#include "support/spirv_tools.hpp"

namespace spvdsl::test {

using Catch::Matchers::ContainsSubstring;
using Ints = std::vector<int32_t>;
using Floats = std::vector<float>;
using Words = std::vector<uint32_t>;

/// Runs one workgroup on a buffer, and gives what the buffer then holds. Nothing in the buffer can be folded. It runs
/// with and without the optimiser, which must agree.
template <class T>
std::vector<T> transform(const std::vector<T>& values, const std::function<void(Span<std::type_identity_t<T>>)>& body,
                         const KernelOptions& options = {}, RunOptions run = {}) {
  const Kernel<void(Span<T>)> kernel(options, body);
  Buffer plain(device(), values), optimised(device(), values);
  device().run(kernel, run, Groups(1), optimised);
  run.optimize = false;
  device().run(kernel, run, Groups(1), plain);
  CHECK(plain.download() == optimised.download());
  return plain.download();
}

/// The message of the Error that tracing throws.
inline std::string trace_error(const std::function<void(Span<int32_t>)>& body, const KernelOptions& options = {}) {
  try {
    const Kernel<void(Span<int32_t>)> kernel(options, body);
  } catch (const Error& error) {
    return error.what();
  }
  return "it traced without an error";
}

/// How a message names a line of the calling file.
inline std::string line_of(int line, const char* file = __builtin_FILE()) {
  return std::string(file) + ":" + std::to_string(line);
}

/// The module for a target that has every feature, once spirv-val has passed it.
inline Words native(const detail::KernelBase& kernel, const EmitOptions& options = {}) {
  Target target = Target::vulkan(1, 3);
  target.subgroup_size = 32;
  Words words = kernel.spirv(target, options);
  require_valid(words);
  return words;
}

/// The operands of each instruction with this opcode.
inline std::vector<Words> instructions(const Words& module, uint32_t opcode) {
  std::vector<Words> found;
  for (auto word = module.begin() + 5; word != module.end(); word += *word >> 16) {
    if ((*word & 0xffff) == opcode) found.emplace_back(word + 1, word + (*word >> 16));
  }
  return found;
}

inline size_t count(const Words& module, uint32_t opcode) { return instructions(module, opcode).size(); }

inline bool has_capability(const Words& module, uint32_t capability) {
  for (const Words& operands : instructions(module, spv::OpCapability)) {
    if (operands[0] == capability) return true;
  }
  return false;
}

template <class Actual, class Expected>
void check_near(const Actual& actual, const Expected& expected, double tolerance) {
  REQUIRE(actual.size() == expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    const double got = static_cast<double>(actual[i]), wanted = static_cast<double>(expected[i]);
    if (std::abs(got - wanted) <= tolerance * (1 + std::abs(wanted))) continue;
    FAIL("element " << i << " is " << got << " and should be " << wanted);
  }
}

}  // namespace spvdsl::test
