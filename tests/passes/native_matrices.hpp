// For tests of what is lowered beside native products. They are written for tiles of 8 by 8, as lavapipe has.
#pragma once

#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "passes/shader.hpp"
#include "spvdsl/ir/ops/families.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

namespace spvdsl::test {

inline constexpr uint32_t mul_add_opcode = 4459;

inline bool has_native_matrices() {
  const Target& target = device().target();
  return target.features.has(Feature::cooperative_matrix) &&
         std::ranges::any_of(target.matrices, [](const MatrixSupport& each) { return each.m == 8 && each.k == 8; });
}

/// As on a device with KHR matrices alone.
inline RunOptions khr_alone() { return {.masked = detail::family::matrix2}; }

/// Runs a shader, and checks that none of its products was lowered.
inline std::vector<Memory> run_with_native_products(const Shader& shader, std::vector<Memory> buffers,
                                                    RunOptions options = khr_alone()) {
  options.native = {Feature::cooperative_matrix};
  CHECK(count_of(device().prepare(shader.compile(), options).spirv, mul_add_opcode) > 0);
  return shader.run(Route::device_choice, std::move(buffers), 1, options);
}

}  // namespace spvdsl::test
