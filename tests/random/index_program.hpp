// Random GLSL programs of the kind that computes indices: small integers from the built-in inputs, which branches and
// loops then test. Their control flow is uniform at every scope, and at none.
#pragma once

#include <cstdint>
#include <string>

namespace spvdsl::test::random {

std::string make_index_program(uint64_t seed);

}  // namespace spvdsl::test::random
